#include "render/source.h"

#include "base/text.h"
#include "model/source_file.h"
#include "render/words/benchmark.h"
#include "render/words/events.h"
#include "render/words/report.h"

// Of a breakdown's table.
enum {
	FIRST_EVENT_COLUMN = 4,
	NAME_COLUMN = FIRST_EVENT_COLUMN + MAX_EVENT_COLUMNS
};

static void count_name(struct string_map *counts, const char *name)
{
	uint32_t *count = string_map_slot(counts, name, strlen(name));
	*count = *count == NO_ID ? 1 : *count + 1;
}

// Overloads are told apart only where two stand in one table.
static void append_function(struct buffer *out, const struct function_name *id,
                            const struct string_map *name_counts)
{
	buffer_puts(out, id->name);
	uint32_t count = string_map_get(name_counts, id->name, strlen(id->name));
	if (id->signature && count != NO_ID && count > 1)
		buffer_puts(out, id->signature);
}

// Adds "inlined" or "40.0% inlined" to a list, unless the share is nothing.
static void append_share(struct buffer *out, double percent, const char *what)
{
	if (!(percent > 0))
		return;
	buffer_puts(out, out->size ? ", " : "");
	if (percent < 99.95)
		buffer_printf(out, "%s ", format_percent(percent).text);
	buffer_puts(out, what);
}

static void note_unknown_inlining(struct sheet *sheet, const struct profile *profile,
                                  struct amount amount)
{
	if (amount.samples > 0)
		sheet_add_note(sheet,
		               "For %s of the run it is unknown what was inlined, so those samples "
		               "stay with the compiled function.",
		               format_percent(percent_of(amount.weight, profile->weight)).text);
}

static void note_benchmarks(struct sheet *sheet, struct profile *profile)
{
	AUTO_VEC benchmark_lines benchmarks = {0};
	benchmarks_summarise(&benchmarks, &sheet->arena, profile);
	vec_each(line, &benchmarks)
		vec_push(&sheet->notes, *line);
}

static void describe_row(struct buffer *name, struct buffer *rest, enum breakdown_kind kind,
                         const struct breakdown_row *row, const struct string_map *name_counts)
{
	if (kind != BREAKDOWN_SOURCE && kind != BREAKDOWN_LINE) {
		buffer_puts(name, row->name);
		buffer_puts(rest, row->function.name ?: "");
		return;
	}
	if (row->file) {
		buffer_printf(name, "%s:%u", path_base_name(row->file), row->line);
		buffer_puts(rest, row->function.name);
	} else {
		append_function(name, &row->function, name_counts);
		if (kind == BREAKDOWN_LINE)
			buffer_puts(rest, "line unknown");
		else
			report_append_place(rest, &row->function);
	}
	append_share(rest, percent_of(row->inlined.weight, row->self.weight), "inlined");
	if (kind == BREAKDOWN_SOURCE || row->file)
		append_share(rest, percent_of(row->inlining_unknown.weight, row->self.weight),
		             "inlining unknown");
}

static void note_unknown_category(struct sheet *sheet, const struct breakdown *breakdown)
{
	vec_each(row, &breakdown->rows)
		if (!strcmp(row->name, "unknown"))
			sheet_add_note(
				sheet,
				"No name, thread or stack says what the unknown part is for.%s",
				breakdown->profile->has_stacks
					? ""
					: " Recording with -g may tell more.");
}

