#include "code/flow/graph.h"

#include "code/flow/loops.h"
#include "code/idioms.h"
#include "code/scan/jump_table.h"
#include "code/scan/throws.h"
#include "isa/isa.h"

#include <string.h>

struct builder {
	struct flow_graph *graph;
	const struct instruction *instructions;
	uint32_t count;
	bool *is_target, *stops; // By instruction.
	VEC(struct flow_edge) edges;
	VEC(uint32_t) open_jumps; // Blocks that end in an indirect jump without a table.
};

static void mark_incomplete(struct flow_graph *graph, const char *why)
{
	if (!graph->incomplete)
		graph->incomplete = why;
}

static void find_targets(struct builder *builder)
{
	for (uint32_t i = 0; i < builder->count; i++) {
		const struct instruction *from = &builder->instructions[i];
		builder->is_target[i] |= from->is_way_back;
		if (from->jump != NO_ID)
			builder->is_target[from->jump] = true;
		for (uint32_t k = 0; k < from->table_size; k++)
			builder->is_target[from->table[k]] = true;
		if (from->jumps_inside)
			mark_incomplete(builder->graph, "a branch leads into an instruction");
	}
}

static bool falls_through(const struct builder *builder, uint32_t index)
{
	enum flow flow = builder->instructions[index].insn.flow;
	return flow == FLOW_NEXT || flow == FLOW_BRANCH ||
	       (flow == FLOW_CALL && !builder->stops[index]);
}

static bool is_filler(const struct instruction *instruction)
{
	return (instruction->insn.traits & INSN_PADDING || instruction->insn.flow == FLOW_TRAP) &&
	       !(instruction->percent > 0);
}

static bool starts_block(const struct builder *builder, uint32_t index, const struct block *current)
{
	const struct instruction *at = &builder->instructions[index];
	if (!current || builder->is_target[index] || at->follows_gap)
		return true;
	if (current->is_padding)
		return !is_filler(at);
	// A trap stays with the call that it follows.
	if (at[-1].insn.flow == FLOW_CALL && at->insn.flow == FLOW_TRAP)
		return false;
	return at[-1].insn.flow == FLOW_BRANCH || !falls_through(builder, index - 1);
}

static void split_blocks(struct builder *builder)
{
	struct flow_graph *graph = builder->graph;
	AUTO_VEC VEC(struct block) blocks = {0};
	for (uint32_t i = 0; i < builder->count; i++) {
		const struct instruction *at = &builder->instructions[i];
		if (starts_block(builder, i, i ? vec_last(&blocks) : NULL)) {
			bool reached = !i || builder->is_target[i] ||
			               (!at->follows_gap && !vec_last(&blocks)->is_padding &&
			                falls_through(builder, i - 1));
			vec_push(&blocks, (struct block){.first = i,
			                                 .loop = NO_ID,
			                                 .is_padding = !reached && is_filler(at)});
		}
		struct block *block = vec_last(&blocks);
		block->count++;
		block->samples = count_add(block->samples, at->samples);
		if (at->samples_inside > 0)
			block->samples = count_add(block->samples, at->samples_inside);
		block->weight = count_add(block->weight, at->weight);
		block->percent += at->percent;
		graph->block_of[i] = (uint32_t)blocks.count - 1;
	}
	graph->block_count = (uint32_t)blocks.count;
	graph->blocks =
		arena_copy(&graph->arena, blocks.items, blocks.count * sizeof(struct block));
}

static void add_edge(struct builder *builder, uint32_t from, uint32_t instruction,
                     enum edge_kind kind)
{
	vec_push(&builder->edges, (struct flow_edge){.from = from,
	                                             .to = builder->graph->block_of[instruction],
	                                             .kind = kind});
}

