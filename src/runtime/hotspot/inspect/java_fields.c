// Names the Java field that an instruction reads or writes, where its object's class is proven: the
// object is a constant or `this`, or the instruction's bytecode accesses a field at that offset.
#include "isa/isa.h"
#include "runtime/hotspot/inspect/inspection.h"
#include "runtime/hotspot/roles.h"
#include "runtime/hotspot/vm/classes.h"
#include "runtime/hotspot/vm/names.h"

enum {
	// rsi, which is j_rarg0 in cpu/x86/assembler_x86.hpp, JDK 17.
	X86_RECEIVER = REG_GENERAL + 6,
	X86_HEAP_BASE = REG_GENERAL + 12,
	ARM64_RECEIVER = REG_GENERAL + 1,
	ACCESS_STATIC = 0x8,
	TOP_LEVEL = 4,
	MAX_STEPS = 4,
	MAX_SOURCES = 64,
};

struct access {
	uint32_t instruction;
	const struct operand *operand; // NULL if the instruction cannot be accessing a field.
	uint32_t object; // A value, or NO_ID for a compressed pointer.
	int64_t offset;
};

// The values that one may have been copied from, on any path. They are neither copies nor merges.
struct value_roots {
	uint32_t values[MAX_SOURCES];
	uint32_t count; // 0 if there are too many.
};

static struct value_roots roots_of(const struct values *values, uint32_t start)
{
	struct value_roots roots = {.count = 0};
	uint32_t queue[MAX_SOURCES] = {start}, count = 1;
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
			if (seen == MAX_SOURCES)
				return (struct value_roots){.count = 0};
			queue[seen] = sources[i];
			count += seen == count;
		}
	}
	return roots;
}

// Follows a pointer back through copies and added constants.
static void trace_object(const struct inspection *inspection, struct access *access)
{
	const struct values *values = inspection->values;
	for (int steps = 0; steps < MAX_STEPS; steps++) {
		struct value_roots roots = roots_of(values, access->object);
		if (roots.count != 1)
			return;
		uint32_t maker = values->items.items[roots.values[0]].instruction;
		const struct insn *insn =
			maker == NO_ID ? NULL : &instruction_at(inspection, maker)->insn;
		if (!insn || insn->operand_count < 2 || insn->operands[0].size != sizeof(uint64_t))
			return;
		uint8_t last = insn->operand_count - 1;
		const struct operand *added = &insn->operands[last];
		bool is_lea = !strcmp(insn->mnemonic, "lea") && added->index == REG_NONE;
		bool is_add = !strcmp(insn->mnemonic, "add") && added->kind == OPERAND_IMMEDIATE &&
		              !*added->modifier;
		const struct input *base =
			values_input(values, maker, 2 * (is_lea ? last : last - 1));
		if (!(is_lea || is_add) || !base)
			return;
		access->object = base->value;
		access->offset += added->value;
	}
}

static struct access access_of(const struct inspection *inspection, uint32_t instruction)
{
	const struct insn *insn = &instruction_at(inspection, instruction)->insn;
	uint32_t place = operand_of_kind(insn, OPERAND_MEMORY);
	struct access access = {instruction, .object = NO_ID};
	if (place == NO_ID || !insn->operands[place].access ||
	    hotspot_thread_field(inspection->disassembly, instruction))
		return access;
	const struct operand *operand = &insn->operands[place];
	const struct input *base =
		values_input(inspection->values, instruction, (uint8_t)(2 * place));
	bool is_compressed = inspection->disassembly->arch == ARCH_X86_64 &&
	                     inspection->jvm->heap.oops.is_on && operand->reg == X86_HEAP_BASE;
	bool is_stack = operand->reg == isa_abi(inspection->disassembly->arch)->stack_pointer;
	if (!is_compressed && (!base || is_stack || operand->index != REG_NONE))
		return access;
	access.operand = operand;
	access.offset = operand->value;
	if (!is_compressed) {
		access.object = base->value;
		trace_object(inspection, &access);
	}
	return access;
}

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

// A debug scope covers the instructions since the previous scope. C2 mixes in instructions that
// come from no bytecode, so in its code a scope is trusted only for its last instruction. The scope
// must also have only one such access, which must agree with the bytecode.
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
	for (uint32_t i = 0; i < inspection->disassembly->count; i++) {
		struct access access = access_of(inspection, i);
		if (!access.operand || access.offset < (int64_t)sizeof(uint64_t) ||
		    inspection->sites[i].is_lazy)
			continue;
		const struct site *object =
			access.object == NO_ID
				? NULL
				: known_object(inspection, access.object,
		                               is_reached[graph->block_of[i]] ? &receiver : NULL);
		if (object && (name_field(inspection, &access, object->mirrored_class, true) ||
		               name_field(inspection, &access, object->object_class, false)))
			continue;
		name_field(inspection, &access, class_in_bytecode(inspection, &access), false);
	}
}
