#include "render/text/report_table.h"

#include "base/text.h"
#include "render/words/benchmark.h"
#include "render/words/events.h"
#include "render/words/report.h"

enum {
	GAP = 2,
	PERCENT_COLUMN = 7,
	MIN_NAME_COLUMN = 20,
	FAIR_NAME_COLUMN = 30, // Other columns are dropped to give names at least this width.
	AMPLE_NAME_COLUMN = 56, // Names take no more than this from the other columns.
	MIN_REST_COLUMN = 10,
	AMPLE_REST_COLUMN = 40,
	TYPICAL_ROWS = 40,
};
// A function's compilations get lines of their own from this share up.
static const double DETAIL_PERCENT = 1.0;

bool report_row_has_details(const struct report_row *row)
{
	return row->function->compilation_count > 1 &&
	       (row->percent >= DETAIL_PERCENT || row->deoptimizations);
}

static void append_name(struct buffer *out, const struct report_table *table,
                        const struct report_row *row, bool expanded)
{
	if (table->can_unfold)
		buffer_puts(out, expanded                               ? "- "
		                 : row->function->compilation_count > 1 ? "+ "
		                                                        : "  ");
	report_append_name(out, row, &table->name_counts);
}

static void append_rest(struct buffer *out, const struct report_row *row, bool expanded)
{
	report_append_place(out, &row->function->id);
	report_append_remarks(out, row, !expanded);
}

static void append_label(struct buffer *out, const struct report_table *table,
                         const struct report_row *row, uint32_t index)
{
	buffer_printf(out, "%s  %u of %u%s", table->can_unfold ? "  " : "", index + 1,
	              row->function->compilation_count, index == row->hottest ? ", hottest" : "");
	report_append_process(out, table->report->profile, row->compilations[index].compilation);
}

// Also empties the text.
static void widen(size_t *width, struct buffer *text)
{
	*width = MAX_OF(*width, text_width(buffer_text(text)));
	buffer_truncate(text, 0);
}

static void measure_row(struct report_table *table, const struct report_row *row)
{
	bool expands = table->can_unfold || report_row_has_details(row);
	AUTO_BUFFER struct buffer text = {0};
	if (!isnan(row->ns_per_op)) {
		buffer_printf(&text, "%5s", format_cost(row->ns_per_op, row->extra_ns_per_op).text);
		widen(&table->cost_width, &text);
	}
	append_name(&text, table, row, false);
	widen(&table->name_width, &text);
	append_rest(&text, row, expands && !table->can_unfold);
	widen(&table->rest_width, &text);
	for (uint32_t i = 0; i < row->function->compilation_count; i++) {
		if (i != row->hottest && !expands)
			continue;
		buffer_puts(&text, report_tier(&row->compilations[i]));
		widen(&table->tier_width, &text);
		if (expands && row->function->compilation_count > 1) {
			append_label(&text, table, row, i);
			widen(&table->name_width, &text);
		}
		if (expands)
			append_ending(&text, row->compilations[i].compilation);
		widen(&table->rest_width, &text);
	}
}

static size_t less(size_t room, size_t taken)
{
	return room - MIN_OF(room, taken);
}

