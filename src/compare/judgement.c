// The verdict on the whole: by the score if there is one, else by wall time.

#include "base/text.h"
#include "compare/fixed_time.h"
#include "compare/parts.h"
#include "model/redact.h"
#include "view/select.h"

const char *measure_name(enum measure_kind kind)
{
	static const char *const names[] = {"wall time", "CPU time", "score"};
	return names[kind];
}

struct measure measure_create(struct judgement *judgement)
{
	struct measure measure = {0};
	for (int side = 0; side < SIDE_COUNT; side++)
		measure.values[side] =
			arena_new(&judgement->arena, double, judgement->pairs->count);
	return measure;
}

// An interval only narrows as runs are added, so bisection finds the fewest that settle it.
static uint32_t more_runs_to_settle(const struct judgement *judgement, struct interval change)
{
	size_t too_few = change.pairs, enough = MOST_RUNS_ADVISED;
	if (too_few >= enough || !interval_is_settled(interval_with_pairs(change, enough),
	                                              judgement->options.threshold_percent))
		return NO_ID;
	while (enough - too_few > 1) {
		size_t middle = (too_few + enough) / 2;
		if (interval_is_settled(interval_with_pairs(change, middle),
		                        judgement->options.threshold_percent))
			enough = middle;
		else
			too_few = middle;
	}
	return (uint32_t)(enough - change.pairs);
}

void measure_conclude(const struct judgement *judgement, struct measure *measure,
                      enum better better)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		measure->mean[side] = mean_of(measure->values[side], judgement->pairs->count);
	struct interval change = measure->change;
	measure->verdict = VERDICT_UNKNOWN;
	if (isnan(change.low))
		return;
	if (!interval_is_settled(change, judgement->options.threshold_percent)) {
		measure->is_too_noisy = true;
		measure->more_runs = more_runs_to_settle(judgement, change);
	} else if (!interval_shows_change(change, judgement->options.threshold_percent)) {
		measure->verdict = VERDICT_NO_DIFFERENCE;
	} else if (better != BETTER_UNKNOWN) {
		measure->verdict = (change.estimate > 0) == (better == BETTER_LOWER)
		                           ? VERDICT_SLOWER
		                           : VERDICT_FASTER;
	}
}

void measure_withhold_verdict(struct measure *measure)
{
	measure->verdict = VERDICT_UNKNOWN;
	measure->is_too_noisy = false;
}

static double value_of(const struct judgement *judgement, const struct measured_run *run,
                       enum measure_kind kind)
{
	if (kind != MEASURE_SCORE)
		return kind == MEASURE_WALL ? run->wall_seconds : run->cpu_seconds;
	// A harness may pick another unit for each run. The first run's is the one shown.
	double first_magnitude = judgement->pairs->items[0].sides[SIDE_BASE].score.magnitude;
	bool are_times = judgement->score_unit_ns > 0 && run->score.unit_ns > 0;
	return run->score.value * (run->score.magnitude / first_magnitude) *
	       (are_times ? run->score.unit_ns / judgement->score_unit_ns : 1);
}

static void add_measures(struct judgement *judgement)
{
	const run_pair_list *pairs = judgement->pairs;
	const struct score *first = &pairs->items[0].sides[SIDE_BASE].score;
	judgement->measure_count = isnan(first->value) ? MEASURE_SCORE : MEASURE_COUNT;
	judgement->better = judgement->options.better ? judgement->options.better : first->better;
	judgement->score_unit_ns = first->unit_ns;
	for (enum measure_kind kind = 0; kind < judgement->measure_count; kind++) {
		struct measure *measure = &judgement->measures[kind];
		*measure = measure_create(judgement);
		for (size_t run = 0; run < pairs->count; run++)
			for (int side = 0; side < SIDE_COUNT; side++)
				measure->values[side][run] =
					value_of(judgement, &pairs->items[run].sides[side], kind);
		measure->change = paired_ratio_change(measure->values[SIDE_BASE],
		                                      measure->values[SIDE_NEW], pairs->count,
		                                      confidence_of_each(judgement->measure_count));
		measure_conclude(judgement, measure,
		                 kind == MEASURE_SCORE ? judgement->better : BETTER_LOWER);
	}
}

static bool is_change(enum verdict verdict)
{
	return verdict == VERDICT_FASTER || verdict == VERDICT_SLOWER;
}

