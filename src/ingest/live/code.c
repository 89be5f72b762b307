#include "ingest/live/code.h"

#include "code/scan/shape.h"
#include "ingest/address/native_code.h"
#include "ingest/bodies.h"
#include "ingest/live/readings.h"
#include "ingest/live/routines.h"
#include "model/names/mapping_path.h"

enum {
	// Of a record's variants, only so many of the newest are compared with a reading.
	MAX_VARIANTS_TRIED = 16,
	// How far from a sampled address bytes can belong to its instruction or the one before.
	VICINITY = 16,
};

// One lookup: what the records say of an address, and how to find the readings of its page. A
// reading is a copy of the page that the recorder took from the running process.
struct inquiry {
	struct ingest *ingest;
	struct spot spot;
	struct location found;
	struct page_query query;
	bool wants_routine;
};

// The bytes around the spot at one reading, as far as they are in its page.
struct vicinity {
	uint8_t bytes[2 * VICINITY];
	size_t size, spot_offset;
};

static struct vicinity vicinity_at(const struct inquiry *inquiry, uint64_t reading_ns)
{
	struct page_query query = inquiry->query;
	size_t in_page = query.address % MEMORY_PAGE;
	struct vicinity near = {.spot_offset = MIN_OF(in_page, VICINITY)};
	near.size = near.spot_offset + MIN_OF(MEMORY_PAGE - in_page, VICINITY);
	query.address -= near.spot_offset;
	query.time_ns = reading_ns;
	page_history_read(&inquiry->ingest->history, query, near.bytes, near.size, NULL);
	return near;
}

static bool is_empty(const struct inquiry *inquiry, const struct vicinity *near)
{
	// A call that never returns may have filler right after it.
	size_t at = near->spot_offset - (inquiry->spot.is_call ? MIN_OF(near->spot_offset, 4) : 0);
	return code_is_filler(
		(struct code_span){.bytes = near->bytes + at, .size = near->size - at});
}

static uint32_t add_variant(struct ingest *ingest, uint32_t id, struct page_query query,
                            uint64_t time_ns)
{
	struct body variant = *body_at(ingest, id);
	struct live_state *first = variant.live;
	variant.live = live_state_create(ingest, query);
	variant.live->next = first->next;
	variant.compilation = NO_ID;
	variant.load_ns = MAX_OF(variant.load_ns, time_ns);
	// The record's lines describe other instructions.
	variant.lines = (struct raw_line_table){0};
	return first->next = body_add(ingest, &variant);
}

static uint32_t match_variant(struct ingest *ingest, uint32_t id, struct code_span reading)
{
	uint32_t at = id;
	for (int tried = 0; at != NO_ID && tried < MAX_VARIANTS_TRIED; tried++) {
		if (live_matches(ingest, at, reading))
			return at;
		at = body_at(ingest, at)->live->next;
	}
	return NO_ID;
}

// Whether the reading matches the bytes that were there at the body's first sample. If so, those
// become the reference that later readings are compared with.
static bool confirm_first_reading(struct ingest *ingest, uint32_t id, struct code_span reading)
{
	struct live_state *state = body_at(ingest, id)->live;
	if (state->reference.time_ns || !state->first_reading.time_ns)
		return false;
	state->reference = state->first_reading;
	if (live_matches(ingest, id, reading))
		return true;
	state->reference.time_ns = 0;
	state->first_reading.time_ns = 0;
	return false;
}

// True if the answer has to wait, because a record that is yet to come may explain the bytes.
static bool waits_for_records(struct inquiry *inquiry)
{
	inquiry->found.is_settled = false;
	return inquiry->ingest->expects_more;
}

