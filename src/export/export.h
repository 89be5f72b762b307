// src/export writes a profile in the formats of other viewers, and serves it to Firefox Profiler.
// Each of these functions fails on a profile without samples.
#pragma once

#include "model/profile.h"

struct export_options {
	bool with_tiers; // In folded stacks, tiers follow names as "name [tier]".
	// Stacks weigh what they cost in a million operations of the profile's one benchmark, so a
	// viewer's milliseconds read as nanoseconds per operation. No viewer has a unit as small as
	// the cost of an instruction.
	bool per_op;
};

// One line per distinct stack: "outer;inner COUNT".
MUST_CHECK struct error *export_folded(struct profile *profile, struct export_options options,
                                       struct buffer *out);
// Gzipped profile.proto.
MUST_CHECK struct error *export_pprof(struct profile *profile, struct export_options options,
                                      struct buffer *out);
// Firefox Profiler's processed format, with the addresses of code_layout.h.
MUST_CHECK struct error *export_firefox(struct profile *profile, struct export_options options,
                                        struct buffer *out);
