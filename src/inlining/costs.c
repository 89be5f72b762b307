// Finds the cost of the calls that were not inlined. With stacks it is measured. Without them it is
// estimated, only for ranking: a callee's own samples are divided among its callers by how hot the
// code around each call is.
#include "base/text.h"
#include "code/calls.h"
#include "code/flow/graph.h"
#include "formats/jit/log.h"
#include "inlining/call_costs.h"
#include "inlining/parts.h"
#include "inlining/rules.h"

// From this share of the run, a call is listed although the log says nothing of it.
static const double HOT_CALL_PERCENT = 1;
// For that estimate, a sample in the call's own block weighs 1, and one elsewhere in the caller
// weighs DISTANT_WEIGHT. A call without any samples still gets BARE_WEIGHT.
static const double DISTANT_WEIGHT = 1e-3, BARE_WEIGHT = 1e-6;

// Self samples of the profile's functions, summed by a name.
struct name_totals {
	struct string_map index;
	VEC(struct amount) amounts;
};

struct costing {
	struct inlining *inlining;
	struct profile *profile;
	struct name_totals by_name, by_method;
	struct call_costs call_costs;
	constructor_calls constructors;
	VEC(double) weights; // By failure.
};

// One compilation, with the failures in it.
struct caller {
	uint32_t id;
	const struct inlining_rules *rules;
	struct calls calls;
	struct flow_graph graph;
	const uint32_t *failures;
	size_t failure_count;
};

static void totals_add(struct name_totals *totals, const char *name, struct amount amount)
{
	uint32_t *slot = string_map_slot(&totals->index, name, strlen(name));
	if (*slot == NO_ID) {
		*slot = (uint32_t)totals->amounts.count;
		vec_push(&totals->amounts, (struct amount){0});
	}
	totals->amounts.items[*slot] = amount_add(totals->amounts.items[*slot], amount);
}

static struct amount totals_get(const struct name_totals *totals, const char *name)
{
	uint32_t index = string_map_get(&totals->index, name, strlen(name));
	return index == NO_ID ? UNKNOWN_AMOUNT : totals->amounts.items[index];
}

static void costing_deinit(struct costing *costing)
{
	string_map_deinit(&costing->by_name.index);
	string_map_deinit(&costing->by_method.index);
	vec_deinit(&costing->by_name.amounts);
	vec_deinit(&costing->by_method.amounts);
	vec_deinit(&costing->weights);
	vec_deinit(&costing->constructors);
	call_costs_deinit(&costing->call_costs);
}

static const struct function_name *callee_of(struct profile *profile, const struct callee_hit *hit)
{
	return &profile_function(profile, profile_compilation(profile, hit->callee)->function)->id;
}

static int64_t executions_of(const struct caller *caller, const struct code *code,
                             const struct block *block)
{
	uint32_t offset = caller->calls.disassembly.instructions[block->first].offset;
	for (size_t i = 0; code->counts && i < code->counts->block_count; i++)
		if (code->counts->blocks[i].offset == offset)
			return code->counts->blocks[i].count;
	return UNKNOWN_COUNT;
}

static const struct call *call_at(const struct caller *caller, uint32_t offset)
{
	vec_each(call, &caller->calls.list)
		if (call->offset == offset)
			return call;
	return NULL;
}

static const struct block *block_of(const struct caller *caller, const struct call *call)
{
	return &caller->graph.blocks[caller->graph.block_of[call->instruction]];
}

static struct amount amount_beneath(const struct profile *profile, const struct call *call)
{
	struct amount sum =
		profile->has_stacks && !call->is_tail ? (struct amount){0} : UNKNOWN_AMOUNT;
	for (size_t i = 0; i < call->callee_count; i++)
		sum = amount_add(sum, AMOUNT_OF(&call->callees[i]));
	return sum;
}

static void set_amounts(struct inlining_failure *failure, struct amount beneath, struct amount own)
{
	failure->samples = beneath.samples;
	failure->weight = beneath.weight;
	failure->own_samples = own.samples;
	failure->own_weight = own.weight;
}

