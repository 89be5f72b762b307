// Which numbers in the code are addresses that differ from run to run, and which are constants?
//
// Where the runtime was asked, its answers decide. Elsewhere a number is taken for a pointer on
// evidence: where it lies in the address space, and what the code does with it. In doubt it is then
// a constant, since a false change is better than a hidden one.
#pragma once

#include "base/containers/map.h"
#include "code/flow/values.h"

struct pointer_use {
	uint8_t operands; // A bit for each operand whose number differs from run to run.
	bool may_point; // Its second operand counts as a pointer if its partner's does.
	bool is_piece; // Part of a pointer that takes several instructions to build.
	bool is_inline_cache; // A virtual call that is patched to suit the class that it meets.
	bool rebases; // See `rebases` in struct pointer_idioms.
	bool has_literal; // The instruction's `constant` is known, and no pointer.
};

// Searches the profile's other code for the address range of this runtime's heap, and adds that to
// `heap`.
void pointers_find_heap(const struct disassembly *code, struct profile *profile,
                        struct id_map *heap);
// Whether that helps to guess the pointers in this code.
bool pointers_need_heap(const struct disassembly *code);

struct pointer_clues {
	bool uses_facts; // Nothing is guessed. Both sides of a diff must be treated alike.
	const struct id_map *heap; // From pointers_find_heap; or NULL.
	const bool *is_lazy; // From complete_lazy_links; or NULL.
};

// One per instruction.
struct pointer_use *pointers_find(const struct values *values, const struct pointer_clues *clues,
                                  struct arena *arena);
