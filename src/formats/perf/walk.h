// Steps through the records of one perf.data file, decompressing on the way in bounded memory.
#pragma once

#include "base/cursor.h"
#include "base/progress.h"
#include "formats/reading.h"

#include <zstd.h>

// Records that perf writes itself; the kernel's are in linux/perf_event.h.
enum perf_tool_record {
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_TRACING_DATA = 66,
	PERF_TOOL_BUILD_ID = 67,
	PERF_TOOL_AUXTRACE = 71,
	PERF_TOOL_EVENT_UPDATE = 78,
	PERF_TOOL_TIME_CONV = 79,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED2 = 83,
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body; // Valid until the next step.
};

// A file and where its records lie.
struct perf_part {
	const struct input_file *file;
	size_t start, end;
	uint64_t missing_bytes; // That the header promises after `end`.
	bool big_endian;
};

enum perf_walk_end {
	PERF_WALK_WHOLE,
	PERF_WALK_CUT,
	PERF_WALK_DAMAGED,
	PERF_WALK_TOO_LARGE,
};

enum {
	// Decompressed bytes allowed: this many, and MAX_PERF_RATIO more for each compressed one.
	FREE_PERF_INFLATION = 256 << 20,
	MAX_PERF_RATIO = 1000,
};

struct perf_walk {
	const struct input_file *file;
	const char *activity;
	struct cursor outer;
	enum perf_walk_end end;
	size_t record_start; // Of the last record looked at in the file.
	struct file_pass pass;
	struct progress progress;

	// All compressed records of a file form one stream, in which records straddle them.
	ZSTD_DStream *zstd;
	ZSTD_inBuffer compressed;
	bool may_hold_output;
	uint8_t *window;
	struct cursor inner; // Over the window.
	uint64_t inflation_allowed, inflated;
};

// `activity` is shown as progress, before the file's name.
void perf_walk_init(struct perf_walk *walk, const struct perf_part *part, const char *activity);
// Goes on with the records between two positions. There must be no compressed ones.
void perf_walk_seek(struct perf_walk *walk, size_t start, size_t end);
// False when there is no further whole record; walk->end then says why.
bool perf_walk_next(struct perf_walk *walk, struct perf_record *record);
void perf_walk_deinit(struct perf_walk *walk);
