#include "render/report.h"
#include "render/markdown/markdown.h"
#include "render/words/benchmark.h"
#include "render/words/events.h"
#include "render/words/report.h"

enum {
	FIRST_EVENT_COLUMN = 4,
	NAME_COLUMN = FIRST_EVENT_COLUMN + MAX_EVENT_COLUMNS
};

static void append_tier_list(struct buffer *out, const struct profile *profile,
                             const struct report_row *row)
{
	uint32_t count = row->function->compilation_count;
	if (count == 1) {
		buffer_puts(out, report_tier(&row->compilations[0]));
		return;
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct report_compilation *line = &row->compilations[i];
		if (!report_shows_compilation(row, i))
			continue;
		buffer_printf(out, "%s%u:%s%s", out->size ? ", " : "", i + 1,
		              *report_tier(line) ? " " : "", report_tier(line));
		if (!isnan(line->percent))
			buffer_printf(out, " %s", format_percent(line->percent).text);
		if (line->compilation->pid && has_several_processes(profile))
			buffer_printf(out, " in pid %u", line->compilation->pid);
		if (line->compilation->end_reason)
			buffer_printf(out, " (%s)", line->compilation->end_reason);
	}
	report_append_remarks(out, row, count > COMPILATIONS_SHOWN);
}

static void append_row(const struct markdown_table *table, struct profile *profile,
                       const struct report_row *row, const struct string_map *name_counts)
{
	AUTO_BUFFER struct buffer name = {0}, tiers = {0}, place = {0};
	report_append_name(&name, row, name_counts);
	append_tier_list(&tiers, profile, row);
	report_append_place(&place, &row->function->id);
	struct short_text figures[NAME_COLUMN] = {
		format_percent(row->percent), format_cost(row->ns_per_op, row->extra_ns_per_op),
		format_percent(row->total_percent), format_count(row->function->samples)};
	struct event_shares events = function_event_shares(profile, row->id);
	for (uint32_t i = 0; i < events.count; i++)
		figures[FIRST_EVENT_COLUMN + i] = format_event_percent(&events, i);
	struct markdown_cell cells[] = {
		[NAME_COLUMN] = {buffer_text(&name)}, {buffer_text(&tiers)}, {buffer_text(&place)}};
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		cells[i].text = figures[i].text;
	markdown_row(table, cells);
}

void render_report_markdown(struct buffer *out, const struct report *report)
{
	AUTO_BUFFER struct buffer summary = {0};
	report_describe(&summary, report);
	markdown_title(out, profile_title(report->profile), NULL);
	buffer_putc(out, '\n');
	markdown_text(out, buffer_text(&summary));
	buffer_puts(out, "\n\n");
	CLEANUP(arena_deinit) struct arena arena = {0};
	AUTO_VEC benchmark_lines benchmarks = {0};
	benchmarks_summarise(&benchmarks, &arena, report->profile);
	vec_each(line, &benchmarks) {
		markdown_text(out, *line);
		buffer_puts(out, "\n\n");
	}
	struct markdown_column columns[] = {
		{"self", MARKDOWN_FIGURE},
		{profile_has_costs(report->profile) ? "ns/op" : NULL, MARKDOWN_FIGURE},
		{report->profile->has_stacks ? "total" : NULL, MARKDOWN_FIGURE},
		{"samples", MARKDOWN_FIGURE},
		[NAME_COLUMN] = {"function", MARKDOWN_CODE},
		{"compilations"},
		{"where"},
	};
	for (size_t i = 0; i < report->profile->columns.count; i++)
		columns[FIRST_EVENT_COLUMN + i] = (struct markdown_column){
			report->profile->columns.items[i].name, MARKDOWN_FIGURE};
	struct markdown_table table = markdown_table_begin(out, columns, COUNT_OF(columns));
	CLEANUP(string_map_deinit) struct string_map name_counts = report_count_names(report);
	for (uint32_t i = 0; i < report->row_count; i++)
		append_row(&table, report->profile, &report->rows[i], &name_counts);
	if (report->omitted_functions) {
		buffer_putc(out, '\n');
		report_append_omitted(out, report);
		buffer_putc(out, '\n');
	}
}
