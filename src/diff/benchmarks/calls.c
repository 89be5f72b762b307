// Finds the calls under which a benchmark gained or lost time. A change that is spread over many
// callees, or that lies in a callee with many callers, shows in no function's own time.
//
// Functions are taken as written, since what is inlined varies from fork to fork.
#include "base/text.h"
#include "diff/benchmarks/steps.h"
#include "view/source/call_table.h"

// A function with more of the time on the CPU than this is the harness, or the benchmark itself.
static const double WHOLE_PART = 0.95;
// A callee with this much of its caller's change tells more than the caller does.
static const double MOST_OF_CHANGE = 0.8;

struct called_function {
	struct cost_part part;
	double in_callees[SIDE_COUNT];
};

struct call_pair {
	uint32_t caller, callee;
};

struct call_totals {
	struct string_map by_name;
	VEC(struct called_function) functions;
	VEC(struct call_pair) calls;
	double on_cpu[SIDE_COUNT];
};

static void call_totals_deinit(struct call_totals *totals)
{
	string_map_deinit(&totals->by_name);
	vec_deinit(&totals->functions);
	vec_deinit(&totals->calls);
}

static uint32_t find_or_add(struct call_totals *totals, struct function_name id,
                            struct arena *arena)
{
	AUTO_FREE char *key = xasprintf("%s %s %s", id.name, id.signature ?: "", id.position ?: "");
	uint32_t *slot = string_map_slot(&totals->by_name, key, strlen(key));
	if (*slot == NO_ID) {
		*slot = (uint32_t)totals->functions.count;
		struct cost_part part = {COST_UNDER_CALL, .loop = NO_ID,
		                         .callee = arena_strdup(arena, id.name)};
		vec_push(&totals->functions, (struct called_function){part});
	}
	return *slot;
}

static void add_run(struct call_totals *totals, const struct benchmark_run *run,
                    struct arena *arena)
{
	CLEANUP(written_deinit) struct written written;
	written_init(&written, run->profile);
	AUTO_FREE uint32_t *sites = written_sites_of_frames(&written);
	CLEANUP(call_table_deinit) struct call_table table;
	call_table_init(&table, &written, sites);
	enum side side = run->input->side;
	totals->on_cpu[side] += run->weight * profile_benchmark_cost(run->profile, 0)->on_cpu;
	AUTO_FREE uint32_t *numbers = xcalloc(table.function_count, sizeof(*numbers));
	for (uint32_t id = 0; id < table.function_count; id++) {
		numbers[id] = find_or_add(totals, written_name(&written, id), arena);
		struct called_function *function = &totals->functions.items[numbers[id]];
		double total = table.functions[id].total_cost.ns_per_op;
		function->part.ns_per_op[side] += run->weight * total;
		function->in_callees[side] +=
			run->weight * (total - table.functions[id].cost.ns_per_op);
	}
	vec_each(call, &table.calls)
		if (call->caller != call->callee)
			vec_push(&totals->calls,
			         (struct call_pair){numbers[call->caller], numbers[call->callee]});
}

static bool is_worth_listing(const struct call_totals *totals,
                             const struct called_function *function)
{
	bool has_callees = false, is_whole = true;
	for (int side = 0; side < SIDE_COUNT; side++) {
		has_callees |= function->in_callees[side] >= LEAST_PART * totals->on_cpu[side];
		is_whole &= function->part.ns_per_op[side] > WHOLE_PART * totals->on_cpu[side];
	}
	return has_callees && !is_whole;
}

static double change_of(const struct called_function *function)
{
	return function->part.ns_per_op[SIDE_NEW] - function->part.ns_per_op[SIDE_BASE];
}

// If so, its own parts say the same.
static bool changed_in_itself(const struct called_function *function)
{
	double in_callees = function->in_callees[SIDE_NEW] - function->in_callees[SIDE_BASE];
	return 1 - in_callees / change_of(function) >= MOST_OF_CHANGE;
}

// The cheaper of the two must be the callee, or else mutual recursion would hide both.
static bool tells_more(const struct called_function *callee, const struct called_function *caller)
{
	return !changed_in_itself(callee) &&
	       change_of(callee) / change_of(caller) >= MOST_OF_CHANGE &&
	       callee->part.ns_per_op[SIDE_BASE] + callee->part.ns_per_op[SIDE_NEW] <=
	               caller->part.ns_per_op[SIDE_BASE] + caller->part.ns_per_op[SIDE_NEW];
}

void add_call_parts(struct compared_benchmark *benchmark, struct arena *arena)
{
	vec_each(run, &benchmark->runs)
		if (run->weight && !run->profile->has_stacks)
			return;
	CLEANUP(call_totals_deinit) struct call_totals totals = {0};
	vec_each(run, &benchmark->runs)
		if (run->weight)
			add_run(&totals, run, arena);
	vec_each(call, &totals.calls) {
		struct called_function *caller = &totals.functions.items[call->caller];
		const struct called_function *callee = &totals.functions.items[call->callee];
		caller->part.is_redundant |=
			is_worth_listing(&totals, callee) && tells_more(callee, caller);
	}
	vec_each(function, &totals.functions) {
		function->part.is_redundant |= changed_in_itself(function);
		if (is_worth_listing(&totals, function))
			vec_push(&benchmark->parts, function->part);
	}
}
