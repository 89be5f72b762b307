// This folder decides, by the names that their runtimes gave, whether two instructions in two
// profiles refer to the same things and call the same functions.
#pragma once

#include "code/disassembly.h"

enum name_verdict {
	NAMES_UNKNOWN, // One side lacks a name, or the two are not of a sort that can be compared.
	NAMES_SAME,
	NAMES_DIFFER
};

// The reference of `other` that plays the same part as `reference`, or NULL.
const struct reference *counterpart_in(const struct instruction *other,
                                       const struct reference *reference);
// Either may be NULL.
enum name_verdict compare_references(const struct reference *a, const struct reference *b);

// The reference that stands for the operand's number, or NULL. A field's offset is a constant.
const struct reference *reference_for(const struct instruction *instruction, uint32_t operand);
// The method that a call names in the source, if its runtime says so; or NULL. Unlike the call's
// target, it does not depend on how the call is linked at the moment.
const struct reference *declared_callee(const struct instruction *call);

// Whether the two compilations have exactly the same references.
bool have_same_references(const struct code *a, const struct code *b);
