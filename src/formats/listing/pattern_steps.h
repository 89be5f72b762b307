// A pattern (pattern.h) is compiled to a graph of steps, so that matching never searches its text.
#pragma once

#include "formats/listing/pattern.h"

enum {
	FIELD_COUNT = sizeof(struct fields) / sizeof(char *),
	NO_SLOT = FIELD_COUNT, // Takes the text that no field keeps.
};

struct field {
	const char *name;
	size_t slot; // Which member of struct fields keeps its text.
	const char *(*scan)(const char *at); // Returns its end, or NULL. A wildcard has none.
	const char *starts; // The characters that it can start with, or NULL for any.
	const char *stops; // For a wildcard, the characters that it cannot hold.
};

// A set of characters, each as its code modulo 64. It only ever rules a character out.
typedef uint64_t character_set;

struct step {
	enum {
		STEP_CHARACTER,
		STEP_HEX_DIGIT,
		STEP_BLANK,
		STEP_BLANKS,
		STEP_CHOICE, // Between `next` and `other`.
		STEP_SCAN,
		STEP_WILDCARD,
		STEP_REST, // A wildcard at the very end, which takes all that it can.
		STEP_OPEN, // These two are the braces of "$name={...}".
		STEP_CLOSE,
		STEP_LINE_END,
		STEP_WORD_END,
	} kind;
	char character;
	character_set starts; // What the text can start with if it is to match from this step on.
	const struct field *field;
	const struct step *next, *other;
};

static inline bool may_start(const struct step *step, const char *at)
{
	return step->starts >> (*at & 63) & 1;
}

// The field whose name a pattern or a replacement has at this place.
const struct field *pattern_field_at(const char *pattern);
// The pattern's first step. Its last is STEP_WORD_END or else STEP_LINE_END.
const struct step *pattern_steps(const char *pattern, bool ends_at_word);