static int by_size(const void *a, const void *b)
{
	return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

// The width that fits the hot functions' names and most of the others. One long name of a cold
// function must not push another column off the screen.
static size_t typical_name_width(const struct report_table *table)
{
	size_t widths[TYPICAL_ROWS] = {0}, hot = MIN_OF(table->name_width, FAIR_NAME_COLUMN);
	size_t count = MIN_OF(table->report->row_count, TYPICAL_ROWS);
	AUTO_BUFFER struct buffer text = {0};
	for (size_t i = 0; i < count; i++) {
		const struct report_row *row = &table->report->rows[i];
		append_name(&text, table, row, false);
		widen(&widths[i], &text);
		hot = row->percent < DETAIL_PERCENT ? hot : MAX_OF(hot, widths[i]);
	}
	sort_items(widths, count, sizeof(*widths), by_size);
	return MIN_OF(MAX_OF(hot, widths[count * 3 / 4]), AMPLE_NAME_COLUMN);
}

// Shrinks the columns from the widths that they would like.
static void fit_columns(struct report_table *table)
{
	const struct profile *profile = table->report->profile;
	size_t percents = !profile->samples ? 0 : profile->has_stacks ? 2 : 1;
	size_t room = less(table->options.width, percents * PERCENT_COLUMN + 1);
	room = less(room, table->cost_width ? table->cost_width + 1 : 0);
	while (table->events.count && room < event_columns_width(&table->events) + MIN_NAME_COLUMN)
		table->events.count--;
	room = less(room, event_columns_width(&table->events));
	size_t typical = typical_name_width(table);
	table->tier_width =
		MIN_OF(table->tier_width, MAX_OF(room * 2 / 5, less(room, typical + GAP)));
	room = less(room, table->tier_width ? table->tier_width + GAP : 0);
	if (room < table->count_width + 1 + typical)
		table->count_width = 0;
	room = less(room, table->count_width ? table->count_width + 1 : 0);
	size_t rest = MAX_OF(MIN_OF(less(room, typical + GAP), AMPLE_REST_COLUMN),
	                     less(room, table->name_width + GAP));
	bool is_useless = rest < MIN_OF(table->rest_width, MIN_REST_COLUMN);
	table->rest_width = is_useless ? 0 : MIN_OF(table->rest_width, rest);
	table->name_width =
		MIN_OF(table->name_width, less(room, is_useless ? 0 : table->rest_width + GAP));
}

void report_table_init(struct report_table *table, const struct report *report,
                       const struct render_options *options, bool can_unfold)
{
	int64_t samples = report->profile->samples;
	*table = (struct report_table){
		.report = report,
		.options = *options,
		.can_unfold = can_unfold,
		.name_counts = report_count_names(report),
		.count_width =
			samples ? MAX_OF(strlen("samples"), strlen(format_count(samples).text)) : 0,
		.name_width = MIN_NAME_COLUMN,
		.events = profile_event_shares(report->profile),
	};
	for (uint32_t i = 0; i < report->row_count; i++)
		measure_row(table, &report->rows[i]);
	if (table->tier_width)
		table->tier_width = MAX_OF(table->tier_width, strlen("tier"));
	if (table->rest_width)
		table->rest_width = MAX_OF(table->rest_width, strlen("where"));
	if (options->width == SIZE_MAX)
		table->name_width = MIN_OF(table->name_width, AMPLE_NAME_COLUMN);
	else
		fit_columns(table);
}

void report_table_deinit(struct report_table *table)
{
	string_map_deinit(&table->name_counts);
	*table = (struct report_table){0};
}

// With NULL for `events`, their cells hold the headings.
static void append_figures(struct buffer *out, const struct report_table *table, const char *self,
                           const char *cost, const char *total, const char *samples,
                           const struct event_shares *events, enum style style)
{
	const struct profile *profile = table->report->profile;
	style_set(out, &table->options, style);
	if (!profile->samples)
		return;
	buffer_printf(out, "%*s ", PERCENT_COLUMN - 1, self);
	if (style != STYLE_DIM)
		style_set(out, &table->options, STYLE_PLAIN);
	if (table->cost_width)
		buffer_printf(out, "%*s ", (int)table->cost_width, cost);
	if (profile->has_stacks)
		buffer_printf(out, "%*s ", PERCENT_COLUMN - 1, total);
	if (table->count_width)
		buffer_printf(out, "%*s ", (int)table->count_width, samples);
	if (events)
		append_event_percents(out, &table->events, events);
	else
		append_event_headings(out, &table->events);
	buffer_putc(out, ' ');
}

static void end_line(struct buffer *out, const struct report_table *table, const char *name,
                     const char *tier, const char *rest)
{
	// In a file or pipe a long name pushes its line's other columns along instead of being cut.
	size_t full_width = table->options.width == SIZE_MAX ? text_width(name) : 0;
	append_shortened(out, name, MAX_OF(table->name_width, full_width));
	if (table->tier_width) {
		buffer_repeat(out, " ", GAP);
		append_shortened(out, tier, table->tier_width);
	}
	if (table->rest_width && *rest) {
		buffer_repeat(out, " ", GAP);
		style_set(out, &table->options, STYLE_DIM);
		text_append_clipped(out, rest, table->rest_width);
	}
	while (out->data[out->size - 1] == ' ')
		buffer_truncate(out, out->size - 1);
	style_set(out, &table->options, STYLE_PLAIN);
	buffer_putc(out, '\n');
}

void report_table_headings(struct buffer *out, const struct report_table *table)
{
	append_figures(out, table, "self", "ns/op", "total", "samples", NULL, STYLE_DIM);
	end_line(out, table, table->can_unfold ? "  function" : "function", "tier", "where");
}

// The function's own name is cut only once little is left of its signature.
static void shorten_signature(struct buffer *name, const struct report_table *table,
                              const struct report_row *row)
{
	const char *signature = row->function->id.signature;
	if (!signature || !ends_with(name->data, signature) || table->options.width == SIZE_MAX)
		return;
	buffer_truncate(name, name->size - strlen(signature));
	size_t room = less(table->name_width, text_width(name->data));
	text_append_clipped(name, signature, MAX_OF(room, strlen("(...")));
}

void report_table_function(struct buffer *out, const struct report_table *table,
                           const struct report_row *row, bool expanded)
{
	AUTO_BUFFER struct buffer name = {0}, rest = {0};
	append_name(&name, table, row, expanded);
	shorten_signature(&name, table, row);
	append_rest(&rest, row, expanded);
	struct event_shares events = function_event_shares(table->report->profile, row->id);
	append_figures(out, table, format_percent(row->percent).text,
	               format_cost(row->ns_per_op, row->extra_ns_per_op).text,
	               format_percent(row->total_percent).text,
	               format_count(row->function->samples).text, &events,
	               style_for_heat(row->percent));
	end_line(out, table, buffer_text(&name), report_tier(&row->compilations[row->hottest]),
	         buffer_text(&rest));
}

void report_table_compilation(struct buffer *out, const struct report_table *table,
                              const struct report_row *row, uint32_t index)
{
	const struct report_compilation *line = &row->compilations[index];
	struct event_shares events = compilation_event_shares(
		table->report->profile, row->function->first_compilation + index);
	append_figures(out, table, format_percent(line->percent).text, "",
	               format_percent(line->total_percent).text,
	               format_count(line->compilation->samples).text, &events, STYLE_DIM);
	AUTO_BUFFER struct buffer label = {0}, ending = {0}, clipped = {0};
	append_label(&label, table, row, index);
	append_ending(&ending, line->compilation);
	// Keep the reason why it ended, even where there is no room for the last column.
	if (ending.size && table->rest_width < text_width(ending.data) &&
	    label.size + GAP + table->rest_width < table->name_width) {
		buffer_printf(&label, "; %s", ending.data);
		buffer_truncate(&ending, 0);
	}
	text_append_clipped(&clipped, label.data,
	                    table->options.width == SIZE_MAX ? SIZE_MAX : table->name_width);
	end_line(out, table, buffer_text(&clipped), report_tier(line), buffer_text(&ending));
}
