#include "view/report.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/benchmark/cost.h"

// Code compiled for on-stack replacement is often deoptimised when its loop ends. That is a sign of
// trouble only if it happens again at the same place.
static bool may_be_loop_exit(const struct compilation *compilation, struct id_map *places)
{
	if (!compilation->tier || !ends_with(compilation->tier, "OSR") || !compilation->end_place)
		return false;
	uint64_t place = hash_bytes(compilation->end_place, strlen(compilation->end_place));
	uint32_t *seen = id_map_slot(places, hash_mix(place, compilation->pid));
	bool is_first = *seen == NO_ID;
	*seen = 0;
	return is_first;
}

static uint32_t count_given_up(struct profile *profile, uint32_t function_id, bool with_loop_exits)
{
	const struct function *function = profile_function(profile, function_id);
	CLEANUP(id_map_deinit) struct id_map by_process = {0};
	CLEANUP(id_map_deinit) struct id_map places = {0};
	uint32_t most = 0;
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		const struct compilation *compilation =
			profile_compilation(profile, function->first_compilation + i);
		if (!compilation->end_reason ||
		    !starts_with(compilation->end_reason, END_DEOPTIMIZED) ||
		    (!with_loop_exits && may_be_loop_exit(compilation, &places)))
			continue;
		uint32_t *count = id_map_slot(&by_process, compilation->pid);
		*count = *count == NO_ID ? 1 : *count + 1;
		most = MAX_OF(most, *count);
	}
	return most;
}

uint32_t count_deoptimizations(struct profile *profile, uint32_t function_id)
{
	return count_given_up(profile, function_id, true);
}

bool keeps_deoptimizing(struct profile *profile, uint32_t function_id)
{
	return count_given_up(profile, function_id, false) >= DEOPT_LOOP_THRESHOLD;
}

static struct report_row make_row(struct report *report, uint32_t id)
{
	struct profile *profile = report->profile;
	const struct function *function = profile_function(profile, id);
	struct report_row row = {
		.id = id,
		.function = function,
		.percent = profile_function_percent(profile, id),
		.total_percent = percent_of(function->total_weight, profile->weight),
		.compilations = arena_new(&report->arena, struct report_compilation,
	                                  function->compilation_count),
		.ns_per_op = function_ns_per_op(profile, id),
		.extra_ns_per_op = function_extra_ns_per_op(profile, id),
		.is_of_benchmarks = profile->benchmarks.list.count,
		.hottest = profile_hottest_compilation(profile, id) - function->first_compilation,
		.deoptimizations =
			keeps_deoptimizing(profile, id) ? count_deoptimizations(profile, id) : 0,
	};
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		const struct compilation *compilation =
			profile_compilation(profile, function->first_compilation + i);
		row.compilations[i] = (struct report_compilation){
			.compilation = compilation,
			.percent = profile_compilation_percent(profile,
		                                               function->first_compilation + i),
			.total_percent = percent_of(compilation->total_weight, profile->weight),
		};
	}
	return row;
}

static int compare_totals(const void *left, const void *right)
{
	const struct report_row *a = left, *b = right;
	int order = COMPARE(b->function->total_weight, a->function->total_weight);
	return order ? order : COMPARE(a->id, b->id);
}

double sampled_seconds(const struct profile *profile)
{
	return profile->start_ns ? (double)(profile->end_ns - profile->start_ns) / NS_PER_SECOND
	                         : NAN;
}

bool has_several_processes(const struct profile *profile)
{
	vec_each(thread, &profile->threads)
		if (thread->pid != profile->threads.items[0].pid)
			return true;
	return false;
}

void report_init(struct report *report, struct profile *profile, enum report_order order,
                 uint32_t limit)
{
	uint32_t shown = limit ? MIN_OF(limit, profile->function_count) : profile->function_count;
	*report = (struct report){
		.profile = profile,
		.row_count = shown,
		.omitted_functions = profile->function_count - shown,
		.omitted_weight = profile->weight,
		.seconds = sampled_seconds(profile),
	};
	// Functions come ranked by self time, so only another order needs to see them all.
	uint32_t needed = order == REPORT_BY_SELF ? shown : profile->function_count;
	report->rows = arena_new(&report->arena, struct report_row, needed);
	for (uint32_t id = 0; id < needed; id++)
		report->rows[id] = make_row(report, id);
	if (order == REPORT_BY_TOTAL)
		sort_items(report->rows, needed, sizeof(*report->rows), compare_totals);
	for (uint32_t i = 0; i < shown && report->omitted_weight > 0; i++)
		report->omitted_weight -= report->rows[i].function->weight;
}

void report_add_notable(struct report *report)
{
	struct profile *profile = report->profile;
	if (!profile->columns.count)
		return;
	AUTO_FREE bool *is_listed = xcalloc(profile->function_count, sizeof(bool));
	AUTO_VEC VEC(struct report_row) rows = {0};
	for (uint32_t i = 0; i < report->row_count; i++) {
		is_listed[report->rows[i].id] = true;
		vec_push(&rows, report->rows[i]);
	}
	for (uint32_t id = 0; id < profile->function_count; id++) {
		struct event_shares shares = function_event_shares(profile, id);
		if (is_listed[id] || event_shares_peak(&shares) < NOTABLE_EVENT_PERCENT)
			continue;
		vec_push(&rows, make_row(report, id));
		report->omitted_functions--;
		report->omitted_weight -= profile_function(profile, id)->weight;
	}
	report->rows = arena_copy(&report->arena, rows.items, rows.count * sizeof(*rows.items));
	report->row_count = (uint32_t)rows.count;
}

void report_deinit(struct report *report)
{
	arena_deinit(&report->arena);
}
