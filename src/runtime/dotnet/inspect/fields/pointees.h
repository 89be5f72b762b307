// Follows what each register and stack slot points to through one compilation. Types come from the
// method's signature, the types of fields, allocations, and comparisons of an object's class.
#pragma once

#include "code/flow/class_proofs.h"
#include "runtime/dotnet/inspect/fields/layouts.h"
#include "runtime/dotnet/inspect/inspection.h"

struct pointees {
	struct inspection *inspection;
	struct pointee *by_value;
	bool *is_open; // By value: nothing is known against any type yet, as for null.
	bool *is_in_body; // By block: reached from the method's start, and so in no handler.
	register_set *clobbered; // By instruction: the registers that a call may have overwritten.
	struct class_proofs proofs;
};

// It lasts as long as the inspection's trace.
void pointees_init(struct pointees *pointees, struct inspection *inspection);
// What the base register of a memory operand points to.
struct pointee pointee_of_base(const struct pointees *pointees, uint32_t instruction,
                               uint32_t operand);
