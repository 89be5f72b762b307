// What the readers of recordings share.
#pragma once

#include "base/input_file.h"
#include "model/events.h"

enum {
	MAX_SYMBOL_BYTES = 1 << 20,
	RELEASE_STEP = 2 << 20,
};

PRINTF_LIKE(2, 3) void sink_warn(struct event_sink *sink, const char *format, ...);
// Makes a warning of the error, and destroys it.
void sink_warn_error(struct event_sink *sink, struct error *err);

// Keeps a pass over a file from holding more than a few MiB of it. True if it released some.
static inline bool release_behind(const struct input_file *file, size_t *released, size_t pos)
{
	if (pos - *released < RELEASE_STEP)
		return false;
	input_file_release(file, *released, pos);
	*released = pos;
	return true;
}
