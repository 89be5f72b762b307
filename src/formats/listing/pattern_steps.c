#include "formats/listing/pattern_steps.h"

#include "base/text.h"
#include "formats/listing/line.h"

#include <ctype.h>
#include <pthread.h>

enum {
	TABLE_BITS = 11, // There are a few hundred patterns.
};

#define UPPER_HEX_DIGITS DIGITS "ABCDEF"

static const char *scan_number(const char *at)
{
	size_t length = strspn(at, DIGITS);
	return length ? at + length : NULL;
}

static const char *scan_hex(const char *at)
{
	uint64_t value;
	return printed_hex(at, &value);
}

static const char *scan_address(const char *at)
{
	const char *end = scan_hex(at);
	return end && end - at >= (at[1] == 'x' ? 10 : 8) ? end : NULL;
}

static const char *scan_pairs(const char *at, const char *digits)
{
	size_t length = strspn(at, digits);
	return length && length % 2 == 0 ? at + length : NULL;
}

static const char *scan_bytes(const char *at)
{
	return scan_pairs(at, DIGITS "abcdef");
}

static const char *scan_upper_bytes(const char *at)
{
	return scan_pairs(at, UPPER_HEX_DIGITS);
}

static const char *scan_lettered_bytes(const char *at)
{
	const char *end = scan_upper_bytes(at);
	return end != scan_number(at) && !starts_with(at, "0000") ? end : NULL;
}

static const char *scan_spaced_bytes(const char *at)
{
	const char *end = at;
	for (size_t length; (length = raw_bytes_length(end));)
		end = after_blanks(end + length);
	return end > at ? end : NULL;
}

static const char *scan_instruction(const char *at)
{
	return text_is_instruction(at) ? strchrnul(at, '\n') : NULL;
}

static const char *scan_code(const char *at)
{
	const char *end = at + strcspn(at, ";\n");
	while (end > at && isblank((unsigned char)end[-1]))
		end--;
	return end > at ? end : NULL;
}

static const char *scan_art(const char *at)
{
	for (at = after_row_mark(at);
	     *at && ((uint8_t)*at >= 0x80 || strchr(" \t|/\\-+>=*!',X", *at));)
		at++;
	return at;
}

#define SLOT(member) (offsetof(struct fields, member) / sizeof(char *))

static const struct field fields[] = {
	{"$name", SLOT(name), .stops = "\n"},
	{"$text", SLOT(text), .stops = "\n"},
	{"$detail", SLOT(detail), .stops = "\n"},
	{"$comment", SLOT(comment), .stops = "\n"},
	{"$word", SLOT(word), .stops = " \t\n"},
	{"*", NO_SLOT, .stops = ""},
	{"$number", SLOT(number), scan_number, DIGITS},
	{"$hex", SLOT(hex), scan_hex, HEX_DIGITS},
	{"$address", SLOT(hex), scan_address, HEX_DIGITS},
	{"$bytes", SLOT(bytes), scan_bytes, HEX_DIGITS},
	{"$BYTES", SLOT(bytes), scan_upper_bytes, UPPER_HEX_DIGITS},
	{"$LETTERED_BYTES", SLOT(bytes), scan_lettered_bytes, UPPER_HEX_DIGITS},
	{"$spaced_bytes", SLOT(bytes), scan_spaced_bytes, HEX_DIGITS},
	{"$code", SLOT(text), scan_code},
	{"$instruction", SLOT(text), scan_instruction},
	{"$art", NO_SLOT, scan_art},
};

const struct field *pattern_field_at(const char *pattern)
{
	const struct field *field = fields;
	while (!starts_with(pattern, field->name))
		field++;
	return field;
}

static character_set set_of(const char *characters)
{
	character_set set = characters ? 0 : UINT64_MAX;
	for (; characters && *characters; characters++)
		set |= UINT64_C(1) << (*characters & 63);
	return set;
}

// The '|' or '}' that ends the alternative.
static const char *end_of_alternative(const char *pattern)
{
	for (int depth = 0;; pattern++) {
		if (*pattern == '\\')
			pattern++;
		else if (*pattern == '{')
			depth++;
		else if (*pattern == '|' ? !depth : *pattern == '}' && !depth--)
			return pattern;
	}
}

