// What a reader of one harness's output must do, and the log that it writes.
//
// This folder runs a benchmark harness under the recorder. relay.h passes the harness's output on,
// transcript.h gives it to the readers line by line, and measured.h cuts the profile down to what
// they found.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"

struct output_line {
	const char *text; // Without its line ending and terminal escapes.
	uint64_t first_ns, last_ns; // When its first and last bytes came.
};

struct weighted_mean {
	double sum, weight;
};

static inline void mean_add(struct weighted_mean *mean, double value, double weight)
{
	mean->sum += value * weight;
	mean->weight += weight;
}

struct harness_benchmark {
	const struct harness_reader *reader;
	const char *name;
	const char *method; // As the harness names it, or NULL.
	const char *variant; // What tells it from others of that name, such as a mode; or NULL.
	double ns_per_op; // 0 unless it differs from the mean of the forks.
};

struct harness_fork {
	uint32_t benchmark;
	uint32_t threads; // 0 if the harness does not say.
	uint32_t pid; // 0 if the harness does not say.
	// Time per operation, where the harness has a better figure than the mean of the
	// iterations.
	struct weighted_mean result;
};

// One measured iteration. It lies somewhere between the two times, along with its set-up.
struct harness_iteration {
	uint32_t fork;
	uint64_t from_ns, to_ns;
	uint64_t length_ns; // It lasted at least this long. 0 if it fills the whole time.
	double ns_per_op; // On one thread. NAN if unknown.
	double weight; // In the harness's mean of ns_per_op.
};

// A zeroed log is empty. Iterations are in the order of time and do not overlap.
struct harness_log {
	struct arena arena; // Readers may keep their own texts here too.
	VEC(struct harness_benchmark) benchmarks;
	VEC(struct harness_fork) forks;
	VEC(struct harness_iteration) iterations;
	VEC(const char *) warnings;
	struct string_map benchmark_by_identity;
	struct id_map fork_by_benchmark; // Only where the reader hides forks.
};

// Finds or adds the benchmark, and returns the number of a new fork of it. Texts are copied.
uint32_t harness_log_fork(struct harness_log *log, struct harness_benchmark benchmark,
                          uint32_t threads);
void harness_log_iteration(struct harness_log *log, struct harness_iteration iteration);
// True, with a warning, once the log has reached a limit. No more lines should then be read.
bool harness_log_check_full(struct harness_log *log);
PRINTF_LIKE(2, 3) void harness_log_warn(struct harness_log *log, const char *format, ...);
void harness_log_deinit(struct harness_log *log);

enum benchmark_code {
	CODE_UNRELATED,
	CODE_OF_METHOD,
	CODE_OF_STUB, // The harness's loop around the method, into which that may be inlined.
};

struct harness_reader {
	const char *name;
	const char *looks_for; // For the message about output that no reader understood.
	bool hides_forks; // Its output does not tell when another process takes over.
	size_t state_size;
	// Gets every line of standard output and error. `state` starts zeroed.
	void (*read)(void *state, const struct output_line *line, struct harness_log *log);
	// `function` is a function's name in the profile.
	enum benchmark_code (*code_of)(const struct harness_benchmark *benchmark,
	                               const char *function);
	// These two are for a harness whose stub can call set-up code between operations, without
	// timing it; else NULL. The first says whether a function that the stub calls is such code.
	bool (*is_set_up)(const char *stub, const char *callee);
	// Whether a word of a command shows that it runs this harness.
	bool (*is_run_by)(const char *word);
};

// Whether the command is known to run a harness that has set-up between operations. Only stacks
// tell what that code calls from what the benchmark calls.
bool harness_needs_stacks(char *const *argv);

// The two lines by which any harness can mark a phase.
extern const struct harness_reader marker_reader;
