// Names the Java field that an instruction reads or writes, where its object's class is proven: the
// object is a constant or `this`, the instruction's bytecode accesses a field at that offset, or
// earlier code has shown the class (code/flow/class_proofs.h).
#include "runtime/hotspot/inspect/accesses.h"
#include "runtime/hotspot/vm/classes.h"
#include "runtime/hotspot/vm/names.h"

enum {
	// rsi, which is j_rarg0 in cpu/x86/assembler_x86.hpp, JDK 17.
	X86_RECEIVER = REG_GENERAL + 6,
	ARM64_RECEIVER = REG_GENERAL + 1,
	ACCESS_STATIC = 0x8,
	TOP_LEVEL = 4,
};

// What is known of the object in a value that is neither a copy nor a merge; or NULL.
static const struct site *object_made(const struct inspection *inspection,
                                      const struct value *value, const struct site *receiver)
{
	if (value->instruction != NO_ID)
		return &inspection->sites[value->instruction];
	bool is_arm64 = inspection->disassembly->arch == ARCH_ARM64;
	return value->location == (is_arm64 ? ARM64_RECEIVER : X86_RECEIVER) ? receiver : NULL;
}

// What is known of the object in a value, if that is the same on every path; or NULL.
static const struct site *known_object(const struct inspection *inspection, uint32_t start,
                                       const struct site *receiver)
{
	struct value_roots roots = roots_of(inspection->values, start);
	const struct site *found = NULL;
	for (uint32_t i = 0; i < roots.count; i++) {
		const struct site *site = object_made(
			inspection, &inspection->values->items.items[roots.values[i]], receiver);
		if (!site || !site->object_class ||
		    (found && (found->object_class != site->object_class ||
		               found->mirrored_class != site->mirrored_class)))
			return NULL;
		found = site;
	}
	return found;
}

// A wider access may cover several fields, and a narrower one uses only a part.
static bool fits(const struct inspection *inspection, const struct access *access,
                 const struct java_field *field)
{
	const char *type = vm_symbol_text(inspection->vm, field->descriptor, inspection->arena);
	if (!type || !*type)
		return false;
	size_t size = strchr("BZ", *type)   ? 1
	              : strchr("CS", *type) ? 2
	              : strchr("IF", *type) ? 4
	              : strchr("JD", *type) ? 8
	                                    : heap_reference_size(&inspection->jvm->heap);
	return access->operand->size == size;
}

static bool name_field(const struct inspection *inspection, const struct access *access,
                       uint64_t klass, bool is_static)
{
	struct java_field field;
	if (!vm_field_at(inspection->vm, klass, (uint64_t)access->offset, is_static, &field) ||
	    !fits(inspection, access, &field))
		return false;
	name_beside(inspection, access->instruction, is_static ? REFERENCE_STATIC : REFERENCE_FIELD,
	            java_member_name(inspection, java_class_name(inspection, field.holder),
	                             field.name));
	return true;
}

// A debug scope (share/code/pcDesc.hpp) covers the instructions since the previous scope. C2 mixes
// in instructions that come from no bytecode, so in its code a scope is trusted only for its last
// instruction. The scope must also have only one such access, which must agree with the bytecode.
static uint64_t class_in_bytecode(const struct inspection *inspection, const struct access *access)
{
	const struct nmethod *nmethod = inspection->nmethod;
	const struct pc_scope *scope = nmethod_scope_until(
		nmethod, instruction_end(instruction_at(inspection, access->instruction)));
	uint32_t last = scope ? disassembly_find(inspection->disassembly, scope->end - 1) : NO_ID;
	// Code that was compiled before we attached has scopes only for its calls.
	if (last == NO_ID || instruction_at(inspection, last)->insn.flow == FLOW_CALL ||
	    (nmethod->level == TOP_LEVEL && last != access->instruction))
		return 0;
	struct bytecode bytecode =
		vm_bytecode_at(inspection->vm, scope->method, scope->bytecode_index);
	bool writes = access->operand->access & ACCESS_WRITE;
	struct java_field field;
	if (bytecode.kind != (writes ? BYTECODE_PUT_FIELD : BYTECODE_GET_FIELD) ||
	    !vm_field_at(inspection->vm, bytecode.klass, (uint64_t)access->offset, false, &field) ||
	    field.name != bytecode.name || field.descriptor != bytecode.descriptor)
		return 0;
	uint32_t start = scope == nmethod->scopes.items ? 0 : scope[-1].end;
	for (uint32_t i = last + 1; i-- && instruction_at(inspection, i)->offset >= start;) {
		struct access other = access_of(inspection, i);
		if (i != access->instruction && other.operand && other.offset == access->offset &&
		    other.operand->access == access->operand->access)
			return 0;
	}
	return bytecode.klass;
}

// The class of the method's receiver, or 0 if it does not arrive in its register.
static uint64_t receiver_class(const struct inspection *inspection)
{
	const struct vm *vm = inspection->vm;
	const struct nmethod *nmethod = inspection->nmethod;
	if (!nmethod->level || inspection->graph->incomplete ||
	    vm_int(vm, nmethod->blob, "nmethod::_entry_bci") >= 0 ||
	    vm_read(vm, nmethod->method, "Method::_access_flags", 2) & ACCESS_STATIC)
		return 0;
	return vm_pointer(vm, vm_method_pool(vm, nmethod->method), "ConstantPool::_pool_holder");
}

void java_inspect_fields(const struct inspection *inspection)
{
	const struct flow_graph *graph = inspection->graph;
	struct site receiver = {.object_class = receiver_class(inspection)};
	bool *is_reached = arena_new(inspection->arena, bool, graph->block_count);
	flow_graph_mark_reached(graph, 0, is_reached);
	struct class_proofs proofs;
	class_proofs_init(&proofs, inspection->values, inspection->arena);
	VEC(struct access) unnamed = {0};
	for (uint32_t i = 0; i < inspection->disassembly->count; i++) {
		struct access access = access_of(inspection, i);
		if (!access.operand || access.offset < (int64_t)sizeof(uint64_t) ||
		    inspection->sites[i].is_lazy)
			continue;
		const struct site *object =
			known_object(inspection, access.object,
		                     is_reached[graph->block_of[i]] ? &receiver : NULL);
		if (object && (name_field(inspection, &access, object->mirrored_class, true) ||
		               name_field(inspection, &access, object->object_class, false)))
			continue;
		uint64_t klass = class_in_bytecode(inspection, &access);
		if (name_field(inspection, &access, klass, false))
			class_proofs_add(&proofs, (struct class_proof){access.object, klass, i});
		else
			vec_push(&unnamed, access);
	}
	class_proofs_complete(&proofs, java_read_class_test, inspection);
	vec_each(access, &unnamed) {
		const struct class_proof *proof = NULL;
		do
			proof = class_proofs_next(&proofs, access->object, access->instruction,
			                          proof);
		while (proof && !name_field(inspection, access, proof->class, false));
	}
	vec_deinit(&unnamed);
}
