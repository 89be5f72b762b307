// The values that instructions load from fixed places: among the code's own bytes, or beside it.
#pragma once

#include "code/scan/fixed_values.h"

enum {
	MAX_CONSTANT_SIZE = 64
};

struct constant_place {
	uint64_t address; // Meaningless in a listing.
	unsigned size;
};

// False unless the instruction only reads, at an address relative to its own.
bool constant_place_of(const struct insn *insn, struct constant_place *out);
// The same, but also where arm64 code has put a fixed address into the base register.
bool constant_place_in(struct fixed_values *values, uint32_t instruction,
                       struct constant_place *out);

// To and from the form of loaded_constant.hex. Decoding returns the size, or 0 if it is malformed.
const char *constant_encode(struct arena *arena, const uint8_t *bytes, size_t size);
size_t constant_decode(const char *hex, uint8_t bytes[MAX_CONSTANT_SIZE]);

// Sets the `constant` of each instruction that loads one from the code's own bytes, or builds it.
void constants_attach(struct disassembly *disassembly, const struct code *code);

// For a reader: "1.5", "4 x 0.25" or "0x7fffffff, 0x0". The instruction must have a constant,
// and be one of the code's.
void constant_describe(struct buffer *out, const struct disassembly *code,
                       const struct instruction *instruction);
// Whether the instruction loads the runtime's tagged form of `number`.
bool constant_is_tagged(const struct disassembly *code, const struct instruction *instruction,
                        int64_t *number);
// Either of those for a reader. NULL for a call or jump, and where it has neither.
const char *constant_text(struct arena *arena, const struct disassembly *code,
                          const struct instruction *instruction);
