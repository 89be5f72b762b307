// Finds the calls that only one side's compilation inlined, from the runtimes' logs.
#include "base/text.h"
#include "diff/parts.h"

enum {
	MAX_LISTED = 4
};

// The first decision of that kind about each callee.
static struct string_map index_decisions(const struct comparison *c, enum side side, bool inlined)
{
	struct profile *profile = c->sides[side].profile;
	struct string_map by_callee = {0};
	decisions_each(i, c->sides[side].decisions, profile,
	               c->function->sides[side].compilation_id) {
		const struct inlining_decision *decision = &profile->decisions.items[i];
		if (!decision->callee || decision->inlined != inlined)
			continue;
		uint32_t *slot =
			string_map_slot(&by_callee, decision->callee, strlen(decision->callee));
		*slot = MIN_OF(*slot, i);
	}
	return by_callee;
}

static uint32_t decision_about(const struct string_map *by_callee, const char *callee)
{
	return string_map_get(by_callee, callee, strlen(callee));
}

// Callees that this side refused, and the other inlined and never refused.
static void say_refusals(struct comparison *c, enum side side)
{
	struct profile *profile = c->sides[side].profile;
	CLEANUP(string_map_deinit) struct string_map refused = index_decisions(c, side, false);
	CLEANUP(string_map_deinit)
	struct string_map inlined_there = index_decisions(c, !side, true);
	CLEANUP(string_map_deinit)
	struct string_map refused_there = index_decisions(c, !side, false);
	const char *here = side == SIDE_BASE ? "base" : "new",
		   *there = side == SIDE_BASE ? "new" : "base";
	uint32_t count = 0;
	decisions_each(i, c->sides[side].decisions, profile,
	               c->function->sides[side].compilation_id) {
		const struct inlining_decision *decision = &profile->decisions.items[i];
		if (!decision->callee || decision_about(&refused, decision->callee) != i ||
		    decision_about(&inlined_there, decision->callee) == NO_ID ||
		    decision_about(&refused_there, decision->callee) != NO_ID ||
		    ++count > MAX_LISTED)
			continue;
		diff_say(c, FINDING_HEADING, "%s is inlined in %s but not in %s: %s",
		         decision->callee, there, here,
		         decision->reason ? decision->reason : "no reason given");
	}
	if (count > MAX_LISTED)
		diff_say(c, FINDING_HEADING, "%u more inlined only in %s", count - MAX_LISTED,
		         there);
}

void diff_find_inlining_changes(struct comparison *c)
{
	if (c->function->code != CODE_CHANGED)
		return;
	say_refusals(c, SIDE_NEW);
	say_refusals(c, SIDE_BASE);
}