// Finds the body whose code the reading shows. The record's own body stands for the first code seen
// at its address, and code that later replaces it in place gets a copy of that body, a variant.
// Runtimes free code without saying so, and only a sample shows that code is still alive. So a
// reading of unknown code gives NO_ID unless it was current when the sample was taken.
static uint32_t match_reading(struct inquiry *inquiry, struct page_query query,
                              struct code_span reading)
{
	struct ingest *ingest = inquiry->ingest;
	uint32_t id = inquiry->found.body;
	const struct body *body = body_at(ingest, id);
	const uint8_t *recorded = body_recorded_bytes(ingest, body);
	enum reading_standing standing =
		recorded && memcmp(recorded, reading.bytes, reading.size) != 0
			? page_history_standing(&ingest->history, query, body->size,
	                                        inquiry->spot.time_ns)
			: READING_CURRENT;
	uint32_t match = match_variant(ingest, id, reading);
	if (match == NO_ID && (waits_for_records(inquiry) || standing != READING_CURRENT))
		return NO_ID;
	if (match == NO_ID && confirm_first_reading(ingest, id, reading))
		return id;
	if (match == NO_ID)
		return add_variant(ingest, id, query, inquiry->spot.time_ns);

	struct live_state *state = body_at(ingest, match)->live;
	if (state->reference.time_ns)
		return match;
	// What looks like a patch may be a successor that is not announced yet, or the work of a
	// collector that goes on changing the pointers in code that will never run again.
	if (standing == READING_LATE && (body->end_ns || body_rules(ingest, id)->patches_dead_code))
		return NO_ID;
	state->reference = query;
	return match;
}

// Whether `last_body` is the result for that reading too.
static bool has_result_for(const struct live_state *state, uint32_t pid, uint64_t reading_ns)
{
	return state->last_pid == pid && span_holds(state->last_valid, reading_ns);
}

// NO_ID if the reading may be of memory that no longer held the record's code.
static uint32_t variant_at(struct inquiry *inquiry, uint64_t reading_ns)
{
	struct ingest *ingest = inquiry->ingest;
	uint32_t id = inquiry->found.body;
	struct body *body = body_at(ingest, id);
	struct page_query query = inquiry->query;
	query.address -= inquiry->found.offset;
	query.time_ns = reading_ns;
	if (!body->live) {
		body->live = live_state_create(ingest, query);
		body->is_superseded = true;
		if (!body_recorded_bytes(ingest, body))
			return id;
		body->live->first_reading = query;
		body->live->reference.time_ns = 0;
	}
	// Without a reading, there is no reason to think that the code was any other.
	if (!reading_ns)
		return id;
	struct live_state *state = body->live;
	if (has_result_for(state, query.pid, reading_ns))
		return state->last_body;

	struct span valid = query.life;
	uint32_t match = match_reading(
		inquiry, query,
		live_reading(ingest, body, query, &ingest->reading_bytes, NULL, &valid));
	if (match != NO_ID) {
		state->last_pid = query.pid;
		state->last_reading_ns = reading_ns;
		state->last_valid = valid;
		state->last_body = match;
	}
	return match;
}

static uint32_t body_when_read(struct inquiry *inquiry, uint64_t reading_ns)
{
	if (!inquiry->wants_routine)
		return variant_at(inquiry, reading_ns);
	return reading_ns
	               ? live_routine(inquiry->ingest, inquiry->spot, &inquiry->found, reading_ns)
	               : NO_ID;
}

// The page changed at some unknown moment between two readings, and the sample fell in between.
static uint32_t body_between(struct inquiry *inquiry, uint64_t old_ns, uint64_t new_ns)
{
	struct vicinity old = vicinity_at(inquiry, old_ns), new = vicinity_at(inquiry, new_ns);
	if (is_empty(inquiry, &old))
		return body_when_read(inquiry, is_empty(inquiry, &new) ? 0 : new_ns);
	uint32_t before = body_when_read(inquiry, old_ns);
	if (is_empty(inquiry, &new) || !memcmp(old.bytes, new.bytes, old.size))
		return before;
	uint32_t after = body_when_read(inquiry, new_ns);
	if (before == after || before == NO_ID)
		return after;
	if (after == NO_ID &&
	    (inquiry->wants_routine || body_rules(inquiry->ingest, before)->announces_all_code))
		return before;
	return waits_for_records(inquiry)
	               ? NO_ID
	               : live_torn_body(inquiry->ingest, before, inquiry->spot.time_ns);
}

