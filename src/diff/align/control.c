// Checks the control flow: every edge of one side must have a counterpart on the other.
//
// An "anchor" is an instruction that has a partner and did not move. Two edges correspond if the
// first anchors that they reach are partners. Any instructions on the way there have rows of their
// own already.
#include "diff/align/match.h"

enum {
	MAX_REACHED = 8,
	MAX_STRANDS_PASSED = 24,
	MAX_SHIFT = 32, // Instructions that a label may move over.
};

struct checker {
	struct match *match;
	uint32_t *first_anchor[SIDE_COUNT]; // By strand.
	bool layout_differs; // Some paired instructions stand in another order.
	bool was_rerouted; // Some edge leads somewhere else now.
	uint32_t shifted_edges,
		shifted_branch; // Edges whose label moved, and the last one's source.
};

// The anchors that an edge leads to first.
struct reach {
	uint32_t anchors[MAX_REACHED];
	unsigned count;
	bool ends; // Some path leaves the code, or is lost, before it reaches an anchor.
	bool is_edited; // Such a path ends in instructions that were edited.
};

// An edge on both sides: the instructions that it leaves, and those it enters, layout or not.
struct edge {
	uint32_t from[SIDE_COUNT], to[SIDE_COUNT];
};

static bool is_anchor(const struct match *match, enum side side, uint32_t instruction)
{
	return match->partner[side][instruction] != NO_ID &&
	       !match->judged[side][instruction].is_displaced;
}

static const struct strands *strands_of(const struct checker *c, enum side side)
{
	return &c->match->sides[side].strands;
}

static const struct instruction *instruction_at(const struct checker *c, enum side side,
                                                uint32_t index)
{
	return &c->match->sides[side].code->instructions[index];
}

// The other side's strand that holds an anchor's partner.
static uint32_t strand_across(const struct checker *c, enum side side, uint32_t anchor)
{
	return strands_of(c, !side)->strand_of[c->match->partner[side][anchor]];
}

static bool strand_throws(const struct strands *strands, uint32_t s)
{
	return strands->graph->blocks[strands->graph->block_of[strands->items[s].members[0]]]
	        .throws;
}

// Whether that successor of a strand is a guard's failing path, while the other one continues.
static bool is_failure(const struct strands *strands, const struct strand *strand, uint32_t way)
{
	if (strand->successor_count != 2)
		return false;
	uint32_t to = strand->successors[way], other = strand->successors[!way];
	return other != NO_ID && !strand_throws(strands, other) &&
	       (to == NO_ID || strand_throws(strands, to));
}

static void push_successors(const struct checker *c, enum side side, uint32_t s, uint32_t *queue,
                            unsigned *queued, struct reach *reach)
{
	const struct strands *strands = strands_of(c, side);
	const struct strand *strand = &strands->items[s];
	bool was_moved = c->match->judged[side][strand_last(strand)].is_displaced;
	for (uint32_t way = 0; way < strand->successor_count; way++) {
		uint32_t to = strand->successors[way];
		if (was_moved && is_failure(strands, strand, way))
			continue;
		bool seen = false;
		for (unsigned i = 0; i < *queued; i++)
			seen |= queue[i] == to;
		if (to == NO_ID || *queued == MAX_STRANDS_PASSED)
			reach->is_edited |= !is_failure(strands, strand, way);
		else if (!seen)
			queue[(*queued)++] = to;
	}
}

static struct reach reach_from(const struct checker *c, enum side side, uint32_t instruction)
{
	const struct strands *strands = strands_of(c, side);
	uint32_t at = instruction == NO_ID ? NO_ID : strands->landing[instruction];
	struct reach reach = {.ends = at == NO_ID};
	if (reach.ends)
		return reach;
	const struct strand *strand = &strands->items[strands->strand_of[at]];
	for (uint32_t m = strands->place[at]; m < strand->count; m++)
		if (is_anchor(c->match, side, strand->members[m]))
			return (struct reach){{strand->members[m]}, 1};
	uint32_t queue[MAX_STRANDS_PASSED];
	unsigned queued = 0;
	push_successors(c, side, strands->strand_of[at], queue, &queued, &reach);
	for (unsigned i = 0; i < queued; i++) {
		uint32_t anchor = c->first_anchor[side][queue[i]];
		if (anchor == NO_ID)
			push_successors(c, side, queue[i], queue, &queued, &reach);
		else if (reach.count < MAX_REACHED)
			reach.anchors[reach.count++] = anchor;
	}
	reach.is_edited |= !reach.count;
	return reach;
}

