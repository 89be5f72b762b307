#include "base/text.h"
#include "inlining/parts.h"
#include "view/report.h"

// A call that costs this share of the run in its function's hottest compilation is not demoted,
// even if a higher tier later replaced that compilation.
static const double STILL_MATTERS_PERCENT = 5;

// Texts from a saved profile need not be interned, so they are compared by content.
static void append_identity(struct buffer *key, const struct inlining_decision *decision)
{
	const char *texts[] = {decision->root, decision->tier, decision->caller, decision->callee,
	                       decision->reason};
	int64_t numbers[] = {decision->site, decision->compile_id, decision->compilation};
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		buffer_puts(key, texts[i] ? texts[i] : "");
		buffer_putc(key, '\0');
	}
	buffer_append(key, numbers, sizeof(numbers));
}

static struct inlining_failure new_failure(const struct inlining_decision *decision)
{
	struct inlining_failure failure = {
		.decision = *decision,
		.logged = true,
		.advice = inlining_advice(decision->first_reason ? decision->first_reason
	                                                         : decision->reason),
		.samples = UNKNOWN_COUNT,
		.own_samples = UNKNOWN_COUNT,
		.callee_samples = UNKNOWN_COUNT,
		.weight = UNKNOWN_COUNT,
		.own_weight = UNKNOWN_COUNT,
		.callee_weight = UNKNOWN_COUNT,
	};
	if (same_text(decision->root, UNKNOWN_ROOT))
		failure.decision.root = NULL;
	return failure;
}

static void add_to(struct inlining_decision *sum, const struct inlining_decision *decision)
{
	sum->static_count = count_add_known(sum->static_count, decision->static_count);
	sum->dynamic_count = count_add_known(sum->dynamic_count, decision->dynamic_count);
	sum->warmup_count = count_add_known(sum->warmup_count, decision->warmup_count);
	if (!sum->doubt)
		sum->doubt = decision->doubt;
}

static void add_call(struct inlining *inlining, struct inlining_failure *failure, uint32_t offset)
{
	uint32_t count = failure->call_count;
	for (uint32_t i = 0; i < count; i++)
		if (failure->calls[i].offset == offset)
			return;
	// The array is full whenever its length is a power of two.
	if (!(count & (count - 1))) {
		struct inlining_call *calls =
			arena_new(&inlining->arena, struct inlining_call, MAX_OF(2 * count, 1));
		if (count)
			memcpy(calls, failure->calls, count * sizeof(*calls));
		failure->calls = calls;
	}
	failure->calls[failure->call_count++] =
		(struct inlining_call){offset, UNKNOWN_COUNT, UNKNOWN_COUNT};
}

static void collect_failures(struct inlining *inlining)
{
	CLEANUP(string_map_deinit) struct string_map known = {0};
	AUTO_BUFFER struct buffer key = {0};
	profile_load_decisions(inlining->profile);
	vec_each(decision, &inlining->profile->decisions) {
		if (decision->inlined) {
			inlining->inlined =
				count_add_known(inlining->inlined, decision->static_count);
			continue;
		}
		buffer_truncate(&key, 0);
		append_identity(&key, decision);
		uint32_t *slot = string_map_slot(&known, key.data, key.size);
		if (*slot == NO_ID) {
			*slot = (uint32_t)inlining->failures.count;
			vec_push(&inlining->failures, new_failure(decision));
		} else {
			add_to(&inlining->failures.items[*slot].decision, decision);
		}
		if (decision->compilation != NO_ID && decision->offset != NO_ID)
			add_call(inlining, &inlining->failures.items[*slot], decision->offset);
	}
}

static bool still_matters(struct profile *profile, const struct inlining_failure *failure)
{
	uint32_t id = failure->decision.compilation;
	return id != NO_ID && profile->samples > 0 &&
	       100 * failure->cost >= STILL_MATTERS_PERCENT * (double)profile->weight &&
	       profile_hottest_compilation(profile, profile_compilation(profile, id)->function) ==
	               id;
}

static enum demotion demotion_of(struct profile *profile, const struct inlining_failure *failure)
{
	if (failure->demotion == DEMOTED_THROWS || decision_only_throws(&failure->decision))
		return DEMOTED_THROWS;
	if (failure->decision.superseded && !still_matters(profile, failure))
		return DEMOTED_SUPERSEDED;
	return decision_is_noise(&failure->decision) && failure->cost <= 0 ? DEMOTED_NOISE
	                                                                   : DEMOTED_NOT;
}