// Cases that share a destination get one edge: `last_from` remembers which blocks have theirs.
static void add_table_edges(struct builder *builder, uint32_t from, const struct instruction *jump,
                            uint32_t *last_from)
{
	for (uint32_t k = 0; k < jump->table_size; k++) {
		uint32_t to = builder->graph->block_of[jump->table[k]];
		if (last_from[to] != from + 1)
			add_edge(builder, from, jump->table[k], EDGE_TABLE);
		last_from[to] = from + 1;
	}
}

static bool is_indirect(const struct insn *jump)
{
	return jump->flow == FLOW_JUMP && !jump->has_target && jump->operand_count &&
	       (jump->operands[0].kind == OPERAND_REGISTER ||
	        jump->operands[0].kind == OPERAND_MEMORY);
}

// For a jump or branch that leads to no instruction here.
static enum block_exit exit_by_jump(struct builder *builder, uint32_t block,
                                    const struct instruction *jump)
{
	const struct disassembly *disassembly = builder->graph->disassembly;
	if (jump->insn.flow == FLOW_JUMP && jump_leads_to_throw(jump))
		return EXIT_THROW;
	if (jump->target)
		return EXIT_TAIL_CALL;
	if (is_indirect(&jump->insn)) {
		vec_push(&builder->open_jumps, block);
		return EXIT_UNKNOWN;
	}
	if (disassembly->is_fragment)
		return EXIT_UNKNOWN;
	if (disassembly->is_listing ||
	    jump->insn.target - disassembly->address >= disassembly->size)
		return EXIT_TAIL_CALL;
	mark_incomplete(builder->graph, "a branch leads to bytes that are no instruction");
	return EXIT_UNKNOWN;
}

static void connect_block(struct builder *builder, uint32_t id, uint32_t *last_from)
{
	struct block *block = &builder->graph->blocks[id];
	uint32_t last = block->first + block->count - 1;
	const struct instruction *end = &builder->instructions[last];
	if (falls_through(builder, last)) {
		if (last + 1 < builder->count && !end[1].follows_gap) {
			add_edge(builder, id, last + 1, EDGE_FALL_THROUGH);
		} else {
			block->exit = EXIT_UNKNOWN;
			mark_incomplete(builder->graph,
			                "the code runs on past what is known of it");
		}
	}
	if (end->jump != NO_ID)
		add_edge(builder, id, end->jump, EDGE_TAKEN);
	else if (end->table)
		add_table_edges(builder, id, end, last_from);
	else if (end->insn.flow == FLOW_JUMP || end->insn.flow == FLOW_BRANCH)
		block->exit = exit_by_jump(builder, id, end);
	else if (end->insn.flow == FLOW_RETURN)
		block->exit = EXIT_RETURN;
	else if (end->insn.flow == FLOW_TRAP || builder->stops[last])
		block->exit = EXIT_THROW;
}

// Native code that pushes on entry must take its frame down again before a tail call.
static bool keeps_its_frame(const struct builder *builder, const struct block *block)
{
	const struct disassembly *code = builder->graph->disassembly;
	register_set stack_pointer = REG_BIT(isa_abi(code->arch)->stack_pointer);
	bool pushes = false, pops = false;
	for (uint32_t i = 0; i < builder->graph->blocks[0].count; i++) {
		const struct insn *insn = &builder->instructions[i].insn;
		if (insn->flow == FLOW_NEXT && insn->writes & stack_pointer)
			pushes = insn->traits & INSN_STORE ||
			         (pushes && !strcmp(insn->mnemonic, "sub"));
	}
	for (uint32_t i = block->first; i < block->first + block->count; i++) {
		const struct insn *insn = &builder->instructions[i].insn;
		pops |= insn->flow == FLOW_NEXT && insn->writes & stack_pointer;
	}
	return code->runtime == &native_runtime && pushes && !pops;
}

