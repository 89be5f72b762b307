#include "pattern.h"

#include <string.h>

static bool ends_alternative(char c)
{
	return !c || c == '|' || c == ',';
}

// Steps over one character, escape or class. A `[` that nothing closes is itself, as in the JVM's
// array types.
static const char *skip_item(const char *at)
{
	if (*at == '\\' && at[1])
		return at + 2;
	if (*at == '[')
		for (const char *end = at + 1; *end; end += *end == '\\' && end[1] ? 2 : 1)
			if (*end == ']')
				return end + 1;
	return at + 1;
}

static unsigned char other_case(unsigned char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z' ? c ^ 0x20 : c;
}

static unsigned char take_literal(const char **at)
{
	if (**at == '\\')
		++*at;
	return *(*at)++;
}

static bool class_matches(const char *at, const char *end, unsigned char c)
{
	bool negated = *at == '^';
	for (at += negated; at < end;) {
		unsigned char low = take_literal(&at), high = low;
		if (*at == '-' && at + 1 < end) {
			at++;
			high = take_literal(&at);
		}
		if ((c >= low && c <= high) || (other_case(c) >= low && other_case(c) <= high))
			return !negated;
	}
	return negated;
}

static bool item_matches(const char *at, unsigned char c)
{
	if (*at == '?')
		return true;
	const char *end = skip_item(at);
	if (*at == '[' && end > at + 1)
		return class_matches(at + 1, end - 1, c);
	unsigned char literal = take_literal(&at);
	return literal == c || literal == other_case(c);
}

// Only the latest star is ever retried, so the time is at worst the product of the lengths.
static bool alternative_matches(const char *at, const char *name)
{
	const char *after_star = NULL, *retry = NULL;
	while (*name) {
		if (*at == '*') {
			after_star = ++at;
			retry = name;
			if (ends_alternative(*at))
				return true;
		} else if (!ends_alternative(*at) && item_matches(at, *name)) {
			at = skip_item(at);
			name++;
		} else if (after_star) {
			at = after_star;
			name = ++retry;
		} else {
			return false;
		}
	}
	return ends_alternative(at[strspn(at, "*")]);
}

bool jitscope_pattern_matches(const struct pattern *pattern, const char *name)
{
	if (!pattern->text)
		return false;
	for (const char *at = pattern->text;; at++) {
		if (alternative_matches(at, name))
			return !pattern->negated;
		while (!ends_alternative(*at))
			at = skip_item(at);
		if (!*at)
			return pattern->negated;
	}
}

enum jitscope_status jitscope_pattern_init(struct pattern *pattern, const char *text,
                                           struct pool *pool)
{
	*pattern = (struct pattern){0};
	if (!text || !*text)
		return JITSCOPE_OK;
	size_t length = strlen(text);
	if (*text == '{') {
		if (text[length - 1] != '}')
			return JITSCOPE_INVALID_PATTERN;
		text++;
		length -= 2;
	}
	pattern->negated = *text == '^';
	char *copy = POOL_NEW(pool, char, length + 1);
	if (!copy)
		return JITSCOPE_NO_MEMORY;
	memcpy(copy, text + pattern->negated, length - pattern->negated);
	for (const char *at = copy; *at; at = skip_item(at))
		if (*at == '\\' && !at[1])
			return JITSCOPE_INVALID_PATTERN;
	pattern->text = copy;
	return JITSCOPE_OK;
}
