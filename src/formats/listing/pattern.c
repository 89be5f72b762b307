#include "formats/listing/pattern.h"

#include "base/text.h"
#include "formats/listing/line.h"

#include <ctype.h>
#include <pthread.h>

enum {
	FIELD_COUNT = sizeof(struct fields) / sizeof(char *),
	NO_SLOT = FIELD_COUNT, // Takes the text that no field keeps.
	MAX_WILDCARDS = 8,
	TABLE_BITS = 11, // There are a few hundred patterns.
};

#define UPPER_HEX_DIGITS DIGITS "ABCDEF"

// Each scanner returns the end of its field, or NULL.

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

static const struct field {
	const char *name;
	size_t slot;
	const char *(*scan)(const char *at); // NULL for a wildcard.
	const char *starts; // The characters that it can start with, or NULL for any.
	const char *stops; // For a wildcard, the characters that it cannot hold.
} fields[] = {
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

static const struct field *field_at(const char *pattern)
{
	const struct field *field = fields;
	while (!starts_with(pattern, field->name))
		field++;
	return field;
}

// A set of characters, each as its code modulo 64. It only ever rules a character out.
typedef uint64_t character_set;

static character_set set_of(const char *characters)
{
	character_set set = characters ? 0 : UINT64_MAX;
	for (; characters && *characters; characters++)
		set |= UINT64_C(1) << (*characters & 63);
	return set;
}

// A pattern is compiled to a graph of steps, so that a match never searches the pattern's text.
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

static bool may_start(const struct step *step, const char *at)
{
	return step->starts >> (*at & 63) & 1;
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

// Compiling and matching recurse at most once for each part of the pattern.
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
	const struct field *field = field_at(pattern);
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

struct matcher {
	const char *end;
	struct span {
		const char *start, *end;
	} spans[FIELD_COUNT + 1];
	// Where each wildcard has failed already. Not trying again keeps a match linear in time.
	struct failure {
		const struct step *step;
		const char *from, *to;
	} failures[MAX_WILDCARDS];
};

// The "$name={...}" that the matcher is inside.
struct group {
	const char *start;
	const struct group *outer;
};

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.';
}

static bool match(struct matcher *m, const struct step *step, const char *at,
                  const struct group *group);

// Fields are filled in on the way back from a success, so a failure leaves nothing to undo.
static bool keep_and_match(struct matcher *m, const struct step *step, struct span span,
                           const struct group *group)
{
	if (!span.end || !may_start(step->next, span.end) || !match(m, step->next, span.end, group))
		return false;
	m->spans[step->field->slot] = span;
	return true;
}

static bool match_wildcard(struct matcher *m, const struct step *step, const char *at,
                           const struct group *group)
{
	struct failure *failure = m->failures;
	while (failure->step && failure->step != step && failure < m->failures + MAX_WILDCARDS - 1)
		failure++;
	if (failure->step == step && at >= failure->from && at <= failure->to)
		return false;
	const char *limit = at + strcspn(at, step->field->stops);
	const char *end =
		MAX_OF(at + (*step->field->name != '*'), step->kind == STEP_REST ? limit : at);
	const struct step *next = step->next;
	for (; end <= limit; end++) {
		if (next->kind == STEP_CHARACTER &&
		    !(end = memchr(end, next->character, (size_t)(limit - end) + 1)))
			break;
		if (!may_start(next, end))
			continue;
		bool splits_blanks =
			end > at && isblank((unsigned char)*end) && isblank((unsigned char)end[-1]);
		if (!splits_blanks && keep_and_match(m, step, (struct span){at, end}, group))
			return true;
	}
	*failure = (struct failure){step, at, limit};
	return false;
}

static bool match(struct matcher *m, const struct step *step, const char *at,
                  const struct group *group)
{
	for (;;) {
		switch (step->kind) {
		case STEP_CHARACTER:
			if (*at++ != step->character)
				return false;
			break;
		case STEP_HEX_DIGIT:
			if (!isxdigit((unsigned char)*at++))
				return false;
			break;
		case STEP_BLANK:
		case STEP_BLANKS:
			if (!isblank((unsigned char)*at++))
				return false;
			at = step->kind == STEP_BLANKS ? after_blanks(at) : at;
			break;
		case STEP_CHOICE:
			if (may_start(step->next, at) && match(m, step->next, at, group))
				return true;
			step = step->other;
			if (!may_start(step, at))
				return false;
			continue;
		case STEP_SCAN:
			return keep_and_match(m, step, (struct span){at, step->field->scan(at)},
			                      group);
		case STEP_WILDCARD:
		case STEP_REST:
			return match_wildcard(m, step, at, group);
		case STEP_OPEN:
			return match(m, step->next, at, &(struct group){at, group});
		case STEP_CLOSE:
			return group && keep_and_match(m, step, (struct span){group->start, at},
			                               group->outer);
		case STEP_LINE_END:
			return !*at || *at == '\n';
		case STEP_WORD_END:
			m->end = at;
			return !is_word_character(*at) || !is_word_character(at[-1]);
		}
		step = step->next;
	}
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
static inline struct compiled *entry_of(const char *pattern, const struct step *ending,
                                        bool *is_free)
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

static inline bool run(struct matcher *m, const char *pattern, const char *text,
                       const struct step *ending)
{
	bool is_free;
	const struct compiled *entry = entry_of(pattern, ending, &is_free);
	const struct step *first = is_free ? compile_once(pattern, ending) : entry->first;
	if (!may_start(first, text))
		return false;
	*m = (struct matcher){0};
	return match(m, first, text, NULL);
}

static void append_replacement(struct buffer *out, const struct matcher *m, const char *replacement)
{
	for (const char *at; (at = strchr(replacement, '$'));) {
		const struct field *field = field_at(at);
		const struct span *span = &m->spans[field->slot];
		buffer_append(out, replacement, (size_t)(at - replacement));
		if (span->start)
			buffer_append(out, span->start, (size_t)(span->end - span->start));
		replacement = at + strlen(field->name);
	}
	buffer_puts(out, replacement);
}

bool matches(const char *text, const char *pattern)
{
	struct matcher m;
	return run(&m, pattern, text, &line_end);
}

bool match_fields(const char *text, const char *pattern, struct arena *arena, struct fields *out)
{
	struct matcher m;
	if (!run(&m, pattern, text, &line_end))
		return false;
	const char *texts[FIELD_COUNT] = {0};
	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (m.spans[i].start)
			texts[i] = arena_strndup(arena, m.spans[i].start,
			                         (size_t)(m.spans[i].end - m.spans[i].start));
	memcpy(out, (void *)texts, sizeof(*out));
	return true;
}

char *rewrite_if(const char *text, const char *pattern, const char *replacement,
                 struct arena *arena)
{
	struct matcher m;
	if (!run(&m, pattern, text, &line_end))
		return NULL;
	AUTO_BUFFER struct buffer out = {0};
	append_replacement(&out, &m, replacement);
	return arena_strdup(arena, buffer_text(&out));
}

char *rewrite(const char *text, const struct rewrite *table, struct arena *arena)
{
	char *result = NULL;
	for (; table->pattern && !result; table++)
		result = rewrite_if(text, table->pattern, table->replacement, arena);
	return result;
}

const char *rewrite_start(const char *text, const struct rewrite *table, struct buffer *out)
{
	for (struct matcher m; *text != ' ' && table->pattern; table++) {
		if (run(&m, table->pattern, text, &word_end)) {
			append_replacement(out, &m, table->replacement);
			return m.end;
		}
	}
	const char *end = text + 1;
	while (is_word_character(*text) && is_word_character(*end))
		end++;
	buffer_append(out, text, (size_t)(end - text));
	return end;
}

const char *rewrite_words(const char *text, const struct rewrite *table, struct arena *arena)
{
	AUTO_BUFFER struct buffer out = {0};
	while (*text)
		text = rewrite_start(text, table, &out);
	return arena_strdup(arena, buffer_text(&out));
}
