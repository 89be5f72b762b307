// Splits a profile into one profile for each of its benchmarks, in one pass over the samples.
#pragma once

#include "model/profile.h"

// Fills `parts`, which has room for each benchmark. They borrow from `whole`, may have no
// samples, and have none of its warnings. A failure to fetch is left for profile_check.
void profile_split_by_benchmark(struct profile *whole, struct profile **parts);
