// What `jitscope bench` learnt from a harness. A benchmark ran in one or more forks, each of which
// is one process. A fork has phases, which are its measured iterations, and workers, which are the
// threads that ran the benchmark. Such a profile holds only the samples of those phases.
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

struct profile;

struct benchmark {
	const char *name; // With its parameters: "Copy.run (size=1000)". Unique in a profile.
	const char *harness; // "JMH", "BenchmarkDotNet" or "markers".
	const char *method; // As the harness names it: "b.Copy.run". NULL if it does not.
	// The function that holds its code: the method, or else what that was inlined into. Or
	// NULL.
	const char *function;
	double ns_per_op; // The harness's figure: how long one operation takes one worker. Or NAN.
};

// A fork of JMH or a launch of BenchmarkDotNet. Several benchmarks may share a process.
struct benchmark_fork {
	uint32_t benchmark;
	uint32_t pid; // 0 if it has no samples.
	uint32_t threads; // How many workers the harness ran; at least one.
	double ns_per_op;
	// The part of the workers' time in its phases that went on set-up between operations, whose
	// samples are left out. 0 or NAN if there was none, and 1 if nobody can tell how much.
	double set_up_share;
};

struct benchmark_phase {
	uint32_t fork;
	// The part of the iteration whose samples count, on the samples' clock. It may be empty.
	uint64_t start_ns, end_ns;
	double ns_per_op;
};

struct benchmark_worker {
	uint32_t fork, tid;
};

// Each list is in the order of the run.
struct benchmarks {
	VEC(struct benchmark) list;
	VEC(struct benchmark_fork) forks;
	VEC(struct benchmark_phase) phases;
	VEC(struct benchmark_worker) workers;
};

void benchmarks_deinit(struct benchmarks *benchmarks);
uint32_t benchmark_fork_count(const struct benchmarks *benchmarks, uint32_t benchmark);

// An exact name, else a case-insensitive part of a name or method. Of several matches the one that
// was measured for longest wins, and a warning names the others.
MUST_CHECK struct error *benchmark_find(struct profile *profile, const char *pattern,
                                        uint32_t *benchmark);

// Selects a part of a profile's benchmarks.
struct benchmark_cut {
	uint32_t benchmark; // NO_ID for all.
	uint32_t pid; // 0 for all.
	uint64_t from_ns, to_ns;
};

#define ALL_BENCHMARKS ((struct benchmark_cut){.benchmark = NO_ID, .to_ns = UINT64_MAX})

// Adds that part to another profile. A benchmark of a name that is there already gains the forks.
void benchmarks_copy(struct profile *to, const struct profile *from, struct benchmark_cut cut);

struct indexed_phase {
	uint32_t pid, phase;
	uint64_t start_ns, end_ns;
};

// Finds the phase that a sample belongs to.
struct phase_index {
	VEC(struct indexed_phase) phases;
};

void phase_index_init(struct phase_index *index, const struct benchmarks *benchmarks);
// NO_ID if there is none.
uint32_t phase_index_find(const struct phase_index *index, uint32_t pid, uint64_t time_ns);
void phase_index_deinit(struct phase_index *index);
