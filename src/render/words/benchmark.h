// How every result words a benchmark and a cost per operation.
#pragma once

#include "model/benchmark/cost.h"
#include "render/words/figures.h"

// Nanoseconds, to three or more significant digits: "0.42", "75.5", "12,345"; "?" if unknown.
struct short_text format_ns(double ns);
// "755 ns/op (JMH, 2 forks): 750 on the CPU, 5.00 off it; other threads add 12.0; 4,800 samples".
void benchmark_describe(struct buffer *out, struct profile *profile, uint32_t id);
// For a table: "731", or "+12.0" for what only other threads ran, or "731+12.0".
struct short_text format_cost(double ns_per_op, double extra_ns_per_op);

static inline struct short_text format_cost_of_samples(struct cost cost)
{
	return format_cost(cost.ns_per_op, cost.extra_ns_per_op);
}

#define SEVERAL_BENCHMARKS_HINT \
	"Of several benchmarks, --benchmark NAME picks one and gives costs per operation."

typedef VEC(const char *) benchmark_lines;
// One line for each benchmark, and one on how to read the costs. Untrusted.
void benchmarks_summarise(benchmark_lines *lines, struct arena *arena, struct profile *profile);
