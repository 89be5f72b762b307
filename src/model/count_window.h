// Describes the stretch of time over which execution counts were measured.
#pragma once

#include "base/attributes.h"

enum window_end {
	WINDOW_PROGRAM_ENDED,
	WINDOW_BUDGET_SPENT,
	WINDOW_TIME_UP,
	WINDOW_IDLE, // The code stopped running.
	WINDOW_REPLACED,
	WINDOW_HITS_LOST,
	WINDOW_INTERRUPTED,
};

struct count_window {
	bool from_start; // The counts cover every execution up to the end.
	enum window_end end;
	double seconds;
	uint32_t threads; // How many threads ran the code.
	uint32_t breakpoints;
	// How many groups of breakpoints took turns in the CPU's few slots; 0 if all fitted at
	// once.
	uint32_t turns;
	// The offset of the block that was counted during every group's turn, or NO_ID.
	uint32_t reference;
};