static int compare_texts(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

static int by_rank(const void *left, const void *right)
{
	const struct inlining_failure *first = left, *second = right;
	const struct inlining_decision *a = &first->decision, *b = &second->decision;
	int orders[] = {
		COMPARE(first->demotion, second->demotion),
		COMPARE(second->cost, first->cost),
		COMPARE(MAX_OF(second->weight, 0), MAX_OF(first->weight, 0)),
		COMPARE(b->dynamic_count, a->dynamic_count),
		COMPARE(a->compilation == NO_ID, b->compilation == NO_ID),
		COMPARE(b->static_count, a->static_count),
		COMPARE(b->warmup_count, a->warmup_count),
		COMPARE(b->compile_id, a->compile_id),
		COMPARE(a->compilation, b->compilation),
		COMPARE(a->site, b->site),
		COMPARE(a->offset, b->offset),
	};
	for (size_t i = 0; i < COUNT_OF(orders); i++)
		if (orders[i])
			return orders[i];
	int order = compare_texts(a->root, b->root);
	order = order ? order : compare_texts(a->callee, b->callee);
	order = order ? order : compare_texts(a->caller, b->caller);
	return order ? order : compare_texts(a->reason, b->reason);
}

static void rank(struct inlining *inlining)
{
	struct profile *profile = inlining->profile;
	inlining->ranking = RANKED_BY_STATIC;
	vec_each(failure, &inlining->failures) {
		failure->demotion = demotion_of(profile, failure);
		enum inlining_ranking ranking = failure->samples >= 0 ? RANKED_BY_SAMPLES
		                                : failure->cost > 0   ? RANKED_BY_CALLEE_SAMPLES
		                                : failure->decision.dynamic_count >= 0
		                                        ? RANKED_BY_DYNAMIC
		                                        : RANKED_BY_STATIC;
		inlining->ranking = MIN_OF(inlining->ranking, ranking);
	}
	vec_sort(&inlining->failures, by_rank);
}

static int by_deoptimizations(const void *left, const void *right)
{
	const struct inlining_history *a = left, *b = right;
	return a->deoptimizations != b->deoptimizations
	               ? COMPARE(b->deoptimizations, a->deoptimizations)
	               : COMPARE(a->function, b->function);
}

static void add_histories(struct inlining *inlining)
{
	struct profile *profile = inlining->profile;
	for (uint32_t id = 0; inlining->has_log && id < profile->function_count; id++) {
		const struct function *function = profile_function(profile, id);
		if (inlining->function && strcmp(function->id.name, inlining->function) != 0)
			continue;
		bool any_ended = false;
		for (uint32_t i = 0; i < function->compilation_count; i++)
			any_ended |= profile_compilation(profile, function->first_compilation + i)
			                     ->end_reason != NULL;
		uint32_t count = count_deoptimizations(profile, id);
		if (any_ended)
			vec_push(&inlining->histories,
			         (struct inlining_history){id, count,
			                                   keeps_deoptimizing(profile, id)});
	}
	vec_sort(&inlining->histories, by_deoptimizations);
}

static void add_notes(struct inlining *inlining)
{
	if (!inlining->has_log)
		vec_push(&inlining->notes,
		         "There is no inlining log here: record with --inlining, or name the "
		         "runtime's log as a second input.");
	if (inlining->ranking == RANKED_BY_CALLEE_SAMPLES)
		vec_push(&inlining->notes,
		         "Without stacks the cost of one call is unknown, so the order is an "
		         "estimate from the callees' own samples; record with -g to measure it.");
	vec_each(setting, &inlining->profile->settings)
		if (same_text(setting->key, SETTING_INLINING_NOTE) ||
		    same_text(setting->key, SETTING_INLINING_EFFECT))
			vec_push(&inlining->notes, setting->value);
}

struct error *inlining_init(struct inlining *inlining, struct profile *profile,
                            const struct inlining_options *options)
{
	*inlining = (struct inlining){.profile = profile, .grouping = options->grouping};
	collect_failures(inlining);
	inlining->has_log =
		profile->decisions.count || profile_setting(profile, SETTING_INLINING_LOG);
	inlining_add_costs(inlining);
	rank(inlining);
	TRY(inlining_filter(inlining, options));
	inlining_add_groups(inlining);
	add_histories(inlining);
	add_notes(inlining);
	return NULL;
}

void inlining_regroup(struct inlining *inlining, enum inlining_grouping grouping)
{
	inlining->grouping = grouping;
	inlining->groups.count = 0;
	inlining_add_groups(inlining);
}

void inlining_deinit(struct inlining *inlining)
{
	vec_deinit(&inlining->failures);
	vec_deinit(&inlining->groups);
	vec_deinit(&inlining->histories);
	vec_deinit(&inlining->notes);
	arena_deinit(&inlining->arena);
}
