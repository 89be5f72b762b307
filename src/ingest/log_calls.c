// Finds the call instructions that a refusal to inline left behind. HotSpot gives each call's path
// of bytecodes in both its log and its code. Elsewhere there is only the callee's name, to compare
// with the call's destination and with what stacks show beneath it.
#include "analysis/calls.h"
#include "base/text.h"
#include "ingest/log_join.h"

struct tying {
	struct profile *profile;
	struct calls calls;
	const char **paths; // By call; NULL if unknown.
	const struct refusal *refusals;
	size_t refusal_count;
	bool *is_tied; // By call.
	VEC(uint32_t) found; // Calls.
};

static void find_paths(struct tying *tying, struct arena *arena)
{
	AUTO_BUFFER struct buffer path = {0};
	tying->paths = arena_new(arena, const char *, tying->calls.list.count);
	for (size_t i = 0; i < tying->calls.list.count; i++) {
		const struct source_position *position = tying->calls.list.items[i].position;
		if (!position || !position->frames->function || position->frames->bytecode < 0)
			continue;
		buffer_truncate(&path, 0);
		for (uint32_t frame = 0; frame < position->frame_count; frame++)
			jit_log_append_path_step(&path, position->frames[frame].function,
			                         position->frames[frame].bytecode);
		tying->paths[i] = arena_strdup(arena, path.data);
	}
}

// A site's checks and traps call the VM from the same bytecode. A call that has not been linked,
// or that dispatches, goes to one of these stubs instead of a method.
static bool may_lead_to_java(const struct call *call)
{
	static const char *const stubs[] = {"resolve", "table", "adapter", "Interpreter"};
	for (size_t i = 0; call->target && i < COUNT_OF(stubs); i++)
		if (strstr(call->target, stubs[i]))
			return true;
	return !call->target;
}

static bool has_path(const struct tying *tying, size_t call, const struct refusal *refusal)
{
	return refusal->path && tying->paths[call];
}

static void find_calls(struct tying *tying, const struct refusal *refusal, enum name_match match)
{
	for (uint32_t i = 0; i < tying->calls.list.count; i++) {
		if (has_path(tying, i, refusal) && !same_text(refusal->path, tying->paths[i]))
			continue;
		// What another refusal names exactly is not also some virtual call's.
		if (match != MATCH_NAME && !refusal->path && tying->is_tied[i])
			continue;
		if (call_reaches(tying->profile, &tying->calls.list.items[i],
		                 refusal->decision.callee, match))
			vec_push(&tying->found, i);
	}
}

static void find_by_path(struct tying *tying, const struct refusal *refusal)
{
	for (uint32_t i = 0; i < tying->calls.list.count; i++)
		if (has_path(tying, i, refusal) && same_text(refusal->path, tying->paths[i]) &&
		    !tying->is_tied[i] && may_lead_to_java(&tying->calls.list.items[i]))
			vec_push(&tying->found, i);
}

// Another refusal of that callee would be shown apart, yet stands for the same instructions.
static bool shares_calls(const struct tying *tying, const struct refusal *refusal)
{
	const struct inlining_decision *own = &refusal->decision;
	if (!tying->found.count || has_path(tying, tying->found.items[0], refusal))
		return false;
	for (size_t i = 0; i < tying->refusal_count; i++) {
		const struct inlining_decision *other = &tying->refusals[i].decision;
		if (other->callee == own->callee &&
		    (other->reason != own->reason || other->caller != own->caller ||
		     other->site != own->site))
			return true;
	}
	return false;
}

static void add_tied(struct tying *tying, const struct refusal *refusal)
{
	struct inlining_decision decision = refusal->decision;
	if (shares_calls(tying, refusal))
		decision.doubt =
			"the log does not tell this callee's calls apart, so the figures are "
			"of them all";
	vec_each(index, &tying->found) {
		tying->is_tied[*index] = true;
		decision.offset = tying->calls.list.items[*index].offset;
		vec_push(&tying->profile->decisions, decision);
		decision.static_count = 0;
		decision.warmup_count = UNKNOWN_COUNT;
	}
	if (!tying->found.count)
		vec_push(&tying->profile->decisions, decision);
}

static bool is_same_refusal(const struct refusal *a, const struct refusal *b)
{
	return !a->path && a->decision.callee == b->decision.callee &&
	       a->decision.reason == b->decision.reason && a->decision.caller == b->decision.caller;
}

void log_add_refusals(struct profile *profile, const struct refusal *refusals, size_t count)
{
	uint32_t id = refusals->decision.compilation;
	bool was_held = profile_holds_code(profile, id);
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct tying tying = {profile, .refusals = refusals, .refusal_count = count};
	calls_init(&tying.calls, profile, id);
	tying.is_tied = arena_new(&arena, bool, tying.calls.list.count);
	find_paths(&tying, &arena);

	// Those that are named exactly go first, so that looser matches get only what is left.
	bool *is_done = arena_new(&arena, bool, count);
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < count; i++) {
			const struct refusal *refusal = &refusals[i];
			bool is_virtual = reason_is_virtual(refusal->decision.reason);
			if (is_done[i] || (is_virtual && !pass))
				continue;
			tying.found.count = 0;
			find_calls(&tying, refusal,
			           !pass        ? MATCH_NAME
			           : is_virtual ? MATCH_METHOD
			                        : MATCH_GENERIC);
			if (pass && !tying.found.count)
				find_by_path(&tying, refusal);
			if (!pass && !tying.found.count)
				continue;
			add_tied(&tying, refusal);
			is_done[i] = true;
			// Its repeats stand for the same calls.
			for (size_t j = i + 1; j < count; j++) {
				if (is_done[j] || !is_same_refusal(refusal, &refusals[j]))
					continue;
				vec_push(&profile->decisions, refusals[j].decision);
				is_done[j] = true;
			}
		}
	}
	vec_deinit(&tying.found);
	calls_deinit(&tying.calls);
	if (!was_held)
		profile_forget_code(profile, id);
}
