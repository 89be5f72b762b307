// This folder reads perf.data files, including the one that `record` writes while it runs, and
// sends what they hold to an event sink. It takes two passes: everything but the samples, then the
// samples. In between, the caller finds the jitdumps and perf maps that the first pass noted.
#pragma once

#include "base/containers/buffer.h"
#include "formats/perf/attr.h"
#include "formats/perf/clock.h"
#include "formats/perf/deferred.h"
#include "formats/perf/subsample.h"
#include "formats/perf/walk.h"
#include "model/events.h"

struct perf_process {
	uint32_t pid;
	uint64_t start_ns; // Of its first fork or exec; 0 if there is none.
	bool has_jit_memory, is_sampled;
};

// A file that the recording ties to a process.
struct perf_mention {
	uint32_t pid;
	uint64_t time_ns;
	const char *path;
	uint64_t address, size; // Of its mapping.
	uint32_t old_code_size; // See struct spool_jit_file.
};

struct perf_alias {
	const char *path, *alias;
};

// See SPOOL_INTERPRETED.
struct perf_interpreted {
	uint32_t pid, line;
	const char *symbol, *file;
};

struct perf_data {
	const char *name;
	struct event_sink *sink;
	VEC(struct perf_part) parts;
	struct perf_attrs attrs;
	struct arena arena;
	struct perf_deferred deferred;

	enum arch arch; // Unknown if the file does not say; the caller may then set it.
	bool is_file_kept; // The caller will give the first part to the sink's keep_file.
	bool has_other_parts; // It is the `data` of a `perf record --threads` directory.
	struct perf_clock clock;
	uint64_t sample_count;
	struct structure_reader *structure_reader; // Between calls of perf_data_read_growth.
	size_t structure_end; // How far those have read.
	struct subsample *subsample; // For the first pass to fill, or NULL.
	VEC(const char *) described_names; // One per event, if the file has them.
	const char *next_event_name; // From a spool.

	VEC(struct perf_process) processes;
	struct id_map process_by_pid;
	VEC(struct perf_mention) dumps; // Runtimes map their jitdump to announce it.
	VEC(struct perf_mention)
	injected; // perf inject's jitted-PID-N.so. The sink has not seen them.
	VEC(struct perf_mention) spool_files;
	VEC(struct perf_alias) spool_aliases;
	VEC(struct perf_interpreted) spool_interpreted;
	struct buffer spool_facts;
};

bool perf_data_recognise(const uint8_t *data, size_t size);
// Reads the header. Files are borrowed until perf_data_deinit, which is due on failure too.
MUST_CHECK struct error *perf_data_init(struct perf_data *data, const struct input_file *file,
                                        struct event_sink *sink);
// One of the `data.N` files, which have records and no header.
void perf_data_add_part(struct perf_data *data, const struct input_file *file);
MUST_CHECK struct error *perf_data_read_structure(struct perf_data *data);
// The same for a file that is still being written, and has one part and no compression: reads what
// it has gained. Losses and a cut at its end are reported only the last time.
MUST_CHECK struct error *perf_data_read_growth(struct perf_data *data, bool is_last);
void perf_data_read_samples(struct perf_data *data);
void perf_data_deinit(struct perf_data *data);
