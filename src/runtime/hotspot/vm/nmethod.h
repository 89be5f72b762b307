// An nmethod is HotSpot's record of one compiled method. Beside the code it holds relocations,
// which say what each embedded pointer is, and the bytecode that each instruction came from.
#pragma once

#include "base/cursor.h"
#include "runtime/hotspot/vm/tables.h"

// relocInfo::relocType, in share/code/relocInfo.hpp.
enum relocation_type {
	RELOCATION_OOP = 1,
	RELOCATION_VIRTUAL_CALL = 2,
	RELOCATION_OPT_VIRTUAL_CALL = 3,
	RELOCATION_STATIC_CALL = 4,
	RELOCATION_RUNTIME_CALL = 6,
	RELOCATION_EXTERNAL_WORD = 7,
	RELOCATION_POLL = 10,
	RELOCATION_POLL_RETURN = 11,
	RELOCATION_METADATA = 12,
	RELOCATION_ENTRY_GUARD = 17,
	RELOCATION_BARRIER = 18,
};

// Offsets here count from the first instruction.
struct relocation {
	uint32_t offset;
	uint8_t type; // enum relocation_type.
	// From 1, in the oop table for an oop and else in the metadata table. It is 0 if the value
	// is only in the instruction, or if a call names no method; NO_ID if it was not understood.
	uint32_t index;
	uint32_t inline_cache; // Of a virtual call: where its cached value is loaded.
};

// The bytecode of the instructions up to `end`, since the previous such record.
struct pc_scope {
	uint32_t end;
	uint64_t method; // The innermost of those that are inlined there, or 0.
	int32_t bytecode_index;
};

struct nmethod {
	uint64_t blob, method;
	int32_t compile_id;
	uint8_t level;
	bool is_understood; // Whether the members below are filled in.
	uint64_t oops; // Where the table is. The collector updates it.
	uint32_t oop_count;
	VEC(uint64_t) metadata;
	VEC(struct relocation) relocations; // These three are in address order.
	VEC(struct pc_scope) scopes;
	VEC(uint32_t) implicit_checks; // Instructions whose fault becomes a Java exception.
};

// False unless an nmethod's code starts at the address. Call nmethod_deinit either way.
bool nmethod_init(struct nmethod *nmethod, const struct vm *vm, uint64_t code, uint32_t size);
void nmethod_deinit(struct nmethod *nmethod);
// False if the JVM has freed it since, so that what was read may belong to other code.
bool nmethod_is_still_there(const struct nmethod *nmethod, const struct vm *vm);

// Fills in `relocations` from their section, as that JDK encodes it. Distances count from the
// offset `start`. False if the section does not fit code of that size.
bool nmethod_read_relocations(struct nmethod *nmethod, enum arch arch, int version,
                              struct cursor bytes, int64_t start, uint32_t size);

// An entry of the metadata table, by a relocation's index; or 0.
uint64_t nmethod_metadata(const struct nmethod *nmethod, uint32_t index);
// The first scope that ends at or after the offset, or NULL.
const struct pc_scope *nmethod_scope_until(const struct nmethod *nmethod, uint32_t offset);

// Reads a number in the UNSIGNED5 coding of scopes and field lists.
uint32_t vm_unsigned5(const struct vm *vm, struct cursor *bytes);
