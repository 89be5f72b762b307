// Makes one event of a recording the ranking one, and the others columns beside it.
#include "base/text.h"
#include "model/names/event_name.h"
#include "model/subset/copy.h"
#include "model/subset/subset.h"

enum {
	RANKING = NO_ID - 1
};

struct event_split {
	struct profile_copy copy;
	uint32_t *column_of; // By event: its column, RANKING, or NO_ID if there is no room for it.
	struct id_map hit_by_place[MAX_EVENT_COLUMNS];
};

static void event_split_deinit(struct event_split *split)
{
	profile_copy_deinit(&split->copy);
	free(split->column_of);
	for (size_t i = 0; i < MAX_EVENT_COLUMNS; i++)
		id_map_deinit(&split->hit_by_place[i]);
}

bool profile_event_is(const struct profile *profile, uint32_t id, const char *wanted)
{
	const char *name = profile->events.items[id].name;
	vec_each(event, &profile->events)
		if (same_text(event->name, wanted))
			return same_text(name, wanted);
	return name && event_name_matches(name, wanted);
}

// The first event that has samples and is the wanted one, if any is wanted; or NO_ID.
static uint32_t first_event(const struct profile *profile, const char *wanted)
{
	for (uint32_t id = 0; id < profile->events.count; id++)
		if (profile->events.items[id].samples > 0 &&
		    (!wanted || profile_event_is(profile, id, wanted)))
			return id;
	return NO_ID;
}

struct error *profile_check_event(const struct profile *profile, const char *wanted)
{
	if (!wanted || first_event(profile, wanted) != NO_ID)
		return NULL;
	AUTO_BUFFER struct buffer choices = {0};
	vec_each(event, &profile->events)
		if (event->samples > 0 && event->name)
			buffer_printf(&choices, "%s%s", choices.size ? ", " : "", event->name);
	return error_new("%s: no samples of event '%s'; it has %s", profile->name, wanted,
	                 choices.size ? choices.data : "none");
}

// Events that differ only in the kind of core share a column.
static void add_column(struct event_split *split, uint32_t id)
{
	const struct sampled_event *events = split->copy.input->events.items;
	struct profile *profile = split->copy.builder.profile;
	const char *name = events[id].name ?: "unknown";
	vec_push(&profile->other_events, events[id]);
	for (uint32_t earlier = 0; earlier < id; earlier++) {
		if (split->column_of[earlier] >= RANKING ||
		    !event_names_agree(events[earlier].name ?: "", name))
			continue;
		AUTO_FREE char *shared = event_name_for_all_cores(name);
		split->column_of[id] = split->column_of[earlier];
		profile->columns.items[split->column_of[id]].name = profile_intern(profile, shared);
		return;
	}
	if (profile->columns.count == MAX_EVENT_COLUMNS) {
		split->column_of[id] = NO_ID;
		return;
	}
	split->column_of[id] = (uint32_t)profile->columns.count;
	vec_push(&profile->columns, (struct event_column){.name = name});
}

// Until the copy is finished, a hit has the builder's number for its compilation.
static void split_sample(const struct sample *sample, void *context)
{
	struct event_split *split = context;
	struct profile_copy *copy = &split->copy;
	uint32_t index = split->column_of[sample->event];
	if (index == RANKING)
		profile_copy_sample(copy, sample);
	if (index >= RANKING)
		return;
	struct event_column *column = &copy->builder.profile->columns.items[index];
	const struct frame *frame = &copy->input->frames.items[sample->frame];
	uint32_t *slot = id_map_slot(&split->hit_by_place[index],
	                             (uint64_t)frame->compilation << 32 | frame->offset);
	if (*slot == NO_ID) {
		if (copy->compilations[frame->compilation] == NO_ID)
			profile_copy_function(
				copy,
				profile_compilation(copy->input, frame->compilation)->function);
		*slot = (uint32_t)column->hits.count;
		vec_push(&column->hits,
		         (struct event_hit){copy->compilations[frame->compilation], frame->offset});
	}
	struct event_hit *hit = &column->hits.items[*slot];
	hit->samples++;
	hit->weight = count_add(hit->weight, sample_weight(sample));
	column->total = amount_add(column->total, (struct amount){1, sample_weight(sample)});
}

static int compare_places(const void *left, const void *right)
{
	const struct event_hit *a = left, *b = right;
	return COMPARE(a->compilation, b->compilation) ?: COMPARE(a->offset, b->offset);
}

static void renumber_hits(struct profile *profile)
{
	AUTO_FREE uint32_t *by_origin = xcalloc(profile->compilation_count, sizeof(*by_origin));
	for (uint32_t id = 0; id < profile->compilation_count; id++)
		by_origin[profile_compilation(profile, id)->origin] = id;
	vec_each(column, &profile->columns) {
		vec_each(hit, &column->hits)
			hit->compilation = by_origin[hit->compilation];
		vec_sort(&column->hits, compare_places);
	}
}

struct error *profile_rank_by_event(struct profile **profile, const char *wanted,
                                    const char *preferred)
{
	struct profile *input = *profile;
	if (wanted && input->is_listing)
		return error_new("%s: a listing has one event, so --event has nothing to pick; use "
		                 "the recording instead",
		                 input->name);
	TRY(profile_check_event(input, wanted));
	uint32_t first = first_event(input, wanted ?: preferred);
	first = first == NO_ID ? first_event(input, NULL) : first;
	if (input->events.count < 2 || input->is_listing || first == NO_ID)
		return NULL;

	CLEANUP(event_split_deinit)
	struct event_split split = {.column_of = xcalloc(input->events.count, sizeof(uint32_t))};
	size_t ranking = 0;
	for (uint32_t id = 0; id < input->events.count; id++) {
		if (event_names_agree(input->events.items[first].name ?: "",
		                      input->events.items[id].name ?: "") &&
		    (!wanted || profile_event_is(input, id, wanted))) {
			split.column_of[id] = RANKING;
			ranking++;
		}
	}
	if (ranking == input->events.count)
		return NULL;

	struct profile_copy *copy = &split.copy;
	profile_copy_init(copy, input->name);
	profile_copy_from(copy, input);
	struct profile *ranked = copy->builder.profile;
	ranked->has_stacks = input->has_stacks;
	ranked->lost = input->lost;
	for (uint32_t id = 0; id < input->events.count; id++) {
		if (split.column_of[id] == RANKING)
			profile_copy_event(copy, id);
		else
			add_column(&split, id);
	}
	benchmarks_copy(ranked, input, ALL_BENCHMARKS);
	profile_each_sample(input, split_sample, &split);
	profile_copy_unsampled_functions(copy);
	profile_copy_notes(copy, true);
	TRY(profile_check(input));
	*profile = profile_copy_finish(copy, &input, 1);
	renumber_hits(*profile);
	return NULL;
}
