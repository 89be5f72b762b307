// The report for people: as text and as Markdown.

#include "base/text.h"
#include "render/report.h"

#include <stdio.h>

enum {
	COMPILATIONS_SHOWN = 8,
	MAX_NAME_COLUMN = 56,
	MIN_NAME_COLUMN = 24,
	TIER_COLUMN = 18
};
// A function's compilations get lines of their own from this share up.
static const double DETAIL_PERCENT = 1.0;

static bool has_samples(const struct report *report)
{
	return report->profile->samples != 0;
}

static void append_summary(struct buffer *out, const struct report *report)
{
	const struct profile *profile = report->profile;
	if (profile->samples > 0)
		buffer_printf(out, "%s sample%s", format_count(profile->samples).text,
		              plural(profile->samples));
	else
		buffer_puts(out, profile->samples ? "no sample counts" : "no samples");
	vec_each(event, &profile->events)
		if (event->name && has_samples(report))
			buffer_printf(out, "%s%s", event == profile->events.items ? " of " : " + ",
			              event->name);
	if (report->seconds > 0)
		buffer_printf(out, " over %.2f s", report->seconds);
	if (profile->threads.count > 1)
		buffer_printf(out, " in %zu threads", profile->threads.count);
	if (profile->lost > 0)
		buffer_printf(out, ", %s lost", format_count(profile->lost).text);
	buffer_printf(out, "; %s function%s", format_count(profile->function_count).text,
	              plural(profile->function_count));
}

static void append_place(struct buffer *out, const struct function_name *id)
{
	if (!id->module)
		return;
	buffer_puts(out,
	            starts_with(id->module, "node:") ? id->module : path_base_name(id->module));
	if (id->position)
		buffer_printf(out, ":%.*s", (int)strcspn(id->position, ":"), id->position);
}

// Overloads are told apart only where two stand in one report.
static void append_name(struct buffer *out, const struct report_row *row,
                        const struct string_map *overloaded)
{
	const struct function_name *id = &row->function->id;
	buffer_puts(out, id->name);
	if (id->signature && string_map_get(overloaded, id->name, strlen(id->name)) > 1)
		buffer_puts(out, id->signature);
}

static struct string_map count_names(const struct report *report)
{
	struct string_map counts = {0};
	for (uint32_t i = 0; i < report->row_count; i++) {
		const char *name = report->rows[i].function->id.name;
		uint32_t *count = string_map_slot(&counts, name, strlen(name));
		*count = *count == NO_ID ? 1 : *count + 1;
	}
	return counts;
}

static const char *tier_of(const struct report_compilation *row)
{
	return row->compilation->tier ? row->compilation->tier : "";
}

static bool shows_compilations(const struct report_row *row)
{
	return row->function->compilation_count > 1 &&
	       (row->percent >= DETAIL_PERCENT || row->deoptimizations);
}

// Of very many compilations, only the hottest few get a line.
static bool is_among_hottest(const struct report_row *row, uint32_t index)
{
	uint32_t hotter = 0;
	for (uint32_t i = 0; i < row->function->compilation_count && hotter < COMPILATIONS_SHOWN;
	     i++) {
		int order = compilation_compare_heat(row->compilations[i].compilation,
		                                     row->compilations[index].compilation);
		hotter += order > 0 || (!order && i < index);
	}
	return hotter < COMPILATIONS_SHOWN;
}

struct table {
	struct buffer *out;
	const struct report *report;
	const struct render_options *options;
	struct string_map name_counts;
	size_t count_width, name_width, tier_width, rest_width;
};

static void append_figures(const struct table *table, double percent, double total_percent,
                           int64_t samples, enum style style)
{
	if (!has_samples(table->report))
		return;
	style_set(table->out, table->options, style);
	buffer_printf(table->out, "%6s ", format_percent(percent).text);
	if (style != STYLE_DIM)
		style_set(table->out, table->options, STYLE_PLAIN);
	if (table->report->profile->has_stacks)
		buffer_printf(table->out, "%6s ", format_percent(total_percent).text);
	buffer_printf(table->out, "%*s  ", (int)table->count_width, format_count(samples).text);
}

