// Divides a benchmark's time on each side among its loops and functions.
//
// One run of each side is diffed, which pairs the functions and their loops. Every fork compiled
// its own copy of the code, so each other copy is aligned with its side's listed one, and adds its
// samples to the loops there.
#include "base/text.h"
#include "diff/benchmarks/steps.h"
#include "diff/pairs/pairing.h"
#include "model/benchmark/cost.h"
#include "view/select.h"

enum {
	MAX_FUNCTIONS = 20
};
// A fork's copy is not mapped onto the listed one if more of its time than this is in loops that
// the listed copy lacks.
static const double MOST_UNPAIRED_PERCENT = 5;

struct explanation {
	struct benchmark_diff *whole;
	struct compared_benchmark *benchmark;
	// By run: from the functions of its side's listed run to its own. Empty for that run
	// itself.
	struct function_pairing *pairings;
};

// What the copies of one function add up to on one side.
struct function_tally {
	struct benchmark_function *function;
	enum side side;
	// `placed` covers only the copies that could be aligned with the listed one.
	double total, placed;
	double *loops;
};

// The run with the most samples, among those that count.
static const struct benchmark_run *listed_run(const struct compared_benchmark *benchmark,
                                              enum side side, const struct benchmark_run *beside)
{
	const struct benchmark_run *best = NULL;
	vec_each(run, &benchmark->runs) {
		if (run->input->side != side ||
		    (beside && benchmark->machines && run->block != beside->block))
			continue;
		if (!best || (!run->weight != !best->weight
		                      ? run->weight > 0
		                      : run->profile->samples > best->profile->samples))
			best = run;
	}
	return best;
}

static uint32_t function_in_run(const struct explanation *explanation,
                                const struct benchmark_run *run,
                                const struct diff_function *function)
{
	uint32_t id = function->sides[run->input->side].function_id;
	const uint32_t *partners =
		explanation->pairings[run - explanation->benchmark->runs.items].partner[SIDE_BASE];
	return id != NO_ID && partners ? partners[id] : id;
}

static double mean_cost(const struct explanation *explanation, const struct diff_function *function,
                        enum side side)
{
	if (isnan(explanation->benchmark->ns_per_op[side]))
		return NAN;
	double sum = 0;
	vec_each(run, &explanation->benchmark->runs) {
		if (run->input->side != side || !run->weight)
			continue;
		uint32_t id = function_in_run(explanation, run, function);
		if (!profile_has_costs(run->profile))
			return NAN;
		sum += id == NO_ID ? 0 : run->weight * function_ns_per_op(run->profile, id);
	}
	return sum;
}

static void place_listed_copy(struct function_tally *tally, double cost)
{
	const struct diff_function *function = tally->function->diff;
	for (uint32_t i = 0; i < function->loop_count; i++)
		tally->loops[i] +=
			cost * fmax(function->loops[i].sides[tally->side].own_percent, 0) / 100;
	tally->placed += cost;
}

// In `aligned`, the base is the listed copy and the new side is the one to place.
static void place_aligned_copy(struct function_tally *tally, const struct diff_function *aligned,
                               double cost)
{
	const struct diff_function *function = tally->function->diff;
	double unpaired = 0;
	for (uint32_t i = 0; i < aligned->loop_count; i++)
		if (!aligned->loops[i].sides[SIDE_BASE].exists)
			unpaired += aligned->loops[i].sides[SIDE_NEW].own_percent;
	if (!aligned->has_details || unpaired > MOST_UNPAIRED_PERCENT)
		return;
	for (uint32_t i = 0; i < aligned->loop_count; i++) {
		const struct diff_loop_side *pair = aligned->loops[i].sides;
		for (uint32_t own = 0; pair[SIDE_BASE].exists && own < function->loop_count;
		     own++) {
			const struct diff_loop_side *listed =
				&function->loops[own].sides[tally->side];
			if (listed->header == pair[SIDE_BASE].header &&
			    listed->depth == pair[SIDE_BASE].depth)
				tally->loops[own] +=
					cost * fmax(pair[SIDE_NEW].own_percent, 0) / 100;
		}
	}
	tally->placed += cost * (1 - unpaired / 100);
}

