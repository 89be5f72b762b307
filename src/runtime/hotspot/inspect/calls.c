// Names the method behind each Java call, and the reason behind each check that leaves the code.
#include "base/text.h"
#include "runtime/hotspot/inspect/inspection.h"
#include "runtime/hotspot/roles.h"
#include "runtime/hotspot/vm/classes.h"
#include "runtime/hotspot/vm/code_cache.h"
#include "runtime/hotspot/vm/names.h"

enum {
	// `ldr x8, .+8; br x8` and then the address: see cpu/aarch64/nativeInst_aarch64.hpp.
	ARM64_TRAMPOLINE = 0x58000048,
	ARM64_TRAMPOLINE_ADDRESS = 8,
	ARM64_ISB_SIZE = 4,
};

// Where a direct call leads, through any trampoline; or 0.
static uint64_t destination_of(const struct inspection *inspection, const struct insn *call)
{
	const struct inspected_code *code = inspection->code;
	struct cursor stub = {.data = code->bytes, .size = code->size};
	cursor_take(&stub, call->target - code->address);
	if (inspection->disassembly->arch == ARCH_ARM64 && cursor_u32(&stub) == ARM64_TRAMPOLINE) {
		cursor_take(&stub, ARM64_TRAMPOLINE_ADDRESS - sizeof(uint32_t));
		return cursor_u64(&stub);
	}
	return call->has_target ? call->target : 0;
}

// A call to an interpreted method goes through a stub in the caller, which loads that Method:
// see emit_to_interp_stub in cpu/x86/compiledIC_x86.cpp. JDK 17 and 25 generate it alike.
static uint64_t linked_method(const struct inspection *inspection, uint64_t destination)
{
	const struct inspected_code *code = inspection->code;
	const struct vm *vm = inspection->vm;
	uint64_t blob = vm_find_blob(vm, destination), offset = destination - code->address;
	if (blob != inspection->nmethod->blob ||
	    destination < blob + (uint32_t)vm_int(vm, blob, "nmethod::_stub_offset"))
		return vm_blob_method(vm, blob);
	offset += inspection->disassembly->arch == ARCH_ARM64 ? ARM64_ISB_SIZE : 0;
	return number_in_bytes(inspection, code->bytes, (uint32_t)offset);
}

static void add_target(const struct inspection *inspection, const struct instruction *call,
                       const char *symbol)
{
	if (!symbol)
		return;
	struct function_name callee = symbol_name_parse(symbol, inspection->arena).function;
	facts_add_target(inspection->facts,
	                 (struct call_target){call->offset, callee.name, callee.signature});
}

static const char *symbol_in_bytecode(const struct inspection *inspection, struct bytecode bytecode)
{
	const struct vm *vm = inspection->vm;
	struct arena *arena = inspection->arena;
	return vm_spell_method(vm_symbol_text(vm, bytecode.class_name, arena),
	                       vm_symbol_text(vm, bytecode.name, arena),
	                       vm_symbol_text(vm, bytecode.descriptor, arena), arena);
}

static bool is_dispatch_stub(const char *name)
{
	return name && (starts_with(name, "vtable stub") || starts_with(name, "itable stub"));
}

// The reference is the method that the bytecode declares, which is the same in every run. The
// target is the method that the call is linked to, or until then the declared one.
static void name_callee(const struct inspection *inspection, uint32_t index, uint64_t attached)
{
	const struct vm *vm = inspection->vm;
	const struct instruction *call = instruction_at(inspection, index);
	const struct pc_scope *scope =
		nmethod_scope_until(inspection->nmethod, instruction_end(call));
	struct bytecode bytecode = {BYTECODE_OTHER};
	// Where the bytecode names only a linker, such as MethodHandle.linkToStatic, C2 puts the
	// real callee in the call's relocation (_override_symbolic_info in
	// share/opto/callnode.hpp).
	if (!attached && scope && scope->end == instruction_end(call))
		bytecode = vm_bytecode_at(vm, scope->method, scope->bytecode_index);
	const char *declared = bytecode.kind == BYTECODE_INVOKE
	                               ? symbol_in_bytecode(inspection, bytecode)
	                               : vm_method_symbol(vm, attached, inspection->arena);
	name_beside(inspection, index, REFERENCE_METHOD, function_of_symbol(inspection, declared));
	if (call->target_signature || is_dispatch_stub(call->target))
		return;
	uint64_t method = linked_method(inspection, destination_of(inspection, &call->insn));
	if (!method && bytecode.kind == BYTECODE_INVOKE)
		method = vm_find_method(vm, bytecode.klass, bytecode.name, bytecode.descriptor);
	add_target(inspection, call,
	           method ? vm_method_symbol(vm, method, inspection->arena) : declared);
}

