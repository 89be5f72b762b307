// Pairs the functions of two profiles, and picks which of their compilations to compare.
#include "base/progress.h"
#include "base/text.h"
#include "diff/pairs/instantiations.h"
#include "diff/pairs/pairing.h"
#include "diff/parts.h"
#include "diff/printouts.h"
#include "view/select.h"

enum {
	MAX_RIVALS = 16,
	// The square of three standard errors. No more samples than this cannot be told from none.
	NOISE_SAMPLES = 9,
};

// The number of samples is taken to be Poisson distributed, and each sample to have the mean
// weight.
static double weight_variance(const struct compilation *compilation)
{
	double weight = (double)compilation->weight;
	return compilation->samples ? weight * weight / (double)compilation->samples : 0;
}

// Whether sampling noise could explain the difference between the two.
static bool is_rival(const struct compilation *hottest, const struct compilation *other)
{
	if (hottest->samples < 0 || other->samples < 0)
		return other == hottest;
	double lead = (double)hottest->weight - (double)other->weight;
	return lead * lead <= NOISE_SAMPLES * (weight_variance(hottest) + weight_variance(other));
}

static uint32_t list_rivals(struct profile *profile, const struct diff_side *side, bool keeps_tier,
                            uint32_t *rivals)
{
	const struct compilation *own = profile_compilation(profile, side->compilation_id);
	uint32_t count = 0;
	rivals[count++] = side->compilation_id;
	if (profile_code(profile, side->compilation_id)->counts)
		return count;
	for (uint32_t i = side->function->compilation_count; i-- && count < MAX_RIVALS;) {
		uint32_t id = side->function->first_compilation + i;
		const struct compilation *other = profile_compilation(profile, id);
		if (id != side->compilation_id && is_rival(own, other) &&
		    (!keeps_tier || same_text(own->tier, other->tier)))
			rivals[count++] = id;
	}
	return count;
}

// If chance decided which of a side's compilations is hottest, picks the pair that is most alike.
static void prefer_like_compilations(struct diff *diff, struct diff_side *sides, bool keeps_tier)
{
	uint32_t rivals[SIDE_COUNT][MAX_RIVALS], counts[SIDE_COUNT];
	for (int side = 0; side < SIDE_COUNT; side++)
		counts[side] =
			list_rivals(diff->profiles[side], &sides[side], keeps_tier, rivals[side]);
	int best = 0;
	for (uint32_t i = 0; i < counts[SIDE_BASE] * counts[SIDE_NEW]; i++) {
		uint32_t base = rivals[SIDE_BASE][i / counts[SIDE_NEW]];
		uint32_t new_one = rivals[SIDE_NEW][i % counts[SIDE_NEW]];
		const struct compilation *a = profile_compilation(diff->profiles[SIDE_BASE], base);
		const struct compilation *b =
			profile_compilation(diff->profiles[SIDE_NEW], new_one);
		int likeness = same_text(a->tier, b->tier) ? 1 + (a->size == b->size) : 0;
		if (likeness > best) {
			best = likeness;
			sides[SIDE_BASE].compilation_id = base;
			sides[SIDE_NEW].compilation_id = new_one;
		}
	}
}

static const struct compilation *chosen(struct diff *diff, const struct diff_side *sides, int side)
{
	return profile_compilation(diff->profiles[side], sides[side].compilation_id);
}

// The hottest compilation of the runtime's best compiler, or NO_ID. One that is entered at its
// start comes before one that was made for a running loop, if it ran.
static uint32_t final_compilation(struct profile *profile, const struct function *function,
                                  bool must_have_run)
{
	uint32_t best = NO_ID;
	bool best_is_whole = false;
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		const struct compilation *other =
			profile_compilation(profile, function->first_compilation + i);
		if (tier_kind(other->tier) != TIER_OPTIMIZED || (must_have_run && !other->samples))
			continue;
		bool is_whole = !tier_is_osr(other->tier) && other->samples;
		if (best == NO_ID ||
		    (is_whole != best_is_whole
		             ? is_whole
		             : compilation_compare_heat(other,
		                                        profile_compilation(profile, best)) >= 0)) {
			best = function->first_compilation + i;
			best_is_whole = is_whole;
		}
	}
	return best;
}

