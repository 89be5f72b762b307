// Comparing: is one command faster than another? series.h records both several times, and this
// judges the runs. docs/guide/compare.md has the method.
#pragma once

#include "base/statistics.h"
#include "compare/measured_run.h"
#include "diff/diff.h"
#include "diff/verdict.h"

enum measure_kind {
	MEASURE_WALL,
	MEASURE_CPU,
	MEASURE_SCORE,
	MEASURE_COUNT
};

enum {
	MOST_RUNS_ADVISED = 1000
};

struct measure {
	double *values[SIDE_COUNT]; // One per run. Seconds, except for a score.
	double mean[SIDE_COUNT];
	struct interval change; // In percent.
	enum verdict verdict;
	// The interval allows both no change and a large one, so the verdict is unknown.
	bool is_too_noisy;
	// The further runs of each side that would settle it; NO_ID if MOST_RUNS_ADVISED would not.
	uint32_t more_runs;
};

struct judged_function {
	struct diff_function *diff; // Between one typical run of each side.
	// Its self time. For an event that is not a clock, samples divided by their frequency.
	struct measure time;
	// How many versions of its machine code the side's runs made; 0 if unknown.
	uint32_t variants[SIDE_COUNT];
	bool shares_variant; // Some run of each side made the same code.
};

struct judgement_options {
	// As typed, or NULL for runs that were recorded elsewhere. The judgement's copy of these
	// options has titles here that are safe to publish.
	const char *commands[SIDE_COUNT];
	const char *function; // A pattern for the only function to judge, or NULL.
	enum better better; // For the score; BETTER_UNKNOWN goes by the words around it.
	double threshold_percent; // Smaller changes are no difference.
	enum syntax syntax;
	const char *tier; // Whose code to compare, or NULL.
};

struct judgement {
	struct arena arena;
	struct judgement_options options;
	const run_pair_list *pairs; // Borrowed.
	enum verdict verdict;
	const char *reason; // One line.
	const struct measure *deciding; // What the verdict goes by, or NULL.
	// The probability that all intervals of the whole run hold together, and likewise those of
	// the functions.
	double confidence;
	struct measure measures[MEASURE_COUNT];
	uint32_t measure_count; // Without a score, one fewer.
	enum better better;
	double score_unit_ns; // 0 unless the score is a time.
	bool is_fixed_time;
	struct diff diff;
	VEC(struct judged_function) functions; // Hottest first.
	uint32_t changed_count; // Functions whose sides made different code in every run.
	VEC(const char *) warnings;
};

// `pairs` is not empty. Call judgement_deinit either way.
MUST_CHECK struct error *judgement_init(struct judgement *judgement, const run_pair_list *pairs,
                                        const struct judgement_options *options);
void judgement_deinit(struct judgement *judgement);

// "wall time", "CPU time" or "score".
const char *measure_name(enum measure_kind kind);