static void set_place(struct costing *costing, const struct caller *caller,
                      struct inlining_failure *failure, const struct call *call)
{
	const struct source_frame *frame = call->position ? call->position->frames : NULL;
	const struct source_frame *root = frame ? frame + call->position->frame_count - 1 : NULL;
	failure->decision.offset = call->offset;
	struct arena *arena = &costing->inlining->arena;
	failure->place = NULL;
	if (frame && frame->file && frame->line)
		failure->place =
			arena_printf(arena, "%s:%u", path_base_name(frame->file), frame->line);
	// Such a runtime gives the start of the root's statement, not the call itself.
	else if (root && root->bytecode >= 0 && caller->rules->bytecode_prefix)
		failure->place =
			arena_printf(arena, "statement at %s%04x", caller->rules->bytecode_prefix,
		                     (unsigned)root->bytecode);
}

static void cost_calls(struct costing *costing, const struct caller *caller, uint32_t index)
{
	struct inlining_failure *failure = &costing->inlining->failures.items[index];
	const struct code *code = profile_code(costing->profile, caller->id);
	struct amount all = {0}, in_callee = {0};
	int64_t executions = 0, hottest = INT64_MIN;
	bool all_throw = true;
	for (uint32_t i = 0; i < failure->call_count; i++) {
		struct inlining_call *own = &failure->calls[i];
		const struct call *call = call_at(caller, own->offset);
		if (!call)
			return;
		const struct block *block = block_of(caller, call);
		struct amount beneath = amount_beneath(costing->profile, call);
		own->samples = beneath.samples;
		own->executions = executions_of(caller, code, block);
		all = amount_add(all, beneath);
		for (size_t hit = 0; hit < call->callee_count; hit++)
			in_callee = amount_add(in_callee,
			                       call_costs_get(&costing->call_costs, caller->id,
			                                      &call->callees[hit]));
		executions = count_add(executions, own->executions);
		all_throw &= block->throws && block->loop == NO_ID;
		costing->weights.items[index] += (double)MAX_OF(block->weight, 0);
		if (beneath.weight > hottest) {
			hottest = beneath.weight;
			set_place(costing, caller, failure, call);
		}
	}
	set_amounts(failure, all, all.samples < 0 ? UNKNOWN_AMOUNT : in_callee);
	if (executions >= 0)
		failure->decision.dynamic_count = executions;
	if (all_throw && caller->rules->dead_ends_throw)
		failure->demotion = DEMOTED_THROWS;
}

static bool may_call(const struct inlining_decision *decision, const char *name)
{
	return names_match(decision->callee, name,
	                   reason_is_virtual(decision->reason) ? MATCH_METHOD : MATCH_GENERIC);
}

static bool is_tied(const struct costing *costing, const struct caller *caller,
                    const struct call *call)
{
	for (size_t i = 0; i < caller->failure_count; i++) {
		const struct inlining_failure *failure =
			&costing->inlining->failures.items[caller->failures[i]];
		for (uint32_t j = 0; j < failure->call_count; j++)
			if (failure->calls[j].offset == call->offset)
				return true;
	}
	return false;
}

// Whether the call may belong to a failure that is tied to no instruction. Where marks are exact, a
// call with samples beneath it would have been tied already, so its callee is another function.
static bool is_unclaimed(const struct costing *costing, const struct caller *caller,
                         const struct call *call)
{
	return !is_tied(costing, caller, call) &&
	       !(runtime_table(caller->calls.disassembly.runtime, logs)->marks_are_exact &&
	         call->callee_count);
}

static bool is_unclaimed_hit(const struct costing *costing, const struct caller *caller,
                             const struct callee_hit *hit)
{
	vec_each(call, &caller->calls.list)
		if (call->callee_count && hit >= call->callees &&
		    hit < call->callees + call->callee_count)
			return is_unclaimed(costing, caller, call);
	return true;
}

