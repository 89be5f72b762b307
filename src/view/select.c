#include "view/select.h"

#include "base/text.h"
#include "bench/harness.h"
#include "view/spelling.h"

#include <ctype.h>

enum {
	NAMES_LISTED = 4,
	NEAREST_LISTED = 3,
	COMPARED_LENGTH = 96,
	LISTED_WIDTH = 100
};

typedef VEC(uint32_t) id_list;

void append_distinct_name(struct buffer *out, const struct function_name *id)
{
	buffer_puts(out, id->name);
	if (id->signature)
		buffer_puts(out, id->signature);
	else if (id->module)
		buffer_printf(out, " %s", path_base_name(id->module));
	if (id->position)
		buffer_printf(out, "%s:%s", id->module ? "" : " ", id->position);
}

static bool matches_exactly(struct profile *profile, uint32_t id, const char *pattern)
{
	if (!starts_with(pattern, profile_peek_name(profile, id)))
		return false;
	const struct function *function = profile_function(profile, id);
	AUTO_BUFFER struct buffer distinct = {0};
	append_distinct_name(&distinct, &function->id);
	return !strcmp(pattern, function->id.name) || !strcmp(pattern, buffer_text(&distinct));
}

// The function's origin if the pattern spells its whole name, and otherwise -1.
static int spelled_origin(struct profile *profile, uint32_t id, const char *pattern)
{
	enum function_origin origin;
	bool matches = strstr(profile_peek_name(profile, id), last_word_of(pattern)) &&
	               spells_whole_name(&profile_function(profile, id)->id, pattern, &origin);
	return matches ? (int)origin : -1;
}

// An async method itself only starts the function that has its body.
static bool matches_method(struct profile *profile, uint32_t id, const char *pattern)
{
	return matches_exactly(profile, id, pattern) ||
	       spelled_origin(profile, id, pattern) == ORIGIN_BODY;
}

static bool matches_as_written(struct profile *profile, uint32_t id, const char *pattern)
{
	return spelled_origin(profile, id, pattern) >= 0;
}

static bool matches_in_part(struct profile *profile, uint32_t id, const char *pattern)
{
	const struct function *function = profile_function(profile, id);
	if (spells_part_of_name(&function->id, pattern))
		return true;
	for (uint32_t i = 0; i < function->compilation_count; i++)
		if (strcasestr(
			    profile_compilation(profile, function->first_compilation + i)->symbol,
			    pattern))
			return true;
	return false;
}

// The functions that the pattern could name as a whole. Reading every name once is most of the cost
// of a search.
static void collect_candidates(struct profile *profile, const char *pattern, id_list *candidates)
{
	const char *last_word = last_word_of(pattern);
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const char *name = profile_peek_name(profile, id);
		if (starts_with(pattern, name) || strstr(name, last_word))
			vec_push(candidates, id);
	}
}