// Whether that reading was already found to show the record's own code.
static bool was_confirmed(const struct inquiry *inquiry, uint64_t reading_ns)
{
	const struct live_state *state = body_at(inquiry->ingest, inquiry->found.body)->live;
	return !inquiry->wants_routine && state && state->last_body == inquiry->found.body &&
	       has_result_for(state, inquiry->query.pid, reading_ns);
}

static bool may_be_replaced_unannounced(const struct inquiry *inquiry)
{
	return body_at(inquiry->ingest, inquiry->found.body)->kind == BODY_JIT &&
	       !body_rules(inquiry->ingest, inquiry->found.body)->announces_all_code;
}

static uint32_t choose_body(struct inquiry *inquiry)
{
	struct page_moment moment = page_history_around(&inquiry->ingest->history, inquiry->query);
	const struct page_version *before = moment.before, *after = moment.after;
	struct span *valid = &inquiry->found.valid;
	uint64_t time_ns = inquiry->spot.time_ns, reading_ns = 0;
	if (before && after && time_ns > before->last_ns) {
		span_narrow(valid, before->last_ns + 1, after->first_ns);
		return body_between(inquiry, before->last_ns, after->first_ns);
	}
	if (inquiry->ingest->expects_more && !after && may_be_replaced_unannounced(inquiry)) {
		// Only the next reading can show that it was not.
		if (!before || time_ns > before->last_ns) {
			span_narrow(valid, before ? before->last_ns + 1 : 0, END_OF_TIME);
			inquiry->found.is_settled = false;
			return NO_ID;
		}
		span_narrow(valid, 0, before->last_ns + 1);
	}
	if (before) {
		span_narrow(valid, before->first_ns, after ? before->last_ns + 1 : END_OF_TIME);
		reading_ns = MIN_OF(MAX_OF(time_ns, before->first_ns), before->last_ns);
	} else if (after) {
		span_narrow(valid, 0, after->first_ns);
		reading_ns = after->first_ns;
	}
	if (was_confirmed(inquiry, reading_ns))
		return inquiry->found.body;
	struct vicinity near = vicinity_at(inquiry, reading_ns);
	return body_when_read(inquiry, reading_ns && !is_empty(inquiry, &near) ? reading_ns : 0);
}

static bool differs_from_record(const struct inquiry *inquiry, const struct vicinity *near,
                                uint32_t id, uint64_t offset)
{
	const struct body *body = body_at(inquiry->ingest, id);
	size_t behind = MIN_OF(near->spot_offset, offset);
	return memcmp(body->bytes + offset - behind, near->bytes + near->spot_offset - behind,
	              behind + MIN_OF(near->size - near->spot_offset, body->size - offset));
}

// A runtime may announce code well after it starts to run, as HotSpot does. At a reused address,
// only the bytes then show that it is no longer the old code.
static bool is_announced_later(const struct inquiry *inquiry)
{
	const struct timed_range *next = inquiry->found.successor;
	const struct ingest *ingest = inquiry->ingest;
	if (!next || next->value == NO_ID || !body_at(ingest, next->value)->bytes ||
	    !body_at(ingest, inquiry->found.body)->bytes)
		return false;
	struct page_moment moment = page_history_around(&ingest->history, inquiry->query);
	if (!moment.before)
		return false;
	struct vicinity near = vicinity_at(inquiry, inquiry->spot.time_ns);
	return differs_from_record(inquiry, &near, inquiry->found.body, inquiry->found.offset) &&
	       !differs_from_record(inquiry, &near, next->value,
	                            inquiry->spot.address - next->start);
}

static bool holds_routines(struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	if (body->kind != BODY_UNKNOWN)
		return body->kind == BODY_JIT && body_traits(ingest, id).is_block;
	const struct mapped_file *file =
		body->file == NO_ID ? NULL : &ingest->files.items[body->file];
	return !file || (!file->native && !mapping_is_precompiled(file->path) &&
	                 !native_is_library(ingest, body->file));
}

