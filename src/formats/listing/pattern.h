// Describes lines by patterns, so that a printer's layouts and spellings can be rows of a table.
//
// A pattern is like a shell's. A wildcard takes as little as it can, and a field keeps its text:
//
//   (blank)       as many blanks or tabs, or more
//   ?             one hex digit
//   *             any text, or none
//   {a|b|}        a, b or nothing
//   $name, $detail, $text, $comment
//                 some text within one line
//   $code         the text up to a ';', without the blanks before that; it is kept as `text`
//   $word         some text without blanks
//   $number       decimal digits
//   $hex          up to 16 hex digits, with or without 0x
//   $address      the same, but at least 8; it is kept as `hex`
//   $bytes        pairs of hex digits, as in "4883ec28"; $BYTES is in upper case
//   $LETTERED_BYTES
//                 $BYTES that cannot be a decimal number, or an address with its leading zeros
//   $spaced_bytes "48 83 ec 28 " or arm64's "d503201f "; it is kept as `bytes`
//   $instruction  the rest of the line, if that is a known instruction with operands; as `text`
//   $art          the arrows and marks, if any, that tools and readers put around a row
//   $name={a|b}   the field keeps what the braces match
//   \*            the character itself
//
// A pattern must be a string constant, because it is compiled once and then known by its address.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/buffer.h"

#include <stdlib.h>

// A field that took no part in the match is NULL.
struct fields {
	const char *name, *detail, *text, *comment, *word, *number, *hex, *bytes;
};

// A table of these ends with a NULL pattern. The replacement may hold the pattern's fields.
struct rewrite {
	const char *pattern, *replacement;
};

// The pattern must cover the text, from its start to the end of a line.
bool matches(const char *text, const char *pattern);
// Leaves `out` alone if the text does not match.
bool match_fields(const char *text, const char *pattern, struct arena *arena, struct fields *out);
// NULL if the text does not match.
char *rewrite_if(const char *text, const char *pattern, const char *replacement,
                 struct arena *arena);
// The replacement of the first row that matches the text, or NULL.
char *rewrite(const char *text, const struct rewrite *table, struct arena *arena);
// Appends the replacement of the whole words that the text starts with, or else its first word or
// character. Returns the rest of the text, which must not be empty.
const char *rewrite_start(const char *text, const struct rewrite *table, struct buffer *out);
// Replaces each run of whole words that a row matches.
const char *rewrite_words(const char *text, const struct rewrite *table, struct arena *arena);

static inline uint64_t hex_value(const char *hex)
{
	return strtoull(hex, NULL, 16);
}