static const char *trap_reason(const struct vm *vm, int reason)
{
	static const char prefix[] = "Deoptimization::Reason_";
	vec_each(constant, &vm->constants)
		if (constant->value == reason && starts_with(constant->name, prefix) &&
		    !ends_with(constant->name, "LIMIT"))
			return constant->name + strlen(prefix);
	return NULL;
}

static void explain_uncommon_trap(const struct inspection *inspection, uint32_t index)
{
	struct inspected_jvm *jvm = inspection->jvm;
	const struct instruction *call = instruction_at(inspection, index);
	int number = hotspot_trap_reason(inspection->graph, index);
	if (!number)
		return;
	uint64_t destination = destination_of(inspection, &call->insn);
	if (!jvm->uncommon_trap &&
	    same_text(
		    vm_blob_name(&jvm->vm, vm_find_blob(&jvm->vm, destination), inspection->arena),
		    "UncommonTrapBlob"))
		jvm->uncommon_trap = destination;
	const char *reason = trap_reason(&jvm->vm, number);
	if (destination && destination == jvm->uncommon_trap && reason)
		facts_add_role(inspection->facts, call->offset,
		               hotspot_trap_role(inspection->graph, index, reason), reason);
}

// An implicit check is an instruction whose fault becomes a Java exception. Most also do the
// program's work. One whose result is unused is there only to check for null.
static void explain_implicit_check(const struct inspection *inspection, uint32_t index)
{
	const struct instruction *instruction = instruction_at(inspection, index);
	const struct insn *insn = &instruction->insn;
	bool is_used = insn->traits & INSN_STORE;
	each_result(result, inspection->values, index) {
		const struct value *value = &inspection->values->items.items[result];
		is_used |= value->is_read || value->location != REG_FLAGS;
	}
	bool divides = strstr(insn->mnemonic, "div");
	if (divides || operand_of_kind(insn, OPERAND_MEMORY) != NO_ID)
		facts_add_role(inspection->facts, instruction->offset,
		               is_used ? ROLE_WORK : ROLE_NULL_CHECK,
		               divides ? "implicit div0_check" : "implicit null_check");
}

static void inspect_call(const struct inspection *inspection, const struct relocation *relocation,
                         uint32_t index)
{
	if (relocation->type == RELOCATION_RUNTIME_CALL) {
		explain_uncommon_trap(inspection, index);
		return;
	}
	if (relocation->index != NO_ID)
		name_callee(inspection, index,
		            nmethod_metadata(inspection->nmethod, relocation->index));
	// An inline cache holds whichever class the call last met, so its value gets no name.
	name_number(inspection,
	            embedded_number(inspection,
	                            instruction_starting(inspection, relocation->inline_cache)),
	            REFERENCE_RUNTIME, NULL, "inline cache");
}

void java_inspect_calls(const struct inspection *inspection)
{
	vec_each(relocation, &inspection->nmethod->relocations) {
		if (relocation->type < RELOCATION_VIRTUAL_CALL ||
		    relocation->type > RELOCATION_RUNTIME_CALL)
			continue;
		uint32_t index = instruction_starting(inspection, relocation->offset);
		if (index != NO_ID && instruction_at(inspection, index)->insn.flow == FLOW_CALL)
			inspect_call(inspection, relocation, index);
	}
	vec_each(offset, &inspection->nmethod->implicit_checks) {
		uint32_t index = instruction_starting(inspection, *offset);
		if (index != NO_ID)
			explain_implicit_check(inspection, index);
	}
}