// Limits the query to the time in which the code was there. False if bytes that were read from the
// process cannot improve on the location.
static bool prepare(struct inquiry *inquiry)
{
	struct ingest *ingest = inquiry->ingest;
	const struct body *body = body_at(ingest, inquiry->found.body);
	const struct space *space = &ingest->spaces.all.items[inquiry->spot.space];
	inquiry->query = (struct page_query){space->pid, space->life, inquiry->spot.address,
	                                     inquiry->spot.time_ns};
	inquiry->wants_routine = holds_routines(ingest, inquiry->found.body);
	if (inquiry->wants_routine || body->kind == BODY_UNKNOWN)
		return inquiry->wants_routine;
	if (body->kind == BODY_NATIVE) {
		span_narrow(&inquiry->query.life, inquiry->found.valid.from,
		            inquiry->found.valid.until);
		return true;
	}
	bool is_own = body->space == inquiry->spot.space;
	span_narrow(&inquiry->query.life, body->load_ns,
	            is_own && body->end_ns ? body->end_ns : END_OF_TIME);
	if (inquiry->found.successor)
		span_narrow(&inquiry->query.life, 0, inquiry->found.successor->time);
	// Code that moved was relocated, while a compilation's bytes assume its first address.
	return inquiry->spot.address - inquiry->found.offset == body->address;
}

struct location live_locate(struct ingest *ingest, struct spot spot)
{
	struct inquiry inquiry = {ingest, spot, locate(ingest, spot)};
	struct location *found = &inquiry.found;
	if (!ingest->history.pages.count || (ingest->expects_more && !found->is_settled) ||
	    !prepare(&inquiry) || (inquiry.wants_routine && waits_for_records(&inquiry)))
		return *found;
	if (is_announced_later(&inquiry)) {
		const struct timed_range *next = found->successor;
		*found = (struct location){next->value, (uint32_t)(spot.address - next->start),
		                           .valid = {spot.time_ns, spot.time_ns + 1},
		                           .is_settled = true};
		if (!prepare(&inquiry) || (inquiry.wants_routine && waits_for_records(&inquiry)))
			return *found;
	}
	uint32_t chosen = choose_body(&inquiry);
	if (chosen != NO_ID)
		found->body = chosen;
	else if (!inquiry.wants_routine) // A later sample may yet confirm that reading.
		span_narrow(&found->valid, spot.time_ns, spot.time_ns + 1);
	if (chosen != NO_ID && inquiry.wants_routine)
		found->offset = (uint32_t)(spot.address - body_at(ingest, chosen)->address);
	return *found;
}

static void end_life(struct ingest *ingest, const struct body *body, struct page_query *query)
{
	if (!query->time_ns)
		return;
	uint32_t space = spaces_at(&ingest->spaces, query->pid, query->time_ns);
	struct span life = ingest->spaces.all.items[space].life;
	if (body->kind == BODY_NATIVE)
		locate_mapping(ingest, (struct spot){space, query->address, query->time_ns}, &life);
	else if (body->space == space && body->end_ns)
		span_narrow(&life, 0, body->end_ns);
	span_narrow(&query->life, 0, life.until);
}

// The last comparison holds only up to the next change in any of the body's pages.
static void end_last_result(const struct ingest *ingest, const struct body *body)
{
	struct live_state *state = body->live;
	struct page_query query = {state->last_pid, ALL_TIME, state->reference.address,
	                           state->last_reading_ns};
	if (body->kind == BODY_LIVE || state->last_pid != state->reference.pid)
		state->last_valid = (struct span){0};
	span_narrow(&state->last_valid, 0, state->reference.life.until);
	for (uint64_t end = query.address + MIN_OF(body->size, MAX_LIVE_SIZE); query.address < end;
	     query.address += MEMORY_PAGE - query.address % MEMORY_PAGE) {
		struct page_moment moment = page_history_around(&ingest->history, query);
		if (moment.after)
			span_narrow(&state->last_valid, 0, moment.after->first_ns);
	}
}

