// Which numbers in the code are addresses that differ from run to run, and which are constants?
//
// A number is taken for a pointer on evidence: where it lies in the address space, and what the
// code does with it. In doubt it is a constant, since a false change is better than a hidden one.
#pragma once

#include "analysis/values.h"

struct pointer_use {
	uint8_t operands; // Mask of those whose number is run-specific.
	bool is_piece; // Part of a pointer that takes several instructions to build.
	bool has_literal; // It loads a constant that lies among the code's own bytes.
	uint64_t literal; // That constant, or a hash of a wider one.
};

// One per instruction. `bytes` are the compilation's, or NULL.
struct pointer_use *pointers_find(const struct values *values, const uint8_t *bytes,
                                  struct arena *arena);
