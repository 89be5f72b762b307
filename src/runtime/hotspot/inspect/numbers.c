// Sorts out the large numbers that are left. Some addresses of the JVM's own never change, and so
// have no relocation. Any other number is a constant of the program.
#include "base/text.h"
#include "runtime/hotspot/inspect/inspection.h"
#include "runtime/hotspot/roles.h"
#include "runtime/hotspot/vm/classes.h"
#include "runtime/hotspot/vm/names.h"

enum {
	LOWEST_ADDRESS = 1 << 16,
	UNLOCKED = 1, // The rest of a new object's compact header.
	NEARBY_INSTRUCTIONS = 4,
};

// Above this, a constant of the program is not going to equal a given address by chance.
#define UNMISTAKABLE (1ULL << 40)

// The method whose MethodCounters are at the address, or NULL. C1's code at level 2 counts calls in
// them (increment_event_counter_impl in share/c1/c1_LIRGenerator.cpp).
static const char *counted_method(const struct inspection *inspection, uint64_t address)
{
	const struct vm *vm = inspection->vm;
	const struct nmethod *nmethod = inspection->nmethod;
	for (size_t i = 0; nmethod->level == 2 && i <= nmethod->metadata.count; i++) {
		uint64_t method = i ? nmethod->metadata.items[i - 1] : nmethod->method;
		if (vm_pointer(vm, method, "Method::_method_counters") == address)
			return function_of_symbol(inspection,
			                          vm_method_symbol(vm, method, inspection->arena));
	}
	return NULL;
}

static const char *routine_or_variable(const struct inspection *inspection, uint64_t address)
{
	struct target *target = inspection->vm->target;
	const char *name = target_symbol_at(target, address);
	if (name)
		return arena_strndup(inspection->arena, name, strcspn(name, "("));
	if (address - inspection->code->address < inspection->code->size)
		return NULL;
	name = target_code_at(target, address, NULL);
	return name && !strchr(name, '.') ? name : NULL;
}

// Compressing a class subtracts the base, before or after a shift, and expanding one adds it.
static bool may_be_class_base(const struct heap *heap, uint64_t number)
{
	uint64_t base = heap->classes.is_on ? heap->classes.base : 0;
	uint64_t scaled = base >> heap->classes.shift;
	return base && (number == base || number == -base || number == scaled || number == -scaled);
}

// The base may be a round number that the program uses too. The JVM's own use of it comes right
// beside an access to an object's header.
static bool is_beside_header_access(const struct inspection *inspection,
                                    struct embedded_number number)
{
	bool is_compact = inspection->jvm->heap.header_class_shift;
	uint32_t end = MIN_OF(number.first + number.count + NEARBY_INSTRUCTIONS,
	                      inspection->disassembly->count);
	for (uint32_t i = number.first - MIN_OF(number.first, NEARBY_INSTRUCTIONS); i < end; i++) {
		const struct insn *insn = &instruction_at(inspection, i)->insn;
		uint32_t place = operand_of_kind(insn, OPERAND_MEMORY);
		const struct operand *memory = place == NO_ID ? NULL : &insn->operands[place];
		if (memory &&
		    (is_compact ? memory->value < 8 : memory->value == 8 && memory->size == 4))
			return true;
	}
	return false;
}

// With compact headers, C2 writes a new object's header as one constant, with the class in its top
// bits (share/oops/markWord.hpp, JDK 25). Returns that class, or 0.
static uint64_t class_in_header(const struct heap *heap, uint64_t number)
{
	unsigned shift = heap->header_class_shift;
	if (!shift || (number & ((1ULL << shift) - 1)) != UNLOCKED)
		return 0;
	uint64_t klass = decompress(&heap->classes, number >> shift);
	return vm_is_class(heap->vm, klass) ? klass : 0;
}

static bool is_small(uint64_t number)
{
	return number + LOWEST_ADDRESS < 2 * (uint64_t)LOWEST_ADDRESS;
}

