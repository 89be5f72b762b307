// What the steps of an alignment share. Pairing instructions is guesswork; judging the pairs is
// not, so a poor pairing can only show too many changes, never too few.
#pragma once

#include "diff/align/align.h"
#include "diff/pairs/equal_keys.h"
#include "diff/pointers/pointers.h"

// Hashes that ignore register names, stack slots and run-specific pointers.
struct fingerprint {
	uint64_t operation; // The mnemonic alone.
	uint64_t shape; // With operand kinds and constants.
	uint64_t inputs; // The shapes of what it reads; 0 if it reads nothing.
	uint64_t ancestry; // Its shape and, as far back as they go, its inputs'.
	uint64_t users; // The shapes of what reads it; 0 if nothing does.
	uint64_t descent; // The same, as far on as they go.
	uint64_t memory; // Its memory operand's shape and inputs; 0 if it has none.
	// These two ignore nothing but where branches lead. Names stand in for pointers.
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
	bool is_other_build, uses_facts;
	uint32_t *mate; // By strand: its likely counterpart, or NO_ID.
};

struct judgement {
	uint16_t differences;
	uint8_t changed_operands, renamed_operands;
	bool is_displaced; // Paired out of order, with an instruction somewhere else.
	bool is_edit; // Layout that does change where control goes.
};

// One way to pair the instructions. Arrays are by instruction.
struct match {
	struct align_side *sides;
	struct arena *arena;
	uint32_t *partner[SIDE_COUNT];
	struct judgement *judged[SIDE_COUNT]; // Partners have the same `differences`.
	uint32_t *loop_mate[SIDE_COUNT];
	bool trusts_spelling; // Takes instructions that read alike for partners, before all else.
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

// Pairs two instructions, parting each from any earlier partner.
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
// Part of judging control. Only a rerouted edge takes anchors into other loops: an added or
// removed branch may do so too, but that edit has its own row.
void align_judge_loops(struct match *match, bool was_rerouted);