// Whether the chosen pair is alike, in a function that hardly ran. Which code the last compiler
// made for such a function is a matter of timing, and so is whether it got a sample.
static bool is_alike_and_cold(struct diff *diff, const struct diff_side *sides)
{
	const struct compilation *a = chosen(diff, sides, SIDE_BASE),
				 *b = chosen(diff, sides, SIDE_NEW);
	int64_t samples =
		MIN_OF(sides[SIDE_BASE].function->samples, sides[SIDE_NEW].function->samples);
	return same_text(a->tier, b->tier) && a->size == b->size && samples > 0 &&
	       samples <= NOISE_SAMPLES;
}

// In a short run, warm-up code can be the hottest. The user wants to compare the final code
// instead.
static void prefer_final_tier(struct diff *diff, struct diff_side *sides)
{
	bool is_instrumented = false, is_warming_up = false;
	for (int side = 0; side < SIDE_COUNT; side++) {
		enum tier_kind kind = tier_kind(chosen(diff, sides, side)->tier);
		is_instrumented |= kind == TIER_INSTRUMENTED;
		is_warming_up |= kind == TIER_INSTRUMENTED || kind == TIER_BASELINE ||
		                 kind == TIER_INTERPRETER;
	}
	if (!is_instrumented && is_alike_and_cold(diff, sides))
		return;
	uint32_t finals[SIDE_COUNT];
	for (int side = 0; side < SIDE_COUNT; side++) {
		struct profile *profile = diff->profiles[side];
		// A benchmark is about the code that ran while it was measured.
		finals[side] = is_warming_up
		                       ? final_compilation(profile, sides[side].function,
		                                           !is_instrumented ||
		                                                   profile->benchmarks.list.count)
		                       : NO_ID;
		if (finals[side] == NO_ID ||
		    (profile_setting(profile, "counted") &&
		     profile_code(profile, sides[side].compilation_id)->counts))
			return;
	}
	for (int side = 0; side < SIDE_COUNT; side++)
		sides[side].compilation_id = finals[side];
	prefer_like_compilations(diff, sides, true);
}

// In a whole program, many functions lack the tier, and that is no error.
static struct error *choose_tier(struct diff *diff, struct diff_function *function, int side)
{
	struct diff_side *own = &function->sides[side];
	const char *tier = diff->options.tier;
	if (!diff->is_whole_program)
		return select_tier(diff->profiles[side], own->function_id, tier,
		                   &own->compilation_id);
	uint32_t id = find_compilation_in_tier(diff->profiles[side], own->function_id, tier);
	if (id != NO_ID)
		own->compilation_id = id;
	function->lacks_tier |= id == NO_ID;
	return NULL;
}

static void add_events(struct diff *diff, struct profile *profile, struct diff_side *side)
{
	struct event_shares *shares = arena_new(&diff->arena, struct event_shares, 2);
	shares[0] = function_event_shares(profile, side->function_id);
	shares[1] = compilation_event_shares(profile, side->compilation_id);
	side->events = &shares[0];
	side->compilation_events = &shares[1];
}

static struct error *add_function(struct diff *diff, const struct diff_choice *choice)
{
	struct diff_function *function = &diff->functions[diff->function_count++];
	struct diff_side *sides = function->sides;
	for (int side = 0; side < SIDE_COUNT; side++) {
		struct profile *profile = diff->profiles[side];
		uint32_t id = choice->function[side];
		sides[side] =
			(struct diff_side){id, NO_ID, .percent = NAN, .executed_per_call = NAN};
		if (id == NO_ID) {
			function->why_not_compared =
				side == SIDE_BASE ? "it is only in new" : "it is only in base";
			continue;
		}
		TRY(select_compilation(profile, id, choice->index[side],
		                       &sides[side].compilation_id));
		if (diff->options.tier && !choice->index[side])
			TRY(choose_tier(diff, function, side));
		sides[side].function = profile_function(profile, id);
		sides[side].is_listing = profile->is_listing;
		sides[side].percent = profile_function_percent(profile, id);
		if (!function->name)
			function->name = sides[side].function->id.name;
	}
	if (!function->why_not_compared && function->lacks_tier)
		function->why_not_compared = "a side has no compilation in that tier";
	if (!function->why_not_compared && !diff->options.tier && !choice->index[SIDE_BASE] &&
	    !choice->index[SIDE_NEW]) {
		prefer_like_compilations(diff, sides, false);
		prefer_final_tier(diff, sides);
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (!sides[side].function)
			continue;
		sides[side].compilation = chosen(diff, sides, side);
		if (diff->profiles[side]->columns.count)
			add_events(diff, diff->profiles[side], &sides[side]);
	}
	return NULL;
}