static void end_line(const struct table *table, const char *name, const char *tier,
                     const char *rest)
{
	struct buffer *out = table->out;
	// In a file or pipe a long name pushes its line's other columns along instead of being cut.
	size_t full_width = table->options->width == SIZE_MAX ? text_width(name) : 0;
	append_column(out, name, MAX_OF(table->name_width, full_width));
	buffer_puts(out, "  ");
	append_column(out, tier, table->tier_width);
	buffer_puts(out, "  ");
	style_set(out, table->options, STYLE_DIM);
	text_append_clipped(out, rest, table->rest_width);
	while (out->data[out->size - 1] == ' ')
		buffer_truncate(out, out->size - 1);
	style_set(out, table->options, STYLE_PLAIN);
	buffer_putc(out, '\n');
}

static void append_compilations(const struct table *table, const struct report_row *row)
{
	uint32_t count = row->function->compilation_count;
	for (uint32_t i = 0; i < count; i++) {
		if (!is_among_hottest(row, i))
			continue;
		const struct report_compilation *line = &row->compilations[i];
		const struct compilation *compilation = line->compilation;
		append_figures(table, line->percent, line->total_percent, compilation->samples,
		               STYLE_DIM);
		char label[48];
		snprintf(label, sizeof(label), "  %u of %u%s", i + 1, count,
		         i == row->hottest ? ", hottest" : "");
		AUTO_BUFFER struct buffer ending = {0};
		if (compilation->end_reason)
			buffer_puts(&ending, compilation->end_reason);
		if (compilation->end_place)
			buffer_printf(&ending, " at %s", compilation->end_place);
		end_line(table, label, tier_of(line), buffer_text(&ending));
	}
}

static void append_remarks(struct buffer *out, const struct report_row *row, bool with_count)
{
	if (with_count && row->function->compilation_count > 1)
		buffer_printf(out, "%s%u compilations", out->size ? ", " : "",
		              row->function->compilation_count);
	if (row->deoptimizations >= DEOPT_LOOP_THRESHOLD)
		buffer_printf(out, "%skeeps being deoptimised (%u times)", out->size ? ", " : "",
		              row->deoptimizations);
}

static void append_row(const struct table *table, const struct report_row *row)
{
	AUTO_BUFFER struct buffer name = {0}, rest = {0};
	append_name(&name, row, &table->name_counts);
	append_place(&rest, &row->function->id);
	append_remarks(&rest, row, !shows_compilations(row));
	append_figures(table, row->percent, row->total_percent, row->function->samples,
	               style_for_heat(row->percent));
	end_line(table, buffer_text(&name), tier_of(&row->compilations[row->hottest]),
	         buffer_text(&rest));
	if (shows_compilations(row))
		append_compilations(table, row);
}

static void measure_columns(struct table *table)
{
	const struct report *report = table->report;
	table->count_width =
		MAX_OF(strlen("samples"), strlen(format_count(report->profile->samples).text));
	table->name_width = MIN_NAME_COLUMN;
	table->tier_width = strlen("tier");
	for (const struct report_row *row = report->rows; row < report->rows + report->row_count;
	     row++) {
		AUTO_BUFFER struct buffer name = {0};
		append_name(&name, row, &table->name_counts);
		table->name_width = MAX_OF(table->name_width, text_width(buffer_text(&name)));
		for (uint32_t i = 0; i < row->function->compilation_count; i++)
			if (i == row->hottest || shows_compilations(row))
				table->tier_width =
					MAX_OF(table->tier_width,
				               text_width(tier_of(&row->compilations[i])));
	}
	size_t width = table->options->width;
	if (width == SIZE_MAX) {
		table->name_width = MIN_OF(table->name_width, MAX_NAME_COLUMN);
		table->rest_width = SIZE_MAX;
		return;
	}
	size_t figures = has_samples(report)
	                         ? table->count_width + (report->profile->has_stacks ? 16 : 9)
	                         : 0;
	size_t room = width - MIN_OF(figures + 4, width);
	table->tier_width =
		MIN_OF(table->tier_width, MAX_OF(room / 3, MIN_OF(room, TIER_COLUMN) / 2));
	room -= table->tier_width;
	table->name_width = MIN_OF(table->name_width, room * 2 / 3);
	table->rest_width = room - table->name_width;
}

