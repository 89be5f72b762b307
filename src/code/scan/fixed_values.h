// arm64 builds an address or a large number in several instructions, which a compiler may move far
// from their use. This finds what a register holds at an instruction, if all paths there agree.
#pragma once

#include "code/disassembly.h"

// Set `code` and zero the rest. The disassembly's jumps must have been linked.
struct fixed_values {
	const struct disassembly *code;
	// What jumps to instruction i is in `jumps`, from first_jump[i] up to first_jump[i + 1].
	// The index after the last instruction has the indirect jumps whose table is unknown.
	uint32_t *first_jump, *jumps;
	// The steps of all searches so far. A limit keeps crafted code from taking long.
	uint64_t steps;
};

// The value of a general register just before the instruction runs. False if it is not fixed, and
// on x86-64.
bool fixed_value_before(struct fixed_values *values, uint32_t instruction, uint8_t reg,
                        uint64_t *out);
// The branch or jump that is the only way to the instruction, or NO_ID.
uint32_t only_jump_to(struct fixed_values *values, uint32_t instruction);
void fixed_values_deinit(struct fixed_values *values);
