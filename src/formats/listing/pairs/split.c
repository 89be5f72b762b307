#include "formats/listing/pairs/pairs.h"

#include "base/text.h"

#include <ctype.h>

void sides_add(struct sides *sides, const char *left, size_t left_length, const char *right,
               size_t right_length)
{
	buffer_printf(&sides->texts[0], "%.*s\n", (int)left_length, left);
	buffer_printf(&sides->texts[1], "%.*s\n", (int)right_length, right);
}

void sides_deinit(struct sides *sides)
{
	buffer_deinit(&sides->texts[0]);
	buffer_deinit(&sides->texts[1]);
}

// "-->" before a row is someone's pointer.
static bool has_diff_sign(const struct line_reader *line)
{
	return line->length > 1 && (line->text[0] == '+' || line->text[0] == '-') &&
	       !strchr("->+", line->text[1]);
}

static bool is_unified_diff(const struct buffer *text)
{
	size_t removed = 0, added = 0;
	bool has_hunk = false;
	for (struct line_reader line = LINES_OF(text); line_next(&line);) {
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

bool split_unified(const struct buffer *text, struct sides *sides)
{
	if (!is_unified_diff(text))
		return false;
	for (struct line_reader line = LINES_OF(text); line_next(&line);) {
		size_t sign = line.length && strchr("+- ", *line.text);
		const char *rest = line.text + sign;
		size_t length = line.length - sign;
		if (after_any_prefix(line.text, (const char *const[]){"--- ", "+++ ", "\\ ",
		                                                      "@@ -1,", NULL})) {
			length = 0;
		} else if (starts_with(line.text, "@@ -")) {
			rest = "...";
			length = strlen(rest);
		}
		sides_add(sides, rest, *line.text == '+' ? 0 : length, rest,
		          *line.text == '-' ? 0 : length);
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

static bool is_table(const struct buffer *text)
{
	size_t doubles = 0, others = 0;
	for (struct line_reader line = LINES_OF(text); line_next(&line) && line.number < 2000;) {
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

bool split_cells(const struct buffer *text, struct sides *sides)
{
	if (!is_table(text))
		return false;
	for (struct line_reader line = LINES_OF(text); line_next(&line);) {
		const char *border = find_cell_border(&line);
		size_t left = border ? (size_t)(border - line.text) : line.length;
		sides_add(sides, line.text, left, line.text + left, line.length - left);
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
static size_t find_right_column(const struct buffer *text)
{
	AUTO_BUFFER struct buffer expanded = {0};
	size_t column = SIZE_MAX, doubles = 0, rows = 0;
	for (struct line_reader line = LINES_OF(text); line_next(&line) && line.number < 2000;) {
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

bool split_columns(const struct buffer *text, struct sides *sides)
{
	size_t column = find_right_column(text);
	if (!column)
		return false;
	AUTO_BUFFER struct buffer expanded = {0};
	for (struct line_reader line = LINES_OF(text); line_next(&line);) {
		expand_tabs(&line, &expanded);
		const char *start = buffer_text(&expanded), *right = at_column(start, column);
		const char *second = find_second_start(start);
		// Numbers are aligned on their right, and uneven spacing moves the whole column.
		while (*right && right > start && right[-1] != ' ')
			right--;
		right = second ? second : right;
		sides_add(sides, start, without_gutter(start, (size_t)(right - start)), right,
		          strlen(right));
	}
	return true;
}
