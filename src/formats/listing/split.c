#include "formats/listing/split.h"

#include "base/text.h"
#include "formats/text/pasted_text.h"

#include <ctype.h>

// "-->" before a row is someone's pointer.
static bool has_diff_sign(const struct line_reader *line)
{
	return line->length > 1 && (line->text[0] == '+' || line->text[0] == '-') &&
	       !strchr("->+", line->text[1]);
}

static bool is_unified_diff(const char *text, size_t size)
{
	size_t removed = 0, added = 0;
	bool has_hunk = false;
	for (struct line_reader line = {.rest = text, .end = text + size}; line_next(&line);) {
		has_hunk |= has_prefix(line.text, line.end, "@@ -");
		if (!has_diff_sign(&line))
			continue;
		char copy[LINE_START_BYTES];
		struct listing_line rest = listing_line_peek(line.text + 1, line.length - 1, copy);
		if (has_hunk || line_is_marked_row(&rest) ||
		    (isblank((unsigned char)line.text[1]) && isblank((unsigned char)copy[1]) &&
		     text_is_instruction(rest.body)))
			++*(line.text[0] == '-' ? &removed : &added);
	}
	return has_hunk ? removed || added : removed && added;
}

bool listing_split_unified(const char *text, size_t size, struct buffer sides[2])
{
	if (!is_unified_diff(text, size))
		return false;
	for (struct line_reader line = {.rest = text, .end = text + size}; line_next(&line);) {
		bool is_hunk = has_prefix(line.text, line.end, "@@ -");
		bool names_file = has_prefix(line.text, line.end, "--- ") ||
		                  has_prefix(line.text, line.end, "+++ ") ||
		                  has_prefix(line.text, line.end, "\\ ");
		size_t sign = line.length && strchr("+- ", line.text[0]);
		for (int side = 0; side < 2; side++) {
			if (is_hunk)
				buffer_puts(&sides[side],
				            has_prefix(line.text, line.end, "@@ -1,") ? "" : "...");
			else if (!names_file && !has_prefix(line.text, line.end, side ? "-" : "+"))
				buffer_append(&sides[side], line.text + sign, line.length - sign);
			buffer_putc(&sides[side], '\n');
		}
	}
	return true;
}

// The line's only tab, apart from the one in --stdio's header; or NULL.
static const char *find_cell_border(const struct line_reader *line)
{
	const char *border = NULL;
	for (const char *at = line->text; at < line->text + line->length; at++) {
		if (*at != '\t' || (at > line->text && at[-1] == '|'))
			continue;
		if (border)
			return NULL;
		border = at;
	}
	return border;
}

static bool is_table(const char *text, size_t size)
{
	size_t doubles = 0, others = 0;
	for (struct line_reader line = {.rest = text, .end = text + size};
	     line_next(&line) && line.number < 2000;) {
		char copy[LINE_START_BYTES];
		struct listing_line left = listing_line_peek(line.text, line.length, copy);
		if (!left.value_count || !islower((unsigned char)*left.body))
			continue;
		const char *border = find_cell_border(&line);
		others += !border;
		if (border) {
			struct listing_line right = listing_line_peek(
				border, (size_t)(line.text + line.length - border), copy);
			doubles += right.value_count && islower((unsigned char)*right.body);
		}
	}
	return doubles >= 2 && others * 10 <= doubles;
}

bool listing_split_cells(const char *text, size_t size, struct buffer sides[2])
{
	if (!is_table(text, size))
		return false;
	for (struct line_reader line = {.rest = text, .end = text + size}; line_next(&line);) {
		const char *border = find_cell_border(&line);
		size_t left = border ? (size_t)(border - line.text) : line.length;
		buffer_append(&sides[0], line.text, left);
		buffer_append(&sides[1], line.text + left, line.length - left);
		buffer_putc(&sides[0], '\n');
		buffer_putc(&sides[1], '\n');
	}
	return true;
}