static int compare_heat(const void *left, const void *right)
{
	const struct diff_side *a = ((const struct diff_function *)left)->sides;
	const struct diff_side *b = ((const struct diff_function *)right)->sides;
	int by_share = COMPARE(larger_share(b[SIDE_BASE].percent, b[SIDE_NEW].percent),
	                       larger_share(a[SIDE_BASE].percent, a[SIDE_NEW].percent));
	int by_base = COMPARE(a[SIDE_BASE].function_id, b[SIDE_BASE].function_id);
	return by_share  ? by_share
	       : by_base ? by_base
	                 : COMPARE(a[SIDE_NEW].function_id, b[SIDE_NEW].function_id);
}

static int64_t change_of_size(const struct diff_function *function)
{
	const struct compilation *base = function->sides[SIDE_BASE].compilation;
	const struct compilation *new_one = function->sides[SIDE_NEW].compilation;
	if (base && new_one && (!base->size || !new_one->size))
		return 0;
	return llabs((int64_t)(new_one ? new_one->size : 0) - (base ? base->size : 0));
}

// Changed code comes first, then what only one side has.
static int group_of(const struct diff_function *function)
{
	if (!function->sides[SIDE_BASE].function || !function->sides[SIDE_NEW].function)
		return 1;
	return function->code == CODE_CHANGED || change_of_size(function) ? 0 : 2;
}

static int compare_changes_of_size(const void *left, const void *right)
{
	return COMPARE(group_of(left), group_of(right)) ?: COMPARE(change_of_size(right), change_of_size(left)) ?: compare_heat(left, right);
}

// Without samples nothing is hot, so the order is that of how much the code grew or shrank.
static void rank_by_size(struct diff *diff)
{
	sort_items(diff->functions, diff->function_count, sizeof(*diff->functions),
	           compare_changes_of_size);
}

static void mark_overloads(struct diff *diff)
{
	CLEANUP(string_map_deinit) struct string_map first_by_name = {0};
	for (uint32_t i = 0; i < diff->function_count; i++) {
		struct diff_function *function = &diff->functions[i];
		uint32_t *first =
			string_map_slot(&first_by_name, function->name, strlen(function->name));
		if (*first == NO_ID)
			*first = i;
		else
			function->shares_name = diff->functions[*first].shares_name = true;
	}
}

static struct error *add_all_functions(struct diff *diff)
{
	struct profile *base = diff->profiles[SIDE_BASE], *new_side = diff->profiles[SIDE_NEW];
	CLEANUP(function_pairing_deinit) struct function_pairing pairing;
	function_pairing_init(&pairing, base, new_side);
	size_t count = base->function_count;
	for (uint32_t id = 0; id < new_side->function_count; id++)
		count += pairing.partner[SIDE_NEW][id] == NO_ID;
	diff->functions = arena_new(&diff->arena, struct diff_function, count);
	for (uint32_t id = 0; id < base->function_count; id++)
		TRY(add_function(diff,
		                 &(struct diff_choice){{id, pairing.partner[SIDE_BASE][id]}}));
	for (uint32_t id = 0; id < new_side->function_count; id++)
		if (pairing.partner[SIDE_NEW][id] == NO_ID)
			TRY(add_function(diff, &(struct diff_choice){{NO_ID, id}}));
	sort_items(diff->functions, count, sizeof(*diff->functions), compare_heat);
	mark_overloads(diff);
	return NULL;
}

// Where many unrelated routines go by one name, comparing two of them says nothing.
static bool has_shared_name(const struct function_name *id)
{
	return function_role(id) == FUNCTION_STUB || starts_with(id->name, UNNAMED_CODE_PREFIX);
}