static void place_copy(const struct diff *diff, struct function_tally *tally,
                       struct profile *profile, uint32_t id, double cost)
{
	const struct diff_function *function = tally->function->diff;
	const struct diff_side *listed = &function->sides[tally->side];
	if (profile == diff->profiles[tally->side] && id == listed->compilation_id) {
		place_listed_copy(tally, cost);
		return;
	}
	const struct compilation *copy = profile_compilation(profile, id);
	struct diff_choice choice = {{listed->function_id, copy->function},
	                             {listed->compilation->index, copy->index}};
	CLEANUP(diff_deinit) struct diff aligned = {0};
	struct error *err = diff_init(&aligned, diff->profiles[tally->side], profile, &choice,
	                              &(struct diff_options){.context = NO_ID});
	if (err) {
		error_destroy(err);
		return;
	}
	place_aligned_copy(tally, aligned.functions, cost);
	if (function->code == CODE_CHANGED && aligned.functions->code == CODE_CHANGED &&
	    !tally->function->shares_variant)
		tally->function->shares_variant =
			diff_compare_code(diff->profiles[!tally->side],
		                          function->sides[!tally->side].compilation_id, profile,
		                          id) == CODE_SAME;
}

static void place_copies(const struct explanation *explanation, struct function_tally *tally)
{
	vec_each(run, &explanation->benchmark->runs) {
		uint32_t id = function_in_run(explanation, run, tally->function->diff);
		if (run->input->side != tally->side || !run->weight || id == NO_ID)
			continue;
		const struct function *function = profile_function(run->profile, id);
		double least = LEAST_PART * function_ns_per_op(run->profile, id) /
		               (double)run->profile->benchmarks.forks.count;
		for (uint32_t i = 0; i < function->compilation_count; i++) {
			uint32_t copy = function->first_compilation + i;
			double cost = cost_in_compilation(run->profile, copy).ns_per_op;
			if (cost > least)
				place_copy(&explanation->benchmark->diff, tally, run->profile, copy,
				           cost * run->weight);
		}
	}
}

static bool calls(const struct diff_function *caller, const struct diff_function *callee)
{
	for (uint32_t i = 0; caller && caller != callee && i < caller->row_count; i++)
		for (int side = 0; side < SIDE_COUNT; side++)
			if (callee->sides[side].function &&
			    same_text(caller->rows[i].cells[side].target,
			              callee->sides[side].function->id.name))
				return true;
	return false;
}

// A function's own time is all that a call to it costs only if it has no callees to speak of.
static bool is_whole_call(const struct compared_benchmark *benchmark,
                          const struct diff_function *callee)
{
	vec_each(function, &benchmark->functions)
		if (calls(callee, function->diff))
			return false;
	return calls(benchmark->own, callee);
}

static void add_function_parts(struct explanation *explanation, struct benchmark_function *function)
{
	struct compared_benchmark *benchmark = explanation->benchmark;
	const struct diff_function *diff = function->diff;
	struct cost_part rest = {is_whole_call(benchmark, diff) ? COST_CALL : COST_FUNCTION, diff,
	                         NO_ID};
	struct function_tally tallies[SIDE_COUNT];
	bool has_loops = diff->has_details;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		rest.ns_per_op[side] = diff->sides[side].ns_per_op;
		tallies[side] = (struct function_tally){
			function, side, rest.ns_per_op[side],
			.loops = arena_new(&explanation->whole->arena, double, diff->loop_count)};
		if (diff->has_details && (diff->loop_count || diff->code == CODE_CHANGED))
			place_copies(explanation, &tallies[side]);
		has_loops &= tallies[side].placed > 0 || !tallies[side].total;
	}
	for (uint32_t loop = 0; has_loops && loop < diff->loop_count; loop++) {
		struct cost_part part = {COST_LOOP, diff, loop};
		for (int side = 0; side < SIDE_COUNT; side++) {
			const struct function_tally *tally = &tallies[side];
			part.ns_per_op[side] =
				tally->placed > 0
					? tally->loops[loop] * tally->total / tally->placed
					: 0;
			rest.ns_per_op[side] = fmax(rest.ns_per_op[side] - part.ns_per_op[side], 0);
		}
		if (part.ns_per_op[SIDE_BASE] + part.ns_per_op[SIDE_NEW] > 0)
			vec_push(&benchmark->parts, part);
	}
	rest.lacks_loops = has_loops && diff->loop_count;
	if (rest.ns_per_op[SIDE_BASE] + rest.ns_per_op[SIDE_NEW] > 0)
		vec_push(&benchmark->parts, rest);
}