// Gives a failure that is tied to no instruction the samples that stacks show in its callee when
// called from this compilation, except those beneath the calls of other failures.
static void cost_by_name(struct costing *costing, const struct caller *caller,
                         struct inlining_failure *failure)
{
	const char *callee = failure->decision.callee, *suffix = caller->rules->forwarder_suffix;
	if (!costing->profile->has_stacks || !callee || (suffix && ends_with(callee, suffix)))
		return;
	const struct code *code = profile_code(costing->profile, caller->id);
	struct amount all = {0}, in_callee = {0};
	for (const struct callee_hit *hit = code->callees;
	     hit && hit < code->callees + code->callee_count; hit++) {
		if (!may_call(&failure->decision, callee_of(costing->profile, hit)->name) ||
		    !is_unclaimed_hit(costing, caller, hit))
			continue;
		all = amount_add(all, AMOUNT_OF(hit));
		in_callee = amount_add(in_callee,
		                       call_costs_get(&costing->call_costs, caller->id, hit));
	}
	set_amounts(failure, all, in_callee);
}

static bool is_explained(const struct costing *costing, const struct caller *caller,
                         const struct call *call, const char *callee)
{
	for (size_t i = 0; i < caller->failure_count; i++) {
		const struct inlining_failure *failure =
			&costing->inlining->failures.items[caller->failures[i]];
		if (!failure->call_count && (!callee || may_call(&failure->decision, callee)) &&
		    is_unclaimed(costing, caller, call))
			return true;
	}
	return is_tied(costing, caller, call);
}

// The hottest of the program's functions beneath the call, and how many there are.
static const char *name_callee(struct profile *profile, const struct call *call, uint32_t *count)
{
	AUTO_FREE struct callee_total *totals = xcalloc(call->reached_count, sizeof(*totals));
	uint32_t all = callees_total(profile, call->reached, call->reached_count, totals);
	const char *hottest = NULL;
	*count = 0;
	for (uint32_t i = 0; i < all; i++)
		if (function_has_source(&profile_function(profile, totals[i].function)->id) &&
		    !(*count)++)
			hottest = totals[i].name;
	return hottest;
}

static bool is_hot(const struct profile *profile, struct amount amount)
{
	return amount.samples > 1 && percent_of(amount.weight, profile->weight) >= HOT_CALL_PERCENT;
}

static bool is_hot_call(const struct costing *costing, const struct caller *caller,
                        const struct call *call, const char *callee)
{
	const struct profile *profile = costing->profile;
	if (profile->has_stacks && !call->is_tail)
		return callee && is_hot(profile, amount_beneath(profile, call));
	if (callee)
		return block_of(caller, call)->samples > 0 &&
		       is_hot(profile, totals_get(&costing->by_name, callee));
	// An indirect call: its own samples land on it and on the instruction that it returns to.
	const struct disassembly *disassembly = &caller->calls.disassembly;
	const struct instruction *instruction = &disassembly->instructions[call->instruction];
	bool is_last = call->instruction + 1 == disassembly->count;
	return !instruction->insn.has_target &&
	       is_hot(profile,
	              amount_add(AMOUNT_OF(instruction),
	                         is_last ? (struct amount){0} : AMOUNT_OF(instruction + 1)));
}

static struct inlining_decision describe_call(struct profile *profile, const struct caller *caller,
                                              const struct call *call)
{
	const struct compilation *compilation = profile_compilation(profile, caller->id);
	const struct function_name *root = &profile_function(profile, compilation->function)->id;
	const struct source_frame *frame = caller->rules->positions_are_exact && call->position
	                                           ? call->position->frames
	                                           : NULL;
	return (struct inlining_decision){
		.root = root->name,
		.tier = compilation->tier,
		.caller = frame ? profile_intern(profile, frame->function) : NULL,
		.site = frame ? frame->bytecode : UNKNOWN_COUNT,
		.static_count = UNKNOWN_COUNT,
		.dynamic_count = UNKNOWN_COUNT,
		.warmup_count = UNKNOWN_COUNT,
		.compilation = caller->id,
		.offset = call->offset,
	};
}

