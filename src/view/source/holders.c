#include "view/source/holders.h"

#include "base/text.h"
#include "view/select.h"
#include "view/spelling.h"

static int hottest_first(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;
	return COMPARE(b->amount.weight, a->amount.weight)
	               ?: COMPARE(a->compilation, b->compilation);
}

static void add_if_holding(struct written *written, uint32_t compilation, uint32_t function,
                           holder_list *holders)
{
	const struct code *code = profile_code(written->profile, compilation);
	const char *name = written_name(written, function).name;
	bool holds = false;
	for (size_t i = 0; i < code->position_count && !holds; i++) {
		// Comparing the names first avoids creating a site for every position.
		const struct source_position *position = &code->positions[i];
		for (uint32_t depth = 0; depth + 1 < position->frame_count && !holds; depth++)
			holds = strstr(position->frames[depth].function ?: name, name) &&
			        site_inlines(
					written,
					written_site_at(written, compilation, position->offset),
					function);
	}
	if (!holds)
		return;
	struct holder holder = {compilation};
	for (const struct hit *hit = code->hits; hit < code->hits + code->hit_count; hit++)
		if (site_inlines(written, written_site_at(written, compilation, hit->offset),
		                 function))
			holder.amount = amount_add(holder.amount, AMOUNT_OF(hit));
	vec_push(holders, holder);
}

typedef VEC(uint32_t) compilation_list;

// Those that weigh more than `min_weight`, and may hold inlined code.
static compilation_list possible_holders(struct profile *profile, int64_t min_weight)
{
	compilation_list found = {0};
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function *host = profile_function(profile, id);
		if (host->weight <= min_weight)
			break;
		for (uint32_t i = 0; i < host->compilation_count; i++) {
			uint32_t compilation = host->first_compilation + i;
			if (profile_compilation(profile, compilation)->weight > min_weight &&
			    compilation_may_inline(profile, compilation))
				vec_push(&found, compilation);
		}
	}
	return found;
}

static holder_list find_holders(struct written *written, uint32_t function, int64_t min_weight)
{
	struct profile *profile = written->profile;
	const struct runtime *runtime = written_name(written, function).runtime;
	holder_list holders = {0};
	AUTO_VEC compilation_list candidates = possible_holders(profile, min_weight);
	vec_each(compilation, &candidates) {
		uint32_t host = profile_compilation(profile, *compilation)->function;
		if (host == function || profile_function(profile, host)->id.runtime != runtime)
			continue;
		bool was_held = profile_holds_code(profile, *compilation);
		add_if_holding(written, *compilation, function, &holders);
		if (!was_held)
			profile_forget_code(profile, *compilation);
	}
	vec_sort(&holders, hottest_first);
	return holders;
}

// Only a compilation that is hotter than the function's own code can hold most of the function's
// time. Those below a thousandth of the run are skipped too, to keep the search short in a large
// profile.
static int64_t weight_to_beat(struct profile *profile, uint32_t function)
{
	return MAX_OF(profile_function(profile, function)->weight, profile->weight / 1000);
}

bool is_mostly_inlined(struct written *written, uint32_t function)
{
	if (function >= written->profile->function_count)
		return true;
	int64_t own = weight_to_beat(written->profile, function);
	AUTO_VEC holder_list holders = find_holders(written, function, own);
	return holders.count && holders.items[0].amount.weight > own;
}

void inlined_focus_init(struct inlined_focus *focus, struct written *written, uint32_t function)
{
	*focus = (struct inlined_focus){written, function, find_holders(written, function, -1)};
	for (uint32_t rank = 0; rank < focus->holders.count; rank++)
		*id_map_slot(&focus->rank_by_compilation, focus->holders.items[rank].compilation) =
			rank;
}

void inlined_focus_deinit(struct inlined_focus *focus)
{
	vec_deinit(&focus->holders);
	id_map_deinit(&focus->rank_by_compilation);
}

const struct holder *inlined_focus_holder(const struct inlined_focus *focus, uint32_t compilation)
{
	uint32_t rank = id_map_get(&focus->rank_by_compilation, compilation);
	return rank == NO_ID ? NULL : &focus->holders.items[rank];
}

// By written function: the weight of its inlined code.
typedef VEC(int64_t) weight_list;

static void weigh_inlined(struct written *written, uint32_t compilation, weight_list *weights)
{
	const struct code *code = profile_code(written->profile, compilation);
	for (size_t i = 0; i < code->position_count; i++)
		if (code->positions[i].frame_count > 1)
			written_site_at(written, compilation, code->positions[i].offset);
	while (weights->count < written_count(written))
		vec_push(weights, 0);
	for (const struct hit *hit = code->hits; hit < code->hits + code->hit_count; hit++) {
		uint32_t site = written_site_at(written, compilation, hit->offset);
		for (uint32_t i = 1; i < written->sites.items[site].frame_count; i++) {
			int64_t *weight = &weights->items[site_frames(written, site)[i].function];
			*weight = count_add(*weight, hit->weight);
		}
	}
}

// This also enters the functions that it meets into `written`.
static weight_list inlined_weights(struct written *written, int64_t min_weight)
{
	weight_list weights = {0};
	while (weights.count < written_count(written))
		vec_push(&weights, 0);
	AUTO_VEC compilation_list candidates = possible_holders(written->profile, min_weight);
	vec_each(compilation, &candidates) {
		bool was_held = profile_holds_code(written->profile, *compilation);
		weigh_inlined(written, *compilation, &weights);
		if (!was_held)
			profile_forget_code(written->profile, *compilation);
	}
	return weights;
}

static bool is_named(const struct function_name *id, const char *pattern, bool exactly)
{
	if (!exactly)
		return spells_part_of_name(id, pattern);
	if (!starts_with(pattern, id->name))
		return false;
	AUTO_BUFFER struct buffer distinct = {0};
	append_distinct_name(&distinct, id);
	return !strcmp(pattern, id->name) || !strcmp(pattern, buffer_text(&distinct));
}

// The hottest match among the functions that were only ever inlined, or NO_ID.
static uint32_t select_inlined(const struct written *written, const int64_t *weights,
                               const char *pattern, bool exactly, struct buffer *remark)
{
	uint32_t best = NO_ID, matches = 0;
	for (uint32_t id = written->profile->function_count; id < written_count(written); id++) {
		struct function_name name = written_name(written, id);
		if (!is_named(&name, pattern, exactly))
			continue;
		matches++;
		if (best == NO_ID || weights[id] > weights[best])
			best = id;
	}
	if (best != NO_ID)
		buffer_truncate(remark, 0);
	if (matches > 1) {
		struct function_name name = written_name(written, best);
		buffer_printf(remark, "%s: %u inlined functions match '%s'; showing the hottest, ",
		              written->profile->name, matches, pattern);
		append_distinct_name(remark, &name);
	}
	return best;
}

struct error *select_written_function(struct written *written, const char *pattern,
                                      uint32_t *function, struct buffer *remark)
{
	struct profile *profile = written->profile;
	struct error *err = select_function(profile, pattern, function, remark);
	if (!pattern || profile->is_listing ||
	    (!err && is_named(&profile_function(profile, *function)->id, pattern, true)))
		return err;
	AUTO_VEC weight_list weights =
		inlined_weights(written, err ? -1 : weight_to_beat(profile, *function) - 1);
	uint32_t inlined = select_inlined(written, weights.items, pattern, true, remark);
	if (inlined == NO_ID && err)
		inlined = select_inlined(written, weights.items, pattern, false, remark);
	if (inlined == NO_ID)
		return err;
	error_destroy(err);
	*function = inlined;
	return profile_check(profile);
}