static void add_remaining_parts(struct compared_benchmark *benchmark)
{
	struct cost_part code = {COST_OTHER_CODE, .loop = NO_ID},
			 off_cpu = {COST_OFF_CPU, .loop = NO_ID},
			 threads = {COST_OTHER_THREADS, .loop = NO_ID};
	vec_each(run, &benchmark->runs) {
		const struct benchmark_cost *cost = profile_benchmark_cost(run->profile, 0);
		enum side side = run->input->side;
		if (!run->weight)
			continue;
		code.ns_per_op[side] += run->weight * cost->on_cpu;
		off_cpu.ns_per_op[side] += run->weight * cost->off_cpu;
		threads.ns_per_op[side] += run->weight * cost->extra;
	}
	vec_each(part, &benchmark->parts)
		for (int side = 0; side < SIDE_COUNT; side++)
			code.ns_per_op[side] =
				fmax(code.ns_per_op[side] - part->ns_per_op[side], 0);
	vec_push(&benchmark->parts, code);
	vec_push(&benchmark->parts, off_cpu);
	vec_push(&benchmark->parts, threads);
}

static double shift_of(const struct cost_part *part)
{
	return fmax(fabs(part->ns_per_op[SIDE_NEW] - part->ns_per_op[SIDE_BASE]), 0);
}

static int compare_shifts(const void *left, const void *right)
{
	const struct cost_part *a = left, *b = right;
	return a->is_notable != b->is_notable ? COMPARE(b->is_notable, a->is_notable)
	       : shift_of(a) != shift_of(b)   ? COMPARE(shift_of(b), shift_of(a))
	       : a->kind != b->kind           ? COMPARE(a->kind, b->kind)
	                                      : COMPARE(a->loop, b->loop);
}

// A part's samples are binomially distributed. A shift must exceed three standard deviations.
static void rank_parts(struct compared_benchmark *benchmark)
{
	double samples[SIDE_COUNT] = {0};
	vec_each(run, &benchmark->runs)
		samples[run->input->side] += run->weight ? (double)run->profile->samples : 0;
	vec_each(part, &benchmark->parts) {
		double variance = 0;
		for (int side = 0; side < SIDE_COUNT; side++) {
			double cost = part->ns_per_op[side], whole = benchmark->ns_per_op[side];
			variance +=
				cost *
				(part->kind == COST_OTHER_THREADS ? whole : fabs(whole - cost)) /
				samples[side];
		}
		if (part->kind == COST_OFF_CPU)
			variance = fmax(variance, pow(benchmark->off_cpu_error, 2));
		part->is_notable =
			!part->is_redundant &&
			shift_of(part) >= fmax(3 * sqrt(variance),
		                               LEAST_PART * benchmark->ns_per_op[SIDE_BASE]);
	}
	vec_sort(&benchmark->parts, compare_shifts);
}

// Without costs, shares decide.
static bool takes_time(const struct compared_benchmark *benchmark,
                       const struct diff_function *function)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct diff_side *own = &function->sides[side];
		if ((isnan(own->ns_per_op)
		             ? own->percent / 100
		             : own->ns_per_op / benchmark->ns_per_op[side]) >= LEAST_PART)
			return true;
	}
	return false;
}

static bool is_wanted(const struct explanation *explanation, const struct diff_function *function)
{
	const struct compared_benchmark *benchmark = explanation->benchmark;
	const struct benchmark_diff_options *options = &explanation->whole->options;
	if (function == benchmark->own && !options->function)
		return true;
	if (benchmark->functions.count >= MAX_FUNCTIONS)
		return false;
	if (options->function)
		return strcasestr(function->name, options->function);
	return takes_time(benchmark, function);
}