// Whether two edges lead to the same place. Scheduling may put any of a strand's instructions
// first.
static bool correspond(const struct checker *c, uint32_t base, uint32_t new_one)
{
	if (c->match->partner[SIDE_BASE][base] == new_one)
		return true;
	uint32_t from = strands_of(c, SIDE_BASE)->strand_of[base];
	uint32_t to = strands_of(c, SIDE_NEW)->strand_of[new_one];
	return strand_across(c, SIDE_BASE, base) == to &&
	       strand_across(c, SIDE_NEW, new_one) == from &&
	       (c->first_anchor[SIDE_BASE][from] == base) ==
	               (c->first_anchor[SIDE_NEW][to] == new_one);
}

static bool lead_alike(const struct checker *c, const uint32_t to[SIDE_COUNT])
{
	struct reach a = reach_from(c, SIDE_BASE, to[SIDE_BASE]);
	struct reach b = reach_from(c, SIDE_NEW, to[SIDE_NEW]);
	for (unsigned i = 0; i < a.count; i++)
		for (unsigned k = 0; k < b.count; k++)
			if (correspond(c, a.anchors[i], b.anchors[k]))
				return true;
	return a.is_edited || b.is_edited || (a.ends && b.ends);
}

static uint32_t step_straight_on(const struct strands *strands, uint32_t at)
{
	const struct strand *strand = &strands->items[strands->strand_of[at]];
	if (strands->place[at] + 1 < strand->count)
		return strand->members[strands->place[at] + 1];
	uint32_t way = is_failure(strands, strand, 0);
	if (strand->successor_count != 1 && !is_failure(strands, strand, !way))
		return NO_ID;
	uint32_t to = strand->successors[way];
	return to == NO_ID ? NO_ID : strands->items[to].members[0];
}

static bool is_label(const struct checker *c, enum side side, uint32_t anchor)
{
	const struct strands *strands = strands_of(c, side);
	uint32_t s = strands->strand_of[anchor];
	return c->first_anchor[side][s] == anchor &&
	       strands->items[s].predecessor_count + strands->items[s].is_root > 1;
}

// Checks whether a label merely moved: this side's edge joins the same straight path, but earlier.
// If so, marks the instructions in between as having moved past the label.
static bool explain_as_shift(struct checker *c, enum side side, const uint32_t to[SIDE_COUNT])
{
	struct reach early = reach_from(c, side, to[side]), late = reach_from(c, !side, to[!side]);
	if (early.count != 1 || late.count != 1)
		return false;
	uint32_t start = early.anchors[0], goal = c->match->partner[!side][late.anchors[0]];
	if (is_label(c, side, goal) || is_label(c, !side, c->match->partner[side][start]))
		return false;
	uint32_t passed[MAX_SHIFT], count = 0, at = start;
	for (; at != NO_ID && at != goal && count < MAX_SHIFT;
	     at = step_straight_on(strands_of(c, side), at))
		passed[count++] = at;
	if (at != goal)
		return false;
	for (uint32_t i = 0; i < count; i++)
		match_note(c->match, side, passed[i], DIFFERS_PLACE);
	return true;
}

static uint32_t first_jump(const struct checker *c, enum side side, uint32_t at)
{
	const struct strands *strands = strands_of(c, side);
	for (; at != NO_ID && strands->strand_of[at] == NO_ID;
	     at = strands_fall_through(strands, at))
		if (is_plain_jump(instruction_at(c, side, at)))
			return at;
	return NO_ID;
}

static void note_destination(struct checker *c, uint32_t base)
{
	struct match *match = c->match;
	match_note(match, SIDE_BASE, base, DIFFERS_DESTINATION);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		uint32_t at = side == SIDE_BASE ? base : match->partner[SIDE_BASE][base];
		const struct insn *insn = &instruction_at(c, side, at)->insn;
		match->judged[side][at].is_edit = true;
		if (insn->flow != FLOW_NEXT && insn->operand_count)
			match->judged[side][at].changed_operands |= 1 << (insn->operand_count - 1);
	}
}

// Follows the edge through the jumps that both sides have, up to the point where the sides differ.
static void follow_shared_jumps(const struct checker *c, struct edge *edge)
{
	for (int step = 0; step < MAX_SHIFT; step++) {
		uint32_t base = first_jump(c, SIDE_BASE, edge->to[SIDE_BASE]);
		uint32_t new_one = first_jump(c, SIDE_NEW, edge->to[SIDE_NEW]);
		if (base == NO_ID || new_one == NO_ID ||
		    c->match->partner[SIDE_BASE][base] != new_one)
			return;
		*edge = (struct edge){{base, new_one},
		                      {instruction_at(c, SIDE_BASE, base)->jump,
		                       instruction_at(c, SIDE_NEW, new_one)->jump}};
	}
}

