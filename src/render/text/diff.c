// A diff for the terminal: the table of functions, and each one's findings.
#include "render/words/diff.h"
#include "base/text.h"
#include "render/text/wrap.h"
#include "render/words/events.h"

enum {
	MAX_NAME_COLUMN = 60,
	STATUS_COLUMN = 19,
	NARROW = 60,
	ROOM_FOR_SIZES = 80,
};

struct page {
	struct buffer *out;
	const struct render_options *options;
};

static void put_wrapped(const struct page *page, enum style style, size_t indent, const char *text)
{
	struct wrapping wrapping = {page->options->width, indent, .hang = 4,
	                            .splits_long_words = true};
	buffer_repeat(page->out, " ", indent);
	append_wrapped_as(page->out, page->options, style, text, wrapping);
}

static void put_function_heading(const struct page *page, const struct diff_function *function)
{
	AUTO_BUFFER struct buffer line = {0};
	diff_append_name(&line, function);
	put_wrapped(page, STYLE_BOLD, 0, line.data);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		buffer_truncate(&line, 0);
		buffer_puts(&line, side == SIDE_BASE ? "base  " : "new   ");
		diff_append_side(&line, function, side);
		put_wrapped(page, STYLE_PLAIN, 2, line.data);
	}
}

static void put_function_body(const struct page *page, const struct diff_function *function,
                              bool unified)
{
	buffer_putc(page->out, '\n');
	if (function->why_not_compared) {
		AUTO_FREE char *line =
			xasprintf("the code was not compared: %s", function->why_not_compared);
		put_wrapped(page, STYLE_PLAIN, 0, line);
	}
	for (uint32_t i = 0; i < function->finding_count; i++) {
		const struct diff_finding *finding = &function->findings[i];
		put_wrapped(page,
		            finding->kind == FINDING_CAVEAT ? STYLE_DIM
		            : i                             ? STYLE_PLAIN
		                                            : STYLE_BOLD,
		            finding->kind == FINDING_DETAIL ? 2 : 0, finding->text);
	}
	if (diff_has_rows_in_sight(function)) {
		buffer_putc(page->out, '\n');
		render_diff_rows(page->out, function, unified, page->options);
	}
}

void render_diff_function_text(struct buffer *out, const struct diff_function *function,
                               bool unified, const struct render_options *options)
{
	struct page page = {out, options};
	put_function_heading(&page, function);
	put_function_body(&page, function, unified);
}

static void put_verdict(const struct page *page, const struct diff *diff)
{
	AUTO_BUFFER struct buffer line = {0};
	diff_append_verdict(&line, diff);
	put_wrapped(page, STYLE_DIM, 0, line.data);
}

struct columns {
	int samples; // 0 where there is no room for them.
	size_t sizes; // With the blank after them; 0 likewise.
	size_t name, status;
	bool omits_points;
	struct event_shares events; // Each side has these columns.
};

static struct columns measure(const struct diff *diff, uint32_t rows, size_t width)
{
	struct columns columns = {
		.sizes = strlen("bytes "), .name = strlen("function"), .status = SIZE_MAX};
	columns.events = profile_event_shares(diff->profiles[SIDE_BASE]);
	while (columns.events.count && 2 * event_columns_width(&columns.events) + NARROW > width)
		columns.events.count--;
	if (width != SIZE_MAX)
		width -= 2 * event_columns_width(&columns.events);
	columns.samples = width >= 100 ? (int)strlen("samples") : 0;
	for (int side = 0; columns.samples && side < SIDE_COUNT; side++)
		columns.samples =
			MAX_OF(columns.samples,
		               (int)strlen(format_count(diff->profiles[side]->samples).text));
	for (uint32_t i = 0, changed = 0; i < diff->function_count; i++) {
		if (!diff_is_listed(diff, i, rows, &changed))
			continue;
		AUTO_BUFFER struct buffer name = {0};
		diff_append_name(&name, &diff->functions[i]);
		columns.name = MAX_OF(columns.name, text_width(buffer_text(&name)));
		AUTO_BUFFER struct buffer sizes = {0};
		diff_append_sizes(&sizes, &diff->functions[i]);
		columns.sizes = MAX_OF(columns.sizes, sizes.size + 1);
	}
	columns.sizes = width >= ROOM_FOR_SIZES ? columns.sizes : 0;
	columns.name = MIN_OF(columns.name, MAX_NAME_COLUMN);
	if (width != SIZE_MAX) {
		columns.omits_points = width < NARROW;
		size_t room = width - (columns.omits_points ? 17 : 24) - columns.sizes -
		              (columns.samples ? 2 * (size_t)columns.samples + 2 : 0);
		columns.name = MIN_OF(columns.name,
		                      room - (room >= 3 * (size_t)STATUS_COLUMN
		                                      ? STATUS_COLUMN
		                                      : MIN_OF(strlen("not compared"), room / 2)));
		columns.status = room - columns.name;
	}
	return columns;
}