// Whether the block's indirect jump picks a place in this code, rather than a function to go on in.
static bool may_be_switch(const struct builder *builder, const struct block *block)
{
	const struct abi *abi = isa_abi(builder->graph->disassembly->arch);
	uint32_t count = MIN_OF(block->count, JUMP_TABLE_WINDOW);
	const struct insn *window[JUMP_TABLE_WINDOW];
	bool computed = false, left_frame = false;
	const struct insn *jump = &builder->instructions[block->first + block->count - 1].insn;
	for (uint32_t i = 0; i < count; i++) {
		const struct insn *insn =
			&builder->instructions[block->first + block->count - count + i].insn;
		window[i] = insn;
		if (insn->flow != FLOW_NEXT)
			left_frame = false;
		else if (insn->writes & REG_BIT(abi->stack_pointer))
			left_frame = !(insn->traits & INSN_STORE);
		if (insn != jump && jump->operands[0].kind == OPERAND_REGISTER &&
		    insn->writes & jump->reads)
			computed = !(insn->traits & (INSN_LOAD | INSN_COPY)) &&
			           strncmp(insn->mnemonic, "mov", 3) != 0;
	}
	struct jump_table table;
	return jump_table_recognise(window, count, &table) || (computed && !left_frame) ||
	       keeps_its_frame(builder, block);
}

// Where a switch's table lies outside the bytes, guesses that each block with no way in is a case
// of the nearest switch before it. A loop around the switch then stays a loop.
static void settle_open_jumps(struct builder *builder)
{
	struct flow_graph *graph = builder->graph;
	AUTO_VEC VEC(uint32_t) switches = {0};
	vec_each(id, &builder->open_jumps) {
		if (may_be_switch(builder, &graph->blocks[*id]))
			vec_push(&switches, *id);
		else
			graph->blocks[*id].exit = EXIT_TAIL_CALL;
	}
	if (!switches.count)
		return;
	mark_incomplete(graph, "an indirect jump's table is not among the bytes");
	AUTO_FREE bool *reached = xcalloc(graph->block_count, sizeof(bool));
	vec_each(edge, &builder->edges)
		reached[edge->to] = true;
	const struct code_idioms *idioms = code_idioms_of(graph->disassembly);
	size_t nearest = 0;
	for (uint32_t id = 1; id < graph->block_count; id++) {
		while (nearest + 1 < switches.count && switches.items[nearest + 1] < id)
			nearest++;
		const struct block *block = &graph->blocks[id];
		if (!reached[id] && !block->is_padding && switches.items[nearest] != id &&
		    !(idioms->is_call_stub && idioms->is_call_stub(graph->disassembly, block)))
			vec_push(&builder->edges,
			         (struct flow_edge){switches.items[nearest], id, EDGE_TABLE, true});
	}
}

static void index_edges(struct builder *builder)
{
	struct flow_graph *graph = builder->graph;
	graph->edge_count = (uint32_t)builder->edges.count;
	graph->edges = arena_new(&graph->arena, struct flow_edge, graph->edge_count);
	uint32_t *in_edges = arena_new(&graph->arena, uint32_t, graph->edge_count);
	vec_each(edge, &builder->edges) {
		graph->blocks[edge->from].edge_count++;
		graph->blocks[edge->to].in_edge_count++;
	}
	uint32_t out = 0, in = 0;
	for (uint32_t id = 0; id < graph->block_count; id++) {
		struct block *block = &graph->blocks[id];
		block->is_entry = !id || (!block->in_edge_count && !block->is_padding);
		block->first_edge = out;
		block->in_edges = in_edges + in;
		out += block->edge_count;
		in += block->in_edge_count;
		block->edge_count = block->in_edge_count = 0;
	}
	vec_each(edge, &builder->edges) {
		struct block *from = &graph->blocks[edge->from], *to = &graph->blocks[edge->to];
		uint32_t id = from->first_edge + from->edge_count++;
		graph->edges[id] = *edge;
		in_edges[to->in_edges - in_edges + to->in_edge_count++] = id;
	}
}

static const struct instruction *last_of(const struct flow_graph *graph, const struct block *block)
{
	return &graph->disassembly->instructions[block->first + block->count - 1];
}

