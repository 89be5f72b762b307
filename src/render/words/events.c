#include "render/words/events.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/names/event_name.h"

enum {
	MIN_COLUMN = 6,
	MAX_COLUMN = 23, // Fits "stalled-cycles-frontend".
};

static void append_total(struct buffer *out, const struct event_share *share)
{
	if (!share->samples) {
		buffer_printf(out, "no samples of %s", share->name);
		return;
	}
	if (event_name_matches(share->name, "cpu-clock") ||
	    event_name_matches(share->name, "task-clock"))
		buffer_printf(out, "about %.3g s of", (double)share->weight / NS_PER_SECOND);
	else
		buffer_printf(out, "about %s", format_count(share->weight).text);
	buffer_printf(out, " %s (%s sample%s)", share->name, format_count(share->samples).text,
	              plural(share->samples));
}

void append_event_totals(struct buffer *out, const struct event_shares *shares)
{
	const char *before = "; also ";
	for (uint32_t i = 0; i < shares->count; i++) {
		if (shares->of[i].samples < 0)
			continue;
		buffer_puts(out, before);
		append_total(out, &shares->of[i]);
		before = ", ";
	}
}

static size_t column_width(const struct event_shares *columns, uint32_t index)
{
	return MIN_OF(MAX_OF(text_width(columns->of[index].name), MIN_COLUMN), MAX_COLUMN);
}

size_t event_columns_width(const struct event_shares *columns)
{
	size_t width = 0;
	for (uint32_t i = 0; i < columns->count; i++)
		width += column_width(columns, i) + 1;
	return width;
}

static void append_cell(struct buffer *out, const struct event_shares *columns, uint32_t index,
                        const char *text)
{
	size_t width = column_width(columns, index);
	buffer_repeat(out, " ", width - MIN_OF(width, text_width(text)));
	text_append_clipped(out, text, width);
	buffer_putc(out, ' ');
}

void append_event_headings(struct buffer *out, const struct event_shares *columns)
{
	for (uint32_t i = 0; i < columns->count; i++)
		append_cell(out, columns, i, columns->of[i].name);
}

struct short_text format_event_percent(const struct event_shares *shares, uint32_t column)
{
	bool has_whole = shares && column < shares->count &&
	                 (shares->of[column].samples || !isnan(shares->of[column].percent));
	return has_whole ? format_percent(shares->of[column].percent) : (struct short_text){"-"};
}

void append_event_percents(struct buffer *out, const struct event_shares *columns,
                           const struct event_shares *shares)
{
	for (uint32_t i = 0; i < columns->count; i++)
		append_cell(out, columns, i, format_event_percent(shares, i).text);
}

void append_event_shares(struct buffer *out, const struct event_shares *columns,
                         const struct event_shares *shares)
{
	for (uint32_t i = 0; i < columns->count; i++)
		append_cell(
			out, columns, i,
			format_share(shares && i < shares->count ? shares->of[i].percent : 0).text);
}
