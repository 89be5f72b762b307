// What the files that compare benchmarks share.
#pragma once

#include "diff/benchmarks/benchmarks.h"

// Functions, copies and changes below this fraction of the whole are ignored.
static const double LEAST_PART = 0.01;

// Sets the runs' weights, and each benchmark's figures and verdict.
void judge_benchmarks(struct benchmark_diff *diff);
// Compares the benchmark's code and divides its time. It must be paired.
MUST_CHECK struct error *explain_benchmark(struct benchmark_diff *diff,
                                           struct compared_benchmark *benchmark);
// Adds the parts of the kind COST_UNDER_CALL, if all runs have stacks. They must have costs.
void add_call_parts(struct compared_benchmark *benchmark, struct arena *arena);