static void collect(struct profile *profile, const char *pattern, const id_list *candidates,
                    id_list *found, bool (*matches)(struct profile *, uint32_t, const char *))
{
	vec_each(id, candidates)
		if (matches(profile, *id, pattern))
			vec_push(found, *id);
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// The fewest edits that turn the pattern into some part of the name, ignoring case. Exchanging
// two neighbours is one edit.
static size_t distance_to_part(const char *pattern, const char *name)
{
	size_t length = strnlen(pattern, COMPARED_LENGTH), columns[3][COMPARED_LENGTH + 1];
	for (size_t i = 0; i <= length; i++)
		columns[0][i] = i;
	size_t best = length;
	for (size_t k = 0; name[k]; k++) {
		size_t *column = columns[(k + 1) % 3];
		const size_t *last = columns[k % 3], *before_last = columns[(k + 2) % 3];
		column[0] = 0;
		for (size_t i = 1; i <= length; i++) {
			size_t gap = MIN_OF(last[i], column[i - 1]) + 1;
			column[i] =
				MIN_OF(gap, last[i - 1] + !same_letter(pattern[i - 1], name[k]));
			if (k && i > 1 && same_letter(pattern[i - 2], name[k]) &&
			    same_letter(pattern[i - 1], name[k - 1]))
				column[i] = MIN_OF(column[i], before_last[i - 2] + 1);
		}
		best = MIN_OF(best, column[length]);
	}
	return best;
}

struct near_name {
	size_t distance;
	uint32_t function;
};

static int compare_nearness(const void *left, const void *right)
{
	const struct near_name *a = left, *b = right;
	return a->distance != b->distance ? COMPARE(a->distance, b->distance)
	                                  : COMPARE(a->function, b->function);
}

static struct error *no_such_function(struct profile *profile, const char *pattern)
{
	AUTO_VEC VEC(struct near_name) names = {0};
	for (uint32_t id = 0; id < profile->function_count; id++)
		vec_push(&names,
		         (struct near_name){
				 distance_to_part(pattern, profile_function(profile, id)->id.name),
				 id});
	vec_sort(&names, compare_nearness);
	AUTO_BUFFER struct buffer nearest = {0};
	for (size_t i = 0; i < MIN_OF(names.count, NEAREST_LISTED); i++) {
		buffer_puts(&nearest, i ? ", " : "");
		text_append_clipped(&nearest,
		                    profile_function(profile, names.items[i].function)->id.name,
		                    LISTED_WIDTH);
	}
	return error_new("%s: no function matches '%s'; the nearest: %s", profile->name, pattern,
	                 buffer_text(&nearest));
}

static void list_matches(struct profile *profile, const char *pattern, const id_list *found,
                         struct buffer *remark)
{
	buffer_printf(remark, "%s: %zu functions match '%s'; showing the hottest, ", profile->name,
	              found->count, pattern);
	for (size_t i = 0; i < MIN_OF(found->count, NAMES_LISTED + 1); i++) {
		AUTO_BUFFER struct buffer name = {0};
		append_distinct_name(&name, &profile_function(profile, found->items[i])->id);
		buffer_puts(remark, i > 1 ? ", " : i ? "; the others: " : "");
		text_append_clipped(remark, buffer_text(&name), LISTED_WIDTH);
	}
	if (found->count > NAMES_LISTED + 1)
		buffer_printf(remark, " and %zu more", found->count - NAMES_LISTED - 1);
}

// A function's exact name always selects it, even if a lambda in it is hotter.
static void mention_hotter_part(struct profile *profile, const char *pattern,
                                const id_list *candidates, uint32_t chosen, struct buffer *remark)
{
	for (size_t i = 0; i < candidates->count && candidates->items[i] < chosen; i++) {
		uint32_t id = candidates->items[i];
		if (spelled_origin(profile, id, pattern) != ORIGIN_INNER)
			continue;
		buffer_printf(remark,
		              "%s: a lambda or local function in '%s' is hotter: ", profile->name,
		              pattern);
		text_append_clipped(remark, profile_function(profile, id)->id.name, LISTED_WIDTH);
		return;
	}
}

static void collect_closest(struct profile *profile, const char *pattern, const id_list *candidates,
                            id_list *found)
{
	collect(profile, pattern, candidates, found, matches_exactly);
	bool is_exact = found->count;
	found->count = 0;
	collect(profile, pattern, candidates, found,
	        is_exact ? matches_method : matches_as_written);
	if (found->count)
		return;
	for (uint32_t id = 0; id < profile->function_count; id++)
		if (matches_in_part(profile, id, pattern))
			vec_push(found, id);
}

static uint32_t hottest_named(struct profile *profile)
{
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function *function = profile_function(profile, id);
		if (!starts_with(function->id.name, "[unknown") &&
		    !starts_with(function->id.name, "[kernel"))
			return function->samples || !id ? id : 0;
	}
	return 0;
}

// The hottest function of that name, or NO_ID.
static uint32_t function_named(struct profile *profile, const char *name)
{
	for (uint32_t id = 0; name && id < profile->function_count; id++)
		if (same_text(profile_peek_name(profile, id), name))
			return id;
	return NO_ID;
}

uint32_t benchmark_function(struct profile *profile)
{
	uint32_t hottest = NO_ID;
	vec_each(benchmark, &profile->benchmarks.list) {
		uint32_t id = function_named(profile, benchmark->function);
		hottest = MIN_OF(hottest, id);
	}
	return hottest;
}

// The harness's stub into which a benchmark's method of that name was inlined, or NO_ID.
static uint32_t stub_holding(struct profile *profile, const char *pattern)
{
	vec_each(benchmark, &profile->benchmarks.list) {
		bool is_named = benchmark->method && strcasestr(benchmark->method, pattern);
		uint32_t id = is_named ? function_named(profile, benchmark->function) : NO_ID;
		if (id == NO_ID)
			continue;
		const struct function_name *name = &profile_function(profile, id)->id;
		const struct harness_reader *reader = runtime_table(name->runtime, harness);
		struct harness_benchmark known = {reader, benchmark->name, benchmark->method};
		if (reader->code_of && reader->code_of(&known, name->name) == CODE_OF_STUB)
			return id;
	}
	return NO_ID;
}

