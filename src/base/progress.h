// One line on standard error that is redrawn in place. Silent unless that is a terminal, and for
// the first moments, so that quick work prints nothing. A zeroed struct is ready.
#pragma once

#include "base/attributes.h"

struct progress {
	uint64_t next_draw_ns;
	bool drawn;
};

// Draws at most ten times a second; a call costs a clock read.
PRINTF_LIKE(2, 3) void progress_update(struct progress *progress, const char *format, ...);
// Erases the line. Call before printing anything else.
void progress_clear(struct progress *progress);
