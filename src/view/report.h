// The functions of a profile, ranked, each with its compilations.
//
// This folder works out what to show of one profile: this report, an annotation of one
// compilation, a flame graph and a timeline. The results are plain data, which render/ draws.
#pragma once

#include "model/profile.h"

enum report_order {
	REPORT_BY_SELF,
	REPORT_BY_TOTAL
};

// A function is flagged once this many of its optimised compilations were deoptimised.
enum {
	DEOPT_LOOP_THRESHOLD = 3
};

struct report_compilation {
	const struct compilation *compilation;
	double percent, total_percent; // Of the whole profile.
};

struct report_row {
	uint32_t id;
	const struct function *function;
	double percent, total_percent;
	struct report_compilation *compilations; // function->compilation_count of them.
	double ns_per_op, extra_ns_per_op; // See model/benchmark/cost.h.
	// The profile is of benchmarks, so a compilation without samples did not run in a measured
	// phase.
	bool is_of_benchmarks;
	uint32_t hottest; // An index into those.
	uint32_t deoptimizations; // 0 unless it keeps being deoptimised.
};

struct report {
	struct arena arena;
	struct profile *profile; // Borrowed.
	struct report_row *rows;
	uint32_t row_count;
	// What the limit left out.
	uint32_t omitted_functions;
	int64_t omitted_weight;
	double seconds; // From the first sample to the last, or NAN.
};

// A limit of 0 is none.
void report_init(struct report *report, struct profile *profile, enum report_order order,
                 uint32_t limit);
// Adds the functions past the limit that have a notable share of an event that is a column.
void report_add_notable(struct report *report);
void report_deinit(struct report *report);

// From the first sample to the last, or NAN.
double sampled_seconds(const struct profile *profile);
bool has_several_processes(const struct profile *profile);

// How many of a function's optimised compilations were deoptimised according to the runtime's log,
// in the process that had the most.
uint32_t count_deoptimizations(struct profile *profile, uint32_t function);
bool keeps_deoptimizing(struct profile *profile, uint32_t function);