// If only one side has a jump on this edge, and that explains the difference, marks the jump as an
// edit.
static bool blame_lone_jump(struct checker *c, const struct edge *edge)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		uint32_t jump = first_jump(c, side, edge->to[side]);
		if (jump == NO_ID || c->match->partner[side][jump] != NO_ID)
			continue;
		uint32_t without[SIDE_COUNT] = {edge->to[SIDE_BASE], edge->to[SIDE_NEW]};
		without[side] = jump + 1 < c->match->sides[side].code->count ? jump + 1 : NO_ID;
		bool falls = edge->from[side] == NO_ID ||
		             instruction_at(c, side, edge->from[side])->jump != edge->to[side];
		if (falls || lead_alike(c, without))
			return c->match->judged[side][jump].is_edit = true;
	}
	return false;
}

static void check_edge(struct checker *c, struct edge edge)
{
	if (lead_alike(c, edge.to))
		return;
	c->match->paths_differ = true;
	follow_shared_jumps(c, &edge);
	uint32_t source = edge.from[SIDE_BASE];
	if (blame_lone_jump(c, &edge))
		return;
	c->was_rerouted = true;
	if (source != NO_ID && instruction_at(c, SIDE_BASE, source)->jump == edge.to[SIDE_BASE] &&
	    (explain_as_shift(c, SIDE_BASE, edge.to) || explain_as_shift(c, SIDE_NEW, edge.to))) {
		c->shifted_edges++;
		c->shifted_branch = source;
	} else if (source != NO_ID &&
	           instruction_at(c, SIDE_BASE, source)->insn.flow != FLOW_NEXT &&
	           instruction_at(c, SIDE_BASE, source)->insn.flow != FLOW_CALL) {
		note_destination(c, source);
	} else {
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			struct reach reach = reach_from(c, side, edge.to[side]);
			if (reach.count)
				match_note(c->match, side, reach.anchors[0], DIFFERS_PLACE);
		}
		if (source != NO_ID && (edge.to[SIDE_BASE] == NO_ID || edge.to[SIDE_NEW] == NO_ID))
			match_note(c->match, SIDE_BASE, source, DIFFERS_PLACE);
	}
}

static void check_branch(struct checker *c, uint32_t base, uint32_t new_one)
{
	const struct judgement *judged = &c->match->judged[SIDE_BASE][base];
	struct edge taken = {{base, new_one},
	                     {instruction_at(c, SIDE_BASE, base)->jump,
	                      instruction_at(c, SIDE_NEW, new_one)->jump}};
	struct edge onward = {{base, new_one},
	                      {strands_fall_through(strands_of(c, SIDE_BASE), base),
	                       strands_fall_through(strands_of(c, SIDE_NEW), new_one)}};
	struct edge crossed = taken, crossed_back = onward;
	crossed.to[SIDE_NEW] = onward.to[SIDE_NEW];
	crossed_back.to[SIDE_NEW] = taken.to[SIDE_NEW];
	bool inverted = judged->differences & DIFFERS_POLARITY;
	if (inverted || (judged->differences & DIFFERS_OPERATION)) {
		if (lead_alike(c, crossed.to) &&
		    (judged->is_displaced || lead_alike(c, crossed_back.to)) &&
		    !(lead_alike(c, taken.to) && lead_alike(c, onward.to)))
			return;
		if (inverted && (lead_alike(c, taken.to) || lead_alike(c, onward.to))) {
			match_note(c->match, SIDE_BASE, base, DIFFERS_OPERATION);
		} else if (inverted) {
			taken = crossed;
			onward = crossed_back;
		}
	}
	check_edge(c, taken);
	if (!judged->is_displaced)
		check_edge(c, onward);
}

static void check_table(struct checker *c, uint32_t base, uint32_t new_one)
{
	const struct instruction *a = instruction_at(c, SIDE_BASE, base);
	const struct instruction *b = instruction_at(c, SIDE_NEW, new_one);
	if (!a->table || !b->table) {
		c->match->paths_differ |= a->table || b->table;
		return;
	}
	if (a->table_size != b->table_size) {
		c->match->paths_differ = true;
		note_destination(c, base);
	}
	for (uint32_t i = 0; i < MIN_OF(a->table_size, b->table_size); i++)
		check_edge(c, (struct edge){{base, new_one}, {a->table[i], b->table[i]}});
}

