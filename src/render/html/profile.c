#include "render/html/profile.h"

#include "base/clock.h"
#include "base/text.h"
#include "render/html/listings.h"
#include "render/html/written.h"
#include "render/render.h"
#include "render/words/benchmark.h"
#include "render/words/events.h"
#include "view/stack_counts.h"
#include "view/timeline.h"

enum {
	TIMELINE_FUNCTIONS = 1000,
	// In bytes of JSON, which deflates to about a fifth.
	MAX_TABLE_COST = 10 << 20,
	COMPILATION_COST = 70,
};

static void write_time(struct json *json, const struct profile *profile, uint64_t time_ns)
{
	double seconds = (double)(int64_t)(time_ns - profile->start_ns) / NS_PER_SECOND;
	json_number(json, NULL, time_ns && profile->start_ns ? seconds : NAN, 4);
}

void html_write_event_shares(struct json *json, const char *key, const struct event_shares *shares)
{
	if (!shares || !shares->count)
		return;
	json_begin_array(json, key);
	for (uint32_t i = 0; i < shares->count; i++)
		json_number(json, NULL, shares->of[i].percent, HTML_SHARE_DECIMALS);
	json_end_array(json);
}

// Rows are arrays, as there may be a great many.
static void write_compilation(struct json *json, const struct profile *profile,
                              const struct report_compilation *row)
{
	const struct compilation *compilation = row->compilation;
	json_begin_array(json, NULL);
	json_string(json, NULL, compilation->tier);
	json_count(json, NULL, compilation->samples);
	json_count(json, NULL, compilation->weight);
	json_number(json, NULL, profile->samples > 0 ? NAN : row->percent, HTML_SHARE_DECIMALS);
	json_id(json, NULL, compilation->size ? compilation->size : NO_ID);
	write_time(json, profile, compilation->load_ns);
	write_time(json, profile, compilation->end_ns);
	json_string(json, NULL, compilation->end_reason);
	json_string(json, NULL, compilation->end_place);
	json_end_array(json);
}

static void write_function(struct json *json, struct profile *profile, const struct report_row *row)
{
	const struct function *function = row->function;
	json_begin_array(json, NULL);
	json_int(json, NULL, row->id);
	json_string(json, NULL, function->id.name);
	json_string(json, NULL, function->id.signature);
	json_string(json, NULL, function->id.module);
	json_string(json, NULL, function->id.position);
	json_string(json, NULL, runtime_name(function->id.runtime));
	json_count(json, NULL, function->samples);
	json_count(json, NULL, function->weight);
	json_count(json, NULL, function->total_weight);
	json_number(json, NULL, profile->samples > 0 ? NAN : row->percent, HTML_SHARE_DECIMALS);
	json_int(json, NULL,
	         row->deoptimizations >= DEOPT_LOOP_THRESHOLD ? row->deoptimizations : 0);
	json_int(json, NULL, function->first_compilation);
	json_int(json, NULL, row->hottest);
	json_begin_array(json, NULL);
	for (uint32_t i = 0; i < function->compilation_count; i++)
		write_compilation(json, profile, &row->compilations[i]);
	json_end_array(json);
	json_string(json, NULL, function_role_name(function_role(&function->id)));
	if (!isnan(row->ns_per_op))
		json_string(json, NULL, format_cost(row->ns_per_op, row->extra_ns_per_op).text);
	else if (profile->columns.count)
		json_null(json, NULL);
	struct event_shares events = function_event_shares(profile, row->id);
	html_write_event_shares(json, NULL, &events);
	json_end_array(json);
}

static void write_run(struct json *json, const struct report *report)
{
	const struct profile *profile = report->profile;
	json_string(json, "name", profile->name);
	json_count(json, "samples", profile->samples);
	json_count(json, "weight", profile->weight);
	json_count(json, "lost", profile->lost);
	json_count(json, "cut_stacks", count_stacks(report->profile).cut);
	json_number(json, "seconds", report->seconds, 6);
	struct event_shares events = profile_event_shares(profile);
	json_begin_array(json, "other_events");
	for (uint32_t i = 0; i < events.count; i++)
		json_string(json, NULL, events.of[i].name);
	json_end_array(json);
	AUTO_BUFFER struct buffer totals = {0}, narrowing = {0};
	append_event_totals(&totals, &events);
	json_string(json, "event_totals", buffer_text(&totals));
	append_narrowing(&narrowing, profile);
	json_string(json, "narrowing", buffer_text(&narrowing));
	json_bool(json, "has_stacks", profile->has_stacks);
	json_int(json, "threads", (int64_t)profile->threads.count);
	json_begin_array(json, "events");
	vec_each(event, &profile->events)
		if (event->name)
			json_string(json, NULL, event->name);
	json_end_array(json);
	json_begin_array(json, "settings");
	vec_each(setting, &profile->settings) {
		json_begin_array(json, NULL);
		json_string(json, NULL, setting->key);
		json_string(json, NULL, setting->value);
		json_end_array(json);
	}
	json_end_array(json);
	json_warnings(json, "warnings", profile);
}

static void write_benchmarks(struct json *json, struct profile *profile)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	AUTO_VEC benchmark_lines lines = {0};
	benchmarks_summarise(&lines, &arena, profile);
	json_begin_array(json, "benchmarks");
	vec_each(line, &lines)
		json_string(json, NULL, *line);
	json_end_array(json);
}

