// A small profile that uses every part of the model, and a way to compare two profiles.
#pragma once

#include "model/profile.h"

// Functions: hot (two compilations, 3 + 6 samples), memcpy (native, 2), main (1).
// Threads 10/10 "main" and 10/11 "worker" sample cpu-clock; 20/20 "child" samples cycles.
// Sample n, from 0, is taken at 1 + n seconds. `salt` changes the JIT's bytes.
struct profile *example_profile(uint8_t salt);
// One function, as pasted text with percentages only.
struct profile *example_listing(void);

// Fetches everything and writes it out as text. Fails if a fetch does.
MUST_CHECK struct error *profile_describe(struct profile *profile, struct buffer *out);
