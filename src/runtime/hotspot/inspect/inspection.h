// This folder is HotSpot's inspector: it names what one compiled method refers to.
//
// HotSpot keeps a relocation (share/code/relocInfo.hpp) for every class, method and object that
// code embeds, so those are never guessed from a number. The relocations also lead to the fields
// that are read through those pointers. A large number without a relocation is a constant of the
// program, or one of a few fixed addresses in the JVM.
#pragma once

#include "code/flow/values.h"
#include "record/inspect/inspector.h"
#include "runtime/hotspot/vm/heap.h"
#include "runtime/hotspot/vm/nmethod.h"

// What is known of one process.
struct inspected_jvm {
	struct vm vm;
	struct heap heap;
	uint64_t card_table; // The number that barriers add to a card's index, or 0.
	uint64_t uncommon_trap; // The routine's address, once some code has called it.
	struct id_map thread_fields; // From an offset in a JavaThread to an index in field_names.
	VEC(const char *) field_names;
	struct arena arena;
};

// What is known of one instruction so far.
struct site {
	bool is_explained; // Its numbers are named, or are patched by the JVM.
	bool is_lazy; // C1 completes it when it first runs.
	uint64_t loaded_class; // The Klass whose address it has, or 0.
	uint64_t object_class; // The Klass of the object whose address it loads, or 0.
	uint64_t mirrored_class; // The Klass that this object is the java.lang.Class of, or 0.
};

struct inspection {
	struct inspected_jvm *jvm;
	const struct vm *vm;
	const struct inspected_code *code;
	const struct disassembly *disassembly;
	const struct flow_graph *graph;
	const struct values *values;
	const struct nmethod *nmethod;
	struct site *sites; // By instruction.
	struct fact_list *facts;
	struct arena *arena;
};

// The steps, in their order.
void java_inspect_metadata(const struct inspection *inspection);
void java_inspect_objects(const struct inspection *inspection);
void java_inspect_calls(const struct inspection *inspection);
void java_inspect_lazy_links(const struct inspection *inspection);
void java_inspect_thread_fields(const struct inspection *inspection);
void java_inspect_fields(const struct inspection *inspection);
void java_inspect_numbers(const struct inspection *inspection);

void learn_thread_fields(struct inspected_jvm *jvm);

// For the steps.

static inline const struct instruction *instruction_at(const struct inspection *inspection,
                                                       uint32_t index)
{
	return &inspection->disassembly->instructions[index];
}

static inline uint32_t instruction_end(const struct instruction *instruction)
{
	return instruction->offset + instruction->insn.size;
}

// The instruction that starts at the offset, or NO_ID.
uint32_t instruction_starting(const struct inspection *inspection, uint32_t offset);
// The index of its first operand of that kind, or NO_ID.
uint32_t operand_of_kind(const struct insn *insn, enum operand_kind kind);

// A number in the code. arm64 builds one with a move and up to three movk.
struct embedded_number {
	uint64_t value;
	uint32_t first, count; // Instructions. There are none if that one has no number.
};

struct embedded_number embedded_number(const struct inspection *inspection, uint32_t instruction);
// Decodes the number at an offset afresh, from any copy of the code. 0 if there is none.
uint64_t number_in_bytes(const struct inspection *inspection, const uint8_t *bytes,
                         uint32_t offset);
// Gives the name to each of its instructions. A NULL name adds nothing.
void name_number(const struct inspection *inspection, struct embedded_number number,
                 enum reference_kind kind, const char *noun, const char *name);
void name_beside(const struct inspection *inspection, uint32_t instruction,
                 enum reference_kind kind, const char *name);

// These leave out the addresses and serial numbers in the names of generated classes. NULL gives
// NULL.
const char *java_lasting_name(const char *name, struct arena *arena);
const char *java_class_name(const struct inspection *inspection, uint64_t klass);
// "Class.field", from the name of a class and a Symbol.
const char *java_member_name(const struct inspection *inspection, const char *holder,
                             uint64_t name);
// "Class.method", from a symbol as vm_method_symbol gives it.
const char *function_of_symbol(const struct inspection *inspection, const char *symbol);
