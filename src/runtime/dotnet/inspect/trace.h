// Follows registers back through a compilation, to the constants and loads that filled them.
// A value is an index as in code/flow/values.h. Every function accepts NO_ID, and gives it or false
// when it cannot tell.
#pragma once

#include "code/flow/values.h"

struct trace {
	const struct disassembly *code;
	struct arena arena;
	struct flow_graph graph;
	struct strands strands;
	struct values values;
};

enum {
	MAX_PIECES = 6,
	MAX_ARGUMENT_REGISTERS = 8,
};

// A constant, with the operands that spell it: one on x86-64, and often several on arm64.
struct constant {
	uint64_t number;
	struct piece {
		uint32_t instruction, operand;
	} pieces[MAX_PIECES];
	uint32_t piece_count;
};

// The place that an instruction reads or writes.
struct place {
	uint32_t operand;
	uint32_t base; // The value that `offset` is added to, past any copies; or NO_ID.
	int64_t offset;
	bool is_fixed;
	struct constant address; // If it is fixed. Its pieces are those of the base.
};

void trace_init(struct trace *trace, const struct disassembly *code);
void trace_deinit(struct trace *trace);

// The value of a register operand, or the one that the instruction puts in its first operand.
uint32_t trace_operand(const struct trace *trace, uint32_t instruction, uint32_t operand);
uint32_t trace_result(const struct trace *trace, uint32_t instruction);
// The value that the code just before a call puts in a register.
uint32_t trace_argument(const struct trace *trace, uint32_t call, uint8_t reg);
// The same for the register of an argument, counting from 0.
uint32_t trace_nth_argument(const struct trace *trace, uint32_t call, unsigned index);
// REG_NONE if an integer argument at that place is passed on the stack.
uint8_t argument_register(enum arch arch, unsigned index);

// The instruction that computed the value, before any copies.
uint32_t trace_maker(const struct trace *trace, uint32_t value);
bool trace_constant(const struct trace *trace, uint32_t value, struct constant *out);
// False for an instruction that has no place, or one with an index register.
bool trace_place(const struct trace *trace, uint32_t instruction, struct place *out);
// Where a value was loaded from.
bool trace_load(const struct trace *trace, uint32_t value, struct place *out);
// Where a call or jump gets its destination from.
bool trace_destination_cell(const struct trace *trace, uint32_t call, struct place *out);