static bool is_superseded(struct profile *profile, uint32_t id)
{
	const struct compilation *compilation = profile_compilation(profile, id);
	const struct function *function = profile_function(profile, compilation->function);
	int rank = tier_rank(compilation->tier);
	for (uint32_t later = id + 1;
	     rank >= 0 && later < function->first_compilation + function->compilation_count;
	     later++)
		if (tier_rank(profile_compilation(profile, later)->tier) > rank)
			return true;
	return false;
}

static void add_unlogged_calls(struct costing *costing, const struct caller *caller)
{
	struct inlining *inlining = costing->inlining;
	struct profile *profile = costing->profile;
	vec_each(call, &caller->calls.list) {
		uint32_t callee_count;
		const char *callee = name_callee(profile, call, &callee_count);
		if (!profile->has_stacks || call->is_tail)
			callee = profile_intern(profile, call->target);
		if (!is_hot_call(costing, caller, call, callee) ||
		    is_explained(costing, caller, call, callee))
			continue;
		struct inlining_failure failure = {
			.decision = describe_call(profile, caller, call),
			.other_callees = callee_count ? callee_count - 1 : 0,
			.advice = inlining->has_log ? inlining_advice(NO_REASON_LOGGED) : NULL,
			.calls = arena_new(&inlining->arena, struct inlining_call, 1),
			.call_count = 1,
			.callee_samples = UNKNOWN_COUNT,
			.callee_weight = UNKNOWN_COUNT,
		};
		failure.calls->offset = call->offset;
		failure.decision.callee = callee;
		failure.decision.superseded = is_superseded(profile, caller->id);
		if (caller->failure_count)
			failure.decision.compile_id =
				inlining->failures.items[caller->failures[0]].decision.compile_id;
		inlining_adopt_reason(inlining, &failure);
		vec_push(&inlining->failures, failure);
		vec_push(&costing->weights, 0);
		cost_calls(costing, caller, (uint32_t)inlining->failures.count - 1);
	}
}

static bool may_hold_hot_calls(struct profile *profile, uint32_t id)
{
	const struct compilation *compilation = profile_compilation(profile, id);
	struct amount total = {compilation->total_samples, compilation->total_weight};
	return tier_is_optimized(compilation->tier) &&
	       (profile->has_stacks ? is_hot(profile, total) : compilation->samples > 0) &&
	       function_has_source(&profile_function(profile, compilation->function)->id);
}

static void cost_compilation(struct costing *costing, struct caller caller)
{
	struct profile *profile = costing->profile;
	bool seeks_calls = may_hold_hot_calls(profile, caller.id);
	if (!seeks_calls && !caller.failure_count)
		return;
	bool was_held = profile_holds_code(profile, caller.id);
	uint32_t function = profile_compilation(profile, caller.id)->function;
	caller.rules = runtime_table(profile_function(profile, function)->id.runtime, inlining);
	calls_init(&caller.calls, profile, caller.id, &costing->constructors);
	if (caller.calls.list.count)
		flow_graph_init(&caller.graph, &caller.calls.disassembly);
	for (size_t i = 0; i < caller.failure_count; i++) {
		struct inlining_failure *failure =
			&costing->inlining->failures.items[caller.failures[i]];
		if (failure->call_count)
			cost_calls(costing, &caller, caller.failures[i]);
		else
			cost_by_name(costing, &caller, failure);
	}
	if (seeks_calls)
		add_unlogged_calls(costing, &caller);
	flow_graph_deinit(&caller.graph);
	calls_deinit(&caller.calls);
	if (!was_held)
		profile_forget_code(profile, caller.id);
}

static int by_compilation(const void *left, const void *right)
{
	const struct inlining_failure *a = left, *b = right;
	return COMPARE(a->decision.compilation, b->decision.compilation);
}

