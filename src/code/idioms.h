// The habits that a runtime's compilers have in machine code, as far as the analyses in this
// folder need to know them. Each runtime answers in its own code_idioms.c.
#pragma once

#include "code/flow/graph.h"

// Bytes of a compilation that no jump, call or sample has shown to be code.
struct code_gap {
	const struct disassembly *code; // Its instructions are not filled in yet.
	uint32_t offset;
	const uint8_t *bytes; // At that offset. The bytes before it may be read too.
	uint32_t size; // Up to the next known instruction, but at most MAX_GAP_LOOKAHEAD.
	const struct insn *before; // The instruction that ends at the offset, or NULL.
	const struct insn *first; // What the bytes decode to, or NULL.
};

enum {
	MAX_GAP_LOOKAHEAD = 32
};

// The search for calls that do not return. The arrays are by instruction.
struct stop_search {
	const struct disassembly *code;
	const bool *is_target; // Whether something jumps to it.
	bool *stops; // Whether it is such a call. Filled in from the last instruction to the first.
};

struct role_search;

struct code_idioms {
	// Patterns, as for fnmatch, of the routines that never return, and of the exceptions among
	// those. They hold for callers of any runtime. Both lists end with NULL.
	const char *const *never_return, *const *may_return;
	// Whether the code around a call shows that it deoptimises. `next` is the first
	// instruction after it that is not padding.
	bool (*call_deoptimizes)(const struct stop_search *search, uint32_t call, uint32_t next);
	// Adds the calls that only the shape of the whole function shows to be throws.
	void (*find_throws)(const struct stop_search *search);

	// Marks the instructions that the runtime added, by patterns and names, with role_mark
	// (roles.h). Frames, spills and calls to barriers are found without it.
	void (*find_roles)(const struct role_search *search);

	// Whether the instruction loads an integer in the runtime's tagged form.
	bool (*tagged_integer)(const struct disassembly *code, const struct instruction *load,
	                       int64_t *number);

	// The size of the data or filler with which a gap begins, or 0 if it may be code.
	uint64_t (*data_size)(const struct code_gap *gap);
	// Whether an unreachable block is a stub that the runtime patches to link a call.
	bool (*is_call_stub)(const struct disassembly *code, const struct block *block);
	// The suffix of the name of the stub, if any, whose frame lies between a `new` and its
	// constructor.
	const char *constructor_stub;

	// Functions are entered this many bytes before their code, at a jump to its first byte.
	uint8_t entry_distance;
	// A compilation's size includes tables after the code, which a listing prints as code.
	bool tables_follow_code;
	// A method may begin by checking its receiver's class, which most callers skip.
	bool has_unverified_entry;
	// OSR code and exception handlers are entered with the frame pointer already set up.
	bool frame_is_inherited;
	// A call through a register has one fixed callee, which only stacks can name.
	bool register_calls_are_fixed;
	// An inlined line may be reported with the file of the function that it was inlined into.
	bool inlined_lines_lose_file;
};

static inline const struct code_idioms *code_idioms_of(const struct disassembly *disassembly)
{
	return runtime_table(disassembly->runtime, code);
}
