// UTF-8 text that may be invalid or hostile, as names from a profile are. Nothing here depends on
// the locale.
#pragma once

#include "base/containers/buffer.h"

#include <string.h>

enum {
	REPLACEMENT_CHARACTER = 0xfffd
};

// Decodes one character and advances; an invalid byte gives REPLACEMENT_CHARACTER. *text < end.
uint32_t utf8_next(const char **text, const char *end);
void utf8_append(struct buffer *out, uint32_t character);

// Appends text that is safe on a terminal: valid UTF-8, with control and direction-changing
// characters spelled out as \x1b or \u202e.
void text_append_printable(struct buffer *out, const char *text);
// The terminal columns that text_append_printable's result takes.
size_t text_width(const char *text);
// As text_append_printable, but cut to `width` columns, ending in "..." if cut. Returns the
// columns used.
size_t text_append_clipped(struct buffer *out, const char *text, size_t width);

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

// Either may be NULL.
static inline bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

static inline const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static inline const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}
