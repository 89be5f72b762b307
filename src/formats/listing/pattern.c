#include "formats/listing/pattern.h"

#include "formats/listing/line.h"
#include "formats/listing/pattern_steps.h"

#include <ctype.h>

enum {
	MAX_WILDCARDS = 8
};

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

// These call each other, at most once for each step.
// NOLINTBEGIN(misc-no-recursion)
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
	if (failure->step && failure->step == step && at >= failure->from && at <= failure->to)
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

static inline bool run(struct matcher *m, const char *pattern, const char *text, bool ends_at_word)
{
	const struct step *first = pattern_steps(pattern, ends_at_word);
	if (!may_start(first, text))
		return false;
	*m = (struct matcher){0};
	return match(m, first, text, NULL);
}

static void append_replacement(struct buffer *out, const struct matcher *m, const char *replacement)
{
	for (const char *at; (at = strchr(replacement, '$'));) {
		const struct field *field = pattern_field_at(at);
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