void sheet_of_breakdown(struct sheet *sheet, const struct breakdown *breakdown)
{
	static const char *const titles[][2] = {
		[BREAKDOWN_SOURCE] = {"function", "where"},
		[BREAKDOWN_LINE] = {"line", "function"},
		[BREAKDOWN_CATEGORY] = {"category", "hottest function"},
		[BREAKDOWN_MODULE] = {"module", "hottest function"},
		[BREAKDOWN_TIER] = {"tier", "hottest function"},
	};
	const struct profile *profile = breakdown->profile;
	buffer_puts(&sheet->title, profile_title(profile));
	report_describe_samples(&sheet->summary, profile);
	buffer_printf(&sheet->summary, "; by %s", breakdown_kind_name(breakdown->kind));
	append_narrowing(&sheet->summary, profile);
	note_benchmarks(sheet, breakdown->profile);
	vec_push(&sheet->tables,
	         (struct sheet_table){
			 .columns = {{"self"},
	                             {profile_has_costs(breakdown->profile) ? "ns/op" : NULL},
	                             {breakdown->has_totals ? "total" : NULL},
	                             {"samples"},
	                             [NAME_COLUMN] = {titles[breakdown->kind][0], SHEET_NAME},
	                             {titles[breakdown->kind][1], SHEET_REMARK}}});
	for (uint32_t i = 0; i < breakdown->events.count; i++)
		vec_last(&sheet->tables)->columns[FIRST_EVENT_COLUMN + i] =
			(struct sheet_column){breakdown->events.of[i].name, .is_optional = true};
	CLEANUP(string_map_deinit) struct string_map name_counts = {0};
	vec_each(row, &breakdown->rows)
		count_name(&name_counts, row->name);
	vec_each(row, &breakdown->rows) {
		AUTO_BUFFER struct buffer name = {0}, rest = {0};
		describe_row(&name, &rest, breakdown->kind, row, &name_counts);
		struct short_text figures[NAME_COLUMN] = {
			format_percent(row->percent), format_cost_of_samples(row->cost),
			format_percent(row->total_percent), format_count(row->self.samples)};
		for (uint32_t i = 0; i < row->events.count; i++)
			figures[FIRST_EVENT_COLUMN + i] = format_event_percent(&row->events, i);
		struct sheet_row drawn = {{[NAME_COLUMN] = name.data, rest.data}, row->percent};
		for (size_t i = 0; i < COUNT_OF(figures); i++)
			drawn.cells[i] = figures[i].text;
		sheet_add_row(sheet, drawn);
	}
	if (breakdown->omitted_rows)
		sheet_add_note(
			sheet, "%s more with %s; --limit 0 shows all",
			format_count((int64_t)breakdown->omitted_rows).text,
			format_percent(percent_of(breakdown->omitted_weight, profile->weight))
				.text);
	note_unknown_inlining(sheet, profile, breakdown->inlining_unknown);
	if (breakdown->kind == BREAKDOWN_CATEGORY)
		note_unknown_category(sheet, breakdown);
}

static void add_calls(struct sheet *sheet, const call_edges *list, const char *role, bool has_costs,
                      size_t limit)
{
	vec_push(
		&sheet->tables,
		(struct sheet_table){
			list->count ? NULL : arena_printf(&sheet->arena, "no %s was sampled", role),
			{{"share"},
	                 {"of run"},
	                 {has_costs ? "ns/op" : NULL},
	                 {"samples"},
	                 {role, SHEET_NAME},
	                 {"where", SHEET_REMARK}}});
	size_t shown = limit ? MIN_OF(limit, list->count) : list->count;
	CLEANUP(string_map_deinit) struct string_map name_counts = {0};
	vec_each(call, list)
		count_name(&name_counts, call->id.name);
	for (size_t i = 0; i < shown; i++) {
		const struct call_edge *call = &list->items[i];
		AUTO_BUFFER struct buffer name = {0}, rest = {0};
		append_function(&name, &call->id, &name_counts);
		report_append_place(&rest, &call->id);
		append_share(&rest, call->inlined_percent, "inlined");
		sheet_add_row(sheet, (struct sheet_row){{format_percent(call->share).text,
		                                         format_percent(call->percent).text,
		                                         format_cost_of_samples(call->cost).text,
		                                         format_count(call->amount.samples).text,
		                                         name.data, rest.data},
		                                        call->share});
	}
	if (shown < list->count)
		sheet_add_note(sheet, "%zu more %s%s; --limit 0 shows all", list->count - shown,
		               role, plural((int64_t)(list->count - shown)));
}

void sheet_of_calls(struct sheet *sheet, const struct function_calls *calls, size_t limit)
{
	struct profile *profile = calls->graph->written.profile;
	buffer_printf(&sheet->title, "%s%s", calls->id.name, calls->id.signature ?: "");
	buffer_printf(&sheet->summary, "%s sample%s with its callees, %s of the run; %s in itself",
	              format_count(calls->total.samples).text, plural(calls->total.samples),
	              format_percent(calls->total_percent).text,
	              format_percent(calls->percent).text);
	bool has_costs = profile_has_costs(profile);
	if (has_costs)
		buffer_printf(&sheet->summary, "; %s ns/op with its callees, %s in itself",
		              format_cost_of_samples(calls->total_cost).text,
		              format_cost_of_samples(calls->cost).text);
	append_narrowing(&sheet->summary, profile);
	add_calls(sheet, &calls->callers, "caller", has_costs, limit);
	add_calls(sheet, &calls->callees, "callee", has_costs, limit);
	note_benchmarks(sheet, profile);
	note_unknown_inlining(sheet, profile, calls->graph->inlining_unknown);
}
