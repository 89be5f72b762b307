// This folder is what all readers of text share. This header undoes what saving and pasting do to a
// text, so that it reads like the original.
#pragma once

#include "base/containers/buffer.h"

// Appends `data` as UTF-8 with '\n' ending its lines, which keep their numbers. The input is UTF-8,
// or the UTF-16 or UTF-32 that its byte order mark declares; no encoding is ever guessed. Unusual
// spaces become ' '. Byte order marks, zero-width characters and colour codes are dropped.
//
// Returns 0, or the number of the first line with bytes that are not text in that encoding. The
// rest is still appended, with such bytes spelled out as \xe9 and NULs as a space. Real files
// have such lines (Node writes stray bytes as file names), so callers warn and read on.
size_t pasted_text_clean(const uint8_t *data, size_t size, struct buffer *out);

// What to tell the user about such a line.
#define NOT_TEXT_ADVICE \
	"has bytes that are not UTF-8 text; if the file is in another encoding, convert it " \
	"with 'iconv -f ENCODING -t UTF-8'"

// "UTF-16" or "UTF-32" if the data starts with such a byte order mark, else NULL.
const char *pasted_text_declared_encoding(const uint8_t *data, size_t size);

//	for (struct line_reader line = {.rest = text, .end = text + size}; line_next(&line);)
struct line_reader {
	const char *rest, *end;
	const char *text; // The current line, without its '\n'. Not NUL-terminated.
	size_t length;
	size_t number; // From 1.
};

bool line_next(struct line_reader *line);
