// Works out where code has shown an object to be of some class, such as by comparing its class with
// a constant. This is for runtimes in which an object never changes its class, so that a proof
// holds wherever every path has passed it.
#pragma once

#include "code/flow/values.h"

struct class_proof {
	uint32_t object; // A value. The caller picks one to stand for all copies of a pointer.
	uint64_t class; // Not 0.
	uint32_t instruction; // The proof holds from this one on.
	uint32_t next; // Another proof about the object, or NO_ID.
};

struct class_proofs {
	const struct values *values;
	struct arena *arena;
	struct class_proof *all;
	uint32_t count, capacity;
	uint32_t *first_about; // By value.
	uint64_t *on_entry; // For each block, a bit for each proof that holds there.
};

// What a `cmp` proves if it finds equality, taking that operand for the class of an object and the
// other for a constant. Only `object` and `class` are used, and a class of 0 proves nothing.
typedef struct class_proof class_test_reader(const void *context, uint32_t comparison,
                                             uint8_t operand);

void class_proofs_init(struct class_proofs *proofs, const struct values *values,
                       struct arena *arena);
// Adds a proof of another kind than a comparison.
void class_proofs_add(struct class_proofs *proofs, struct class_proof proof);
// Adds the comparisons, and works out where each proof holds.
void class_proofs_complete(struct class_proofs *proofs, class_test_reader *read_test,
                           const void *context);
// The proof after `previous` about the object that holds at the instruction, or NULL. Start with
// NULL.
const struct class_proof *class_proofs_next(const struct class_proofs *proofs, uint32_t object,
                                            uint32_t instruction,
                                            const struct class_proof *previous);