static void write_timeline(struct json *json, struct profile *profile)
{
	CLEANUP(timeline_deinit) struct timeline timeline = {0};
	timeline_init(&timeline, profile, TIMELINE_FUNCTIONS);
	if (!timeline.slice_count)
		return;
	json_begin_object(json, "timeline");
	json_int(json, "slices", timeline.slice_count);
	json_int(json, "functions", timeline.function_count);
	json_begin_array(json, "tiers");
	vec_each(tier, &timeline.tiers) {
		json_begin_object(json, NULL);
		json_string(json, "name", tier->name);
		json_begin_array(json, "weights");
		for (uint32_t i = 0; i < timeline.slice_count; i++)
			json_int(json, NULL, tier->weights[i]);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_object(json, "cells");
	for (size_t i = 0; i < timeline.cells.count;) {
		uint32_t compilation = timeline.cells.items[i].compilation;
		AUTO_FREE char *key = xasprintf("%u", compilation);
		json_begin_array(json, key);
		for (;
		     i < timeline.cells.count && timeline.cells.items[i].compilation == compilation;
		     i++) {
			json_int(json, NULL, timeline.cells.items[i].slice);
			json_int(json, NULL, timeline.cells.items[i].weight);
		}
		json_end_array(json);
	}
	json_end_object(json);
	json_end_object(json);
}

// For each side, by node: an index into "inlined_names", which has null for a node that is not
// inlined.
static void write_inlined(struct json *json, const struct flame *flame, size_t sides)
{
	CLEANUP(id_map_deinit) struct id_map numbers = {0};
	AUTO_VEC VEC(const char *) names = {0};
	json_begin_array(json, "inlined");
	for (size_t side = 0; side < sides; side++) {
		json_begin_array(json, NULL);
		vec_each(node, &flame->nodes) {
			const char *name = node->sides[side].inlined;
			uint32_t *number = id_map_slot(&numbers, (uintptr_t)name);
			if (*number == NO_ID) {
				*number = (uint32_t)names.count;
				vec_push(&names, name);
			}
			json_int(json, NULL, *number);
		}
		json_end_array(json);
	}
	json_end_array(json);
	json_begin_array(json, "inlined_names");
	vec_each(name, &names)
		json_string(json, NULL, *name);
	json_end_array(json);
}

void html_write_flame(struct json *json, const struct flame *flame)
{
	if (!flame->nodes.count)
		return;
	size_t sides = flame->is_differential ? FLAME_SIDES : 1;
	json_begin_object(json, "flame");
	json_int(json, "omitted", (int64_t)flame->omitted_nodes);
	json_begin_array(json, "totals");
	for (size_t side = 0; side < sides; side++)
		json_int(json, NULL, flame->totals[side]);
	json_end_array(json);
	write_inlined(json, flame, sides);
	json_begin_array(json, "nodes");
	vec_each(node, &flame->nodes) {
		json_begin_array(json, NULL);
		json_int(json, NULL, node->parent == NO_ID ? -1 : (int64_t)node->parent);
		for (size_t side = 0; side < sides; side++) {
			uint32_t compilation = node->sides[side].compilation;
			json_int(json, NULL, compilation == NO_ID ? -1 : (int64_t)compilation);
			json_int(json, NULL, node->sides[side].total);
			json_int(json, NULL, node->sides[side].self);
		}
		if (!flame->is_differential)
			json_int(json, NULL, node->sides[0].samples);
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static size_t row_cost(const struct function *function)
{
	const char *signature = function->id.signature;
	return strlen(function->id.name) + (signature ? strlen(signature) : 0) +
	       COMPILATION_COST * (size_t)function->compilation_count;
}

static uint32_t rows_that_fit(const struct report *report, uint32_t limit, size_t room)
{
	uint32_t count = 0;
	for (size_t cost = 0; count < report->row_count && (!limit || count < limit); count++) {
		cost += row_cost(report->rows[count].function);
		if (count && cost > room)
			break;
	}
	return count;
}

// The table's rows, then the other functions that the page names.
static void write_functions(struct json *json, const struct report *report, uint32_t listed,
                            const bool *named)
{
	json_int(json, "function_count", report->row_count);
	json_int(json, "listed", listed);
	json_begin_array(json, "functions");
	for (uint32_t i = 0; i < report->row_count; i++)
		if (i < listed || named[report->rows[i].id])
			write_function(json, report->profile, &report->rows[i]);
	json_end_array(json);
}

static void mark_flame_functions(bool *named, const struct html_profile *part)
{
	if (!part->flame)
		return;
	vec_each(node, &part->flame->nodes) {
		uint32_t compilation = node->sides[part->side].compilation;
		if (compilation != NO_ID)
			named[profile_compilation(part->profile, compilation)->function] = true;
	}
}

void html_write_profile(struct buffer *out, struct json *json, const struct html_profile *part,
                        const struct html_options *options)
{
	struct profile *profile = part->profile;
	CLEANUP(report_deinit) struct report report = {0};
	report_init(&report, profile, options->order, 0);
	AUTO_FREE bool *named = xcalloc(profile->function_count, sizeof(bool));
	mark_flame_functions(named, part);
	json_begin_object(json, NULL);
	write_run(json, &report);
	write_benchmarks(json, profile);
	html_write_listings(out, json, part, options, named);
	html_append_written(out, part, named);
	size_t room = part->is_one_of_two ? MAX_TABLE_COST / 2 : MAX_TABLE_COST;
	write_functions(json, &report, rows_that_fit(&report, options->limit, room), named);
	write_timeline(json, profile);
	json_end_object(json);
}
