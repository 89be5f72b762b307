// Pairs loops by the instructions that they share, and finds those that changed loop.
#include "diff/align/match.h"

struct vote {
	uint32_t loop[SIDE_COUNT];
	uint32_t count;
};

struct ballot {
	VEC(struct vote) votes;
	struct id_map vote_by_loops;
};

static uint32_t loop_of(const struct align_side *side, uint32_t instruction)
{
	return side->graph->blocks[side->graph->block_of[instruction]].loop;
}

static void cast(struct ballot *ballot, uint32_t base, uint32_t new_one, uint32_t weight)
{
	if (base == NO_ID || new_one == NO_ID)
		return;
	uint32_t *slot = id_map_slot(&ballot->vote_by_loops, (uint64_t)base << 32 | new_one);
	if (*slot == NO_ID) {
		*slot = (uint32_t)ballot->votes.count;
		vec_push(&ballot->votes, (struct vote){{base, new_one}});
	}
	ballot->votes.items[*slot].count += weight;
}

static int compare_votes(const void *left, const void *right)
{
	const struct vote *a = left, *b = right;
	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	return a->loop[0] != b->loop[0] ? COMPARE(a->loop[0], b->loop[0])
	                                : COMPARE(a->loop[1], b->loop[1]);
}

static void mate_if_free(struct match *match, uint32_t base, uint32_t new_one)
{
	if (base != NO_ID && new_one != NO_ID && match->loop_mate[SIDE_BASE][base] == NO_ID &&
	    match->loop_mate[SIDE_NEW][new_one] == NO_ID) {
		match->loop_mate[SIDE_BASE][base] = new_one;
		match->loop_mate[SIDE_NEW][new_one] = base;
	}
}

// The hottest loop without a mate directly inside that one, or at the top for NO_ID.
static uint32_t hottest_free_child(const struct match *match, enum side side, uint32_t parent)
{
	const struct flow_graph *graph = match->sides[side].graph;
	uint32_t best = NO_ID;
	for (uint32_t loop = parent + 1; loop < graph->loop_count; loop++) {
		if (parent != NO_ID && graph->loops[loop].depth <= graph->loops[parent].depth)
			break;
		if (graph->loops[loop].parent == parent && match->loop_mate[side][loop] == NO_ID &&
		    (best == NO_ID || graph->loops[loop].percent > graph->loops[best].percent))
			best = loop;
	}
	return best;
}

// A loop that was rewritten completely shares no instructions. It is still paired if it takes most
// of the time on both sides.
static void mate_by_heat(struct match *match, uint32_t base_parent, uint32_t new_parent)
{
	uint32_t base = hottest_free_child(match, SIDE_BASE, base_parent);
	uint32_t new_one = hottest_free_child(match, SIDE_NEW, new_parent);
	if (base != NO_ID && new_one != NO_ID &&
	    match->sides[SIDE_BASE].graph->loops[base].percent > 50 &&
	    match->sides[SIDE_NEW].graph->loops[new_one].percent > 50)
		mate_if_free(match, base, new_one);
}

static void mate_loops(struct match *match)
{
	const struct align_side *base = &match->sides[SIDE_BASE], *other = &match->sides[SIDE_NEW];
	struct ballot ballot = {0};
	for (uint32_t i = 0; i < base->code->count; i++) {
		uint32_t partner = match->partner[SIDE_BASE][i];
		if (partner != NO_ID && !match->judged[SIDE_BASE][i].is_displaced)
			cast(&ballot, loop_of(base, i), loop_of(other, partner),
			     1 + (side_depth(base, i) == side_depth(other, partner)));
	}
	vec_sort(&ballot.votes, compare_votes);
	vec_each(vote, &ballot.votes)
		mate_if_free(match, vote->loop[SIDE_BASE], vote->loop[SIDE_NEW]);
	vec_deinit(&ballot.votes);
	id_map_deinit(&ballot.vote_by_loops);

	for (uint32_t loop = base->graph->loop_count; loop--;) {
		uint32_t mate = match->loop_mate[SIDE_BASE][loop];
		if (mate != NO_ID)
			mate_if_free(match, base->graph->loops[loop].parent,
			             other->graph->loops[mate].parent);
	}
	mate_by_heat(match, NO_ID, NO_ID);
	for (uint32_t loop = 0; loop < base->graph->loop_count; loop++)
		if (match->loop_mate[SIDE_BASE][loop] != NO_ID)
			mate_by_heat(match, loop, match->loop_mate[SIDE_BASE][loop]);
}

// The innermost loop around it that both sides have.
static uint32_t shared_loop(const struct match *match, enum side side, uint32_t instruction)
{
	uint32_t loop = loop_of(&match->sides[side], instruction);
	while (loop != NO_ID && match->loop_mate[side][loop] == NO_ID)
		loop = match->sides[side].graph->loops[loop].parent;
	return loop;
}

void align_judge_loops(struct match *match, bool was_rerouted)
{
	const struct align_side *base = &match->sides[SIDE_BASE];
	for (int side = 0; side < SIDE_COUNT; side++)
		match->loop_mate[side] =
			arena_ids(match->arena, match->sides[side].graph->loop_count);
	mate_loops(match);
	for (uint32_t i = 0; was_rerouted && i < base->code->count; i++) {
		uint32_t partner = match->partner[SIDE_BASE][i];
		if (partner == NO_ID || side_is_layout(base, i))
			continue;
		uint32_t loop = shared_loop(match, SIDE_BASE, i);
		if ((loop == NO_ID ? NO_ID : match->loop_mate[SIDE_BASE][loop]) !=
		    shared_loop(match, SIDE_NEW, partner))
			match_note(match, SIDE_BASE, i, DIFFERS_PLACE);
	}
}
