// What code costs per operation of a benchmark.
//
// The harness reports a time per operation. That time is divided among the code that the worker
// threads ran in the measured phases, and their time off the CPU, in proportion to the time that
// each took. Samples of other threads are converted at the same rate, and come on top.
//
// All figures are nanoseconds per operation. They are NAN if the sampled event does not measure
// time, and for the code of a profile that does not hold exactly one benchmark.
#pragma once

#include "model/profile.h"

struct benchmark_cost {
	int64_t samples; // Of all threads.
	double on_cpu, off_cpu; // They add up to the harness's figure.
	double extra;
};

// What some samples cost: those of the workers, and those of other threads.
struct cost {
	double ns_per_op, extra_ns_per_op;
};

#define UNKNOWN_COST ((struct cost){NAN, NAN})

static inline struct cost cost_add(struct cost a, struct cost b)
{
	return (struct cost){a.ns_per_op + b.ns_per_op, a.extra_ns_per_op + b.extra_ns_per_op};
}

// Lives as long as the profile. The first call of any function here reads all samples.
const struct benchmark_cost *profile_benchmark_cost(struct profile *profile, uint32_t benchmark);

// The part of a fork's own figure that its workers spent on the CPU.
double fork_on_cpu(struct profile *profile, uint32_t fork);

// Whether the functions below give numbers.
bool profile_has_costs(struct profile *profile);
// In the function itself, as the mean of all forks: on the workers, and on other threads.
double function_ns_per_op(struct profile *profile, uint32_t function);
double function_extra_ns_per_op(struct profile *profile, uint32_t function);
// What the samples of one compilation, of one frame, or that weight of one thread's add to those
// figures. Use these for sums over all forks.
struct cost cost_in_compilation(struct profile *profile, uint32_t compilation);
struct cost cost_in_frame(struct profile *profile, uint32_t frame);
struct cost cost_on_thread(struct profile *profile, uint32_t thread, int64_t weight);
// The cost of a whole compilation, to multiply by the share of a loop, line or instruction. Each
// fork compiles its own copy of the code, so the copy stands for all forks: a function's
// compilations in one process add up to the function's figure.
double compilation_ns_per_op(struct profile *profile, uint32_t id);