static const char *after_braces(const char *brace)
{
	while (*brace != '}')
		brace = end_of_alternative(brace + 1);
	return brace + 1;
}

static const struct step *new_step(struct step step)
{
	static struct arena all_steps;
	return arena_copy(&all_steps, &step, sizeof(step));
}

// These call each other, at most once for each part of the pattern.
// NOLINTBEGIN(misc-no-recursion)
static const struct step *compile(const char *pattern, const char *end, const struct step *next);

static const struct step *compile_choice(const char *brace, const struct step *next)
{
	const char *end = end_of_alternative(brace + 1);
	const struct step *first = compile(brace + 1, end, next);
	if (*end == '}')
		return first;
	const struct step *other = compile_choice(end, next);
	return new_step((struct step){STEP_CHOICE, .starts = first->starts | other->starts,
	                              .next = first, .other = other});
}

static const struct step *compile_field(const char *pattern, const char *end,
                                        const struct step *next)
{
	const struct field *field = pattern_field_at(pattern);
	const char *rest = pattern + strlen(field->name);
	if (!starts_with(rest, "={"))
		return new_step((struct step){field->scan ? STEP_SCAN
		                              : *rest     ? STEP_WILDCARD
		                                          : STEP_REST,
		                              .starts = set_of(field->starts), .field = field,
		                              .next = compile(rest, end, next)});
	next = compile(after_braces(rest + 1), end, next);
	next = new_step(
		(struct step){STEP_CLOSE, .starts = next->starts, .field = field, .next = next});
	next = compile_choice(rest + 1, next);
	return new_step((struct step){STEP_OPEN, .starts = next->starts, .next = next});
}

// Returns the first of the steps that match the pattern up to `end` and then go on to `next`.
static const struct step *compile(const char *pattern, const char *end, const struct step *next)
{
	if (pattern == end)
		return next;
	if (*pattern == '{')
		return compile_choice(pattern, compile(after_braces(pattern), end, next));
	if (*pattern == '$' || *pattern == '*')
		return compile_field(pattern, end, next);
	struct step step = {STEP_HEX_DIGIT, .starts = set_of(HEX_DIGITS)};
	if (*pattern == ' ') {
		step.kind = pattern[1] == ' ' ? STEP_BLANK : STEP_BLANKS;
		step.starts = set_of(" \t");
	} else if (*pattern != '?') {
		pattern += *pattern == '\\';
		step = (struct step){STEP_CHARACTER, *pattern, set_of((char[]){*pattern, '\0'})};
	}
	step.next = compile(pattern + 1, end, next);
	return new_step(step);
}
// NOLINTEND(misc-no-recursion)

static const struct step line_end = {STEP_LINE_END, .starts = 1 << '\0' | 1 << '\n'},
			 word_end = {STEP_WORD_END, .starts = UINT64_MAX};

// Each pattern is compiled when it is first used, by any thread, and found again by its address.
static struct compiled {
	const char *_Atomic pattern;
	const struct step *ending, *first;
} compiled[1 << TABLE_BITS];

// The pattern's entry, or the free one where it belongs.
static struct compiled *entry_of(const char *pattern, const struct step *ending, bool *is_free)
{
	for (size_t i = (uintptr_t)pattern * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS);;
	     i = (i + 1) % COUNT_OF(compiled)) {
		const char *held = compiled[i].pattern;
		*is_free = !held;
		if (!held || (held == pattern && compiled[i].ending == ending))
			return &compiled[i];
	}
}

static const struct step *compile_once(const char *pattern, const struct step *ending)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	bool is_free;
	struct compiled *entry = entry_of(pattern, ending, &is_free);
	if (is_free) {
		entry->ending = ending;
		entry->first = compile(pattern, strchr(pattern, '\0'), ending);
		entry->pattern = pattern;
	}
	pthread_mutex_unlock(&lock);
	return entry->first;
}

const struct step *pattern_steps(const char *pattern, bool ends_at_word)
{
	const struct step *ending = ends_at_word ? &word_end : &line_end;
	bool is_free;
	const struct compiled *entry = entry_of(pattern, ending, &is_free);
	return is_free ? compile_once(pattern, ending) : entry->first;
}
