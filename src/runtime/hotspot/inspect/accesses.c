#include "runtime/hotspot/inspect/accesses.h"

#include "isa/isa.h"
#include "runtime/hotspot/roles.h"

enum {
	X86_HEAP_BASE = REG_GENERAL + 12, // r12_heapbase, in cpu/x86/assembler_x86.hpp, JDK 17.
	// oopDesc::_metadata, in share/oops/oop.hpp, JDK 17. A compact header has no such field.
	CLASS_OFFSET = 8,
	MAX_STEPS = 6,
};

struct value_roots roots_of(const struct values *values, uint32_t start)
{
	struct value_roots roots = {.count = 0};
	uint32_t queue[MAX_ROOTS] = {start}, count = 1;
	for (uint32_t next = 0; next < count; next++) {
		const struct value *value = &values->items.items[queue[next]];
		uint32_t copied = values_copied(values, queue[next]);
		bool is_merge = value->kind == VALUE_MERGE;
		const uint32_t *sources =
			is_merge ? values->sources.items + value->first_source : &copied;
		uint32_t source_count = is_merge ? value->source_count : copied != NO_ID;
		if (!is_merge && !source_count)
			roots.values[roots.count++] = queue[next];
		for (uint32_t i = 0; i < source_count; i++) {
			uint32_t seen = 0;
			while (seen < count && queue[seen] != sources[i])
				seen++;
			if (seen == MAX_ROOTS)
				return (struct value_roots){.count = 0};
			queue[seen] = sources[i];
			count += seen == count;
		}
	}
	return roots;
}

// The earliest value that is surely the same as this one.
static uint32_t original(const struct values *values, uint32_t value)
{
	struct value_roots roots = roots_of(values, value);
	return roots.count == 1 ? roots.values[0] : values_original(values, value);
}

static bool is_compressed(const struct inspection *inspection, const struct operand *memory)
{
	const struct compression *oops = &inspection->jvm->heap.oops;
	return inspection->disassembly->arch == ARCH_X86_64 && oops->is_on &&
	       memory->reg == X86_HEAP_BASE && memory->index != REG_NONE &&
	       memory->scale == 1 << oops->shift;
}

// The input that has the pointer, if the operand adds at most a constant to it; or NULL.
static const struct input *pointer_in(const struct inspection *inspection, uint32_t instruction,
                                      uint32_t place)
{
	const struct operand *memory =
		&instruction_at(inspection, instruction)->insn.operands[place];
	bool is_index = is_compressed(inspection, memory);
	if (memory->index != REG_NONE && !is_index)
		return NULL;
	return values_input(inspection->values, instruction, (uint8_t)(2 * place + is_index));
}

// Follows a pointer back through copies, added constants and decompression.
static void trace_object(const struct inspection *inspection, struct access *access)
{
	const struct values *values = inspection->values;
	const struct compression *oops = &inspection->jvm->heap.oops;
	for (int steps = 0; steps < MAX_STEPS; steps++) {
		access->object = original(values, access->object);
		uint32_t maker = values->items.items[access->object].instruction;
		const struct insn *insn =
			maker == NO_ID ? NULL : &instruction_at(inspection, maker)->insn;
		if (!insn || insn->operand_count < 2 || insn->operands[0].size != sizeof(uint64_t))
			return;
		uint8_t last = insn->operand_count - 1;
		const struct operand *number = &insn->operands[last];
		bool is_number = number->kind == OPERAND_IMMEDIATE && !*number->modifier;
		bool decompresses =
			(!strcmp(insn->mnemonic, "shl") || !strcmp(insn->mnemonic, "lsl")) &&
			oops->is_on && !oops->base && number->value == oops->shift;
		const struct input *source = NULL;
		if (!strcmp(insn->mnemonic, "lea"))
			source = pointer_in(inspection, maker, last);
		else if (is_number && (decompresses || !strcmp(insn->mnemonic, "add")))
			source = values_input(values, maker, 2 * (last - 1));
		if (!source)
			return;
		access->object = source->value;
		access->offset += decompresses ? 0 : number->value;
	}
}

struct access access_of(const struct inspection *inspection, uint32_t instruction)
{
	const struct insn *insn = &instruction_at(inspection, instruction)->insn;
	uint32_t place = operand_of_kind(insn, OPERAND_MEMORY);
	struct access access = {instruction, .object = NO_ID};
	if (place == NO_ID || !insn->operands[place].access ||
	    hotspot_thread_field(inspection->disassembly, instruction))
		return access;
	const struct operand *operand = &insn->operands[place];
	const struct input *pointer = pointer_in(inspection, instruction, place);
	if (!pointer || operand->reg == isa_abi(inspection->disassembly->arch)->stack_pointer)
		return access;
	access = (struct access){instruction, operand, pointer->value, operand->value};
	trace_object(inspection, &access);
	return access;
}

// The instruction that has, or that made, a comparison's operand; or NO_ID.
static uint32_t source_of(const struct inspection *inspection, uint32_t compare, uint8_t place)
{
	if (instruction_at(inspection, compare)->insn.operands[place].kind != OPERAND_REGISTER)
		return compare;
	const struct values *values = inspection->values;
	const struct input *input = values_input(values, compare, 2 * place);
	return input ? values->items.items[original(values, input->value)].instruction : NO_ID;
}

// The object whose class the instruction reads, or NO_ID.
static uint32_t object_tested(const struct inspection *inspection, uint32_t instruction)
{
	if (instruction == NO_ID || inspection->jvm->heap.header_class_shift)
		return NO_ID;
	struct access access = access_of(inspection, instruction);
	return access.operand && access.offset == CLASS_OFFSET ? access.object : NO_ID;
}

struct class_proof java_read_class_test(const void *context, uint32_t comparison, uint8_t operand)
{
	const struct inspection *inspection = context;
	uint32_t object = object_tested(inspection, source_of(inspection, comparison, operand));
	uint32_t constant = source_of(inspection, comparison, !operand);
	return (struct class_proof){object, object == NO_ID || constant == NO_ID
	                                            ? 0
	                                            : inspection->sites[constant].loaded_class};
}
