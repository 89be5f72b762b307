// Tries a few ways to pair the instructions, keeps the one that leaves the fewest changes, and
// lays it out as rows.
#include "diff/align/match.h"

enum {
	PIECES_APART = 4
};

enum order {
	ADDRESS_ORDER,
	FLOW_ORDER,
	NO_ORDER, // Each strand is aligned with its mate, separately from all others.
	SAME_PLACES, // The sides have as many instructions, and these are paired one by one.
};

struct attempt {
	enum order order;
	bool out_of_order_too;
	bool trusts_spelling;
};

static void side_init(struct align_side *side, const struct align_input *input, struct arena *arena)
{
	*side = (struct align_side){.code = input->graph->disassembly,
	                            .graph = input->graph,
	                            .is_other_build = input->is_other_build,
	                            .may_be_other_instantiation = input->may_be_other_instantiation,
	                            .uses_facts = input->clues.uses_facts};
	strands_init(&side->strands, side->graph, arena);
	values_init(&side->values, &side->strands, arena);
	side->pointers = pointers_find(&side->values, &input->clues, arena);
	align_take_fingerprints(side, arena);
	for (uint32_t i = 0; i < side->code->count; i++)
		side->traps += side_insn(side, i)->flow == FLOW_TRAP;
}

static void append_strand(const struct strand *strand, uint32_t *items, uint32_t *count)
{
	for (uint32_t m = 0; m < strand->count; m++)
		items[(*count)++] = strand->members[m];
}

// Appends a strand of the new side, and then the strands that follow it and have no mate.
static void append_with_followers(const struct align_side *side, uint32_t s, uint32_t *items,
                                  uint32_t *count)
{
	do
		append_strand(&side->strands.items[s++], items, count);
	while (s < side->strands.count && side->mate[s] == NO_ID);
}

// In flow order, the new side's strands are put where their mates are.
static struct sequence sequence_of(const struct match *match, enum side side, bool in_flow_order)
{
	const struct align_side *own = &match->sides[side], *base = &match->sides[SIDE_BASE];
	uint32_t *items = arena_new(match->arena, uint32_t, own->code->count), count = 0;
	if (!in_flow_order) {
		for (uint32_t i = 0; i < own->code->count; i++)
			if (!side_is_layout(own, i))
				items[count++] = i;
		return (struct sequence){items, count};
	}
	if (side == SIDE_NEW && own->strands.count && own->mate[0] == NO_ID)
		append_with_followers(own, 0, items, &count);
	for (uint32_t s = 0; s < base->strands.count; s++) {
		if (side == SIDE_BASE)
			append_strand(&base->strands.items[s], items, &count);
		else if (base->mate[s] != NO_ID)
			append_with_followers(own, base->mate[s], items, &count);
	}
	return (struct sequence){items, count};
}

// Samples decide whether some calls are taken to return, so the same code can have two flow graphs.
// That misleads the other orders where many blocks are alike.
static void pair_by_place(struct match *match)
{
	const struct align_side *base = &match->sides[SIDE_BASE], *other = &match->sides[SIDE_NEW];
	for (uint32_t i = 0; i < base->code->count; i++)
		if (!side_is_layout(base, i) && !side_is_layout(other, i) &&
		    base->prints[i].shape == other->prints[i].shape)
			match_pair(match, i, i);
}

static struct match make_match(struct align_side *sides, struct attempt attempt,
                               struct arena *arena)
{
	struct match match = {
		.sides = sides, .arena = arena, .trusts_spelling = attempt.trusts_spelling};
	struct sequence sequences[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		match.partner[side] = arena_ids(arena, sides[side].code->count);
		match.judged[side] = arena_new(arena, struct judgement, sides[side].code->count);
		sequences[side] = sequence_of(&match, side, attempt.order == FLOW_ORDER);
	}
	if (attempt.order == SAME_PLACES)
		pair_by_place(&match);
	else if (attempt.order != NO_ORDER)
		align_sequences(&match, sequences);
	if (attempt.out_of_order_too)
		align_pair_out_of_order(&match);
	align_pair_layout(&match);
	align_judge_operations(&match);
	align_judge_control(&match);
	align_judge_data(&match);
	align_judge_order(&match);
	return match;
}

