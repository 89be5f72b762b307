// Which place in the stack frame an instruction names, whether it counts from the stack pointer
// or the frame pointer and however far either has moved.
#pragma once

#include "code/flow/strands.h"

enum frame_use {
	FRAME_UNUSED,
	FRAME_SLOT, // It loads or stores there.
	FRAME_ADDRESS, // It takes the address, or indexes from it.
};

enum {
	NO_OPERAND = 0xff
};

struct frame_reference {
	uint8_t use; // enum frame_use.
	uint8_t operand; // The one with the displacement; NO_OPERAND for push and pop.
	uint8_t base_operand; // The one with the register.
	bool in_caller; // At or above the stack pointer on entry: an argument, or an OSR frame.
	bool is_inherited; // Below a frame pointer that was set before entry, as in OSR code.
	// The offset from the stack pointer on entry. If that is unknown, as after the stack was
	// aligned, it counts from an arbitrary distant point.
	int64_t place;
};

// One per instruction.
struct frame_reference *stack_frame_references(const struct strands *strands, struct arena *arena);

// True if its memory operand also changes the base register, as arm64's may.
bool operand_writes_back(const struct operand *operand);