// With NULL for `function`, the events' cells hold their headings.
static void put_figures(const struct page *page, const struct columns *columns,
                        const struct diff_shares *shares, const struct diff_function *function)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		buffer_printf(page->out, "%6s ", shares->share[side].text);
		if (columns->samples)
			buffer_printf(page->out, "%*s ", columns->samples,
			              shares->samples[side].text);
		if (function)
			append_event_percents(page->out, &columns->events,
			                      function->sides[side].events);
		else
			append_event_headings(page->out, &columns->events);
	}
}

static void put_sizes(const struct page *page, const struct columns *columns, const char *sizes)
{
	if (columns->sizes)
		buffer_printf(page->out, "%*s ", (int)columns->sizes - 1, sizes);
	buffer_putc(page->out, ' ');
}

static void put_table_row(const struct page *page, const struct columns *columns,
                          const struct diff *diff, const struct diff_function *function)
{
	struct diff_shares shares = diff_shares_of(diff, function);
	put_figures(page, columns, &shares, function);
	if (!columns->omits_points) {
		buffer_repeat(page->out, " ", 6 - strlen(shares.change.text));
		style_text(page->out, page->options,
		           !shares.is_notable           ? STYLE_DIM
		           : *shares.change.text == '+' ? STYLE_REMOVED
		                                        : STYLE_ADDED,
		           shares.change.text);
		buffer_putc(page->out, ' ');
	}
	AUTO_BUFFER struct buffer sizes = {0}, name = {0}, status = {0};
	diff_append_sizes(&sizes, function);
	put_sizes(page, columns, buffer_text(&sizes));
	diff_append_name(&name, function);
	diff_append_status(&status, function);
	size_t whole = page->options->width == SIZE_MAX ? text_width(buffer_text(&name)) : 0;
	append_shortened(page->out, buffer_text(&name), MAX_OF(columns->name, whole));
	buffer_puts(page->out, "  ");
	bool is_lone = !function->sides[SIDE_BASE].function || !function->sides[SIDE_NEW].function;
	style_set(page->out, page->options,
	          function->code == CODE_CHANGED ? STYLE_CHANGED
	          : is_lone && shares.is_notable ? STYLE_PLAIN
	                                         : STYLE_DIM);
	if (text_width(status.data) > columns->status && starts_with(status.data, "changed,"))
		buffer_truncate(&status, strlen("changed"));
	text_append_clipped(page->out, status.data, columns->status);
	style_set(page->out, page->options, STYLE_PLAIN);
	buffer_putc(page->out, '\n');
}

void render_diff_table(struct buffer *out, const struct diff *diff, uint32_t rows,
                       const struct render_options *options)
{
	const struct page *page = &(struct page){out, options};
	static const struct diff_shares titles = {{{"base"}, {"new"}}, {{"samples"}, {"samples"}}};
	struct columns columns = measure(diff, rows, page->options->width);
	style_set(page->out, page->options, STYLE_DIM);
	put_figures(page, &columns, &titles, NULL);
	buffer_puts(page->out, columns.omits_points ? "" : "points ");
	put_sizes(page, &columns, "bytes");
	buffer_printf(page->out, "%-*s  code", (int)columns.name, "function");
	style_set(page->out, page->options, STYLE_PLAIN);
	buffer_putc(page->out, '\n');
	for (uint32_t i = 0, changed = 0; i < diff->function_count; i++)
		if (diff_is_listed(diff, i, rows, &changed))
			put_table_row(page, &columns, diff, &diff->functions[i]);
}

static void put_table(const struct page *page, const struct diff *diff, uint32_t rows)
{
	buffer_putc(page->out, '\n');
	render_diff_table(page->out, diff, rows, page->options);
	AUTO_BUFFER struct buffer totals = {0};
	diff_append_totals(&totals, diff);
	buffer_putc(page->out, '\n');
	put_wrapped(page, STYLE_PLAIN, 0, totals.data);
}

void render_diff_text(struct buffer *out, const struct diff *diff, const struct diff_layout *layout,
                      const struct render_options *options)
{
	struct page page = {out, options};
	if (!diff->is_whole_program) {
		put_function_heading(&page, diff->functions);
		put_verdict(&page, diff);
		put_function_body(&page, diff->functions, layout->unified);
		return;
	}
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct profile *profile = diff->profiles[side];
		AUTO_BUFFER struct buffer line = {0};
		buffer_printf(&line, "%s%s, %s samples", side == SIDE_BASE ? "base  " : "new   ",
		              profile->name, format_count(profile->samples).text);
		struct event_shares events = profile_event_shares(profile);
		append_event_totals(&line, &events);
		put_wrapped(&page, STYLE_BOLD, 0, line.data);
	}
	put_verdict(&page, diff);
	put_table(&page, diff, layout->table_rows);
	uint32_t shown = 0;
	for (uint32_t i = 0; i < diff->function_count && shown < layout->functions; i++) {
		if (diff->functions[i].code != CODE_CHANGED || !diff->functions[i].has_details)
			continue;
		buffer_putc(out, '\n');
		render_diff_function_text(out, &diff->functions[i], layout->unified, options);
		shown++;
	}
	if (shown < diff->changed_count) {
		buffer_putc(out, '\n');
		put_wrapped(&page, STYLE_DIM, 0, "-f FUNCTION shows the changes in any other");
	}
}