static bool branches_out_to_throw(const struct flow_graph *graph, const struct block *block)
{
	return block->exit == EXIT_TAIL_CALL && jump_leads_to_throw(last_of(graph, block));
}

// Finds the blocks from which every path ends in a throw, working backwards. A block in a loop is
// never one, since the loop may run for ever.
static void find_throwing_blocks(struct flow_graph *graph)
{
	AUTO_FREE uint32_t *throwing_edges = xcalloc(graph->block_count, sizeof(uint32_t));
	AUTO_VEC VEC(uint32_t) pending = {0};
	for (uint32_t id = 0; id < graph->block_count; id++)
		if (graph->blocks[id].exit == EXIT_THROW)
			vec_push(&pending, id);
	while (pending.count) {
		struct block *block = &graph->blocks[pending.items[--pending.count]];
		block->throws = true;
		for (uint32_t i = 0; i < block->in_edge_count; i++) {
			uint32_t id = graph->edges[block->in_edges[i]].from;
			const struct block *from = &graph->blocks[id];
			if (++throwing_edges[id] == from->edge_count &&
			    (from->exit == EXIT_NONE || branches_out_to_throw(graph, from)))
				vec_push(&pending, id);
		}
	}
	for (uint32_t id = 0; id < graph->block_count; id++) {
		struct block *block = &graph->blocks[id];
		block->is_guard = last_of(graph, block)->insn.flow == FLOW_BRANCH &&
		                  !block->throws &&
		                  (throwing_edges[id] || branches_out_to_throw(graph, block));
	}
}

void flow_graph_init(struct flow_graph *graph, const struct disassembly *disassembly)
{
	*graph = (struct flow_graph){.disassembly = disassembly};
	if (!disassembly->count) {
		graph->incomplete = "its code is not in the profile";
		return;
	}
	if (disassembly->is_fragment)
		graph->incomplete = "the listing is only a part of the code";
	AUTO_FREE bool *is_target = xcalloc(disassembly->count, sizeof(bool));
	AUTO_FREE bool *stops = xcalloc(disassembly->count, sizeof(bool));
	struct builder builder = {.graph = graph,
	                          .instructions = disassembly->instructions,
	                          .count = disassembly->count,
	                          .is_target = is_target,
	                          .stops = stops};
	graph->block_of = arena_new(&graph->arena, uint32_t, disassembly->count);
	find_targets(&builder);
	throws_find_calls(disassembly, is_target, stops);
	split_blocks(&builder);

	AUTO_FREE uint32_t *last_from = xcalloc(graph->block_count, sizeof(uint32_t));
	for (uint32_t id = 0; id < graph->block_count; id++)
		if (!graph->blocks[id].is_padding)
			connect_block(&builder, id, last_from);
	settle_open_jumps(&builder);
	index_edges(&builder);
	vec_deinit(&builder.edges);
	vec_deinit(&builder.open_jumps);

	find_throwing_blocks(graph);
	loops_find(graph);
}

bool flow_graph_loop_contains(const struct flow_graph *graph, uint32_t loop, uint32_t block)
{
	for (uint32_t at = graph->blocks[block].loop; at != NO_ID; at = graph->loops[at].parent)
		if (at == loop)
			return true;
	return false;
}

void flow_graph_deinit(struct flow_graph *graph)
{
	arena_deinit(&graph->arena);
	*graph = (struct flow_graph){0};
}

void flow_graph_mark_reached(const struct flow_graph *graph, uint32_t start, bool *reached)
{
	AUTO_VEC VEC(uint32_t) pending = {0};
	vec_push(&pending, start);
	reached[start] = true;
	while (pending.count) {
		const struct block *block = &graph->blocks[pending.items[--pending.count]];
		for (uint32_t i = 0; i < block->edge_count; i++) {
			uint32_t to = graph->edges[block->first_edge + i].to;
			if (!reached[to])
				vec_push(&pending, to);
			reached[to] = true;
		}
	}
}
