#include "formats/listing/line.h"

#include "base/text.h"
#include "formats/listing/printouts/printout.h"
#include "formats/text/pasted_text.h"

#include <ctype.h>

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && isblank((unsigned char)*at))
		at++;
	return at;
}

// Appends the character that the entity at `at` stands for, and returns its end; or NULL.
static const char *append_entity(const char *at, const char *end, struct buffer *out)
{
	static const char *const named[][2] = {{"&lt;", "<"},    {"&gt;", ">"},   {"&amp;", "&"},
	                                       {"&quot;", "\""}, {"&apos;", "'"}, {"&nbsp;", " "},
	                                       {"&uarr;", "↑"},  {"&darr;", "↓"}, {"&rarr;", "→"},
	                                       {"&larr;", "←"}};
	for (size_t i = 0; i < COUNT_OF(named); i++) {
		if (has_prefix(at, end, named[i][0])) {
			buffer_puts(out, named[i][1]);
			return at + strlen(named[i][0]);
		}
	}
	char copy[12] = "", *after;
	memcpy(copy, at, MIN_OF(sizeof(copy) - 1, (size_t)(end - at)));
	bool hex = copy[2] == 'x';
	unsigned long code = strtoul(copy + 2 + hex, &after, hex ? 16 : 10);
	if (copy[1] != '#' || *after != ';' || (code < ' ' && code != '\t') || code > 0xd7ff)
		return NULL;
	utf8_append(out, code == 0xa0 ? ' ' : (uint32_t)code);
	return at + (after + 1 - copy);
}

// The end of the tag at `at`, or NULL. Only tags that are unlikely names for a function count.
static const char *skip_tag(const char *at, const char *end)
{
	static const char *const tags[] = {"pre", "code", "br", "span", "details", "blockquote"};
	const char *name = at + 1 + has_prefix(at, end, "</");
	for (size_t i = 0; i < COUNT_OF(tags); i++) {
		if (!has_prefix(name, end, tags[i]))
			continue;
		const char *after = name + strlen(tags[i]);
		const char *close = memchr(after, '>', MIN_OF((size_t)(end - after), 200));
		if (close && !memchr(after, '\n', (size_t)(close - after)) &&
		    strchr("> /", *after) && !has_prefix(close, end, ">:"))
			return close + 1;
	}
	return NULL;
}

static void append_without_markup(const char *at, const char *end, struct buffer *out)
{
	while (at < end) {
		const char *start = at;
		while (at < end && *at != '&' && *at != '<')
			at++;
		buffer_append(out, start, (size_t)(at - start));
		if (at == end)
			break;
		const char *next = *at == '&' ? append_entity(at, end, out) : skip_tag(at, end);
		if (!next)
			buffer_putc(out, *at);
		at = next ? next : at + 1;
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

// The comment mark that most rows stand behind, or NULL. Source lines have such marks of their own.
static const char *find_comment_mark(const char *text, size_t size)
{
	static const char *const marks[] = {"///", "//", "#", "*", ";"};
	size_t plain = 0, marked[COUNT_OF(marks)] = {0}, best = 0;
	for (struct line_reader line = {.rest = text, .end = text + size};
	     line_next(&line) && line.number < 10000;) {
		const char *end = line.text + line.length, *at = after_quotes(line.text, end);
		size_t i = 0;
		while (i < COUNT_OF(marks) && after_mark(at, end, marks[i]) == at)
			i++;
		if (i == COUNT_OF(marks))
			plain += is_evidence(at, end);
		else if (is_evidence(after_mark(at, end, marks[i]), end) &&
		         ++marked[i] > marked[best])
			best = i;
	}
	return marked[best] > plain ? marks[best] : NULL;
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
