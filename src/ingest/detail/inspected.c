#include "ingest/detail/inspected.h"

#include "formats/perf/spool_facts.h"
#include "ingest/state.h"

enum {
	// Patching changes a few bytes. If more than one in this many differ, it was other code.
	MAX_CHANGED_SHARE = 4
};

struct place {
	uint64_t pid, address;
};

static void add_inspection(struct inspected *inspected, struct place place, uint64_t time_ns,
                           struct cursor encoded)
{
	CLEANUP(facts_deinit) struct fact_list facts = {0};
	if (!spool_facts_decode(encoded, &facts))
		return;
	uint32_t *last = string_map_slot(&inspected->last_by_place, &place, sizeof(place));
	vec_push(&inspected->inspections,
	         (struct inspection){time_ns, *last, facts.size, facts.level, facts.function_name,
	                             encoded});
	*last = (uint32_t)inspected->inspections.count - 1;
	vec_each(routine, &facts.routines) {
		place.address = routine->address;
		uint32_t *id = string_map_slot(&inspected->routine_by_place, &place, sizeof(place));
		if (*id != NO_ID)
			continue;
		*id = (uint32_t)inspected->routine_names.count;
		vec_push(&inspected->routine_names, routine->name);
	}
}

void inspected_add(struct inspected *inspected, struct buffer *data)
{
	if (!data->size)
		return;
	vec_push(&inspected->pieces, *data);
	struct cursor in = {(const uint8_t *)data->data, data->size};
	*data = (struct buffer){0};
	while (cursor_left(&in)) {
		size_t start = in.pos;
		uint64_t time_ns = cursor_u64(&in), address = cursor_u64(&in);
		struct place place = {cursor_u32(&in), address};
		struct cursor encoded = cursor_slice(&in, cursor_u32(&in));
		if (in.overrun) {
			buffer_append(data, in.data + start, in.size - start);
			return;
		}
		add_inspection(inspected, place, time_ns, encoded);
	}
}

void inspected_deinit(struct inspected *inspected)
{
	vec_each(piece, &inspected->pieces)
		buffer_deinit(piece);
	vec_deinit(&inspected->pieces);
	vec_deinit(&inspected->inspections);
	vec_deinit(&inspected->routine_names);
	string_map_deinit(&inspected->last_by_place);
	string_map_deinit(&inspected->routine_by_place);
}

// The first of the body's own inspections, going back from that one.
static const struct inspection *first_from(const struct inspected *inspected, uint32_t id,
                                           const struct body *body)
{
	for (; id != NO_ID; id = inspected->inspections.items[id].earlier) {
		const struct inspection *inspection = &inspected->inspections.items[id];
		if (inspection->code_size == body->size && inspection->time_ns >= body->load_ns &&
		    (!body->end_ns || inspection->time_ns < body->end_ns))
			return inspection;
	}
	return NULL;
}

const struct inspection *inspected_last(const struct inspected *inspected, const struct body *body)
{
	if (body->kind != BODY_JIT || !inspected->inspections.count)
		return NULL;
	struct place place = {body->pid, body->address};
	return first_from(inspected,
	                  string_map_get(&inspected->last_by_place, &place, sizeof(place)), body);
}

const char *inspected_routine(const struct inspected *inspected, uint32_t pid, uint64_t address)
{
	struct place place = {pid, address};
	uint32_t id = string_map_get(&inspected->routine_by_place, &place, sizeof(place));
	return id == NO_ID ? NULL : inspected->routine_names.items[id];
}

static size_t count_differences(const struct fact_list *facts, const uint8_t *bytes)
{
	size_t count = 0;
	for (size_t i = 0; i < facts->size; i++)
		count += facts->bytes[i] != bytes[i];
	return count;
}

static size_t count_names(const struct fact_list *facts)
{
	return facts->references.count + facts->targets.count + facts->roles.count;
}

// Takes the inspection that saw the bytes most like those that the profile keeps. Of equals, it
// takes the one with most names, since a collection may have spoiled the others.
static bool choose(const struct inspected *inspected, const struct body *body, const uint8_t *bytes,
                   struct fact_list *best)
{
	size_t fewest = body->size / MAX_CHANGED_SHARE;
	for (const struct inspection *next = inspected_last(inspected, body); next;
	     next = first_from(inspected, next->earlier, body)) {
		CLEANUP(facts_deinit) struct fact_list facts = {0};
		spool_facts_decode(next->encoded, &facts);
		size_t differences = count_differences(&facts, bytes);
		if (differences > fewest || (differences == fewest && best->bytes &&
		                             count_names(&facts) <= count_names(best)))
			continue;
		fewest = differences;
		facts_deinit(best);
		*best = facts;
		facts = (struct fact_list){0};
	}
	return best->bytes;
}

static void merge_targets(const struct fact_list *facts, struct code *code)
{
	const struct call_target *old = code->targets;
	size_t old_count = code->target_count, next = 0, count = 0;
	struct call_target *merged =
		arena_new(&code->arena, struct call_target, old_count + facts->targets.count);
	vec_each(stated, &facts->targets) {
		for (; next < old_count && old[next].offset <= stated->offset; next++)
			if (old[next].offset < stated->offset)
				merged[count++] = old[next];
		if (!count || merged[count - 1].offset != stated->offset)
			merged[count++] = *stated;
	}
	while (next < old_count)
		merged[count++] = old[next++];
	code->targets = merged;
	code->target_count = count;
}

#define COPY_LIST(code, vec) \
	((vec)->count \
	         ? arena_copy(&(code)->arena, (vec)->items, (vec)->count * sizeof(*(vec)->items)) \
	         : NULL)

void inspected_fill(const struct inspected *inspected, const struct body *body, struct code *code)
{
	CLEANUP(facts_deinit) struct fact_list facts = {0};
	if (!choose(inspected, body, code->bytes, &facts))
		return;
	// An inspector that could not read the code says nothing, which is not the same as saying
	// that the code refers to nothing.
	if (!count_names(&facts) && !facts.plain_numbers.count && !facts.positions.count &&
	    !facts.level)
		return;
	code->is_inspected = true;
	code->references = COPY_LIST(code, &facts.references);
	code->reference_count = facts.references.count;
	code->plain_numbers = COPY_LIST(code, &facts.plain_numbers);
	code->plain_number_count = facts.plain_numbers.count;
	code->roles = COPY_LIST(code, &facts.roles);
	code->role_count = facts.roles.count;
	merge_targets(&facts, code);
	if (!facts.positions.count)
		return;
	vec_each(position, &facts.positions)
		position->frames = arena_copy(&code->arena, position->frames,
		                              position->frame_count * sizeof(*position->frames));
	code->positions = COPY_LIST(code, &facts.positions);
	code->position_count = facts.positions.count;
	code->source_checksums = COPY_LIST(code, &facts.source_checksums);
	code->source_checksum_count = facts.source_checksums.count;
}