// Every pointer into the heap has a relocation, so a number that only looks like one is plain.
static bool is_plain(const struct inspection *inspection, uint64_t number)
{
	const struct heap *heap = &inspection->jvm->heap;
	uint8_t byte;
	if (is_small(number))
		return true;
	if (number == inspection->jvm->card_table || may_be_class_base(heap, number))
		return false;
	return number - heap->start < heap->size || number <= UINT32_MAX ||
	       !target_read(inspection->vm->target, number, &byte, 1);
}

static bool name_fixed_address(const struct inspection *inspection, struct embedded_number number)
{
	const struct inspected_jvm *jvm = inspection->jvm;
	const char *name = NULL, *noun = NULL;
	uint64_t klass = class_in_header(&jvm->heap, number.value);
	if (klass) {
		name_number(inspection, number, REFERENCE_CLASS, "header of",
		            java_class_name(inspection, klass));
		return true;
	}
	if (number.value == jvm->card_table) {
		name = "card table";
	} else if (may_be_class_base(&jvm->heap, number.value)) {
		if (MIN_OF(number.value, -number.value) >= UNMISTAKABLE ||
		    is_beside_header_access(inspection, number))
			name = "base of compressed classes";
	} else if (!is_plain(inspection, number.value)) {
		name = counted_method(inspection, number.value);
		noun = name ? "counters of" : NULL;
		name = name ? name : routine_or_variable(inspection, number.value);
	}
	name_number(inspection, number, REFERENCE_RUNTIME, noun, name);
	return name;
}

// A relocation shows that the number is an address, whether or not it has a name.
static void explain_relocated(const struct inspection *inspection,
                              const struct relocation *relocation)
{
	uint32_t index = disassembly_find(inspection->disassembly, relocation->offset);
	if (index == NO_ID)
		return;
	const struct instruction *instruction = instruction_at(inspection, index);
	struct embedded_number number = embedded_number(inspection, index);
	bool is_external = relocation->type == RELOCATION_EXTERNAL_WORD ||
	                   relocation->type == RELOCATION_RUNTIME_CALL;
	if (is_external && instruction->insn.referenced) {
		uint64_t address = instruction->insn.referenced;
		facts_add_reference(
			inspection->facts,
			(struct reference){instruction->offset, REFERENCE_RUNTIME,
		                           operand_of_kind(&instruction->insn, OPERAND_MEMORY),
		                           routine_or_variable(inspection, address)});
	} else if (is_external && !is_small(number.value) &&
	           !inspection->sites[index].is_explained) {
		name_fixed_address(inspection, number);
	}
	for (uint32_t i = index; i < index + MAX_OF(number.count, 1); i++)
		inspection->sites[i].is_explained = true;
	// ZGC's relocations may lie just after the instruction whose colour bits they patch
	// (cpu/x86/gc/z/zBarrierSetAssembler_x86.hpp, JDK 25).
	if (relocation->type == RELOCATION_BARRIER && index)
		inspection->sites[index - 1].is_explained = true;
}

void java_inspect_numbers(const struct inspection *inspection)
{
	vec_each(relocation, &inspection->nmethod->relocations)
		explain_relocated(inspection, relocation);
	for (uint32_t i = 0; i < inspection->disassembly->count; i++) {
		const struct insn *insn = &instruction_at(inspection, i)->insn;
		if (inspection->sites[i].is_explained || insn->traits & INSN_PADDING ||
		    insn->referenced)
			continue;
		struct embedded_number number = embedded_number(inspection, i);
		uint32_t memory = operand_of_kind(insn, OPERAND_MEMORY);
		uint64_t displacement =
			memory == NO_ID ? 0 : (uint64_t)insn->operands[memory].value;
		if (is_small(number.value) && is_small(displacement) && number.count <= 1)
			continue;
		uint32_t end = i + MAX_OF(number.count, 1);
		if ((is_small(number.value) || !name_fixed_address(inspection, number)) &&
		    is_plain(inspection, number.value) && is_plain(inspection, displacement))
			for (uint32_t part = i; part < end; part++)
				facts_add_plain_number(inspection->facts,
				                       instruction_at(inspection, part)->offset);
		i = end - 1;
	}
}
