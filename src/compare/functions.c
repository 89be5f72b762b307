// Follows the hot functions through all runs: their time, and whether the JIT made the same code.

#include "compare/parts.h"
#include "diff/pairs/pairing.h"
#include "view/select.h"

enum {
	MAX_JUDGED = 20,
	DIFF_CONTEXT = 2
};
static const double JUDGED_PERCENT = 1.0;

// One side's runs. The functions of each are paired with those of one run, the anchor.
struct side_runs {
	size_t count;
	struct profile **profiles;
	struct function_pairing *pairings; // By run, with the anchor as the base side.
};

static void side_runs_init(struct side_runs *runs, const run_pair_list *pairs, enum side side,
                           size_t anchor)
{
	*runs = (struct side_runs){pairs->count, xcalloc(pairs->count, sizeof(void *)),
	                           xcalloc(pairs->count, sizeof(*runs->pairings))};
	for (size_t run = 0; run < pairs->count; run++) {
		runs->profiles[run] = pairs->items[run].sides[side].profile;
		function_pairing_init(&runs->pairings[run],
		                      pairs->items[anchor].sides[side].profile,
		                      runs->profiles[run]);
	}
}

static void side_runs_deinit(struct side_runs *runs)
{
	for (size_t run = 0; run < runs->count; run++)
		function_pairing_deinit(&runs->pairings[run]);
	free(runs->pairings);
	free(runs->profiles);
}

static uint32_t function_in_run(const struct side_runs *runs, size_t run, uint32_t in_anchor)
{
	return in_anchor == NO_ID ? NO_ID : runs->pairings[run].partner[SIDE_BASE][in_anchor];
}

// One version of a function's machine code, and the first run that has it.
struct variant {
	size_t run;
	struct profile *profile;
	uint32_t function, compilation;
	uint32_t runs;
	const char *tier; // That it was chosen by, or NULL.
};

typedef VEC(struct variant) variant_list;

// Which of two similarly hot compilations is the hotter varies by chance, so any with a quarter of
// the hottest one's weight may match.
static enum code_change compare_with(const struct variant *variant, struct profile *profile,
                                     uint32_t function_id, const char *tier)
{
	if (tier)
		return diff_compare_code(variant->profile, variant->compilation, profile,
		                         find_compilation_in_tier(profile, function_id, tier));
	const struct function *function = profile_function(profile, function_id);
	int64_t hottest =
		profile_compilation(profile, profile_hottest_compilation(profile, function_id))
			->weight;
	enum code_change result = CODE_NOT_COMPARED;
	for (uint32_t i = 0; i < function->compilation_count && result != CODE_SAME; i++) {
		uint32_t id = function->first_compilation + i;
		if (profile_compilation(profile, id)->weight < hottest / 4)
			continue;
		enum code_change change =
			diff_compare_code(variant->profile, variant->compilation, profile, id);
		result = change == CODE_NOT_COMPARED ? result : change;
	}
	return result;
}

// Looks at the hottest compilations, or at those in a tier. Leaves the list empty where the code
// cannot be compared.
static void find_variants(const struct side_runs *runs, uint32_t in_anchor, const char *tier,
                          variant_list *variants)
{
	for (size_t run = 0; run < runs->count; run++) {
		uint32_t function = function_in_run(runs, run, in_anchor);
		if (function == NO_ID)
			continue;
		struct profile *profile = runs->profiles[run];
		struct variant own = {run,
		                      profile,
		                      function,
		                      tier ? find_compilation_in_tier(profile, function, tier)
		                           : profile_hottest_compilation(profile, function),
		                      1,
		                      tier};
		if (own.compilation == NO_ID || !profile_code(profile, own.compilation)->bytes)
			continue;
		size_t known = 0;
		while (known < variants->count &&
		       compare_with(&variants->items[known], profile, function, tier) != CODE_SAME)
			known++;
		if (known < variants->count)
			variants->items[known].runs++;
		else
			vec_push(variants, own);
	}
}

// A run in which the hottest function got its most usual code.
static size_t typical_run(const run_pair_list *pairs, enum side side)
{
	if (!pairs->items[0].sides[side].profile->function_count)
		return 0;
	CLEANUP(side_runs_deinit) struct side_runs runs;
	side_runs_init(&runs, pairs, side, 0);
	AUTO_VEC variant_list variants = {0};
	find_variants(&runs, 0, NULL, &variants);
	struct variant usual = {0};
	vec_each(variant, &variants)
		if (variant->runs > usual.runs)
			usual = *variant;
	return usual.run;
}

static void add_caveat(struct judgement *judgement, struct diff_function *function,
                       const char *text)
{
	struct diff_finding *findings =
		arena_new(&judgement->arena, struct diff_finding, function->finding_count + 1);
	for (uint32_t i = 0; i < function->finding_count; i++)
		findings[i] = function->findings[i];
	findings[function->finding_count++] = (struct diff_finding){FINDING_CAVEAT, text, text};
	function->findings = findings;
}

// The tier that the diff shows, if that is not simply the hottest compilation's; else NULL.
static const char *chosen_tier(const struct diff *diff, const struct diff_function *function,
                               int side)
{
	const struct diff_side *shown = &function->sides[side];
	if (diff->options.tier || !shown->function)
		return diff->options.tier;
	struct profile *profile = diff->profiles[side];
	const char *hottest =
		profile_compilation(profile,
	                            profile_hottest_compilation(profile, shown->function_id))
			->tier;
	return tier_kind(hottest) == tier_kind(shown->compilation->tier) ? NULL
	                                                                 : shown->compilation->tier;
}

