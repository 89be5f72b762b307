// Emulates one of the runtime's stubs, an instruction at a time, to see where it leads and which
// numbers it loads. It knows no stub's layout, so one walk serves every version and both
// architectures.
#pragma once

#include "isa/insn.h"
#include "record/inspect/target.h"

struct stub_walk {
	struct target *target;
	uint64_t address; // Of the next instruction.
	bool takes_branches; // Otherwise every conditional branch falls through.

	// What the last step did.
	bool has_jumped;
	uint64_t loaded[2]; // The numbers that it put in registers, or 0.
	uint8_t loaded_into; // The register of the first.
	uint64_t cell; // The fixed address that it read, or 0.

	uint64_t registers[REG_VECTOR]; // 0 if unknown.
	unsigned steps;
};

// False once the way on is unknown, or the code does what no stub does.
bool stub_walk_step(struct stub_walk *walk);
