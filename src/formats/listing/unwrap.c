#include "formats/listing/line.h"

#include "base/text.h"
#include "formats/listing/pattern.h"
#include "formats/listing/printouts/printout.h"
#include "formats/text/pasted_text.h"

#include <ctype.h>

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && isblank((unsigned char)*at))
		at++;
	return at;
}

// Only tags that are unlikely names for a function count, and "<pre>:" is objdump's.
#define TAG "<{/|}{pre|code|br|span|details|blockquote}{|/| $text}>"

static const struct rewrite markup[] = {
	{"$text={" TAG ":}", "$text"},
	{TAG, ""},
	{"&lt;", "<"},
	{"&gt;", ">"},
	{"&amp;", "&"},
	{"&quot;", "\""},
	{"&apos;", "'"},
	{"&nbsp;", " "},
	{"&uarr;", "↑"},
	{"&darr;", "↓"},
	{"&rarr;", "→"},
	{"&larr;", "←"},
	{NULL},
};

// "&#60;" or "&#x3c;". Returns its end, or NULL.
static const char *append_numbered_entity(const char *at, struct buffer *out)
{
	if (!starts_with(at, "&#"))
		return NULL;
	char *end;
	bool hex = at[2] == 'x';
	unsigned long code = strtoul(at + 2 + hex, &end, hex ? 16 : 10);
	if (*end != ';' || (code < ' ' && code != '\t') || code > 0xd7ff)
		return NULL;
	utf8_append(out, code == 0xa0 ? ' ' : (uint32_t)code);
	return end + 1;
}

static void append_without_markup(const char *at, const char *end, struct buffer *out)
{
	enum {
		LONGEST_TAG = 200
	};
	while (at < end) {
		const char *plain = at;
		while (at < end && *at != '&' && *at != '<')
			at++;
		buffer_append(out, plain, (size_t)(at - plain));
		if (at == end)
			break;
		char copy[LONGEST_TAG + 1];
		*(char *)mempcpy(copy, at, MIN_OF((size_t)(end - at), LONGEST_TAG)) = '\0';
		const char *next =
			append_numbered_entity(copy, out) ?: rewrite_start(copy, markup, out);
		at += next - copy;
	}
}

// Takes the mark off with the one space that follows it, so that columns stay as they were.
static const char *after_mark(const char *at, const char *end, const char *mark)
{
	const char *first = skip_blanks(at, end);
	if (!has_prefix(first, end, mark))
		return at;
	first += strlen(mark);
	return first + has_prefix(first, end, " ");
}

// A '>' far to the right is the gutter of two columns.
static const char *after_quotes(const char *at, const char *end)
{
	enum {
		DEEPEST_QUOTE = 24
	};
	for (const char *next; (next = after_mark(at, end, ">")) != at; at = next) {
		size_t column = 0;
		for (const char *blank = at; *blank != '>'; blank++)
			column += *blank == '\t' ? 8 : 1;
		if (column > DEEPEST_QUOTE)
			break;
	}
	return at;
}

static bool is_evidence(const char *at, const char *end)
{
	char copy[LINE_START_BYTES];
	if (dialect_of_line(at, (size_t)(end - at)))
		return true;
	struct listing_line line = listing_line_peek(at, (size_t)(end - at), copy);
	return line.kind == LINE_STDIO_HEADER || line_is_marked_row(&line);
}

static const char *const comment_marks[] = {"///", "//", "#", "*", ";", ""};

enum {
	NO_MARK = COUNT_OF(comment_marks) - 1,
	EXAMINED_LINES = 10000,
};

static size_t comment_mark_of(const char *at, const char *end)
{
	size_t i = 0;
	for (at = skip_blanks(at, end); !has_prefix(at, end, comment_marks[i]);)
		i++;
	return i;
}

// The comment mark that most rows stand behind, or NULL. Source lines have such marks of their own.
static const char *find_comment_mark(const char *text, size_t size)
{
	size_t rows[NO_MARK + 1] = {0}, best = 0;
	for (struct line_reader line = {.rest = text, .end = text + size};
	     line_next(&line) && line.number < EXAMINED_LINES;) {
		const char *end = line.text + line.length, *at = after_quotes(line.text, end);
		size_t i = comment_mark_of(at, end);
		if (i != NO_MARK && is_evidence(after_mark(at, end, comment_marks[i]), end) &&
		    ++rows[i] > rows[best])
			best = i;
	}
	// Most lines have no mark, so those are read only until they have caught up.
	for (struct line_reader line = {.rest = text, .end = text + size};
	     rows[NO_MARK] < rows[best] && line_next(&line) && line.number < EXAMINED_LINES;) {
		const char *end = line.text + line.length, *at = after_quotes(line.text, end);
		rows[NO_MARK] += comment_mark_of(at, end) == NO_MARK && is_evidence(at, end);
	}
	return rows[best] > rows[NO_MARK] ? comment_marks[best] : NULL;
}

// "**row**" and "`row`".
static void remove_emphasis(const char **at, const char **end)
{
	const char *first = skip_blanks(*at, *end), *last = *end;
	while (last > first && isblank((unsigned char)last[-1]))
		last--;
	const char *mark = has_prefix(first, last, "**") ? "**" : "`";
	size_t length = strlen(mark);
	if ((size_t)(last - first) > 2 * length + 2 && has_prefix(first, last, mark) &&
	    first[length] != '`' && has_prefix(last - length, last, mark)) {
		*at = first + length;
		*end = last - length;
	}
}

void listing_unwrap(const char *text, size_t size, struct buffer *out)
{
	AUTO_BUFFER struct buffer plain = {0};
	append_without_markup(text, text + size, &plain);
	const char *start = buffer_text(&plain), *mark = find_comment_mark(start, plain.size);
	for (struct line_reader line = {.rest = start, .end = start + plain.size};
	     line_next(&line);) {
		const char *end = line.text + line.length, *at = after_quotes(line.text, end);
		bool has_newline = end < line.end;
		at = mark ? after_mark(at, end, mark) : at;
		remove_emphasis(&at, &end);
		buffer_append(out, at, (size_t)(end - at));
		if (has_newline)
			buffer_putc(out, '\n');
	}
}