static void expand_tabs(const struct line_reader *line, struct buffer *out)
{
	buffer_truncate(out, 0);
	size_t column = 0;
	for (size_t i = 0; i < MIN_OF(line->length, 4096); i++) {
		size_t width =
			line->text[i] == '\t' ? 8 - column % 8 : (line->text[i] & 0xc0) != 0x80;
		if (line->text[i] == '\t')
			buffer_repeat(out, " ", width);
		else
			buffer_putc(out, line->text[i]);
		column += width;
	}
}

static size_t column_of(const char *text, const char *at)
{
	size_t column = 0;
	for (; text < at; text++)
		column += (*text & 0xc0) != 0x80;
	return column;
}

static const char *at_column(const char *text, size_t column)
{
	for (; *text && (column || (*text & 0xc0) == 0x80); text++)
		column -= (*text & 0xc0) != 0x80;
	return text;
}

static bool starts_heading(const char *at)
{
	return starts_with(at, "Percent") || starts_with(at, "Samples");
}

// Where a second row or heading starts on a line that has a first, or NULL.
static const char *find_second_start(const char *text)
{
	const char *at = text;
	while (*at && !isalpha((unsigned char)*at))
		at++;
	bool is_heading = starts_heading(at);
	for (; *at; at++) {
		if (at == text || at[-1] != ' ')
			continue;
		if (is_heading && starts_heading(at) && at > text + strspn(text, " "))
			return at;
		if (!isdigit((unsigned char)*at))
			continue;
		char copy[LINE_START_BYTES];
		struct listing_line rest =
			listing_line_peek(at, strnlen(at, LINE_START_BYTES), copy);
		bool follows_gap = at - text > 1 && at[-2] == ' ';
		if (rest.value_count && line_is_marked_row(&rest) &&
		    islower((unsigned char)*rest.body) &&
		    (line_is_addressed(&rest) || (follows_gap && !rest.value_is_whole)))
			return at;
	}
	return NULL;
}

// The column at which the right-hand listing starts, or 0.
static size_t find_right_column(const char *text, size_t size)
{
	AUTO_BUFFER struct buffer expanded = {0};
	size_t column = SIZE_MAX, doubles = 0, rows = 0;
	for (struct line_reader line = {.rest = text, .end = text + size};
	     line_next(&line) && line.number < 2000;) {
		expand_tabs(&line, &expanded);
		char copy[LINE_START_BYTES];
		struct listing_line left = listing_line_peek(line.text, line.length, copy);
		bool is_row = line_is_marked_row(&left) && left.value_count;
		const char *second = is_row || starts_heading(left.whole)
		                             ? find_second_start(buffer_text(&expanded))
		                             : NULL;
		rows += is_row;
		doubles += second != NULL;
		column = second ? MIN_OF(column, column_of(expanded.data, second)) : column;
	}
	return doubles >= 2 && doubles * 4 >= rows ? column : 0;
}

// diff -y and sdiff put a mark between the columns.
static size_t without_gutter(const char *text, size_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	bool has_mark = length && strchr("|<>", text[length - 1]) &&
	                (length == 1 || text[length - 2] == ' ');
	return length - has_mark;
}

bool listing_split_columns(const char *text, size_t size, struct buffer sides[2])
{
	size_t column = find_right_column(text, size);
	if (!column)
		return false;
	AUTO_BUFFER struct buffer expanded = {0};
	for (struct line_reader line = {.rest = text, .end = text + size}; line_next(&line);) {
		expand_tabs(&line, &expanded);
		const char *start = buffer_text(&expanded), *right = at_column(start, column);
		const char *second = find_second_start(start);
		// Numbers are aligned on their right, and uneven spacing moves the whole column.
		while (*right && right > start && right[-1] != ' ')
			right--;
		right = second ? second : right;
		buffer_append(&sides[0], start, without_gutter(start, (size_t)(right - start)));
		buffer_puts(&sides[1], right);
		buffer_putc(&sides[0], '\n');
		buffer_putc(&sides[1], '\n');
	}
	return true;
}
