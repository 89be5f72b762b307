// Guessing which numbers are pointers, for code that the runtime was not asked about: the state of
// the guess, and the hints that each runtime supplies.
#pragma once

#include "diff/pointers/pointers.h"

// What is done with a value.
enum evidence {
	USED_AS_ADDRESS = 1 << 0, // Loaded from, stored to or called, with no index added.
	USED_IN_ADDRESS = 1 << 1,
	USED_IN_ARITHMETIC = 1 << 2,
	MEETS_CLASS_WORD = 1 << 3, // Compared with, or stored as, an object's class or map.
	IS_COMPRESSED = 1 << 4, // Decoded as a compressed reference.
	USED_IN_LOGIC = 1 << 5,
	RUNTIME_EVIDENCE = 1 << 6, // A runtime may define this bit and the next.
	USED_AS_NUMBER = USED_IN_ARITHMETIC | USED_IN_LOGIC,
};

enum {
	LOWEST_ADDRESS = 0x10000,
	X86_MOVABS_SIZE = 10,
};

struct guess {
	const struct values *values;
	const struct disassembly *code;
	const struct pointer_idioms *idioms; // Never NULL.
	const struct id_map *heap; // From `find_heap`, or NULL.
	uint8_t *evidence; // By web: see struct value.
	// By value: the evidence from its own readers, not from the rest of its web.
	uint8_t *direct;
	struct pointer_use *uses;
};

struct pointer_idioms {
	// Whether a number of over 32 bits, on which the code does no arithmetic, is an address.
	// `is_mapped` says that it lies where Linux puts mappings.
	bool (*is_address)(uint64_t number, bool is_mapped);
	// Whether a 64-bit immediate may be an address even if it looks made up.
	bool (*may_be_round_address)(uint64_t number);
	// The runtime encodes a 32-bit number of at least this size as a 64-bit immediate only if
	// it is an address. 0 if the encoding tells nothing.
	uint32_t lowest_patchable;

	// The offset, from an object pointer, of the 32-bit word that identifies its class; or 0.
	int32_t class_word_offset;
	// Whether the instruction's result is a class word that was not simply loaded.
	bool (*extracts_class)(const struct guess *guess, uint32_t instruction);
	// The register to which x86-64 code adds compressed references, or 0.
	uint8_t x86_heap_base;
	// One variable may hold an object on one path and a number on another.
	bool variables_are_untyped;
	// Whether a bitwise operation is one that the runtime applies to pointers too.
	bool (*is_logic_on_pointers)(const struct guess *guess, uint32_t instruction);

	// Adds RUNTIME_EVIDENCE on an instruction's inputs, once all other evidence is known.
	void (*add_evidence)(struct guess *guess, uint32_t instruction);
	// Whether that evidence shows a number to be the base of some region.
	bool (*is_base)(uint64_t number, uint8_t evidence);
	// The last step. Marks run-specific numbers that only the code around them gives away.
	void (*mark_sequences)(const struct guess *guess);
	// Marks small numbers that are run-specific but no addresses, also in code that was
	// inspected.
	void (*mark_assigned_numbers)(const struct guess *guess);
	// Whether the instruction adds or removes a base that differs from run to run, where the
	// base's value also decides which instruction is used. Inspected code is asked too, so this
	// may use no evidence.
	bool (*rebases)(const struct guess *guess, uint32_t instruction);
	// Notes where the profile's heap lies, in a form that only `mark_sequences` reads.
	void (*find_heap)(struct profile *profile, enum arch arch, struct id_map *heap);
};

static inline const struct insn *insn_at(const struct guess *guess, uint32_t instruction)
{
	return &guess->code->instructions[instruction].insn;
}

static inline const struct value *value_at(const struct guess *guess, uint32_t id)
{
	return &guess->values->items.items[id];
}

static inline bool is_named(const struct insn *insn, const char *mnemonic)
{
	return !strcmp(insn->mnemonic, mnemonic);
}

// How many arm64 instructions build the number that begins at `first`: a move, and each movk.
uint32_t count_pieces(const struct guess *guess, uint32_t first);
// Whether it is a mask, a round number, or two small integers side by side.
bool looks_made_up(uint64_t number);
// Whether the instruction reads or writes the word that names an object's class.
bool names_class_word(const struct guess *guess, uint32_t instruction);

// Whether the operand is an address by its addressing mode alone.
bool is_fixed_address(const struct operand *operand);
// Whether a constant, as in struct instruction, has the size and range of an address.
bool holds_address(const struct disassembly *code, const char *constant);

// Fills in `uses` for code that was inspected. It needs no evidence.
void pointers_take_from_facts(const struct guess *guess);

// Fills in `evidence` and `direct`.
void evidence_gather(struct guess *guess);
// The evidence that an instruction's operation gives about its inputs.
uint8_t evidence_from_operation(const struct guess *guess, uint32_t instruction);
// The evidence about a number, from what the instruction compares it with or stores it into.
uint8_t evidence_from_company(const struct guess *guess, uint32_t instruction);
// The evidence from later uses of the instruction's result.
uint8_t evidence_from_result(const struct guess *guess, uint32_t instruction);
