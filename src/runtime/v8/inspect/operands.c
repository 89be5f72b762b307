// Names what an instruction shows by itself: an embedded object, an address in V8, a place in the
// isolate, or the reason for a deoptimisation exit.
#include "base/text.h"
#include "runtime/v8/inspect/inspection.h"
#include "runtime/v8/registers.h"
#include "runtime/v8/roles.h"

enum {
	X86_WIDE_MOVE_SIZE = 10, // V8 loads every address this way, even a low one.
	SMALLEST_ADDRESS = 1 << 16,
	// How far into the isolate the root register points: kRootRegisterBias, in
	// src/codegen/x64/constants-x64.h and src/codegen/arm64/constants-arm64.h.
	X86_ROOT_BIAS = 128,
	ARM64_ROOT_BIAS = 256,
};

static bool is_arm64(const struct inspection *inspection)
{
	return inspection->code->disassembly->arch == ARCH_ARM64;
}

// On arm64, the address of the constant that an instruction loads from the code's pool; else 0.
static uint64_t pool_entry(const struct insn *insn)
{
	bool is_literal = !strcmp(insn->mnemonic, "ldr") && insn->operands[0].size == WORD &&
	                  insn->operands[1].kind == OPERAND_ADDRESS;
	return is_literal ? (uint64_t)insn->operands[1].value : 0;
}

static uint64_t word_in_code(const struct inspected_code *code, uint64_t address)
{
	uint64_t offset = address - code->address, word = 0;
	if (offset < code->size && code->size - offset >= WORD)
		memcpy(&word, code->bytes + offset, WORD);
	return word;
}

// Of the loads that share an entry of the pool, only the first has a relocation.
static void find_shared_objects(struct inspection *inspection)
{
	const struct disassembly *code = inspection->code->disassembly;
	CLEANUP(id_map_deinit) struct id_map first_load = {0};
	for (uint32_t i = 0; i < code->count; i++) {
		uint64_t entry = pool_entry(&code->instructions[i].insn);
		if (inspection->constants[i].object)
			*id_map_slot(&first_load, entry) = i;
		else if (entry && id_map_get(&first_load, entry) != NO_ID)
			inspection->constants[i] =
				inspection->constants[id_map_get(&first_load, entry)];
	}
}

void v8_find_constants(struct inspection *inspection)
{
	const struct inspected_code *code = inspection->code;
	inspection->constants =
		arena_new(&inspection->heap->arena, struct constant, code->disassembly->count + 1);
	vec_each(relocation, &inspection->object.relocations) {
		uint32_t index = disassembly_find(code->disassembly, relocation->offset);
		if (index == NO_ID || relocation->kind == RELOCATION_DEOPT_REASON)
			continue;
		struct constant *constant = &inspection->constants[index];
		constant->is_relocated = true;
		constant->operand = 1;
		if (relocation->kind != RELOCATION_OBJECT)
			continue;
		constant->place = is_arm64(inspection)
		                          ? pool_entry(&code->disassembly->instructions[index].insn)
		                          : code->address + relocation->offset;
		constant->object = word_in_code(code, constant->place);
	}
	if (is_arm64(inspection))
		find_shared_objects(inspection);
}

static void add_runtime(struct inspection *inspection, uint32_t offset, uint32_t operand,
                        const char *noun, const char *name)
{
	v8_add_description(
		inspection, offset, operand,
		(struct description){.kind = REFERENCE_RUNTIME, .noun = noun, .name = name});
}

// A function or variable of V8's C++, in the words of V8's disassembler.
static const char *external_name(struct inspection *inspection, uint64_t address)
{
	struct v8_heap *heap = inspection->heap;
	const char *name = isolate_external(inspection->isolate, heap, address);
	if (name)
		return name;
	name = isolate_builtin(inspection->isolate, heap, address);
	if (name)
		return name;
	name = target_symbol_at(heap->target, address);
	if (!name)
		return NULL;
	name = arena_strndup(&heap->arena, name, strcspn(name, "(") ?: strlen(name));
	const char *prefix = "v8::internal::Runtime_";
	return starts_with(name, prefix)
	               ? arena_printf(&heap->arena, "Runtime::%s", name + strlen(prefix))
	               : name;
}

static void name_isolate_operand(struct inspection *inspection, uint32_t index, uint32_t operand)
{
	const struct v8_isolate *isolate = inspection->isolate;
	struct v8_heap *heap = inspection->heap;
	const struct instruction *at = &inspection->code->disassembly->instructions[index];
	uint64_t root = isolate->address + (is_arm64(inspection) ? ARM64_ROOT_BIAS : X86_ROOT_BIAS);
	uint64_t address = root + (uint64_t)at->insn.operands[operand].value;
	bool is_access = at->insn.operands[operand].access;
	const char *name = isolate_root_at(isolate, heap, address);
	if (name) {
		add_runtime(inspection, at->offset, operand, "root", name);
	} else if ((name = isolate_builtin_at(isolate, heap, address))) {
		if (at->insn.flow == FLOW_NEXT)
			add_runtime(inspection, at->offset, operand, "runtime", name);
		inspection->constants[index].routine = name;
	} else if ((name = isolate_external_at(isolate, heap, address))) {
		add_runtime(inspection, at->offset, operand, "runtime", name);
		inspection->constants[index].routine = is_access ? name : NULL;
	} else if ((name = external_name(inspection, address))) {
		add_runtime(inspection, at->offset, operand, "runtime", name);
		inspection->constants[index].routine = is_access ? NULL : name;
	}
}

