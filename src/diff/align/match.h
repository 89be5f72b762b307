// The state that the steps of an alignment share.
//
// An alignment first pairs the instructions of the two sides, by heuristics. It then judges each
// pair by exact rules, so a poor pairing can show too many changes, but never too few. A paired
// instruction's "partner" is its counterpart on the other side. A strand (code/flow/strands.h) has
// a "mate" instead, and "layout" means padding and plain jumps.
#pragma once

#include "diff/align/align.h"
#include "diff/pairs/equal_keys.h"
#include "diff/pointers/pointers.h"

// Hashes that ignore register names, stack slots and run-specific pointers.
struct fingerprint {
	uint64_t operation; // The mnemonic alone.
	uint64_t shape; // The mnemonic, the kinds of the operands and any constants.
	uint64_t inputs; // The shapes of what it reads; 0 if it reads nothing.
	// Its shape, and the shapes of all the instructions that its inputs derive from.
	uint64_t ancestry;
	uint64_t users; // The shapes of what reads it; 0 if nothing does.
	uint64_t descent; // The shapes of all the instructions that its result flows into.
	uint64_t memory; // Its memory operand's shape and inputs; 0 if it has none.
	// These two hash the instruction as it is written, except for a branch's destination. A
	// pointer is hashed by its name.
	uint64_t registers, spelling;
};

struct align_side {
	const struct disassembly *code;
	const struct flow_graph *graph;
	struct strands strands;
	struct values values;
	const struct pointer_use *pointers;
	struct fingerprint *prints;
	uint32_t traps;
	bool is_other_build, may_be_other_instantiation, uses_facts;
	uint32_t *mate; // By strand: its likely counterpart, or NO_ID.
};

struct judgement {
	uint16_t differences;
	uint8_t changed_operands, renamed_operands;
	bool is_displaced; // Paired out of order, with an instruction somewhere else.
	bool is_edit; // It is a jump that counts as a change, because it alters where control goes.
};

// One way to pair the instructions. Arrays are by instruction.
struct match {
	struct align_side *sides;
	struct arena *arena;
	uint32_t *partner[SIDE_COUNT];
	struct judgement *judged[SIDE_COUNT]; // Partners have the same `differences`.
	uint32_t *loop_mate[SIDE_COUNT];
	bool trusts_spelling; // First pairs the instructions whose text is the same.
	bool paths_differ; // Control flow was edited, or is known on one side only.
	uint32_t unnamed_calls, unknown_constants, unknown_operands;
};

struct sequence {
	const uint32_t *items; // Instructions.
	uint32_t count;
};

static inline const struct insn *side_insn(const struct align_side *side, uint32_t instruction)
{
	return &side->code->instructions[instruction].insn;
}

static inline bool side_is_layout(const struct align_side *side, uint32_t instruction)
{
	return side->strands.strand_of[instruction] == NO_ID;
}

// The number of loops around it.
static inline uint32_t side_depth(const struct align_side *side, uint32_t instruction)
{
	uint32_t loop = side->graph->blocks[side->graph->block_of[instruction]].loop;
	return loop == NO_ID ? 0 : side->graph->loops[loop].depth;
}

// Pairs two instructions, and unpairs each from any earlier partner.
void match_pair(struct match *match, uint32_t base, uint32_t new_one);
void match_part(struct match *match, enum side side, uint32_t instruction);
// Notes a difference on an instruction and its partner.
void match_note(struct match *match, enum side side, uint32_t instruction, unsigned differences);

// The steps, in order.
void align_take_fingerprints(struct align_side *side, struct arena *arena);
void align_find_mates(struct align_side *sides, struct arena *arena);
void align_sequences(struct match *match, const struct sequence sequences[SIDE_COUNT]);
void align_pair_out_of_order(struct match *match);
void align_pair_layout(struct match *match);
void align_judge_operations(struct match *match);
void align_judge_control(struct match *match);
void align_judge_data(struct match *match);
void align_judge_order(struct match *match);
// Finds the instructions that moved to another loop. `was_rerouted` says that some edge leads
// elsewhere now. Without that, an added or removed branch is the cause, and it has its own row
// already.
void align_judge_loops(struct match *match, bool was_rerouted);
