// What the exports share to weigh stacks by their cost per operation. See struct export_options.
#pragma once

#include "model/benchmark/cost.h"

// The names of frames that stand for no code.
#define OFF_CPU_FRAME "[off the CPU]"
#define OTHER_THREADS_FRAME "[other threads]"

// Says why the profile has no costs, if so.
MUST_CHECK struct error *require_costs(struct profile *profile);
// Nanoseconds in a million operations. 0 for an unknown cost.
int64_t ns_per_million_ops(double ns_per_op);
// The profile must have costs.
int64_t off_cpu_per_million_ops(struct profile *profile);
