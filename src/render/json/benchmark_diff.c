#include "render/words/benchmark_diff.h"

static const char *const side_keys[] = {"base", "new"};

static void write_costs(struct json *json, const double ns_per_op[SIDE_COUNT])
{
	json_begin_object(json, "ns_per_op");
	for (int side = 0; side < SIDE_COUNT; side++)
		json_number(json, side_keys[side], ns_per_op[side], 6);
	json_end_object(json);
}

static void write_part(struct json *json, const struct compared_benchmark *benchmark,
                       const struct cost_part *part)
{
	static const char *const kinds[] = {[COST_LOOP] = "loop",
	                                    [COST_CALL] = "call",
	                                    [COST_FUNCTION] = "function",
	                                    [COST_OTHER_CODE] = "other-code",
	                                    [COST_OFF_CPU] = "off-cpu",
	                                    [COST_OTHER_THREADS] = "other-threads",
	                                    [COST_UNDER_CALL] = "under-call"};
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct part_words words = part_words_of(&arena, benchmark, part);
	json_begin_object(json, NULL);
	json_string(json, "kind", kinds[part->kind]);
	json_string(json, "name", words.name);
	json_string(json, "function", part->function ? part->function->name : part->callee);
	json_id(json, "loop", part->loop);
	write_costs(json, part->ns_per_op);
	json_bool(json, "notable", part->is_notable);
	json_string(json, "code", *words.code ? words.code : NULL);
	json_end_object(json);
}

static void write_change(struct json *json, struct interval change)
{
	json_number(json, "change_percent", change.estimate, 3);
	json_number(json, "low_percent", change.low, 3);
	json_number(json, "high_percent", change.high, 3);
}

static void write_benchmark(struct json *json, const struct compared_benchmark *benchmark)
{
	json_begin_object(json, NULL);
	json_string(json, "name", benchmark->name);
	json_string(json, "verdict", verdict_name(benchmark->verdict));
	json_string(json, "reason", benchmark->why_unknown);
	write_costs(json, benchmark->ns_per_op);
	write_change(json, benchmark->change);
	json_begin_object(json, "on_cpu");
	write_change(json, benchmark->cpu_change);
	json_bool(json, "decides", benchmark->is_judged_by_cpu);
	json_end_object(json);
	json_int(json, "machines", benchmark->machines);
	json_begin_object(json, "forks");
	for (int side = 0; side < SIDE_COUNT; side++) {
		json_begin_array(json, side_keys[side]);
		vec_each(ns_per_op, &benchmark->forks[side])
			json_number(json, NULL, *ns_per_op, 6);
		json_end_array(json);
	}
	json_end_object(json);
	json_string(json, "function", benchmark->own ? benchmark->own->name : NULL);
	json_begin_object(json, "size");
	for (enum side side = 0; side < SIDE_COUNT; side++)
		json_id(json, side_keys[side], benchmark_code_size(benchmark, side) ?: NO_ID);
	json_end_object(json);
	json_begin_array(json, "parts");
	vec_each(part, &benchmark->parts)
		if (part->kind != COST_UNDER_CALL)
			write_part(json, benchmark, part);
	json_end_array(json);
	json_begin_array(json, "calls");
	vec_each(part, &benchmark->parts)
		if (part->kind == COST_UNDER_CALL)
			write_part(json, benchmark, part);
	json_end_array(json);
	json_end_object(json);
}

static void write_side(struct json *json, const struct benchmark_diff *diff, enum side side)
{
	json_begin_object(json, side_keys[side]);
	const struct profile *first = NULL;
	int64_t samples = 0;
	json_begin_array(json, "profiles");
	vec_each(input, diff->inputs) {
		if (input->side != side)
			continue;
		first = first ?: input->profile;
		samples = count_add(samples, input->profile->samples);
		json_string(json, NULL, input->profile->name);
	}
	json_end_array(json);
	json_count(json, "samples", samples);
	if (first) {
		json_string(json, "input", first->name);
		json_string(json, "command", profile_setting(first, "command"));
		json_warnings(json, "warnings", first);
	}
	json_end_object(json);
}

void render_benchmark_diff_json(struct json *json, const struct benchmark_diff *diff)
{
	json_string(json, "verdict", verdict_name(diff->verdict));
	json_string(json, "reason", diff->reason);
	json_number(json, "confidence", VERDICT_CONFIDENCE, 3);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		write_side(json, diff, side);
	json_begin_array(json, "warnings");
	vec_each(warning, &diff->warnings)
		json_string(json, NULL, *warning);
	json_end_array(json);
	json_begin_array(json, "benchmarks");
	vec_each(benchmark, &diff->benchmarks)
		write_benchmark(json, benchmark);
	json_end_array(json);
	json_begin_array(json, "functions");
	vec_each(benchmark, &diff->benchmarks)
		vec_each(function, &benchmark->functions) {
			json_begin_object(json, NULL);
			render_diff_function_json(json, function->diff, false);
			json_bool(json, "code_varies", function->shares_variant);
			json_end_object(json);
		}
	json_end_array(json);
}
