// A flow graph that does not depend on the order in which the compiler placed the blocks.
//
// Padding and unconditional jumps are called "layout", and edges pass through them. A "strand" is
// like a basic block of the remaining instructions: a longest run with one entry and one exit,
// which may continue across jumps.
#pragma once

#include "code/flow/graph.h"

struct strand {
	const uint32_t *members; // Instructions, in the order that they run.
	uint32_t count;
	// Strands, or NO_ID for a way that leaves the code. A branch has two, in an order that
	// inverting it does not change.
	const uint32_t *successors;
	uint32_t successor_count;
	uint32_t *predecessors;
	uint32_t predecessor_count;
	bool is_root; // The entry, or code that no known edge leads to.
};

struct strands {
	const struct flow_graph *graph;
	struct strand *items; // In address order of their first instructions.
	uint32_t count;
	uint32_t *order; // Reverse postorder.
	uint32_t *strand_of; // By instruction; NO_ID for layout.
	uint32_t *place; // By instruction: its index among its strand's members.
	// By instruction: the first one from there on that is not layout, or NO_ID.
	uint32_t *landing;
	bool *is_passed; // By instruction: layout that some edge leads through.
	uint32_t entry; // A strand, or NO_ID.
};

void strands_init(struct strands *strands, const struct flow_graph *graph, struct arena *arena);

// The instruction, layout or not, that this one falls into; or NO_ID.
uint32_t strands_fall_through(const struct strands *strands, uint32_t instruction);

static inline uint32_t strand_last(const struct strand *strand)
{
	return strand->members[strand->count - 1];
}

static inline bool is_plain_jump(const struct instruction *instruction)
{
	return instruction->insn.flow == FLOW_JUMP && instruction->jump != NO_ID;
}

// An array of NO_ID.
uint32_t *arena_ids(struct arena *arena, size_t count);
