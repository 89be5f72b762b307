// Seeded edits of a function, made on its text and so independent of how a diff reads it.
#pragma once

#include "support/assembly.h"

struct mutation {
	struct assembly *function; // Edited in place.
	struct arena *arena; // For new texts.
	uint64_t *random;
	uint32_t row; // Set to the one that was edited.
};

// Each returns false if it found nothing to edit.
typedef bool mutator(struct mutation *mutation);

// These leave the meaning alone.
mutator permute_registers, shift_addresses, change_pointers, reorder_blocks, reschedule;
// These do not.
mutator insert_instruction, delete_instruction, change_opcode, change_constant, change_destination,
	change_source;
