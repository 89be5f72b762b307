// Remembers where code has shown an object to be of some class: by a test of its class, or by an
// access to a field that the bytecode names. An object never changes its class, so a proof holds
// wherever every path has passed it.
#pragma once

#include "runtime/hotspot/inspect/inspection.h"

enum {
	MAX_ROOTS = 64
};

// The values that one may have been copied from, on any path. They are neither copies nor merges.
struct value_roots {
	uint32_t values[MAX_ROOTS];
	uint32_t count; // 0 if there are too many.
};

struct value_roots roots_of(const struct values *values, uint32_t start);

// A memory operand that may be a field of an object.
struct access {
	uint32_t instruction;
	const struct operand *operand; // NULL if the instruction cannot be accessing a field.
	uint32_t object; // The same value for every copy of the pointer, compressed or not.
	int64_t offset;
};

struct access access_of(const struct inspection *inspection, uint32_t instruction);

struct proof {
	uint32_t object; // As in struct access.
	uint64_t klass;
	uint32_t block, instruction; // It holds from this instruction on, which is in this block.
	uint32_t next; // Another proof about the object, or NO_ID.
};

// Set `inspection` and zero the rest.
struct proofs {
	const struct inspection *inspection;
	VEC(struct proof) all;
	struct id_map first_about; // By object.
	uint64_t *on_entry; // For each block, a bit for each proof that holds there.
};

void proofs_add(struct proofs *proofs, uint32_t object, uint64_t klass, uint32_t instruction);
// Adds the tests of classes, and works out where each proof holds.
void proofs_complete(struct proofs *proofs);
// The proof after `previous` about the access's object that holds there, or NULL. Start with NULL.
const struct proof *proofs_next(const struct proofs *proofs, const struct access *access,
                                const struct proof *previous);
void proofs_deinit(struct proofs *proofs);