struct error *select_function(struct profile *profile, const char *pattern, uint32_t *function,
                              struct buffer *remark)
{
	if (!profile->function_count)
		return error_new("%s: holds no samples and no code", profile->name);
	if (!pattern) {
		*function = benchmark_function(profile);
		if (*function == NO_ID)
			*function = hottest_named(profile);
		return profile_check(profile);
	}
	AUTO_VEC id_list candidates = {0};
	AUTO_VEC id_list found = {0};
	collect_candidates(profile, pattern, &candidates);
	collect_closest(profile, pattern, &candidates, &found);
	uint32_t stub = stub_holding(profile, pattern);
	TRY(profile_check(profile));
	if (stub < (found.count ? found.items[0] : NO_ID)) {
		*function = stub;
		if (remark)
			buffer_printf(remark, "%s: '%s' ran inlined into %s, which is shown",
			              profile->name, pattern,
			              profile_function(profile, stub)->id.name);
		return NULL;
	}
	if (!found.count)
		return no_such_function(profile, pattern);
	*function = found.items[0];
	if (found.count > 1 && remark)
		list_matches(profile, pattern, &found, remark);
	else if (remark)
		mention_hotter_part(profile, pattern, &candidates, *function, remark);
	return NULL;
}

// Prefer the compilation that was counted, even if an earlier tier got more samples.
static uint32_t default_compilation(struct profile *profile, uint32_t function_id)
{
	const struct function *function = profile_function(profile, function_id);
	uint32_t count = profile_setting(profile, "counted") ? function->compilation_count : 0;
	while (count--)
		if (profile_code(profile, function->first_compilation + count)->counts)
			return function->first_compilation + count;
	return profile_hottest_compilation(profile, function_id);
}

struct error *select_compilation(struct profile *profile, uint32_t function_id, uint32_t index,
                                 uint32_t *compilation)
{
	const struct function *function = profile_function(profile, function_id);
	if (index > function->compilation_count)
		return error_new("%s: %s has %u compilation%s, so there is no number %u",
		                 profile->name, function->id.name, function->compilation_count,
		                 plural(function->compilation_count), index);
	*compilation = index ? function->first_compilation + index - 1
	                     : default_compilation(profile, function_id);
	return profile_check(profile);
}

// Higher is closer, and 0 is no match.
static int tier_closeness(const char *name, const char *wanted)
{
	if (!name || !*wanted)
		return 0;
	size_t length = strlen(name), wanted_length = strlen(wanted);
	if (length >= wanted_length && !strcasecmp(name + length - wanted_length, wanted))
		return length == wanted_length ? 4 : 3;
	if (!strcasecmp(tier_kind_name(tier_kind(name)), wanted))
		return 2;
	return strcasestr(name, wanted) != NULL;
}

uint32_t find_compilation_in_tier(struct profile *profile, uint32_t function_id, const char *tier)
{
	const struct function *function = profile_function(profile, function_id);
	uint32_t best = NO_ID;
	int best_closeness = 1;
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		uint32_t id = function->first_compilation + i;
		const struct compilation *compilation = profile_compilation(profile, id);
		int closeness = tier_closeness(compilation->tier, tier);
		if (closeness < best_closeness ||
		    (closeness == best_closeness && best != NO_ID &&
		     compilation_compare_heat(compilation, profile_compilation(profile, best)) < 0))
			continue;
		best = id;
		best_closeness = closeness;
	}
	return best;
}

struct error *select_tier(struct profile *profile, uint32_t function_id, const char *tier,
                          uint32_t *compilation)
{
	*compilation = find_compilation_in_tier(profile, function_id, tier);
	TRY(profile_check(profile));
	if (*compilation != NO_ID)
		return NULL;
	const struct function *function = profile_function(profile, function_id);
	CLEANUP(string_map_deinit) struct string_map seen = {0};
	AUTO_BUFFER struct buffer tiers = {0};
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		const char *name =
			profile_compilation(profile, function->first_compilation + i)->tier
				?: "an unknown tier";
		uint32_t *slot = string_map_slot(&seen, name, strlen(name));
		if (*slot == NO_ID)
			buffer_printf(&tiers, "%s%s", tiers.size ? ", " : "", name);
		*slot = 0;
	}
	return error_new("%s: %s has no compilation in the tier '%s'; it has %s", profile->name,
	                 function->id.name, tier, buffer_text(&tiers));
}

const char *profile_title(const struct profile *profile)
{
	return profile_setting(profile, "command") ?: profile->name;
}
