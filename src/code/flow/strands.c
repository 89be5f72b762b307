#include "code/flow/strands.h"

#include "base/containers/vec.h"
#include "code/idioms.h"

#include <string.h>

#define UNVISITED (NO_ID - 1)

uint32_t *arena_ids(struct arena *arena, size_t count)
{
	return memset(arena_new(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
}

static const struct instruction *instruction_at(const struct strands *strands, uint32_t index)
{
	return &strands->graph->disassembly->instructions[index];
}

static bool is_call_stub(const struct disassembly *code, const struct block *block)
{
	const struct code_idioms *idioms = code_idioms_of(code);
	return idioms->is_call_stub && block->first && !block->in_edge_count &&
	       idioms->is_call_stub(code, block);
}

static bool is_layout(const struct strands *strands, uint32_t index)
{
	const struct instruction *instruction = instruction_at(strands, index);
	const struct block *block = &strands->graph->blocks[strands->graph->block_of[index]];
	bool ends_call = instruction->insn.flow == FLOW_TRAP && index > block->first &&
	                 instruction[-1].insn.flow == FLOW_CALL;
	return (instruction->insn.traits & INSN_PADDING) || is_plain_jump(instruction) ||
	       block->is_padding || ends_call || is_call_stub(strands->graph->disassembly, block);
}

uint32_t strands_fall_through(const struct strands *strands, uint32_t instruction)
{
	const struct flow_graph *graph = strands->graph;
	const struct block *block = &graph->blocks[graph->block_of[instruction]];
	if (instruction + 1 < block->first + block->count)
		return instruction + 1;
	for (uint32_t i = 0; i < block->edge_count; i++) {
		const struct flow_edge *edge = &graph->edges[block->first_edge + i];
		if (graph->blocks[edge->to].first == instruction + 1 &&
		    instruction_at(strands, instruction)->insn.flow != FLOW_JUMP)
			return instruction + 1;
	}
	return NO_ID;
}

static uint32_t layout_step(const struct strands *strands, uint32_t index)
{
	const struct instruction *instruction = instruction_at(strands, index);
	return is_plain_jump(instruction) ? instruction->jump
	                                  : strands_fall_through(strands, index);
}

static void find_landings(struct strands *strands, uint32_t count)
{
	uint32_t *landing = strands->landing;
	for (uint32_t i = 0; i < count; i++)
		landing[i] = is_layout(strands, i) ? UNVISITED : i;
	AUTO_VEC VEC(uint32_t) path = {0};
	for (uint32_t i = 0; i < count; i++) {
		uint32_t at = i;
		for (path.count = 0; at != NO_ID && landing[at] == UNVISITED;
		     at = layout_step(strands, at)) {
			landing[at] = NO_ID; // This ends the search if the jumps form a cycle.
			vec_push(&path, at);
		}
		vec_each(step, &path)
			landing[*step] = at == NO_ID ? NO_ID : landing[at];
	}
}

static uint32_t way_count(const struct instruction *instruction)
{
	return instruction->insn.flow == FLOW_BRANCH ? 2
	       : instruction->table                  ? instruction->table_size
	                                             : 1;
}

static uint32_t pass_layout(const struct strands *strands, uint32_t to)
{
	for (uint32_t at = to; at != NO_ID && strands->landing[at] != at && !strands->is_passed[at];
	     at = layout_step(strands, at))
		strands->is_passed[at] = true;
	return to == NO_ID ? NO_ID : strands->landing[to];
}

static uint32_t way_out(const struct strands *strands, uint32_t index, uint32_t way)
{
	const struct instruction *instruction = instruction_at(strands, index);
	uint32_t to;
	if (instruction->insn.flow == FLOW_BRANCH && way == (instruction->insn.condition & 1U))
		to = instruction->jump;
	else if (instruction->insn.flow != FLOW_BRANCH && instruction->table)
		to = instruction->table[way];
	else
		to = strands_fall_through(strands, index);
	return pass_layout(strands, to);
}

static bool runs_straight_on(const struct instruction *instruction)
{
	return instruction->insn.flow == FLOW_NEXT || instruction->insn.flow == FLOW_CALL;
}

// Counts the ways into each instruction. Exactly 1 means that it continues another's strand.
static void count_ways_in(const struct strands *strands, uint32_t count, uint32_t *ways_in)
{
	if (pass_layout(strands, 0) != NO_ID)
		ways_in[strands->landing[0]] = 2;
	for (uint32_t i = 0; i < count; i++) {
		const struct instruction *instruction = instruction_at(strands, i);
		for (uint32_t way = 0; strands->landing[i] == i && way < way_count(instruction);
		     way++) {
			uint32_t to = way_out(strands, i, way);
			if (to != NO_ID)
				ways_in[to] += runs_straight_on(instruction) ? 1 : 2;
		}
	}
	for (uint32_t i = 0; i < count; i++)
		if (is_plain_jump(instruction_at(strands, i)) && !strands->is_passed[i] &&
		    strands->landing[i] != NO_ID)
			ways_in[strands->landing[i]] += 2;
}

static void gather_strands(struct strands *strands, uint32_t count, struct arena *arena)
{
	AUTO_FREE uint32_t *ways_in = xcalloc(count, sizeof(*ways_in));
	count_ways_in(strands, count, ways_in);
	size_t most = 0;
	for (uint32_t i = 0; i < count; i++)
		most += strands->landing[i] == i;
	AUTO_FREE struct strand *found = xcalloc(most, sizeof(*found));
	uint32_t *members = arena_new(arena, uint32_t, most);
	// The second round is for cycles that nothing leads into.
	for (int round = 0; round < 2; round++) {
		for (uint32_t i = 0; i < count; i++) {
			if (strands->landing[i] != i || strands->strand_of[i] != NO_ID ||
			    (round == 0 && ways_in[i] == 1))
				continue;
			struct strand *strand = &found[strands->count];
			strand->members = members;
			uint32_t at = i;
			do {
				strands->strand_of[at] = strands->count;
				strands->place[at] = strand->count++;
				*members++ = at;
				at = runs_straight_on(instruction_at(strands, at))
				             ? way_out(strands, at, 0)
				             : NO_ID;
			} while (at != NO_ID && ways_in[at] == 1 &&
			         strands->strand_of[at] == NO_ID);
			strands->count++;
		}
	}
	strands->items = arena_copy(arena, found, strands->count * sizeof(*found));
}

static void link_strands(struct strands *strands, struct arena *arena)
{
	struct strand *items = strands->items;
	for (uint32_t s = 0; s < strands->count; s++) {
		uint32_t last = strand_last(&items[s]);
		items[s].successor_count = way_count(instruction_at(strands, last));
		uint32_t *successors = arena_ids(arena, items[s].successor_count);
		for (uint32_t way = 0; way < items[s].successor_count; way++) {
			uint32_t to = way_out(strands, last, way);
			if (to == NO_ID)
				continue;
			successors[way] = strands->strand_of[to];
			items[successors[way]].predecessor_count++;
		}
		items[s].successors = successors;
	}
	for (uint32_t s = 0; s < strands->count; s++) {
		items[s].predecessors = arena_new(arena, uint32_t, items[s].predecessor_count);
		items[s].predecessor_count = 0;
	}
	for (uint32_t s = 0; s < strands->count; s++) {
		for (uint32_t way = 0; way < items[s].successor_count; way++) {
			uint32_t to = items[s].successors[way];
			if (to != NO_ID)
				items[to].predecessors[items[to].predecessor_count++] = s;
		}
	}
}

// Appends what the root leads to, and was not seen before, to the order.
static void order_from(struct strands *strands, uint32_t root, uint32_t *next_way, uint32_t *done)
{
	if (next_way[root] != NO_ID)
		return;
	strands->items[root].is_root = true;
	uint32_t start = *done;
	AUTO_VEC VEC(uint32_t) stack = {0};
	vec_push(&stack, root);
	next_way[root] = 0;
	while (stack.count) {
		uint32_t s = *vec_last(&stack);
		if (next_way[s] == strands->items[s].successor_count) {
			strands->order[(*done)++] = s;
			stack.count--;
			continue;
		}
		uint32_t to = strands->items[s].successors[next_way[s]++];
		if (to != NO_ID && next_way[to] == NO_ID) {
			next_way[to] = 0;
			vec_push(&stack, to);
		}
	}
	for (uint32_t low = start, high = *done - 1; low < high; low++, high--) {
		uint32_t kept = strands->order[low];
		strands->order[low] = strands->order[high];
		strands->order[high] = kept;
	}
}

static void order_strands(struct strands *strands, struct arena *arena)
{
	strands->order = arena_new(arena, uint32_t, strands->count);
	uint32_t *next_way = arena_ids(arena, strands->count), done = 0;
	if (strands->entry != NO_ID)
		order_from(strands, strands->entry, next_way, &done);
	for (uint32_t s = 0; s < strands->count; s++)
		if (!strands->items[s].predecessor_count)
			order_from(strands, s, next_way, &done);
	for (uint32_t s = 0; s < strands->count; s++)
		order_from(strands, s, next_way, &done);
}

void strands_init(struct strands *strands, const struct flow_graph *graph, struct arena *arena)
{
	uint32_t count = graph->disassembly->count;
	*strands = (struct strands){.graph = graph,
	                            .strand_of = arena_ids(arena, count),
	                            .place = arena_ids(arena, count),
	                            .landing = arena_ids(arena, count),
	                            .is_passed = arena_new(arena, bool, count),
	                            .entry = NO_ID};
	if (!count)
		return;
	find_landings(strands, count);
	gather_strands(strands, count, arena);
	link_strands(strands, arena);
	if (strands->landing[0] != NO_ID)
		strands->entry = strands->strand_of[strands->landing[0]];
	order_strands(strands, arena);
}