static void judge_code(struct judgement *judgement, const struct side_runs *runs,
                       struct judged_function *judged)
{
	AUTO_VEC variant_list base = {0}, new_side = {0};
	variant_list *variants[SIDE_COUNT] = {&base, &new_side};
	for (int side = 0; side < SIDE_COUNT; side++) {
		find_variants(&runs[side], judged->diff->sides[side].function_id,
		              chosen_tier(&judgement->diff, judged->diff, side), variants[side]);
		judged->variants[side] = (uint32_t)variants[side]->count;
		if (variants[side]->count < 2)
			continue;
		const char *text =
			arena_printf(&judgement->arena,
		                     "the JIT made %zu different codes for %s in the %zu %s runs",
		                     variants[side]->count, judged->diff->name, runs[side].count,
		                     side == SIDE_BASE ? "base" : "new");
		add_caveat(judgement, judged->diff, text);
		vec_push(&judgement->warnings, text);
	}
	vec_each(a, &base)
		vec_each(b, &new_side)
			judged->shares_variant =
				judged->shares_variant ||
				compare_with(a, b->profile, b->function, b->tier) == CODE_SAME;
	if (judged->diff->code == CODE_CHANGED && judged->shares_variant)
		add_caveat(judgement, judged->diff,
		           "other runs of the two sides made the same code, so this change may be "
		           "chance");
	judgement->changed_count += judged->diff->code == CODE_CHANGED && !judged->shares_variant;
}

static double seconds_per_sample(const struct profile *profile)
{
	int64_t frequency = profile->events.count ? profile->events.items[0].frequency_hz : 0;
	return frequency > 0 ? 1 / (double)frequency : NAN;
}

// Dividing weights by the mean period of all runs gives numbers of samples, whose random variation
// is known.
static double mean_period(const struct side_runs *runs)
{
	double weight = 0, samples = 0;
	for (int side = 0; side < SIDE_COUNT; side++)
		for (size_t run = 0; run < runs[side].count; run++) {
			weight += (double)runs[side].profiles[run]->weight;
			samples += (double)runs[side].profiles[run]->samples;
		}
	return weight / samples;
}

static void judge_time(struct judgement *judgement, const struct side_runs *runs,
                       struct judged_function *judged)
{
	struct measure *time = &judged->time;
	*time = measure_create(judgement);
	size_t count = judgement->pairs->count;
	double period = mean_period(runs);
	for (int side = 0; side < SIDE_COUNT; side++)
		for (size_t run = 0; run < count; run++) {
			uint32_t id = function_in_run(&runs[side], run,
			                              judged->diff->sides[side].function_id);
			if (id != NO_ID)
				time->values[side][run] =
					(double)profile_function(runs[side].profiles[run], id)
						->weight /
					period;
		}
	time->change = paired_count_change(time->values[SIDE_BASE], time->values[SIDE_NEW], count,
	                                   confidence_of_each(judgement->functions.count));
	for (int side = 0; side < SIDE_COUNT; side++)
		for (size_t run = 0; run < count; run++)
			time->values[side][run] *= seconds_per_sample(runs[side].profiles[run]);
	// A function that only one side has may just have been renamed or inlined.
	if (!judged->diff->sides[SIDE_BASE].function || !judged->diff->sides[SIDE_NEW].function)
		time->change = (struct interval){NAN, NAN, NAN};
	measure_conclude(judgement, time, BETTER_LOWER);
	if (judgement->is_fixed_time)
		measure_withhold_verdict(time);
	judged->diff->verdict = time->verdict;
}

static struct error *choose_functions(struct judgement *judgement)
{
	struct diff *diff = &judgement->diff;
	uint32_t wanted = NO_ID;
	if (judgement->options.function)
		TRY(select_function(diff->profiles[SIDE_BASE], judgement->options.function, &wanted,
		                    NULL));
	for (uint32_t i = 0; i < diff->function_count && judgement->functions.count < MAX_JUDGED;
	     i++) {
		struct diff_function *function = &diff->functions[i];
		double share = larger_share(function->sides[SIDE_BASE].percent,
		                            function->sides[SIDE_NEW].percent);
		if (wanted == NO_ID ? share < JUDGED_PERCENT
		                    : function->sides[SIDE_BASE].function_id != wanted)
			continue;
		if (function->sides[SIDE_BASE].function && function->sides[SIDE_NEW].function &&
		    !function->lacks_tier) {
			function->why_not_compared = NULL;
			TRY(diff_add_details(diff, function));
		}
		vec_push(&judgement->functions, (struct judged_function){.diff = function});
	}
	return NULL;
}

struct error *judge_functions(struct judgement *judgement)
{
	const run_pair_list *pairs = judgement->pairs;
	size_t typical[SIDE_COUNT] = {typical_run(pairs, SIDE_BASE), typical_run(pairs, SIDE_NEW)};
	TRY(diff_init(&judgement->diff, pairs->items[typical[SIDE_BASE]].sides[SIDE_BASE].profile,
	              pairs->items[typical[SIDE_NEW]].sides[SIDE_NEW].profile, NULL,
	              &(struct diff_options){.syntax = judgement->options.syntax,
	                                     .context = DIFF_CONTEXT,
	                                     .tier = judgement->options.tier}));
	TRY(choose_functions(judgement));

	struct side_runs runs[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++)
		side_runs_init(&runs[side], pairs, side, typical[side]);
	vec_each(judged, &judgement->functions) {
		judge_time(judgement, runs, judged);
		judge_code(judgement, runs, judged);
	}
	for (int side = 0; side < SIDE_COUNT; side++)
		side_runs_deinit(&runs[side]);
	return NULL;
}
