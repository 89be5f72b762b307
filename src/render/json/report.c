#include "render/report.h"

#include "base/clock.h"
#include "model/benchmark/cost.h"
#include "render/json/facts.h"
#include "view/stack_counts.h"

// Seconds since the first sample, which may be negative.
static void write_time(struct json *json, const char *key, const struct profile *profile,
                       uint64_t time_ns)
{
	double seconds = (double)(int64_t)(time_ns - profile->start_ns) / NS_PER_SECOND;
	json_number(json, key, time_ns && profile->start_ns ? seconds : NAN, 6);
}

static void write_compilation(struct json *json, const struct profile *profile,
                              const struct report_compilation *row, uint32_t id)
{
	const struct compilation *compilation = row->compilation;
	json_begin_object(json, NULL);
	json_int(json, "index", compilation->index);
	json_string(json, "tier", compilation->tier);
	json_string(json, "tier_kind", tier_kind_name(tier_kind(compilation->tier)));
	json_id(json, "level", compilation->level ?: NO_ID);
	json_string(json, "symbol", compilation->symbol);
	json_count(json, "code_index", compilation->code_index);
	json_count(json, "samples", compilation->samples);
	json_number(json, "percent", row->percent, 4);
	struct event_shares events = compilation_event_shares(profile, id);
	json_event_shares(json, &events);
	json_count(json, "total_samples", compilation->total_samples);
	if (compilation->address)
		json_address(json, "address", compilation->address);
	else
		json_null(json, "address");
	json_id(json, "size", compilation->size ? compilation->size : NO_ID);
	json_id(json, "pid", compilation->pid ? compilation->pid : NO_ID);
	write_time(json, "loaded", profile, compilation->load_ns);
	write_time(json, "ended", profile, compilation->end_ns);
	json_string(json, "end_reason", compilation->end_reason);
	json_string(json, "end_place", compilation->end_place);
	json_end_object(json);
}

static void write_function(struct json *json, struct profile *profile, const struct report_row *row)
{
	const struct function *function = row->function;
	json_begin_object(json, NULL);
	json_string(json, "name", function->id.name);
	json_count(json, "samples", function->samples);
	json_number(json, "percent", row->percent, 4);
	struct event_shares events = function_event_shares(profile, row->id);
	json_event_shares(json, &events);
	json_count(json, "total_samples", function->total_samples);
	json_number(json, "total_percent", row->total_percent, 4);
	json_number(json, "ns_per_op", row->ns_per_op, NS_DECIMALS);
	json_number(json, "extra_ns_per_op", row->extra_ns_per_op, NS_DECIMALS);
	json_string(json, "runtime", runtime_name(function->id.runtime));
	json_string(json, "role", function_role_name(function_role(&function->id)));
	json_string(json, "module", function->id.module);
	json_string(json, "signature", function->id.signature);
	json_string(json, "position", function->id.position);
	json_bool(json, "keeps_deoptimizing", row->deoptimizations >= DEOPT_LOOP_THRESHOLD);
	json_begin_array(json, "compilations");
	for (uint32_t i = 0; i < function->compilation_count; i++)
		write_compilation(json, profile, &row->compilations[i],
		                  function->first_compilation + i);
	json_end_array(json);
	json_end_object(json);
}

static void write_event(struct json *json, const struct sampled_event *event, bool is_shown)
{
	json_begin_object(json, NULL);
	json_string(json, "name", event->name);
	json_count(json, "samples", event->samples);
	json_count(json, "frequency", event->frequency_hz);
	json_count(json, "precision", event->precision);
	json_bool(json, "shown", is_shown);
	json_end_object(json);
}

static void write_run(struct json *json, const struct profile *profile)
{
	json_begin_array(json, "events");
	vec_each(event, &profile->events)
		write_event(json, event, true);
	vec_each(event, &profile->other_events)
		write_event(json, event, false);
	json_end_array(json);
	json_begin_array(json, "threads");
	vec_each(thread, &profile->threads) {
		json_begin_object(json, NULL);
		json_id(json, "pid", thread->pid);
		json_id(json, "tid", thread->tid);
		json_string(json, "name", thread->name);
		json_count(json, "samples", thread->samples);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "settings");
	vec_each(setting, &profile->settings) {
		json_begin_object(json, NULL);
		json_string(json, "key", setting->key);
		json_string(json, "value", setting->value);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_forks(struct json *json, const struct benchmarks *benchmarks, uint32_t benchmark)
{
	AUTO_FREE int64_t *iterations = xcalloc(benchmarks->forks.count, sizeof(*iterations));
	vec_each(phase, &benchmarks->phases)
		iterations[phase->fork]++;
	json_begin_array(json, "forks");
	for (uint32_t id = 0; id < benchmarks->forks.count; id++) {
		const struct benchmark_fork *fork = &benchmarks->forks.items[id];
		if (fork->benchmark != benchmark)
			continue;
		json_begin_object(json, NULL);
		json_id(json, "pid", fork->pid ?: NO_ID);
		json_int(json, "threads", fork->threads);
		json_int(json, "iterations", iterations[id]);
		json_number(json, "ns_per_op", fork->ns_per_op, NS_DECIMALS);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_benchmark(struct json *json, struct profile *profile, uint32_t id)
{
	const struct benchmark *benchmark = &profile->benchmarks.list.items[id];
	const struct benchmark_cost *cost = profile_benchmark_cost(profile, id);
	json_begin_object(json, NULL);
	json_string(json, "name", benchmark->name);
	json_number(json, "ns_per_op", benchmark->ns_per_op, NS_DECIMALS);
	json_count(json, "samples", cost->samples);
	json_number(json, "on_cpu_ns_per_op", cost->on_cpu, NS_DECIMALS);
	json_number(json, "off_cpu_ns_per_op", cost->off_cpu, NS_DECIMALS);
	json_number(json, "extra_ns_per_op", cost->extra, NS_DECIMALS);
	json_string(json, "harness", benchmark->harness);
	json_string(json, "function", benchmark->function);
	write_forks(json, &profile->benchmarks, id);
	json_end_object(json);
}

void render_report_json_head(struct json *json, struct profile *profile)
{
	json_count(json, "samples", profile->samples);
	json_count(json, "lost", profile->lost);
	struct event_shares events = profile_event_shares(profile);
	json_event_shares(json, &events);
	json_number(json, "seconds", sampled_seconds(profile), 6);
	json_bool(json, "has_stacks", profile->has_stacks);
	json_begin_array(json, "benchmarks");
	for (uint32_t id = 0; id < profile->benchmarks.list.count; id++)
		write_benchmark(json, profile, id);
	json_end_array(json);
	struct stack_counts stacks = count_stacks(profile);
	if (stacks.cut < 0) {
		json_null(json, "stacks");
		return;
	}
	json_begin_object(json, "stacks");
	json_count(json, "whole", stacks.whole);
	json_count(json, "cut", stacks.cut);
	json_end_object(json);
}

void render_report_json_tail(struct json *json, const struct profile *profile)
{
	write_run(json, profile);
	json_warnings(json, "warnings", profile);
}

void render_report_json(struct json *json, const struct report *report)
{
	struct profile *profile = report->profile;
	render_report_json_head(json, profile);
	json_begin_array(json, "functions");
	for (uint32_t i = 0; i < report->row_count; i++)
		write_function(json, profile, &report->rows[i]);
	json_end_array(json);
	json_int(json, "omitted_functions", report->omitted_functions);
	render_report_json_tail(json, profile);
}