static void compare_all_code(struct diff *diff)
{
	const struct diff_options *options = &diff->options;
	struct progress progress = {0};
	CLEANUP(generic_code_deinit) struct generic_code generics = {0};
	for (uint32_t i = 0; i < diff->function_count; i++) {
		struct diff_function *function = &diff->functions[i];
		if (function->why_not_compared)
			continue;
		if (i >= options->compared && !options->only_pairs &&
		    diff_event_peak(function) < NOTABLE_EVENT_PERCENT) {
			function->why_not_compared = "it is beyond the limit";
			diff->skipped_count++;
			continue;
		}
		if (has_shared_name(&function->sides[SIDE_BASE].function->id)) {
			function->why_not_compared = "many of the runtime's stubs share this name";
			continue;
		}
		if (like_code_is_named_otherwise(&generics, diff, function->sides)) {
			function->why_not_compared =
				"the instantiation of some of its code is unknown";
			continue;
		}
		if (options->only_pairs)
			continue;
		progress_update(&progress, "comparing code: %u of %u functions", i,
		                diff->function_count);
		struct error *err = diff_compare_function(
			diff, function, diff->changed_count < options->detailed_if_changed,
			i < options->detailed);
		if (err)
			function->why_not_compared = arena_strdup(&diff->arena, error_message(err));
		error_destroy(err);
	}
	progress_clear(&progress);
}

// A misspelt tier must not read as "nothing changed".
static struct error *check_tier_is_found(const struct diff *diff)
{
	for (uint32_t i = 0; i < diff->function_count; i++)
		if (!diff->functions[i].why_not_compared)
			return NULL;
	return error_new("%s and %s: no function has a compilation in the tier '%s' on both sides; "
	                 "`jitscope report` lists the tiers",
	                 diff->profiles[SIDE_BASE]->name, diff->profiles[SIDE_NEW]->name,
	                 diff->options.tier);
}

struct error *diff_init(struct diff *diff, struct profile *base, struct profile *new_side,
                        const struct diff_choice *choice, const struct diff_options *options)
{
	*diff = (struct diff){
		.profiles = {base, new_side},
		.options = *options,
		.is_whole_program = !choice,
		.verdict_reason =
			"one run a side can't show a change of speed; use `jitscope compare`",
	};
	event_columns_unite(base, new_side);
	diff_warn_of_settings(diff);
	if (choice) {
		diff->functions = arena_new(&diff->arena, struct diff_function, 1);
		TRY(add_function(diff, choice));
		return diff_add_details(diff, diff->functions);
	}
	TRY(add_all_functions(diff));
	if (options->tier && !options->only_pairs)
		TRY(check_tier_is_found(diff));
	bool lacks_samples = profile_is_printout(base) && profile_is_printout(new_side);
	if (lacks_samples) {
		diff->options.compared = UINT32_MAX;
		rank_by_size(diff);
	}
	compare_all_code(diff);
	if (lacks_samples)
		rank_by_size(diff);
	return NULL;
}

struct error *diff_add_details(struct diff *diff, struct diff_function *function)
{
	if (function->has_details || function->lacks_tier || !function->sides[SIDE_BASE].function ||
	    !function->sides[SIDE_NEW].function)
		return NULL;
	return diff_compare_function(diff, function, true, true);
}

void diff_deinit(struct diff *diff)
{
	arena_deinit(&diff->arena);
	vec_deinit(&diff->warnings);
	for (int side = 0; side < SIDE_COUNT; side++) {
		id_map_deinit(&diff->heaps[side]);
		decision_index_deinit(&diff->decisions[side]);
	}
}

enum code_change diff_compare_code(struct profile *base, uint32_t base_compilation,
                                   struct profile *new_side, uint32_t new_compilation)
{
	CLEANUP(diff_deinit) struct diff diff = {.profiles = {base, new_side}};
	struct diff_function function = {0};
	for (int side = 0; side < SIDE_COUNT; side++) {
		uint32_t id = side == SIDE_BASE ? base_compilation : new_compilation;
		function.sides[side].compilation_id = id;
		function.sides[side].compilation = profile_compilation(diff.profiles[side], id);
	}
	error_destroy(diff_compare_function(&diff, &function, false, false));
	return function.code;
}

double diff_event_peak(const struct diff_function *function)
{
	return fmax(event_shares_peak(function->sides[SIDE_BASE].events),
	            event_shares_peak(function->sides[SIDE_NEW].events));
}

int64_t diff_code_size(const struct diff_side *side)
{
	bool is_known = side->compilation && side->compilation->size &&
	                (!side->is_listing || side->compilation->samples < 0);
	return is_known ? (int64_t)side->compilation->size : UNKNOWN_COUNT;
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {"unknown", "faster", "slower", "no-difference"};
	return names[verdict];
}