static void add_function(struct explanation *explanation, struct diff_function *function)
{
	struct compared_benchmark *benchmark = explanation->benchmark;
	struct diff *diff = &benchmark->diff;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		function->sides[side].ns_per_op = mean_cost(explanation, function, side);
	if (!is_wanted(explanation, function))
		return;
	function->benchmark = benchmark->name;
	if (function == benchmark->own)
		function->verdict = benchmark->verdict;
	for (int side = 0; side < SIDE_COUNT; side++) {
		struct diff_side *own = &function->sides[side];
		struct profile *profile = diff->profiles[side];
		double in_run = own->function ? function_ns_per_op(profile, own->function_id) : NAN;
		own->compilation_ns_per_op =
			in_run > 0 ? compilation_ns_per_op(profile, own->compilation_id) *
					     own->ns_per_op / in_run
				   : in_run;
	}
	struct error *err = function->why_not_compared ? NULL : diff_add_details(diff, function);
	if (err)
		function->why_not_compared = arena_strdup(&diff->arena, error_message(err));
	error_destroy(err);
	vec_push(&benchmark->functions, (struct benchmark_function){function});
}

static const struct diff_function *own_function(const struct diff *diff)
{
	for (int side = SIDE_COUNT; side--;) {
		uint32_t id = benchmark_function(diff->profiles[side]);
		for (uint32_t i = 0; id != NO_ID && i < diff->function_count; i++)
			if (diff->functions[i].sides[side].function_id == id)
				return &diff->functions[i];
	}
	return NULL;
}

static bool has_costs(const struct compared_benchmark *benchmark)
{
	vec_each(run, &benchmark->runs)
		if (run->weight && !profile_has_costs(run->profile))
			return false;
	return !isnan(benchmark->ns_per_op[SIDE_BASE] + benchmark->ns_per_op[SIDE_NEW]);
}

static void add_functions_and_parts(struct explanation *explanation)
{
	struct compared_benchmark *benchmark = explanation->benchmark;
	benchmark->own = own_function(&benchmark->diff);
	for (uint32_t i = 0; i < benchmark->diff.function_count; i++)
		add_function(explanation, &benchmark->diff.functions[i]);
	if (has_costs(benchmark)) {
		vec_each(function, &benchmark->functions)
			add_function_parts(explanation, function);
		add_remaining_parts(benchmark);
		add_call_parts(benchmark, &explanation->whole->arena);
		rank_parts(benchmark);
	}
	vec_each(function, &benchmark->functions) {
		explanation->whole->changed_count += benchmark_function_changed(function);
		explanation->whole->compared_count += function->diff->code != CODE_NOT_COMPARED;
	}
}

struct error *explain_benchmark(struct benchmark_diff *diff, struct compared_benchmark *benchmark)
{
	const struct benchmark_run *listed[SIDE_COUNT] = {listed_run(benchmark, SIDE_BASE, NULL)};
	listed[SIDE_NEW] = listed_run(benchmark, SIDE_NEW, listed[SIDE_BASE]);
	struct diff_options options = {.syntax = diff->options.syntax,
	                               .context = diff->options.context,
	                               .tier = diff->options.tier,
	                               .only_pairs = true};
	TRY(diff_init(&benchmark->diff, listed[SIDE_BASE]->profile, listed[SIDE_NEW]->profile, NULL,
	              &options));
	AUTO_FREE struct function_pairing *pairings =
		xcalloc(benchmark->runs.count, sizeof(*pairings));
	for (size_t i = 0; i < benchmark->runs.count; i++) {
		const struct benchmark_run *run = &benchmark->runs.items[i];
		if (run != listed[run->input->side])
			function_pairing_init(&pairings[i], listed[run->input->side]->profile,
			                      run->profile);
	}
	add_functions_and_parts(&(struct explanation){diff, benchmark, pairings});
	for (size_t i = 0; i < benchmark->runs.count; i++)
		function_pairing_deinit(&pairings[i]);
	return NULL;
}
