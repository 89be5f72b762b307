#include "ingest/spool/stashing.h"

#include "ingest/bodies.h"
#include "ingest/detail/detail.h"
#include "ingest/residence.h"
#include "ingest/unwind/stacks.h"
#include "symbols/native_file.h"

enum {
	BODIES_PER_TURN = 4096,
	DETAILS_PER_TURN = 128,
	// Each try may leave an unused entry in the profile.
	MAX_TRIES = 6,
	LONGEST_REST = 7,
	// So much is unpacked in under a tenth of a second.
	QUICK_DEBUG_BYTES = 8 << 20,
};

struct stashed_body {
	uint64_t tried_basis; // 0 before the first try.
	uint8_t tries;
	bool was_sampled;
	uint8_t rest, rounds_left; // Code in which nothing happens is looked at ever more rarely.
};

// Stashed code calls that body by the name that it had then.
struct named_callee {
	uint32_t caller, callee;
	const struct symbol_name *name;
};

void stashing_begin_round(struct stashing *stashing, uint64_t watermark_ns)
{
	stashing->next = 0;
	stashing->watermark_ns = watermark_ns;
}

static void note_callees(struct stashing *stashing, const struct ingest *ingest, uint32_t caller)
{
	size_t first = stashing->callees.count;
	vec_each(callee, &ingest->named_callees) {
		size_t at = first;
		while (at < stashing->callees.count &&
		       stashing->callees.items[at].callee != *callee)
			at++;
		if (at == stashing->callees.count)
			vec_push(&stashing->callees,
			         (struct named_callee){caller, *callee,
			                               body_at(ingest, *callee)->name});
	}
}

static void try_to_stash(struct stashing *stashing, struct ingest *ingest,
                         const struct compilation *compilation, struct detail_stash *stash)
{
	struct code code = {0};
	ingest->has_doubt = false;
	ingest->named_callees.count = 0;
	ingest_fill_code(ingest, compilation, &code);
	if (ingest->has_doubt) {
		detail_stash_drop(stash, compilation->origin);
	} else {
		detail_stash_put(stash, compilation->origin, &code, compilation->size);
		note_callees(stashing, ingest, compilation->origin);
	}
	arena_deinit(&code.arena);
}

static struct compilation compilation_of(struct ingest *ingest, uint32_t id)
{
	uint32_t made = body_at(ingest, id)->compilation;
	return made == NO_ID ? body_describe(ingest, id, NO_ID)
	                     : ingest->builder.compilations.items[made];
}

// Unpacked debug information would stay in memory for the rest of the run, and the code that runs
// at exit mostly needs it then anyway.
static bool can_wait_for_end(const struct ingest *ingest, const struct body *body)
{
	size_t size = native_file_packed_debug_size(ingest->files.items[body->file].native);
	return size && size <= QUICK_DEBUG_BYTES;
}

static bool may_be_stashed(struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	if (body->compilation == NO_ID)
		return body->kind == BODY_JIT && body_is_wanted(ingest, id);
	if (body->kind == BODY_NATIVE)
		return !can_wait_for_end(ingest, body);
	return body->kind == BODY_JIT || body->kind == BODY_KERNEL;
}

// True if that took work.
static bool look_at(struct stashing *stashing, struct ingest *ingest, uint32_t id,
                    struct detail_stash *stash)
{
	struct stashed_body *state = &stashing->bodies.items[id];
	bool is_sampled = body_at(ingest, id)->compilation != NO_ID;
	if (is_sampled != state->was_sampled)
		state->rounds_left = state->rest = 0;
	state->was_sampled = is_sampled;
	if (state->rounds_left) {
		state->rounds_left--;
		return false;
	}
	if (state->tries == MAX_TRIES || body_at(ingest, id)->load_ns >= stashing->watermark_ns)
		return false;
	state->rounds_left = state->rest;
	state->rest = MIN_OF(state->rest * 2 + 1, LONGEST_REST);
	if (!may_be_stashed(ingest, id))
		return false;
	struct compilation compilation = compilation_of(ingest, id);
	uint64_t basis = code_detail_basis(ingest, &compilation);
	if (basis == state->tried_basis)
		return false;
	state->tried_basis = basis;
	state->tries++;
	try_to_stash(stashing, ingest, &compilation, stash);
	return true;
}

bool stashing_work(struct stashing *stashing, struct ingest *ingest, struct detail_stash *stash)
{
	if (!stashing->next)
		stacks_flush(ingest);
	while (stashing->bodies.count < ingest->bodies.count)
		vec_push(&stashing->bodies, (struct stashed_body){0});
	size_t end = MIN_OF(stashing->bodies.count, (size_t)stashing->next + BODIES_PER_TURN);
	for (int done = 0; stashing->next < end && done < DETAILS_PER_TURN; stashing->next++)
		done += look_at(stashing, ingest, stashing->next, stash);
	if (stashing->next < ingest->bodies.count)
		return true;
	residence_release(ingest);
	return false;
}

void stashing_drop_outdated(const struct stashing *stashing, struct ingest *ingest,
                            struct detail_stash *stash)
{
	vec_each(named, &stashing->callees) {
		const struct body *callee = body_at(ingest, named->callee);
		// Where a callee was replaced, the name depends on when the caller ran.
		if (callee->name != named->name || callee->end_ns)
			detail_stash_drop(stash, named->caller);
	}
	stacks_flush(ingest);
	for (uint32_t id = 0; id < stashing->bodies.count; id++) {
		if (!stashing->bodies.items[id].tries)
			continue;
		struct compilation compilation = compilation_of(ingest, id);
		if (stashing->bodies.items[id].tried_basis !=
		    code_detail_basis(ingest, &compilation))
			detail_stash_drop(stash, id);
	}
}

void stashing_deinit(struct stashing *stashing)
{
	vec_deinit(&stashing->bodies);
	vec_deinit(&stashing->callees);
}