// Walks on from this anchor through its strand, while the anchors' partners stay in one strand.
// Returns the last such anchor.
static uint32_t end_of_stretch(const struct checker *c, enum side side, uint32_t anchor)
{
	const struct strands *strands = strands_of(c, side);
	const struct strand *strand = &strands->items[strands->strand_of[anchor]];
	uint32_t across = strand_across(c, side, anchor), last = anchor;
	for (uint32_t m = strands->place[anchor]; m < strand->count; m++) {
		uint32_t at = strand->members[m];
		if (!is_anchor(c->match, side, at))
			continue;
		if (strand_across(c, side, at) != across)
			break;
		last = at;
	}
	return last;
}

// Where control goes after an anchor, skipping the plain instructions after it that are not
// anchors.
static uint32_t onward_from(const struct checker *c, enum side side, uint32_t anchor)
{
	const struct strands *strands = strands_of(c, side);
	uint32_t at = strands_fall_through(strands, anchor);
	while (at != NO_ID && strands->strand_of[at] == strands->strand_of[anchor] &&
	       strands->place[at] && !is_anchor(c->match, side, at) &&
	       instruction_at(c, side, at)->insn.flow == FLOW_NEXT)
		at = strands_fall_through(strands, at);
	return at;
}

// One side ends here and the other goes on. That alone is no change, since listings have gaps and
// whether a call returns is a guess. An unpaired jump on the side that goes on is a change, unless
// it leads to the code that follows the end.
static void check_doubtful_end(struct checker *c, struct edge edge, enum side stops)
{
	struct match *match = c->match;
	const struct align_side *own = &match->sides[stops], *other = &match->sides[!stops];
	match->paths_differ = true;
	uint32_t jump = first_jump(c, !stops, edge.to[!stops]), next = edge.from[stops] + 1;
	while (next < own->code->count && (side_insn(own, next)->traits & INSN_PADDING))
		next++;
	if (jump == NO_ID || match->partner[!stops][jump] != NO_ID || own->code->is_fragment ||
	    (next < own->code->count && own->strands.landing[next] == NO_ID) ||
	    other->graph->block_of[jump] != other->graph->block_of[edge.from[!stops]])
		return;
	edge.to[stops] = next < own->code->count ? next : NO_ID;
	match->judged[!stops][jump].is_edit = !lead_alike(c, edge.to);
}

// Checks the edges that leave a stretch of straight code that both sides have.
static void check_stretch_end(struct checker *c, uint32_t base_end)
{
	uint32_t new_end = end_of_stretch(c, SIDE_NEW, c->match->partner[SIDE_BASE][base_end]);
	const struct insn *a = &instruction_at(c, SIDE_BASE, base_end)->insn;
	const struct insn *b = &instruction_at(c, SIDE_NEW, new_end)->insn;
	if ((a->flow != FLOW_NEXT && a->flow != FLOW_CALL) ||
	    (b->flow != FLOW_NEXT && b->flow != FLOW_CALL))
		return;
	struct edge edge = {
		{base_end, new_end},
		{onward_from(c, SIDE_BASE, base_end), onward_from(c, SIDE_NEW, new_end)}};
	bool stops[] = {reach_from(c, SIDE_BASE, edge.to[SIDE_BASE]).ends,
	                reach_from(c, SIDE_NEW, edge.to[SIDE_NEW]).ends};
	if (stops[SIDE_BASE] != stops[SIDE_NEW])
		check_doubtful_end(c, edge, stops[SIDE_BASE] ? SIDE_BASE : SIDE_NEW);
	else if (!stops[SIDE_BASE])
		check_edge(c, edge);
}

static void check_strand(struct checker *c, const struct strand *strand)
{
	const struct strands *strands = strands_of(c, SIDE_BASE);
	for (uint32_t m = 0; m < strand->count; m++) {
		if (!is_anchor(c->match, SIDE_BASE, strand->members[m]))
			continue;
		uint32_t end = end_of_stretch(c, SIDE_BASE, strand->members[m]);
		check_stretch_end(c, end);
		m = strands->place[end];
	}
	uint32_t last = strand_last(strand), partner = c->match->partner[SIDE_BASE][last];
	uint8_t flow = instruction_at(c, SIDE_BASE, last)->insn.flow;
	if (partner != NO_ID && flow == FLOW_BRANCH)
		check_branch(c, last, partner);
	else if (partner != NO_ID && flow == FLOW_JUMP)
		check_table(c, last, partner);
}

