// What to record, and how.
#pragma once

#include "base/attributes.h"

#include <sys/types.h>

enum sampler_kind {
	SAMPLER_AUTO, // perf events, or ptrace where they are refused.
	SAMPLER_PERF,
	SAMPLER_PTRACE
};

enum {
	MAX_RECORDED_EVENTS = 8
};

// Zero means the default throughout. Pointers must outlive the recorder.
struct record_options {
	char *const *argv; // The command to launch, or NULL to attach to `pid`.
	pid_t pid;
	enum sampler_kind sampler;
	char events[512]; // Their names, with commas between them.
	int64_t frequency_hz;
	bool stacks;
	bool keeps_full_rate; // Stacks do not lower the default rate.
	bool inlining; // Have the runtimes log their inlining decisions.
	double delay_seconds, duration_seconds; // The duration starts after the delay.
	bool paused; // Take no samples until recorder_set_sampling.
	bool hold_at_exec; // See recorder_start.
	bool leaves_locked_memory; // Take at most half of it, so that breakpoints get rings too.
	// Close the descriptors that we inherited once the command has them, so that it alone
	// decides when they end. Those for the files in `own_outputs` stay open.
	bool hands_over_files;
	const char *own_outputs[2];
	bool saves_ahead; // To own_outputs[0], which must be no pipe or device: see saver.h.
	int stdio[3]; // Descriptors above 2 to give the command instead of ours.
};