static void append_omitted(struct buffer *out, const struct report *report)
{
	buffer_printf(out, "%s more function%s", format_count(report->omitted_functions).text,
	              plural(report->omitted_functions));
	if (report->profile->samples > 0)
		buffer_printf(out, " with %s",
		              format_percent(
				      percent_of(report->omitted_samples, report->profile->samples))
		                      .text);
	buffer_puts(out, "; --limit 0 shows all");
}

void render_report_text(struct buffer *out, const struct report *report,
                        const struct render_options *options)
{
	AUTO_BUFFER struct buffer summary = {0};
	append_summary(&summary, report);
	const char *command = profile_setting(report->profile, "command");
	style_set(out, options, STYLE_BOLD);
	text_append_clipped(out, command ? command : report->profile->name, options->width);
	style_set(out, options, STYLE_PLAIN);
	buffer_putc(out, '\n');
	text_append_printable(out, buffer_text(&summary));
	buffer_putc(out, '\n');
	if (!report->row_count)
		return;

	struct table table = {out, report, options, count_names(report)};
	measure_columns(&table);
	buffer_putc(out, '\n');
	style_set(out, options, STYLE_DIM);
	if (has_samples(report))
		buffer_printf(out, "  self %s%*s  ", report->profile->has_stacks ? " total " : "",
		              (int)table.count_width, "samples");
	end_line(&table, "function", "tier", "where");
	for (uint32_t i = 0; i < report->row_count; i++)
		append_row(&table, &report->rows[i]);
	string_map_deinit(&table.name_counts);
	if (report->omitted_functions) {
		buffer_putc(out, '\n');
		append_omitted(out, report);
		buffer_putc(out, '\n');
	}
}

static void append_tier_list(struct buffer *out, const struct report_row *row)
{
	uint32_t count = row->function->compilation_count;
	if (count == 1) {
		buffer_puts(out, tier_of(&row->compilations[0]));
		return;
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct report_compilation *line = &row->compilations[i];
		if (!is_among_hottest(row, i))
			continue;
		buffer_printf(out, "%s%u:%s%s", out->size ? ", " : "", i + 1,
		              *tier_of(line) ? " " : "", tier_of(line));
		if (!isnan(line->percent))
			buffer_printf(out, " %s", format_percent(line->percent).text);
		if (line->compilation->end_reason)
			buffer_printf(out, " (%s)", line->compilation->end_reason);
	}
	append_remarks(out, row, count > COMPILATIONS_SHOWN);
}

static void append_markdown_row(struct buffer *out, const struct report *report,
                                const struct report_row *row, const struct string_map *name_counts)
{
	buffer_puts(out, "| ");
	markdown_text(out, format_percent(row->percent).text);
	if (report->profile->has_stacks) {
		buffer_puts(out, " | ");
		markdown_text(out, format_percent(row->total_percent).text);
	}
	buffer_printf(out, " | %s | ", format_count(row->function->samples).text);
	AUTO_BUFFER struct buffer name = {0}, tiers = {0}, place = {0};
	append_name(&name, row, name_counts);
	append_tier_list(&tiers, row);
	append_place(&place, &row->function->id);
	markdown_code(out, buffer_text(&name));
	buffer_puts(out, " | ");
	markdown_text(out, buffer_text(&tiers));
	buffer_puts(out, " | ");
	markdown_text(out, buffer_text(&place));
	buffer_puts(out, " |\n");
}

void render_report_markdown(struct buffer *out, const struct report *report)
{
	AUTO_BUFFER struct buffer summary = {0};
	append_summary(&summary, report);
	const char *command = profile_setting(report->profile, "command");
	buffer_puts(out, "### ");
	markdown_code(out, command ? command : report->profile->name);
	buffer_puts(out, "\n\n");
	markdown_text(out, buffer_text(&summary));
	bool has_stacks = report->profile->has_stacks;
	buffer_printf(out,
	              "\n\n| self | %ssamples | function | compilations | where |\n"
	              "| ---: | %s---: | --- | --- | --- |\n",
	              has_stacks ? "total | " : "", has_stacks ? "---: | " : "");
	CLEANUP(string_map_deinit) struct string_map name_counts = count_names(report);
	for (uint32_t i = 0; i < report->row_count; i++)
		append_markdown_row(out, report, &report->rows[i], &name_counts);
	if (report->omitted_functions) {
		buffer_putc(out, '\n');
		append_omitted(out, report);
		buffer_putc(out, '\n');
	}
}
