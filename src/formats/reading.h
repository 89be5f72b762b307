// This folder reads the files that other tools write: perf.data (perf/), jitdumps, perf maps and
// logs (jit/), disassembly (listing/), stacks as text (stacks/) and source maps. Every input is
// untrusted. This header has what the readers of recordings share.
#pragma once

#include "base/file/input_file.h"
#include "model/events.h"

enum {
	MAX_SYMBOL_BYTES = 1 << 20,
	RELEASE_STEP = 2 << 20,
	PREFETCH_DISTANCE = 2048,
	CACHE_LINE = 64,
};

PRINTF_LIKE(2, 3) void sink_warn(struct event_sink *sink, const char *format, ...);
// Makes a warning of the error, and destroys it.
void sink_warn_error(struct event_sink *sink, struct error *err);

// One pass from the start of a file to its end. A zeroed one is ready.
struct file_pass {
	size_t released, prefetched;
};

// Call at each record. It fetches ahead, which the processor cannot do by itself when each record
// tells where the next is, and it keeps no more than a few MiB resident. True if it released some.
static inline bool file_pass_advance(struct file_pass *pass, const struct input_file *file,
                                     size_t pos)
{
	size_t at = MAX_OF(pass->prefetched, pos);
	for (size_t end = MIN_OF(pos + PREFETCH_DISTANCE, file->size); at < end; at += CACHE_LINE)
		__builtin_prefetch(file->data + at);
	pass->prefetched = at;
	if (pos - pass->released < RELEASE_STEP)
		return false;
	input_file_release(file, pass->released, pos);
	pass->released = pos;
	return true;
}
