// Finds the function and compilation that a user means, and names things for the user.
#pragma once

#include "model/profile.h"

// An exact name; else a whole name in another spelling (spelling.h); else a case-insensitive
// substring of a name or symbol. NULL is the function of a benchmark, or else the hottest function
// that has a name. Of several matches the hottest wins, and `remark`, unless NULL, gets a line
// naming the others. With none, the error lists the nearest names.
MUST_CHECK struct error *select_function(struct profile *profile, const char *pattern,
                                         uint32_t *function, struct buffer *remark);
// The hottest of the functions that hold a benchmark's code, or NO_ID.
uint32_t benchmark_function(struct profile *profile);
// `index` counts from 1. With 0, picks the compilation that has counts, or else the hottest.
MUST_CHECK struct error *select_compilation(struct profile *profile, uint32_t function,
                                            uint32_t index, uint32_t *compilation);
// The hottest compilation in a tier, or NO_ID. Case is ignored. The tier is a whole name; or else
// the end of one, as "Tier1"; or else a kind of tier, as "optimized"; or else any part of a name.
uint32_t find_compilation_in_tier(struct profile *profile, uint32_t function, const char *tier);
// The same, with an error that lists the function's tiers.
MUST_CHECK struct error *select_tier(struct profile *profile, uint32_t function, const char *tier,
                                     uint32_t *compilation);

// Appends a name that tells the function from others of the same name: with its signature, or else
// its place. select_function takes such a name too.
void append_distinct_name(struct buffer *out, const struct function_name *id);
// The command that was recorded, or else the name of the file. Untrusted.
const char *profile_title(const struct profile *profile);
