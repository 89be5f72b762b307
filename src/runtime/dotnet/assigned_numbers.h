// Finds the small numbers in code that the runtime hands out in the order in which it is asked, so
// that they differ between runs: slots of generic dictionaries, and the numbers of classes that
// have thread statics or generic statics. The sequences are those of
// coreclr/jit/helperexpansion.cpp, in .NET 8 and 10.
#pragma once

#include "code/flow/values.h"

struct operand_place {
	uint32_t instruction, operand;
};

struct dictionary_slot {
	struct operand_place reads[2];
	uint32_t read_count;
	uint32_t size_check; // `cmp SIZE, SLOT`, for a dictionary that may be too small; or NO_ID.
};

// The slot that a call to a lookup helper fills. It has no reads if they were not recognised.
struct dictionary_slot find_dictionary_slot(const struct values *values, uint32_t call);

// Sets a bit in `operands` for each operand that holds the number of a class's statics. That and
// `callees`, in which any may be NULL, are by instruction.
void find_statics_numbers(const struct values *values, const char *const *callees,
                          uint8_t *operands);

// The call to which a comparison leads straight away if it finds a mismatch, as that of a stack
// cookie does; or NO_ID. `max_setup` instructions may come before the call.
uint32_t call_after_mismatch(const struct disassembly *code, uint32_t comparison,
                             uint32_t max_setup);
