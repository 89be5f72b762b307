#include "render/sheet.h"
#include "base/text.h"
#include "render/text/wrap.h"

enum {
	GAP = 2,
	AMPLE_NAME_COLUMN = 56, // In a file, a longer name pushes its line's other columns along.
	MIN_TEXT_COLUMN = 12,
};

static void measure(const struct sheet_table *table, size_t *widths)
{
	for (size_t i = 0; i < MAX_SHEET_COLUMNS; i++) {
		if (!table->columns[i].title)
			continue;
		vec_each(row, &table->rows)
			widths[i] = MAX_OF(widths[i], text_width(row->cells[i]));
		if (widths[i] || table->columns[i].content == SHEET_NAME)
			widths[i] = MAX_OF(widths[i], text_width(table->columns[i].title));
	}
}

// Narrows the columns of one kind, though to no less than `least`, until the table fits.
static void narrow(const struct sheet_table *table, size_t *widths, size_t room,
                   enum sheet_content content, size_t least)
{
	size_t used = 0;
	for (size_t i = 0; i < MAX_SHEET_COLUMNS; i++)
		used += widths[i] ? widths[i] + (used ? GAP : 0) : 0;
	for (size_t i = MAX_SHEET_COLUMNS; i-- && used > room;) {
		if (table->columns[i].content != content || widths[i] <= least)
			continue;
		size_t cut = MIN_OF(used - room, widths[i] - least);
		cut = widths[i] - cut < MIN_TEXT_COLUMN && !least ? widths[i] : cut;
		widths[i] -= cut;
		used -= cut;
	}
}

// Leaves out optional figures, from the right, until a short name fits beside the other columns.
static void drop_optional(const struct sheet_table *table, size_t *widths, size_t room)
{
	size_t needed = 0;
	for (size_t i = 0; i < MAX_SHEET_COLUMNS; i++)
		if (widths[i])
			needed += GAP + (table->columns[i].content == SHEET_NAME
			                         ? MIN_OF(widths[i], MIN_TEXT_COLUMN)
			                         : widths[i]);
	for (size_t i = MAX_SHEET_COLUMNS; i-- && needed > room;) {
		if (!table->columns[i].is_optional || !widths[i])
			continue;
		needed -= GAP + widths[i];
		widths[i] = 0;
	}
}

static void fit(const struct sheet_table *table, size_t *widths, size_t room)
{
	if (room == SIZE_MAX) {
		for (size_t i = 0; i < MAX_SHEET_COLUMNS; i++)
			widths[i] = MIN_OF(widths[i], AMPLE_NAME_COLUMN);
		return;
	}
	narrow(table, widths, room, SHEET_NAME, AMPLE_NAME_COLUMN);
	narrow(table, widths, room, SHEET_REMARK, 0);
	drop_optional(table, widths, room);
	narrow(table, widths, room, SHEET_NAME, 1);
	narrow(table, widths, room, SHEET_SOURCE, 1);
}

static void append_cell(struct buffer *out, enum sheet_content content, const char *text,
                        size_t width)
{
	if (content == SHEET_FIGURE) {
		buffer_repeat(out, " ", width - MIN_OF(width, text_width(text)));
		text_append_printable(out, text);
	} else if (content == SHEET_NAME) {
		append_shortened(out, text, width);
	} else {
		append_column(out, text, width);
	}
}

// `row` is NULL for the headings.
static void append_line(struct buffer *out, const struct sheet_table *table, const size_t *widths,
                        const struct sheet_row *row, const struct render_options *options)
{
	size_t start = out->size, end = 0;
	for (size_t i = 0; i < MAX_SHEET_COLUMNS; i++)
		end = widths[i] && (!row || *row->cells[i]) ? i + 1 : end;
	for (size_t i = 0; i < end; i++) {
		if (!widths[i])
			continue;
		enum sheet_content content = table->columns[i].content;
		const char *text = row ? row->cells[i] : table->columns[i].title;
		enum style style = !row || content == SHEET_REMARK ? STYLE_DIM
		                   : i                             ? STYLE_PLAIN
		                                                   : style_for_heat(row->percent);
		buffer_repeat(out, " ", out->size > start ? GAP : 0);
		if (style != STYLE_PLAIN)
			style_set(out, options, style);
		append_cell(out, content, text,
		            options->width == SIZE_MAX ? MAX_OF(widths[i], text_width(text))
		                                       : widths[i]);
		while (i + 1 == end && out->size > start && out->data[out->size - 1] == ' ')
			buffer_truncate(out, out->size - 1);
		if (style != STYLE_PLAIN)
			style_set(out, options, STYLE_PLAIN);
	}
	buffer_putc(out, '\n');
}

void render_sheet_table(struct buffer *out, const struct sheet_table *table,
                        const struct render_options *options)
{
	size_t widths[MAX_SHEET_COLUMNS] = {0};
	measure(table, widths);
	fit(table, widths, options->width);
	append_line(out, table, widths, NULL, options);
	vec_each(row, &table->rows)
		append_line(out, table, widths, row, options);
}

void render_sheet_text(struct buffer *out, const struct sheet *sheet,
                       const struct render_options *options)
{
	append_title(out, options, buffer_text(&sheet->title));
	append_wrapped(out, options, STYLE_PLAIN, buffer_text(&sheet->summary), 0);
	vec_each(table, &sheet->tables) {
		buffer_putc(out, '\n');
		if (table->heading)
			append_title(out, options, table->heading);
		if (table->rows.count)
			render_sheet_table(out, table, options);
	}
	buffer_repeat(out, "\n", sheet->notes.count > 0);
	vec_each(note, &sheet->notes)
		append_wrapped(out, options, STYLE_PLAIN, *note, 0);
}
