#include "ingest/live/readings.h"

#include "code/scan/shape.h"
#include "ingest/bodies.h"

#include <string.h>

enum {
	// Code in which more than one byte in so many has changed was replaced, not edited.
	EDITED_SHARE = 8,
};

struct live_state *live_state_create(struct ingest *ingest, struct page_query reference)
{
	struct live_state *state = arena_new(&ingest->arena, struct live_state, 1);
	*state = (struct live_state){.reference = reference, .next = NO_ID, .torn_body = NO_ID};
	return state;
}

// Traps that were written over discarded code are not new code.
static bool is_discarded(const struct body *body, struct code_span code, const uint8_t *later)
{
	return body->traits.is_wiped_when_dead && code.bytes && code_is_wiped(code, later);
}

struct code_span live_reading(const struct ingest *ingest, const struct body *body,
                              struct page_query query, struct buffer *out, size_t *live_bytes,
                              struct span *valid)
{
	struct code_span code = {body->arch, body_recorded_bytes(ingest, body), body->size,
	                         query.address};
	size_t copied = 0;
	if (query.time_ns && body->size <= MAX_LIVE_SIZE) {
		buffer_truncate(out, 0);
		uint8_t *bytes = buffer_extend(out, body->size);
		if (code.bytes)
			memcpy(bytes, code.bytes, body->size);
		copied = page_history_read(&ingest->history, query, bytes, body->size, valid);
		const struct ingest_rules *rules =
			runtime_table(body->name ? body->name->function.runtime : NULL, ingest);
		if (code.bytes && rules->undo_retirement)
			rules->undo_retirement(code, bytes);
		if (is_discarded(body, code, bytes))
			copied = 0;
		else if (code.bytes || copied == body->size)
			code.bytes = bytes;
	}
	if (live_bytes)
		*live_bytes = code.bytes ? copied : 0;
	return code;
}

bool live_matches(struct ingest *ingest, uint32_t id, struct code_span reading)
{
	const struct body *body = body_at(ingest, id);
	struct live_state *state = body->live;
	struct code_span known =
		live_reading(ingest, body, state->reference, &ingest->reference_bytes, NULL, NULL);
	if (!known.bytes || !reading.bytes)
		return known.bytes == reading.bytes;
	if (!memcmp(known.bytes, reading.bytes, known.size) ||
	    is_discarded(body, known, reading.bytes))
		return true;
	bool was_edited = body_traits(ingest, id).is_edited &&
	                  code_count_differences(known.bytes, reading.bytes, known.size) <=
	                          known.size / EDITED_SHARE;
	if (!was_edited && !code_is_same_stream(known, reading.bytes))
		return false;
	state->has_changed |= state->reference.time_ns != 0;
	return true;
}

uint32_t live_torn_body(struct ingest *ingest, uint32_t id, uint64_t time_ns)
{
	struct body torn = *body_at(ingest, id);
	struct live_state *state = torn.live;
	if (state->torn_body == NO_ID) {
		torn.live = live_state_create(ingest, state->reference);
		torn.live->is_torn = true;
		torn.compilation = NO_ID;
		torn.load_ns =
			time_ns - 1; // Just before the replacement, which that sample also met.
		state->torn_body = body_add(ingest, &torn);
	}
	return state->torn_body;
}
