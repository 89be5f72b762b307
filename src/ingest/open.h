// Opens any input as a profile, telling its kind by content.
#pragma once

#include "model/profile.h"

struct open_options {
	const char *jit_dir; // Another place to look for jitdumps and perf maps, or NULL.
	const char *symfs; // A root to look for native files under, or NULL.
	const char *function; // Keep functions that match this even if never sampled, or NULL.
	// The caller will show the hottest function alone, so other functions need not be right.
	bool shows_only_hottest;
	bool prefers_log; // For a text that holds both a runtime's log and its listings.
	bool is_own_recording; // We have just recorded it, so the scripts that it names may be
	                       // read.
	// Keep the native function at this address of this process at this time, even if it was
	// never sampled. A pid of 0 keeps none.
	uint32_t kept_pid;
	uint64_t kept_address, kept_ns;
};

// `path` is a file, "-", a `perf record --threads` directory, or a spool (formats/perf/spool.h).
MUST_CHECK struct error *profile_open(const char *path, const struct open_options *options,
                                      struct profile **out);
// The same, but a runtime's log is added to `logs` instead, and *out is left alone.
struct jit_logs;
MUST_CHECK struct error *profile_open_or_log(const char *path, const struct open_options *options,
                                             struct jit_logs *logs, struct profile **out);
// For one file that holds both sides of a diff.
MUST_CHECK struct error *profile_open_pair(const char *path, struct profile **base,
                                           struct profile **new_side);
