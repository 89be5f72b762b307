#include "formats/listing/pattern.h"

#include "base/text.h"
#include "formats/listing/line.h"

#include <ctype.h>

enum {
	FIELD_COUNT = sizeof(struct fields) / sizeof(char *),
	MAX_WILDCARDS = 8,
};

// Each scanner returns the end of its field, or NULL.

static const char *scan_number(const char *at)
{
	size_t length = strspn(at, "0123456789");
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
	return scan_pairs(at, "0123456789abcdef");
}

static const char *scan_upper_bytes(const char *at)
{
	return scan_pairs(at, "0123456789ABCDEF");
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
	const char *(*scan)(const char *at);
	const char *stops; // For a wildcard, the characters that it cannot hold.
} fields[] = {
	{"$name", SLOT(name), .stops = "\n"},
	{"$text", SLOT(text), .stops = "\n"},
	{"$word", SLOT(word), .stops = " \t\n"},
	{"$hex", SLOT(hex), scan_hex},
	{"$code", SLOT(text), scan_code},
	{"$art", FIELD_COUNT, scan_art},
	{"$address", SLOT(hex), scan_address},
	{"$number", SLOT(number), scan_number},
	{"$bytes", SLOT(bytes), scan_bytes},
	{"$BYTES", SLOT(bytes), scan_upper_bytes},
	{"$LETTERED_BYTES", SLOT(bytes), scan_lettered_bytes},
	{"$spaced_bytes", SLOT(bytes), scan_spaced_bytes},
	{"$instruction", SLOT(text), scan_instruction},
	{"$detail", SLOT(detail), .stops = "\n"},
	{"$comment", SLOT(comment), .stops = "\n"},
	{"*", FIELD_COUNT, .stops = ""},
};

// The first three letters tell the fields apart.
static const struct field *field_at(const char *pattern)
{
	const struct field *field = fields + (*pattern == '*' ? COUNT_OF(fields) - 1 : 0);
	while (*pattern != '*' && memcmp(field->name, pattern, 4) != 0)
		field++;
	return field;
}

struct matcher {
	bool ends_at_word; // Rather than at the end of a line.
	const char *end;
	struct span {
		const char *start, *end;
	} spans[FIELD_COUNT + 1]; // The last takes what no field keeps.
	// Where each wildcard has failed already. Not trying again keeps a match linear in time.
	struct failure {
		const char *pattern, *from, *to;
	} failures[MAX_WILDCARDS];
};

// The braces that the matcher is inside.
struct group {
	const char *start;
	size_t slot;
	const struct group *outer;
};

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.';
}

// The '|' or '}' that ends the alternative.
static const char *end_of_alternative(const char *pattern)
{
	for (int depth = 0;; pattern++) {
		if (*pattern == '\\')
			pattern++;
		else if (*pattern < '{')
			continue;
		else if (*pattern == '{')
			depth++;
		else if (*pattern == '|' ? !depth : *pattern == '}' && !depth--)
			return pattern;
	}
}

// These call each other, at most once for each part of the pattern.
// NOLINTBEGIN(misc-no-recursion)
static bool match(struct matcher *m, const char *pattern, const char *at,
                  const struct group *group);

// Fields are filled in on the way back from a success, so a failure leaves nothing to undo.
static bool keep_and_match(struct matcher *m, size_t slot, struct span span, const char *pattern,
                           const struct group *group)
{
	if (!span.end || !match(m, pattern, span.end, group))
		return false;
	m->spans[slot] = span;
	return true;
}

static bool match_group(struct matcher *m, size_t slot, const char *brace, const char *at,
                        const struct group *outer)
{
	const struct group group = {at, slot, outer};
	for (; *brace != '}'; brace = end_of_alternative(brace + 1))
		if (match(m, brace + 1, at, &group))
			return true;
	return false;
}

static bool match_wildcard(struct matcher *m, const struct field *field, const char *rest,
                           const char *at, const struct group *group)
{
	struct failure *failure = m->failures;
	while (failure->pattern && failure->pattern != rest &&
	       failure < m->failures + MAX_WILDCARDS - 1)
		failure++;
	if (failure->pattern && failure->pattern == rest && at >= failure->from &&
	    at <= failure->to)
		return false;
	const char *limit = at + strcspn(at, field->stops);
	const char *end = MAX_OF(at + (*field->name != '*'), *rest ? at : limit);
	// Only some places can be the end if a plain character must follow.
	const char *next = rest + (*rest == '\\');
	bool is_literal = !strchr(" ?*{|}$", *rest);
	for (; end <= limit; end++) {
		if (is_literal && !(end = memchr(end, *next, (size_t)(limit - end) + 1)))
			break;
		bool splits_blanks =
			end > at && isblank((unsigned char)*end) && isblank((unsigned char)end[-1]);
		if (!splits_blanks &&
		    keep_and_match(m, field->slot, (struct span){at, end}, rest, group))
			return true;
	}
	*failure = (struct failure){rest, at, limit};
	return false;
}

static bool match_field(struct matcher *m, const char *pattern, const char *at,
                        const struct group *group)
{
	const struct field *field = field_at(pattern);
	const char *rest = pattern + strlen(field->name);
	if (rest[0] == '=' && rest[1] == '{')
		return match_group(m, field->slot, rest + 1, at, group);
	if (field->scan)
		return keep_and_match(m, field->slot, (struct span){at, field->scan(at)}, rest,
		                      group);
	return match_wildcard(m, field, rest, at, group);
}

static bool match(struct matcher *m, const char *pattern, const char *at, const struct group *group)
{
	for (; *pattern; pattern++, at++) {
		if (*pattern == '{')
			return match_group(m, FIELD_COUNT, pattern, at, group);
		if (*pattern == '$' || *pattern == '*')
			return match_field(m, pattern, at, group);
		if (group && (*pattern == '|' || *pattern == '}')) {
			while (*pattern != '}')
				pattern = end_of_alternative(pattern + 1);
			return keep_and_match(m, group->slot, (struct span){group->start, at},
			                      pattern + 1, group->outer);
		}
		if (*pattern == ' '   ? !isblank((unsigned char)*at)
		    : *pattern == '?' ? !isxdigit((unsigned char)*at)
		                      : *(pattern += *pattern == '\\') != *at)
			return false;
		if (*pattern == ' ' && pattern[1] != ' ')
			at = after_blanks(at) - 1;
	}
	m->end = at;
	return m->ends_at_word ? !is_word_character(*at) || !is_word_character(at[-1])
	                       : !*at || *at == '\n';
}
// NOLINTEND(misc-no-recursion)

static bool run(struct matcher *m, const char *pattern, const char *text, bool ends_at_word)
{
	if (*pattern != *text && *pattern != '{' && *pattern != '$' && *pattern != '*' &&
	    *pattern != '?' && *pattern != '\\' && *pattern != ' ')
		return false;
	*m = (struct matcher){.ends_at_word = ends_at_word};
	return match(m, pattern, text, NULL);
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
	return run(&m, pattern, text, false);
}

bool match_fields(const char *text, const char *pattern, struct arena *arena, struct fields *out)
{
	struct matcher m;
	if (!run(&m, pattern, text, false))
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
	if (!run(&m, pattern, text, false))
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
		if (run(&m, table->pattern, text, true)) {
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
