// This folder saves all that a profile will need while the program still runs: the samples, the
// runtimes' files and the sampled code. Together they are a spool (formats/perf/spool.h), which
// this header writes in a private temporary directory. A writer fails once and stays failed,
// leaving the whole records that came before.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "base/error.h"
#include "formats/perf/spool.h"
#include "record/sampler/perf_records.h"
#include "record/spool/files.h"

#include <linux/perf_event.h>

struct spool_writer {
	char *directory; // Absolute.
	int fd; // Locked for as long as we live.
	uint64_t written, flushed_ns;
	struct buffer pending;
	struct string_map notes; // Settings and warnings so far.
	int failure; // The errno of the first failed write.
	bool is_complete; // Whatever is added from now on is dropped.
	struct spool_files files;
	const char *kept; // A directory that is not to be removed: the spool, or a copy of it.
	bool has_aliases; // Some files can be opened only through our own descriptors.
	bool has_event_ids; // There are several events, so each record says whose it is.
};

MUST_CHECK struct error *spool_writer_init(struct spool_writer *spool);
// Removes the directory unless it is kept. Accepts a zeroed struct.
void spool_writer_deinit(struct spool_writer *spool);

// See files.h. A name is relative to the spool.
int spool_create_file(struct spool_writer *spool, const char *name);
void spool_hold(struct spool_writer *spool, const char *name);

void spool_add_event(struct spool_writer *spool, uint32_t index, const char *name,
                     struct perf_event_attr attr);
// Appends the start of a sample to `pending`, and returns the position for record_end.
size_t spool_begin_sample(struct spool_writer *spool, const struct sample_record *head);
// For a sampler's record that is no sample.
void spool_add_record(struct spool_writer *spool, const struct perf_event_header *record);
// These two ignore an exact repeat. A setting is redacted first (model/redact.h).
PRINTF_LIKE(3, 4)
void spool_add_setting(struct spool_writer *spool, const char *key, const char *format, ...);
PRINTF_LIKE(2, 3) void spool_add_warning(struct spool_writer *spool, const char *format, ...);
void spool_add_memory(struct spool_writer *spool, struct spool_memory memory, const void *bytes);
void spool_add_facts(struct spool_writer *spool, struct spool_facts facts, const void *encoded);
void spool_add_jit_file(struct spool_writer *spool, struct spool_jit_file file, const char *name);
void spool_add_alias(struct spool_writer *spool, const char *mapped_path, const char *our_path);
void spool_flush(struct spool_writer *spool);
// Gathers small additions, since a write costs far more than its bytes.
void spool_flush_if_due(struct spool_writer *spool);

struct path_list {
	char **items;
	size_t count, capacity;
};

void path_list_deinit(struct path_list *paths);
// Our own spools whose recorder is gone; with `from_here`, only those begun in this directory.
void spool_find_abandoned(bool from_here, struct path_list *out);
