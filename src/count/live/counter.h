// This folder puts hardware breakpoints on one compilation in a process that is being recorded, and
// logs their hits. Sampling is off meanwhile, since a hit costs a thousand times what the code
// does.
#pragma once

#include "count/live/counted_code.h"
#include "model/count_window.h"
#include "record/recorder.h"

struct count_options {
	int64_t budget; // Hits.
	double seconds; // The longest window, or 0.
	double idle_seconds; // How long to wait for the next hit, or 0 for ever.
	bool from_start; // The process is held before the code can have run; we release it.
	// Asked now and then until the first hit; true ends the window as idle. May be NULL.
	bool (*is_hopeless)(pid_t pid);
	// The compilation's share of its thread's CPU time, to time it by; or NAN.
	double cpu_share;
};

// The counts live in the code's arena.
MUST_CHECK struct error *counter_run(struct recorder *recorder, const struct counted_code *code,
                                     const struct count_options *options,
                                     struct count_window *window, struct execution_counts **out);
