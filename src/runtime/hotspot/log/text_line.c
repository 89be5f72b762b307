#include "runtime/hotspot/log/text_line.h"

#include "base/text.h"

#include <ctype.h>

#define DIGITS "0123456789"

// Skips the "12:" of `grep -n`, and -Xlog's decorations: "[0.214s][debug][jit,inlining] ".
static const char *after_prefix(const char *text)
{
	size_t digits = strspn(text, DIGITS);
	if (digits && (text[digits] == ':' || text[digits] == '-'))
		text += digits + 1;
	const char *at = text + strspn(text, " \t");
	if (*at != '[')
		return text;
	for (const char *close; *at == '[' && (close = strchr(at, ']'));)
		at = close + 1;
	return at + (*at == ' ');
}

bool printed_line_parse(const char *text, struct printed_line *line)
{
	const char *scope = strstr(text, "::"), *size = scope ? strstr(scope, " (") : NULL;
	const char *close = size ? strchr(size, ')') : NULL;
	if (!close || !(starts_with(size, " (not loaded)") || starts_with(size, " (native)") ||
	                starts_with(size + 2 + strspn(size + 2, DIGITS), " bytes)")))
		return false;
	const char *start = after_prefix(text), *method = scope;
	if (start > scope)
		return false;
	while (method > start && !isblank((unsigned char)method[-1]))
		method--;
	*line = (struct printed_line){start, method, size, close + 1 + strspn(close + 1, " \t"),
	                              memchr(start, '@', (size_t)(method - start))};
	return start + strspn(start, " \t" DIGITS "%s!bnm@-") >= method &&
	       start + strcspn(start, DIGITS) < method;
}

bool printed_line_is_type_profile(const char *text)
{
	text = after_prefix(text);
	return starts_with(text + strspn(text, " \t"), "\\->");
}

bool printed_line_is_indentation(const char *text)
{
	text = after_prefix(text);
	return !text[strspn(text, " s!m@" DIGITS)];
}

bool printed_line_starts(const char *text)
{
	const char *start = after_prefix(text), *first = start + strspn(start, " \ts!m");
	if (printed_line_is_type_profile(text) || (start > text && strstr(text, "[jit,")))
		return true;
	size_t fields = strspn(first, " \t" DIGITS "%s!bnm@-");
	// A size follows the '@' of a heading that was wrapped before it.
	if (*first == '@')
		return first[fields] != '(';
	// A heading may be wrapped before its method.
	return isdigit((unsigned char)*first) &&
	       (memmem(first, fields, "     ", 5) || (!first[fields] && strstr(first, "  ")));
}