static void find_anchors(struct checker *c, enum side side)
{
	struct match *match = c->match;
	const struct strands *strands = strands_of(c, side);
	c->first_anchor[side] = arena_ids(match->arena, strands->count);
	for (uint32_t s = 0; s < strands->count; s++) {
		for (uint32_t m = strands->items[s].count; m--;) {
			uint32_t at = strands->items[s].members[m];
			if (is_anchor(match, side, at))
				c->first_anchor[side][s] = at;
			else if (instruction_at(c, side, at)->insn.flow != FLOW_NEXT)
				match->paths_differ = true;
			if (match->judged[side][at].is_displaced)
				match_note(match, side, at, DIFFERS_PLACE);
		}
	}
}

// Unpairs jumps that lead to different places. But a jump that no edge leads to starts a handler or
// a switch case, and no other check covers it. For such a jump the destination counts as changed.
static void check_paired_jumps(struct checker *c)
{
	struct match *match = c->match;
	for (uint32_t i = 0; i < match->sides[SIDE_BASE].code->count; i++) {
		uint32_t pair[] = {i, match->partner[SIDE_BASE][i]};
		if (pair[SIDE_NEW] == NO_ID || !is_plain_jump(instruction_at(c, SIDE_BASE, i)) ||
		    match->judged[SIDE_BASE][i].is_edit || lead_alike(c, pair))
			continue;
		if (!c->shifted_edges && !strands_of(c, SIDE_BASE)->is_passed[i] &&
		    !strands_of(c, SIDE_NEW)->is_passed[pair[SIDE_NEW]] && !c->layout_differs)
			note_destination(c, i);
		else if (!c->shifted_edges)
			match_part(match, SIDE_BASE, i);
	}
}

static bool order_differs(const struct match *match)
{
	uint32_t last = 0;
	for (uint32_t i = 0; i < match->sides[SIDE_BASE].code->count; i++) {
		uint32_t partner = match->partner[SIDE_BASE][i];
		if (partner == NO_ID || side_is_layout(&match->sides[SIDE_BASE], i))
			continue;
		uint32_t block = match->sides[SIDE_NEW].graph->block_of[partner];
		if (block < last)
			return true;
		last = block;
	}
	return false;
}

static void excuse_jumps(void *context, uint32_t base, uint32_t new_one)
{
	struct match *match = context;
	match->judged[SIDE_BASE][base].is_edit = match->judged[SIDE_NEW][new_one].is_edit = false;
}

// If the layout is unchanged, a jump that no edge leads to and that only one side has is an edit.
// The exception is when the other side has one to the same place, as handlers come in any order.
static void check_lone_jumps(struct checker *c)
{
	struct match *match = c->match;
	struct keyed_items jumps = {0};
	for (enum side side = 0; !c->layout_differs && side < SIDE_COUNT; side++) {
		const struct strands *strands = strands_of(c, side);
		for (uint32_t i = 0; i < match->sides[side].code->count; i++) {
			uint32_t to = strands->landing[i];
			if (match->partner[side][i] != NO_ID ||
			    !is_plain_jump(instruction_at(c, side, i)) || strands->is_passed[i] ||
			    to == NO_ID)
				continue;
			match->judged[side][i].is_edit = true;
			if (is_anchor(match, side, to))
				vec_push(&jumps.side[side],
				         (struct keyed_item){
						 hash_mix(side == SIDE_BASE
				                                  ? to
				                                  : match->partner[side][to],
				                          0),
						 i});
		}
	}
	pair_equal_keys(&jumps, false, excuse_jumps, match);
	keyed_items_deinit(&jumps);
}

static bool only_places_differ(const struct match *match)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (uint32_t i = 0; i < match->sides[side].code->count; i++)
			if (!side_is_layout(&match->sides[side], i) &&
			    (!is_anchor(match, side, i) ||
			     match->judged[side][i].differences >= DIFFERS_OPERATION))
				return false;
	return true;
}

void align_judge_control(struct match *match)
{
	struct checker c = {.match = match, .layout_differs = order_differs(match)};
	find_anchors(&c, SIDE_BASE);
	find_anchors(&c, SIDE_NEW);
	if (match->sides[SIDE_BASE].code->count && match->sides[SIDE_NEW].code->count)
		check_edge(&c, (struct edge){{NO_ID, NO_ID}, {0, 0}});
	for (uint32_t s = 0; s < strands_of(&c, SIDE_BASE)->count; s++)
		check_strand(&c, &strands_of(&c, SIDE_BASE)->items[s]);
	// If nothing else was edited, a label that moved is better shown as its one branch having a
	// new destination.
	if (c.shifted_edges == 1 && only_places_differ(match))
		note_destination(&c, c.shifted_branch);
	check_lone_jumps(&c);
	check_paired_jumps(&c);
	align_judge_loops(match, c.was_rerouted);
}