void live_update_lives(struct ingest *ingest)
{
	vec_each(body, &ingest->bodies) {
		if (!body->live)
			continue;
		end_life(ingest, body, &body->live->reference);
		end_life(ingest, body, &body->live->first_reading);
		end_last_result(ingest, body);
	}
}

uint64_t live_basis(const struct ingest *ingest, const struct body *body, uint64_t time_ns)
{
	if (!body->live)
		return 0;
	struct page_query query = body->live->reference;
	uint64_t basis = hash_mix(query.time_ns, body->live->has_changed);
	if (body->live->has_changed)
		query.time_ns = time_ns;
	for (uint64_t end = query.address + MIN_OF(body->size, MAX_LIVE_SIZE); query.address < end;
	     query.address += MEMORY_PAGE - query.address % MEMORY_PAGE) {
		struct page_moment moment = page_history_around(&ingest->history, query);
		const struct page_version *read = moment.before ?: moment.after;
		basis = hash_mix(basis, read ? read->first_ns : 0);
	}
	return basis;
}

void live_fill_bytes(struct ingest *ingest, uint32_t id, uint64_t time_ns, struct code *code)
{
	const struct body *body = body_at(ingest, id);
	const uint8_t *recorded = body_recorded_bytes(ingest, body);
	if (body->live && body->live->is_torn)
		return;
	code->bytes = recorded;
	code->source = !recorded                   ? BYTES_NONE
	               : body->kind == BODY_NATIVE ? BYTES_FILE
	                                           : BYTES_JITDUMP;
	if (!body->live)
		return;

	size_t live_bytes;
	struct page_query query = body->live->reference;
	struct buffer *buffer = &ingest->reading_bytes;
	query.time_ns = time_ns;
	if (!body->live->has_changed ||
	    page_history_standing(&ingest->history, query, body->size, time_ns) == READING_LATE ||
	    !live_matches(ingest, id, live_reading(ingest, body, query, buffer, NULL, NULL)))
		query = body->live->reference;
	struct code_span reading = live_reading(ingest, body, query, buffer, &live_bytes, NULL);
	if (!live_bytes)
		return;
	code->changed_while_sampled = body->live->has_changed;
	code->patched_bytes =
		recorded ? code_count_differences(recorded, reading.bytes, reading.size) : 0;
	code->source = BYTES_LIVE;
	if (!recorded || code->patched_bytes)
		code->bytes = arena_copy(&code->arena, reading.bytes, reading.size);
}

static size_t read_recorded(struct ingest *ingest, struct spot spot, uint8_t *out, size_t size)
{
	struct location found = locate(ingest, spot);
	const struct body *body = body_at(ingest, found.body);
	const uint8_t *bytes = body_recorded_bytes(ingest, body);
	size = bytes ? MIN_OF(size, body->size - found.offset) : 0;
	if (size)
		memcpy(out, bytes + found.offset, size);
	return size;
}

size_t live_read(struct ingest *ingest, struct spot spot, uint8_t *out, size_t size)
{
	const struct space *space = &ingest->spaces.all.items[spot.space];
	struct page_query query = {space->pid, space->life, spot.address, spot.time_ns};
	// Before a record's time and after its successor's, other code was there.
	struct span announced = query.life;
	if (spaces_find(&ingest->spaces, spot.space, LAYER_DUMP, spot.address, spot.time_ns,
	                &announced)
	            .current)
		query.life = announced;
	size_t first = MIN_OF(size, MEMORY_PAGE - spot.address % MEMORY_PAGE);
	// The page may have been read before this code was written into it.
	if (!page_history_read(&ingest->history, query, out, first, NULL) ||
	    code_is_filler((struct code_span){.bytes = out, .size = first}))
		return read_recorded(ingest, spot, out, size);
	query.address += first;
	return first + page_history_read(&ingest->history, query, out + first, size - first, NULL);
}
