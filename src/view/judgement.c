// The verdict on the whole: by the score if there is one, else by wall time.

#include "analysis/fixed_time.h"
#include "view/judgement_parts.h"

static const double CONFIDENCE = 0.95;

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

double confidence_of_each(const struct judgement *judgement, size_t count)
{
	return 1 - (1 - judgement->confidence) / (double)count;
}

void measure_conclude(const struct judgement *judgement, struct measure *measure,
                      enum better better)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		measure->mean[side] = mean_of(measure->values[side], judgement->pairs->count);
	struct interval change = measure->change;
	bool is_real = (change.low > 0 || change.high < 0) &&
	               fabs(change.estimate) >= judgement->options.threshold_percent;
	if (isnan(change.low) || (is_real && better == BETTER_UNKNOWN))
		measure->verdict = VERDICT_UNKNOWN;
	else if (!is_real)
		measure->verdict = VERDICT_NO_DIFFERENCE;
	else
		measure->verdict = (change.estimate > 0) == (better == BETTER_LOWER)
		                           ? VERDICT_SLOWER
		                           : VERDICT_FASTER;
}

static double value_of(const struct judgement *judgement, const struct measured_run *run,
                       enum measure_kind kind)
{
	if (kind != MEASURE_SCORE)
		return kind == MEASURE_WALL ? run->wall_seconds : run->cpu_seconds;
	// A harness may pick another unit of time for each run.
	bool are_times = judgement->score_unit_ns > 0 && run->score.unit_ns > 0;
	return run->score.value * (are_times ? run->score.unit_ns / judgement->score_unit_ns : 1);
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
		measure->change = paired_ratio_change(
			measure->values[SIDE_BASE], measure->values[SIDE_NEW], pairs->count,
			confidence_of_each(judgement, judgement->measure_count));
		measure_conclude(judgement, measure,
		                 kind == MEASURE_SCORE ? judgement->better : BETTER_LOWER);
	}
}

static bool is_change(enum verdict verdict)
{
	return verdict == VERDICT_FASTER || verdict == VERDICT_SLOWER;
}

static void decide_by(struct judgement *judgement, enum measure_kind kind, const char *remark)
{
	struct interval change = judgement->measures[kind].change;
	judgement->verdict = judgement->measures[kind].verdict;
	judgement->reason =
		arena_printf(&judgement->arena, "%s %+.1f%% (%+.1f%% to %+.1f%%)%s",
	                     measure_name(kind), change.estimate, change.low, change.high, remark);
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
		judgement->measures[kind].verdict = VERDICT_UNKNOWN;
}

struct error *judgement_init(struct judgement *judgement, const run_pair_list *pairs,
                             const struct judgement_options *options)
{
	*judgement =
		(struct judgement){.options = *options, .pairs = pairs, .confidence = CONFIDENCE};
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
