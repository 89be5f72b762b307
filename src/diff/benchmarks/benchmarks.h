// Compares the profiles that `jitscope bench` recorded. benchmarks.c pairs the benchmarks by name,
// forks.c judges each by its forks' times, and costs.c and calls.c find the code that gained or
// lost the time. docs/guide/bench-compare.md has the method. Costs are nanoseconds per operation,
// or NAN.
#pragma once

#include "diff/diff.h"
#include "diff/verdict.h"

static const enum verdict verdicts_gravest_first[] = {VERDICT_SLOWER, VERDICT_FASTER,
                                                      VERDICT_UNKNOWN, VERDICT_NO_DIFFERENCE};

struct benchmark_input {
	struct profile *profile; // Borrowed.
	enum side side;
	uint32_t round; // Runs are compared only with those of the same round and machine.
};

typedef VEC(struct benchmark_input) benchmark_input_list;

struct benchmark_diff_options {
	double threshold_percent;
	enum syntax syntax;
	uint32_t context; // As in diff_options.
	const char *tier;
	const char *function; // A part of the name of the only functions to list, or NULL.
	bool only_verdicts; // Look at no code.
};

enum cost_kind {
	COST_LOOP, // Without its inner loops.
	COST_CALL, // A function that the benchmark's own calls and that has no hot callee, without
	           // its loops.
	COST_FUNCTION, // Any other function, without its loops and callees.
	COST_OTHER_CODE,
	COST_OFF_CPU,
	// The kinds above add up to the benchmark's time.
	COST_OTHER_THREADS, // Extra.
	COST_UNDER_CALL, // A function with all that it calls, which overlaps the other parts.
};

struct cost_part {
	enum cost_kind kind;
	const struct diff_function *function; // Or NULL.
	uint32_t loop; // In function->loops, or NO_ID.
	double ns_per_op[SIDE_COUNT];
	bool lacks_loops; // The function's loops are parts of their own.
	bool is_notable; // It moved by more than sampling explains, and by enough to matter.
	// For COST_UNDER_CALL: the function's name, and whether another part says the same.
	const char *callee;
	bool is_redundant;
};

struct benchmark_function {
	struct diff_function *diff;
	bool shares_variant; // Its code differs, but some fork of each side made the same code.
};

// What one input holds of one benchmark.
struct benchmark_run {
	const struct benchmark_input *input;
	struct profile *profile;
	double weight; // In its side's mean. 0 if it was left out.
	uint32_t block; // Runs that may be compared have the same number.
};

struct compared_benchmark {
	const char *name;
	VEC(struct benchmark_run) runs;
	VEC(double) forks[SIDE_COUNT]; // The times of those that count.
	uint32_t machines; // That ran both sides.
	double ns_per_op[SIDE_COUNT];
	struct interval change; // In percent.
	// The same for its time on the CPU, which decides where waiting makes the whole too noisy.
	struct interval cpu_change;
	bool is_judged_by_cpu;
	double off_cpu_error; // The standard error of the change off the CPU, between forks; or
	                      // NAN.
	enum verdict verdict;
	const char *why_unknown;

	struct diff diff; // Between one run of each side; zeroed if a side lacks the benchmark.
	const struct diff_function *own; // The function that holds its code, or NULL.
	VEC(struct benchmark_function) functions; // Hottest first.
	VEC(struct cost_part) parts; // The notable ones first, and then by the size of the change.
};

struct benchmark_diff {
	struct arena arena;
	struct benchmark_diff_options options;
	const benchmark_input_list *inputs;
	VEC(struct compared_benchmark) benchmarks; // In the order of the inputs.
	enum verdict verdict; // Slower if any benchmark is.
	const char *reason; // One line.
	uint32_t judged_count; // Those with the forks for a verdict, however noisy they are.
	uint32_t changed_count, compared_count; // Functions, by their code.
	VEC(const char *) warnings;
};

// Each side needs an input, and each input a benchmark. Call benchmark_diff_deinit either way.
MUST_CHECK struct error *benchmark_diff_init(struct benchmark_diff *diff,
                                             const benchmark_input_list *inputs,
                                             const struct benchmark_diff_options *options);
void benchmark_diff_deinit(struct benchmark_diff *diff);

static inline bool benchmark_is_paired(const struct compared_benchmark *benchmark)
{
	bool has[SIDE_COUNT] = {0};
	vec_each(run, &benchmark->runs)
		has[run->input->side] = true;
	return has[SIDE_BASE] && has[SIDE_NEW];
}

static inline bool benchmark_function_changed(const struct benchmark_function *function)
{
	return function->diff->code == CODE_CHANGED && !function->shares_variant;
}

// Of the listed compilation of its own function, in bytes. 0 if unknown.
static inline uint32_t benchmark_code_size(const struct compared_benchmark *benchmark,
                                           enum side side)
{
	const struct diff_function *own = benchmark->own;
	return own && own->sides[side].compilation ? own->sides[side].compilation->size : 0;
}