// V8 does not relocate the addresses of C++ or of a typed array's data. So a number is known to be
// plain only if nothing is mapped there. `first` and `last` are the instructions that make it.
static void name_number(struct inspection *inspection, uint32_t first, uint32_t last,
                        uint64_t number)
{
	const struct instruction *instructions = inspection->code->disassembly->instructions;
	uint8_t byte;
	bool is_mapped = number >= SMALLEST_ADDRESS &&
	                 target_read(inspection->heap->target, number, &byte, 1);
	const char *name = is_mapped ? external_name(inspection, number) : NULL;
	for (uint32_t i = first; i <= last; i++) {
		if (name)
			add_runtime(inspection, instructions[i].offset, 1, "runtime", name);
		else if (!is_mapped)
			facts_add_plain_number(inspection->facts, instructions[i].offset);
	}
	inspection->constants[last].routine = name;
}

// On arm64 a number comes from the pool, or from a `mov` and a `movk` for each further 16 bits.
static void name_arm64_number(struct inspection *inspection, uint32_t index)
{
	const struct disassembly *code = inspection->code->disassembly;
	const struct insn *insn = &code->instructions[index].insn;
	if (pool_entry(insn))
		name_number(inspection, index, index,
		            word_in_code(inspection->code, pool_entry(insn)));
	if (strcmp(insn->mnemonic, "mov") != 0 || insn->operands[1].kind != OPERAND_IMMEDIATE)
		return;
	uint64_t number = (uint64_t)insn->operands[1].value;
	uint32_t last = index;
	for (; last + 1 < code->count; last++) {
		const struct insn *next = &code->instructions[last + 1].insn;
		if (strcmp(next->mnemonic, "movk") != 0 ||
		    next->operands[0].reg != insn->operands[0].reg)
			break;
		unsigned shift = next->operand_count > 2 ? next->operands[2].value & 63 : 0;
		number = (number & ~(0xffffULL << shift)) | (uint64_t)next->operands[1].value
		                                                    << shift;
	}
	if (number < SMALLEST_ADDRESS)
		return;
	if (insn->operands[0].size == WORD)
		name_number(inspection, index, last, number);
	else
		for (uint32_t i = index; i <= last; i++)
			facts_add_plain_number(inspection->facts, code->instructions[i].offset);
}

static void name_x86_number(struct inspection *inspection, uint32_t index)
{
	const struct instruction *at = &inspection->code->disassembly->instructions[index];
	// A number that is needed again is loaded from the first instruction that has it.
	uint64_t shared = word_in_code(inspection->code, at->insn.referenced);
	if (shared && !strcmp(at->insn.mnemonic, "mov") && at->insn.operands[0].size == WORD)
		name_number(inspection, index, index, shared);
	for (uint8_t i = 0; i < at->insn.operand_count; i++) {
		const struct operand *operand = &at->insn.operands[i];
		if (operand->kind != OPERAND_IMMEDIATE)
			continue;
		if (at->insn.size == X86_WIDE_MOVE_SIZE &&
		    at->insn.operands[0].kind == OPERAND_REGISTER &&
		    at->insn.operands[0].size == WORD && i == 1)
			name_number(inspection, index, index, (uint64_t)operand->value);
		else if (operand->value >= SMALLEST_ADDRESS || operand->value <= -SMALLEST_ADDRESS)
			facts_add_plain_number(inspection->facts, at->offset);
	}
}

static void name_instruction(struct inspection *inspection, uint32_t index)
{
	const struct instruction *at = &inspection->code->disassembly->instructions[index];
	struct constant *constant = &inspection->constants[index];
	if (at->insn.has_target) {
		constant->routine = at->jump == NO_ID
		                            ? isolate_builtin(inspection->isolate, inspection->heap,
		                                              at->insn.target)
		                            : NULL;
	} else if (constant->object) {
		v8_add_description(
			inspection, at->offset, constant->operand,
			v8_describe_constant(inspection, constant, v8_describe_object, 0));
	} else if (!constant->is_relocated || pool_entry(&at->insn)) {
		(is_arm64(inspection) ? name_arm64_number : name_x86_number)(inspection, index);
	}
	for (uint8_t i = 0; i < at->insn.operand_count; i++) {
		const struct operand *operand = &at->insn.operands[i];
		if (operand->kind == OPERAND_MEMORY && operand->index == REG_NONE &&
		    operand->reg == (is_arm64(inspection) ? V8_ARM64_ROOT : V8_X86_ROOT))
			name_isolate_operand(inspection, index, i);
	}
}

static void name_relocation(struct inspection *inspection, const struct relocation *relocation)
{
	const struct disassembly *code = inspection->code->disassembly;
	struct v8_heap *heap = inspection->heap;
	uint32_t index = disassembly_find(code, relocation->offset);
	if (index == NO_ID)
		return;
	uint32_t offset = code->instructions[index].offset;
	// The number differs from run to run, and the call that uses it gets the callee's name.
	if (relocation->kind == RELOCATION_DISPATCH_HANDLE)
		add_runtime(inspection, offset, 1, "runtime", "dispatch_handle");
	if (relocation->kind != RELOCATION_DEOPT_REASON)
		return;
	const char *reason = heap_table_text(heap, heap->layout.deopt_reasons, relocation->reason);
	// Lazy exits, to which no guard leads, all have this reason.
	if (reason && !same_text(reason, "(unknown)"))
		facts_add_role(inspection->facts, offset, v8_role_of_reason(reason), reason);
}

void v8_name_operands(struct inspection *inspection)
{
	for (uint32_t i = 0; i < inspection->code->disassembly->count; i++)
		name_instruction(inspection, i);
	vec_each(relocation, &inspection->object.relocations)
		name_relocation(inspection, relocation);
}
