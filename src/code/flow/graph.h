// This folder analyses how control and values flow through a compilation. It all starts from the
// graph here: the basic blocks, loops and guards of a disassembly. Calls do not end blocks unless
// they cannot return.
#pragma once

#include "code/disassembly.h"

enum edge_kind {
	EDGE_FALL_THROUGH,
	EDGE_TAKEN,
	EDGE_TABLE
};

struct flow_edge {
	uint32_t from, to; // Blocks.
	enum edge_kind kind;
	// From a switch whose table is not in the bytes to code that nothing else reaches. The
	// graph is then incomplete.
	bool guessed;
};

enum block_exit {
	EXIT_NONE,
	EXIT_RETURN,
	EXIT_TAIL_CALL, // A jump out of the compilation. A conditional one has a successor too.
	EXIT_THROW, // A trap, a deoptimisation, or a call that does not return.
	EXIT_UNKNOWN, // An indirect jump that was not understood, or the end of a fragment.
};

struct block {
	uint32_t first, count; // Instructions.
	uint32_t first_edge, edge_count; // Its out-edges, in flow_graph.edges.
	const uint32_t *in_edges;
	uint32_t in_edge_count;
	enum block_exit exit;
	bool throws; // Every path from it ends in EXIT_THROW.
	bool is_guard; // Ends in a conditional branch with one side that can only throw.
	bool is_entry; // Block 0, or code that no edge leads to: a handler or second entry.
	bool is_padding; // Only nops or traps that nothing reaches.
	uint32_t loop; // The innermost that holds it, or NO_ID.
	int64_t samples, weight;
	double percent;
};

// Loops nest by their shape, not by dominance: an OSR entry jumps into the middle of a nest.
// Figures include inner loops.
struct loop {
	uint32_t header; // A block.
	uint32_t parent; // A lower number, or NO_ID.
	uint32_t depth; // From 1.
	uint32_t instructions, guards;
	int64_t samples;
	double percent;
};

struct flow_graph {
	struct arena arena;
	const struct disassembly *disassembly; // Borrowed.
	struct block *blocks; // In address order.
	struct flow_edge *edges;
	struct loop *loops; // Each before its inner loops, otherwise in address order.
	uint32_t block_count, edge_count, loop_count;
	uint32_t *block_of; // By instruction.
	const char *incomplete; // Why some edges may be missing, or NULL.
};

void flow_graph_init(struct flow_graph *graph, const struct disassembly *disassembly);
bool flow_graph_loop_contains(const struct flow_graph *graph, uint32_t loop, uint32_t block);
// Accepts a zeroed struct.
void flow_graph_deinit(struct flow_graph *graph);

// Sets `reached` for the block and all that it leads to, stopping at those already set.
void flow_graph_mark_reached(const struct flow_graph *graph, uint32_t start, bool *reached);
