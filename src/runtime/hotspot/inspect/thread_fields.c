// Names the fields of the current JavaThread, which compiled code keeps in a register.
#include "base/text.h"
#include "runtime/hotspot/inspect/inspection.h"
#include "runtime/hotspot/roles.h"

static void learn(struct inspected_jvm *jvm, uint64_t offset, const char *name)
{
	*id_map_slot(&jvm->thread_fields, offset) = (uint32_t)jvm->field_names.count;
	vec_push(&jvm->field_names, arena_printf(&jvm->arena, "thread.%s", name));
}

static void learn_parts(struct inspected_jvm *jvm, const char *field, const char *type)
{
	int64_t start = vm_offset(&jvm->vm, field);
	vec_each(part, &jvm->vm.fields)
		if (start >= 0 && starts_with(part->name, type))
			learn(jvm, (uint64_t)start + part->offset,
			      arena_printf(&jvm->arena, "%s.%s", strrchr(field, ':') + 1,
			                   part->name + strlen(type)));
}

// The JVM's tables leave out the collector's part of a thread. Its fields are those of
// share/gc/g1/g1ThreadLocalData.hpp, and the offsets were observed in each version's barriers.
static void learn_g1_queues(struct inspected_jvm *jvm)
{
	static const char *const names[] = {
		"_satb_mark_queue._index",  "_satb_mark_queue._buf",  "_satb_mark_queue._active",
		"_dirty_card_queue._index", "_dirty_card_queue._buf",
	};
	static const struct {
		int version;
		uint8_t offsets[COUNT_OF(names)];
	} layouts[] = {
		{17, {0x20, 0x30, 0x38, 0x40, 0x50}},
		{21, {0x28, 0x38, 0x40, 0x48, 0x58}},
		{25, {0x38, 0x40, 0x48, 0x50, 0x58}},
	};
	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		for (size_t j = 0; layouts[i].version == jvm->vm.version && j < COUNT_OF(names);
		     j++)
			learn(jvm, layouts[i].offsets[j], names[j]);
}

void learn_thread_fields(struct inspected_jvm *jvm)
{
	static const char *const types[] = {"ThreadShadow::", "Thread::", "JavaThread::", NULL};
	vec_each(field, &jvm->vm.fields) {
		const char *name = after_any_prefix(field->name, types);
		if (name)
			learn(jvm, field->offset, name);
	}
	learn_parts(jvm, "Thread::_tlab", "ThreadLocalAllocBuffer::");
	learn_parts(jvm, "JavaThread::_anchor", "JavaFrameAnchor::");
	learn_parts(jvm, "JavaThread::_lock_stack", "LockStack::");
	if (vm_flag(&jvm->vm, "UseG1GC", 1))
		learn_g1_queues(jvm);
}

static void learn_from_code(const struct inspection *inspection, uint32_t instruction,
                            const char *name)
{
	const struct operand *field =
		instruction == NO_ID ? NULL
				     : hotspot_thread_field(inspection->disassembly, instruction);
	if (field && id_map_get(&inspection->jvm->thread_fields, (uint64_t)field->value) == NO_ID)
		learn(inspection->jvm, (uint64_t)field->value, name);
}

// The tables also leave out the fields that safepoint polls read (ThreadData in
// share/runtime/safepointMechanism.hpp), but relocations show which instructions are polls.
static void learn_polls(const struct inspection *inspection)
{
	vec_each(relocation, &inspection->nmethod->relocations) {
		if (relocation->type != RELOCATION_POLL &&
		    relocation->type != RELOCATION_POLL_RETURN)
			continue;
		uint32_t poll = instruction_starting(inspection, relocation->offset);
		if (poll == NO_ID)
			continue;
		facts_add_role(inspection->facts, relocation->offset, ROLE_SAFEPOINT, NULL);
		learn_from_code(inspection, poll, "_poll_data._polling_word");
		uint32_t memory =
			operand_of_kind(&instruction_at(inspection, poll)->insn, OPERAND_MEMORY);
		if (memory != NO_ID)
			learn_from_code(inspection,
			                values_maker(inspection->values, poll, 2 * memory),
			                "_poll_data._polling_page");
	}
}

void java_inspect_thread_fields(const struct inspection *inspection)
{
	const struct inspected_jvm *jvm = inspection->jvm;
	learn_polls(inspection);
	uint32_t barrier = hotspot_entry_barrier(inspection->disassembly);
	if (barrier != NO_ID) {
		name_number(inspection, embedded_number(inspection, barrier), REFERENCE_RUNTIME,
		            NULL, "entry barrier's guard");
		learn_from_code(inspection, barrier, "_nmethod_disarmed_guard_value");
	}
	for (uint32_t i = 0; i < inspection->disassembly->count; i++) {
		const struct operand *field = hotspot_thread_field(inspection->disassembly, i);
		uint32_t name =
			field ? id_map_get(&jvm->thread_fields, (uint64_t)field->value) : NO_ID;
		if (name != NO_ID)
			name_beside(inspection, i, REFERENCE_RUNTIME, jvm->field_names.items[name]);
	}
}