static const char *advice_on_noise(struct judgement *judgement, const struct measure *measure)
{
	if (measure->more_runs == NO_ID)
		return arena_printf(&judgement->arena, "; even %d runs a side would not settle it",
		                    MOST_RUNS_ADVISED);
	return arena_printf(&judgement->arena,
	                    "; about %u more run%s a side would settle it (--runs %zu)",
	                    measure->more_runs, plural(measure->more_runs),
	                    judgement->pairs->count + measure->more_runs);
}

static void decide_by(struct judgement *judgement, enum measure_kind kind, const char *remark)
{
	const struct measure *measure = &judgement->measures[kind];
	struct interval change = measure->change;
	judgement->deciding = measure;
	judgement->verdict = measure->verdict;
	judgement->reason =
		arena_printf(&judgement->arena, "%s%s %+.1f%% (%+.1f%% to %+.1f%%)%s%s",
	                     measure->is_too_noisy ? "the runs were too noisy to tell: " : "",
	                     measure_name(kind), change.estimate, change.low, change.high, remark,
	                     measure->is_too_noisy ? advice_on_noise(judgement, measure) : "");
}

static void decide_by_score(struct judgement *judgement)
{
	static const char *const remarks[] = {
		[BETTER_UNKNOWN] = "; say which way is better with --better higher or lower",
		[BETTER_HIGHER] = ", where higher is better",
		[BETTER_LOWER] = ", where lower is better",
	};
	const struct measure *score = &judgement->measures[MEASURE_SCORE];
	if (isnan(score->change.low))
		judgement->reason = "a run scored 0, which gives no ratio";
	else
		decide_by(judgement, MEASURE_SCORE, remarks[judgement->better]);
	judgement->is_fixed_time |=
		is_change(score->verdict) && !is_change(judgement->measures[MEASURE_WALL].verdict);
}

static void decide(struct judgement *judgement)
{
	if (judgement->pairs->count < 2) {
		judgement->reason = "one run a side can't show a change of speed";
		return;
	}
	const struct measure *wall = &judgement->measures[MEASURE_WALL],
			     *cpu = &judgement->measures[MEASURE_CPU];
	const char *evidence = fixed_time_evidence(judgement->pairs, is_change(wall->verdict));
	judgement->is_fixed_time = evidence;
	if (judgement->measure_count > MEASURE_SCORE) {
		decide_by_score(judgement);
	} else if (evidence) {
		judgement->reason =
			"the runs look fixed-time, so their length says nothing of speed";
		vec_push(&judgement->warnings,
		         arena_printf(&judgement->arena,
		                      "these runs look fixed-time: %s; read the program's own "
		                      "score with --metric REGEX",
		                      evidence));
	} else if (!is_change(wall->verdict) && is_change(cpu->verdict) &&
	           wall->change.low <= cpu->change.estimate &&
	           cpu->change.estimate <= wall->change.high) {
		decide_by(judgement, MEASURE_CPU, "; wall time varies too much to show it");
	} else {
		decide_by(judgement, MEASURE_WALL, "");
	}
	for (int kind = 0; judgement->is_fixed_time && kind < MEASURE_SCORE; kind++)
		measure_withhold_verdict(&judgement->measures[kind]);
}

struct error *judgement_init(struct judgement *judgement, const run_pair_list *pairs,
                             const struct judgement_options *options)
{
	*judgement = (struct judgement){
		.options = *options, .pairs = pairs, .confidence = VERDICT_CONFIDENCE};
	for (int side = 0; side < SIDE_COUNT; side++) {
		const char **title = &judgement->options.commands[side];
		AUTO_FREE char *redacted = *title ? redact_command(*title) : NULL;
		*title = arena_strdup(&judgement->arena, redacted)
		                 ?: profile_title(pairs->items->sides[side].profile);
	}
	add_measures(judgement);
	decide(judgement);
	TRY(judge_functions(judgement));
	judgement->diff.verdict = judgement->verdict;
	judgement->diff.verdict_reason = judgement->reason;
	vec_each(warning, &judgement->diff.warnings)
		vec_push(&judgement->warnings, *warning);
	vec_each(pair, pairs)
		for (int side = 0; side < SIDE_COUNT; side++)
			TRY(profile_check(pair->sides[side].profile));
	return NULL;
}

void judgement_deinit(struct judgement *judgement)
{
	diff_deinit(&judgement->diff);
	vec_deinit(&judgement->functions);
	vec_deinit(&judgement->warnings);
	arena_deinit(&judgement->arena);
}
