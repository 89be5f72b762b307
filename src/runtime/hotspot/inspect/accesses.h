// Finds the object that an instruction reads or writes, and the one whose class a comparison tests.
#pragma once

#include "code/flow/class_proofs.h"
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

// Its context is the inspection, and its objects are as in struct access.
class_test_reader java_read_class_test;
