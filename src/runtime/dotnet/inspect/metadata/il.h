// Steps through the IL of a method (ECMA-335, II.25.4 and III).
#pragma once

#include "base/containers/arena.h"
#include "base/cursor.h"
#include "record/inspect/target.h"

enum il_opcode {
	IL_CALL = 0x28,
	IL_CALLVIRT = 0x6f,
	IL_NEWOBJ = 0x73,
	IL_LDSFLD = 0x7e,
	IL_LDSFLDA,
	IL_STSFLD,
};

struct il_instruction {
	uint32_t offset;
	uint32_t opcode; // Those of two bytes are 0xfeXX.
	uint32_t token; // Its operand, if that has four bytes.
};

// The instructions of the method whose header is at the address. Empty if they cannot be read.
struct cursor il_read(struct target *target, uint64_t header, struct arena *arena);
static inline bool il_is_call(struct il_instruction instruction)
{
	return instruction.opcode == IL_CALL || instruction.opcode == IL_CALLVIRT ||
	       instruction.opcode == IL_NEWOBJ;
}

// False at the end.
bool il_next(struct cursor *body, struct il_instruction *out);