static void cost_compilations(struct costing *costing)
{
	struct inlining *inlining = costing->inlining;
	vec_sort(&inlining->failures, by_compilation);
	uint32_t logged = (uint32_t)inlining->failures.count, next = 0;
	AUTO_VEC VEC(uint32_t) own = {0};
	for (uint32_t id = 0; id < costing->profile->compilation_count; id++) {
		for (own.count = 0;
		     next < logged && inlining->failures.items[next].decision.compilation == id;
		     next++)
			vec_push(&own, next);
		cost_compilation(costing, (struct caller){.id = id,
		                                          .failures = own.items,
		                                          .failure_count = own.count});
	}
	// A function that is on no stack has no samples beneath its calls. That is known only if
	// the profile names the log's code, so some failure must have matched a compilation.
	for (bool is_joined = next > 0; is_joined && costing->profile->has_stacks && next < logged;
	     next++) {
		struct inlining_failure *failure = &inlining->failures.items[next];
		const char *root = failure->decision.root;
		if (root && failure->decision.callee &&
		    totals_get(&costing->by_name, root).samples < 0)
			set_amounts(failure, (struct amount){0}, (struct amount){0});
	}
}

static struct amount callee_amount(const struct costing *costing,
                                   const struct inlining_decision *decision)
{
	if (!decision->callee)
		return UNKNOWN_AMOUNT;
	struct amount amount =
		reason_is_virtual(decision->reason)
			? totals_get(&costing->by_method, method_part(decision->callee))
			: totals_get(&costing->by_name, decision->callee);
	return amount.samples < 0 ? (struct amount){0} : amount;
}

static double weight_of(const struct costing *costing, size_t index)
{
	const struct inlining_decision *decision =
		&costing->inlining->failures.items[index].decision;
	if (decision->compilation == NO_ID)
		return BARE_WEIGHT;
	int64_t weight = profile_compilation(costing->profile, decision->compilation)->weight;
	return costing->weights.items[index] + DISTANT_WEIGHT * (double)MAX_OF(weight, 0) +
	       BARE_WEIGHT;
}

// Less than half a sample is no evidence of any cost.
static double likely_cost(struct amount callee, double share)
{
	return round(share * (double)callee.samples) > 0 ? share * (double)callee.weight : 0;
}

static void share_callees(struct costing *costing)
{
	struct inlining *inlining = costing->inlining;
	size_t count = inlining->failures.count;
	CLEANUP(string_map_deinit) struct string_map first_by_callee = {0};
	AUTO_FREE double *sums = xcalloc(count, sizeof(*sums));
	AUTO_FREE uint32_t *first = xcalloc(count, sizeof(*first));
	for (uint32_t i = 0; i < count; i++) {
		const char *callee = inlining->failures.items[i].decision.callee;
		callee = callee ? callee : "";
		uint32_t *slot = string_map_slot(&first_by_callee, callee, strlen(callee));
		first[i] = *slot = MIN_OF(*slot, i);
		sums[first[i]] += weight_of(costing, i);
	}
	for (uint32_t i = 0; i < count; i++) {
		struct inlining_failure *failure = &inlining->failures.items[i];
		struct amount callee = callee_amount(costing, &failure->decision);
		failure->callee_samples = callee.samples;
		failure->callee_weight = callee.weight;
		double share = weight_of(costing, i) / sums[first[i]];
		if (failure->samples >= 0)
			failure->cost = (double)failure->own_weight;
		else if (callee.samples >= 0)
			failure->cost = likely_cost(callee, share);
		else if (!failure->logged)
			failure->cost = costing->weights.items[i];
	}
}

void inlining_add_costs(struct inlining *inlining)
{
	struct profile *profile = inlining->profile;
	if (profile->samples < 0 || !profile->compilation_count)
		return;
	CLEANUP(costing_deinit) struct costing costing = {inlining, profile};
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function *function = profile_function(profile, id);
		if (!function_has_source(&function->id))
			continue;
		totals_add(&costing.by_name, function->id.name, AMOUNT_OF(function));
		totals_add(&costing.by_method, method_part(function->id.name), AMOUNT_OF(function));
	}
	for (size_t i = 0; i < inlining->failures.count; i++)
		vec_push(&costing.weights, 0);
	if (profile->has_stacks)
		call_costs_init(&costing.call_costs, profile);
	constructor_calls_find(profile, &costing.constructors);
	cost_compilations(&costing);
	if (profile->samples)
		share_callees(&costing);
}