// arm64 builds a pointer in 16-bit pieces and leaves out those that are zero, so one side may have
// a movk more without any change.
static bool is_spare_piece(const struct match *match, enum side side, uint32_t instruction)
{
	const struct align_side *own = &match->sides[side];
	const struct input *kept = values_input(&own->values, instruction, 0);
	if (!own->pointers[instruction].is_piece || !kept)
		return false;
	uint32_t before = own->values.items.items[kept->value].instruction;
	uint32_t partner = match->partner[side][before];
	if (partner == NO_ID || !match->sides[!side].pointers[partner].is_piece)
		return false;
	// If the pointer really is another one, one of its other pieces differs too.
	for (uint32_t i = before; i < MIN_OF(instruction + PIECES_APART, own->code->count); i++)
		if (own->pointers[i].is_piece &&
		    (match->judged[side][i].differences & DIFFERS_POINTER))
			return true;
	return false;
}

// Where a listing has lost an address, only the operation and its size can be compared.
static bool agree_without_address(const struct match *match, const struct aligned_row *row)
{
	const struct insn *a = side_insn(&match->sides[SIDE_BASE], row->instruction[SIDE_BASE]);
	const struct insn *b = side_insn(&match->sides[SIDE_NEW], row->instruction[SIDE_NEW]);
	return (a->traits | b->traits) & INSN_NO_ADDRESS && !strcmp(a->mnemonic, b->mnemonic) &&
	       a->operands[0].kind == b->operands[0].kind &&
	       a->operands[0].size == b->operands[0].size;
}

static bool both_rebase(const struct match *match, const struct aligned_row *row)
{
	return match->sides[SIDE_BASE].pointers[row->instruction[SIDE_BASE]].rebases &&
	       match->sides[SIDE_NEW].pointers[row->instruction[SIDE_NEW]].rebases;
}

static struct aligned_row row_of(const struct match *match, enum side side, uint32_t instruction)
{
	const struct judgement *judged = &match->judged[side][instruction];
	struct aligned_row row = {.differences = judged->differences};
	row.instruction[side] = instruction;
	row.instruction[!side] = match->partner[side][instruction];
	row.is_layout = side_is_layout(&match->sides[side], instruction) && !judged->is_edit;
	if (row.instruction[!side] == NO_ID) {
		// Whether a trap counts as padding depends on the instruction before it, which may
		// differ by chance.
		bool is_trap = side_insn(&match->sides[side], instruction)->flow == FLOW_TRAP;
		row.is_layout |=
			is_spare_piece(match, side, instruction) ||
			(is_trap && match->sides[SIDE_BASE].traps == match->sides[SIDE_NEW].traps);
		row.kind = row.is_layout ? ROW_SAME : side == SIDE_BASE ? ROW_REMOVED : ROW_ADDED;
		return row;
	}
	if (agree_without_address(match, &row) || both_rebase(match, &row)) {
		row.differences &= DIFFERS_PLACE;
		row.kind = row.differences ? ROW_MOVED : ROW_SAME;
		return row;
	}
	for (int s = 0; s < SIDE_COUNT; s++) {
		row.changed_operands[s] = match->judged[s][row.instruction[s]].changed_operands;
		row.renamed_operands[s] = judged->renamed_operands;
	}
	row.kind = row.differences >= DIFFERS_OPERATION ? ROW_CHANGED
	           : row.differences & DIFFERS_PLACE    ? ROW_MOVED
	           : judged->renamed_operands           ? ROW_RENAMED
	                                                : ROW_SAME;
	return row;
}

struct cost {
	uint64_t edits; // Weighted: a changed pair counts less than a removal and an addition.
	uint32_t changes, cosmetic;
};

static struct cost cost_of(const struct match *match)
{
	static const unsigned weights[] = {
		[ROW_MOVED] = 2, [ROW_CHANGED] = 4, [ROW_REMOVED] = 3, [ROW_ADDED] = 3};
	struct cost cost = {0};
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct disassembly *code = match->sides[side].code;
		for (uint32_t i = 0; i < code->count; i++) {
			bool is_lone = match->partner[side][i] == NO_ID;
			if (side == SIDE_NEW && !is_lone)
				continue;
			struct aligned_row row = row_of(match, side, i);
			cost.edits += weights[row.kind];
			cost.changes += row.kind >= ROW_MOVED;
			cost.cosmetic +=
				row.kind == ROW_RENAMED || row.kind == ROW_MOVED ||
				(is_lone && row.is_layout && is_plain_jump(&code->instructions[i]));
		}
	}
	return cost;
}

// A pairing that finds one edit and no other difference is accepted at once. Another pairing might
// hide that edit by swapping two similar blocks, which would be wrong if their callees or pointers
// differ.
static bool is_final(struct cost cost)
{
	return !cost.changes || (cost.changes == 1 && !cost.cosmetic);
}

static void add_row(struct alignment *alignment, struct aligned_row row)
{
	alignment->rows[alignment->row_count++] = row;
	alignment->kind_counts[row.kind]++;
	alignment->change_count += row.kind >= ROW_MOVED;
}

// Adds rows for the base's unpaired instructions, up to its next paired one that did not move.
static void add_removed_rows(struct alignment *alignment, const struct match *match, uint32_t from)
{
	for (uint32_t i = from; i < match->sides[SIDE_BASE].code->count; i++) {
		if (match->partner[SIDE_BASE][i] == NO_ID)
			add_row(alignment, row_of(match, SIDE_BASE, i));
		else if (!match->judged[SIDE_BASE][i].is_displaced)
			break;
	}
}

static void lay_out_rows(struct alignment *alignment, const struct match *match)
{
	const struct align_side *sides = match->sides;
	size_t most = sides[SIDE_NEW].code->count;
	for (uint32_t i = 0; i < sides[SIDE_BASE].code->count; i++)
		most += match->partner[SIDE_BASE][i] == NO_ID;
	alignment->rows = arena_new(&alignment->arena, struct aligned_row, most);
	add_removed_rows(alignment, match, 0);
	for (uint32_t i = 0; i < sides[SIDE_NEW].code->count; i++) {
		add_row(alignment, row_of(match, SIDE_NEW, i));
		if (match->partner[SIDE_NEW][i] != NO_ID &&
		    !match->judged[SIDE_NEW][i].is_displaced)
			add_removed_rows(alignment, match, match->partner[SIDE_NEW][i] + 1);
	}
	alignment->unnamed_calls = match->unnamed_calls;
	alignment->unknown_constants = match->unknown_constants;
	alignment->unknown_operands = match->unknown_operands;
	for (int side = 0; side < SIDE_COUNT; side++)
		alignment->loop_mate[side] =
			arena_copy(&alignment->arena, match->loop_mate[side],
		                   sides[side].graph->loop_count * sizeof(uint32_t));
}

void alignment_init(struct alignment *alignment, const struct align_input inputs[SIDE_COUNT])
{
	static const struct attempt attempts[] = {
		{.out_of_order_too = true, .trusts_spelling = true},
		{FLOW_ORDER},
		{FLOW_ORDER, .out_of_order_too = true},
		{.out_of_order_too = true},
		{FLOW_ORDER, .out_of_order_too = true, .trusts_spelling = true},
		{.trusts_spelling = true},
		{NO_ORDER, .out_of_order_too = true},
		{NO_ORDER, .out_of_order_too = true, .trusts_spelling = true},
		{SAME_PLACES},
	};
	*alignment = (struct alignment){0};
	CLEANUP(arena_deinit) struct arena scratch = {0};
	struct align_side sides[SIDE_COUNT];
	for (int side = 0; side < SIDE_COUNT; side++)
		side_init(&sides[side], &inputs[side], &scratch);
	align_find_mates(sides, &scratch);

	struct match best = make_match(sides, attempts[0], &scratch);
	struct cost lowest = cost_of(&best);
	for (size_t i = 1; i < COUNT_OF(attempts) && !is_final(lowest); i++) {
		if (attempts[i].order == SAME_PLACES &&
		    sides[SIDE_BASE].code->count != sides[SIDE_NEW].code->count)
			continue;
		struct match match = make_match(sides, attempts[i], &scratch);
		struct cost cost = cost_of(&match);
		if (cost.edits < lowest.edits ||
		    (cost.edits == lowest.edits && cost.cosmetic < lowest.cosmetic)) {
			best = match;
			lowest = cost;
		}
	}
	lay_out_rows(alignment, &best);
	for (int side = 0; side < SIDE_COUNT; side++)
		values_deinit(&sides[side].values);
}

void alignment_deinit(struct alignment *alignment)
{
	arena_deinit(&alignment->arena);
}

const char *row_kind_name(enum row_kind kind)
{
	static const char *const names[] = {"same",    "renamed", "moved",
	                                    "changed", "removed", "added"};
	return names[kind];
}

const char *difference_name(enum difference difference)
{
	static const char *const names[] = {"polarity",  "pointer",  "place",    "operation",
	                                    "operand",   "constant", "callee",   "destination",
	                                    "data-flow", "order",    "reference"};
	return names[__builtin_ctz(difference)];
}
