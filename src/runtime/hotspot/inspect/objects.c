// Names the Java objects that code embeds: a class's mirror, a literal, the value of a static final
// field, or else any object by its class.
#include "runtime/hotspot/inspect/origins.h"
#include "runtime/hotspot/roles.h"
#include "runtime/hotspot/vm/classes.h"
#include "runtime/hotspot/vm/names.h"

#include <unistd.h>

enum {
	ATTEMPTS = 12,
	FIRST_WAIT_US = 100, // For a collection to end. Each wait is twice the last.
};

struct embedded_object {
	const struct relocation *relocation;
	struct embedded_number number;
	struct object_name {
		uint64_t klass, mirrored_class;
		struct origin origin;
	} name;
};

typedef VEC(struct embedded_object) embedded_objects;

// The number that the method's entry barrier compares with the thread's. x86 has it in that
// instruction, and arm64 in a word of its own (gc/shared/barrierSetNMethod_*.cpp under cpu/x86 and
// cpu/aarch64).
static uint32_t entry_guard(const struct inspection *inspection, const uint8_t *bytes)
{
	if (inspection->disassembly->arch == ARCH_X86_64) {
		uint32_t barrier = hotspot_entry_barrier(inspection->disassembly);
		if (barrier == NO_ID)
			return 0;
		return (uint32_t)number_in_bytes(inspection, bytes,
		                                 instruction_at(inspection, barrier)->offset);
	}
	uint32_t guard = 0;
	vec_each(relocation, &inspection->nmethod->relocations)
		if (relocation->type == RELOCATION_ENTRY_GUARD &&
		    relocation->offset + sizeof(guard) <= inspection->code->size)
			memcpy(&guard, bytes + relocation->offset, sizeof(guard));
	return guard;
}

// Returns each object's address. The collector updates the pointers in the code when it moves
// objects, so they are read from the live code and not from our copy.
static uint64_t *read_addresses(const struct inspection *inspection,
                                const embedded_objects *objects)
{
	const struct inspected_code *code = inspection->code;
	const struct nmethod *nmethod = inspection->nmethod;
	struct target *target = inspection->vm->target;
	uint64_t *addresses = arena_new(inspection->arena, uint64_t, objects->count);
	uint8_t *bytes = arena_new(inspection->arena, uint8_t, code->size);
	if (!target_read(target, code->address, bytes, code->size))
		return addresses;
	uint32_t guard = entry_guard(inspection, bytes);
	for (size_t i = 0; i < objects->count; i++) {
		const struct relocation *relocation = objects->items[i].relocation;
		uint64_t pointer = 0, index = relocation->index;
		if (!index)
			pointer = number_in_bytes(inspection, bytes, relocation->offset);
		else if (index <= nmethod->oop_count)
			pointer = target_number(target, nmethod->oops + 8 * (index - 1), 8);
		addresses[i] = heap_code_pointer(&inspection->jvm->heap, pointer, guard);
	}
	return addresses;
}

static struct object_name identify(struct origin_search *search, uint64_t object)
{
	const struct heap *heap = &search->inspection->jvm->heap;
	struct object_name name = {.klass = heap_class_of(heap, object)};
	if (!vm_is_class(heap->vm, name.klass))
		return (struct object_name){0};
	if (name.klass == heap->class_class)
		name.mirrored_class =
			target_number(heap->vm->target, object + heap->mirror_class, 8);
	// The mirror of a primitive type has no Klass, but is in a field such as Integer.TYPE.
	if (!name.mirrored_class)
		name.origin = find_origin(search, object, name.klass);
	return name;
}

// False if objects moved meanwhile.
static bool identify_all(const struct inspection *inspection, embedded_objects *objects)
{
	const struct heap *heap = &inspection->jvm->heap;
	uint64_t epoch = heap_epoch(heap);
	if (epoch == HEAP_MOVING)
		return false;
	CLEANUP(origin_search_deinit) struct origin_search search = {.inspection = inspection};
	CLEANUP(id_map_deinit) struct id_map first_use = {0};
	const uint64_t *addresses = read_addresses(inspection, objects);
	for (uint32_t i = 0; i < objects->count; i++) {
		uint32_t *first = id_map_slot(&first_use, addresses[i]);
		*first = MIN_OF(*first, i);
		objects->items[i].name =
			*first < i ? objects->items[*first].name : identify(&search, addresses[i]);
	}
	if (heap_epoch(heap) != epoch)
		return false;
	// Shenandoah moves objects without a pause, and then updates the code.
	const uint64_t *later = read_addresses(inspection, objects);
	return !memcmp(addresses, later, objects->count * sizeof(*later));
}

static void name_literal(const struct inspection *inspection, struct embedded_number number,
                         const char *text)
{
	uint16_t *units = arena_new(inspection->arena, uint16_t, strlen(text) + 1);
	size_t length = 0;
	while (*text)
		units[length++] = vm_text_next(&text);
	for (uint32_t i = number.first; i < number.first + number.count; i++) {
		const struct instruction *instruction = instruction_at(inspection, i);
		facts_add_string(inspection->facts, instruction->offset,
		                 operand_of_kind(&instruction->insn, OPERAND_IMMEDIATE), units,
		                 length, sizeof(*units));
	}
}

static void name_object(const struct inspection *inspection, const struct embedded_object *object)
{
	const struct object_name *name = &object->name;
	struct embedded_number number = object->number;
	struct site *last = &inspection->sites[number.first + number.count - 1];
	if (instruction_at(inspection, number.first)->insn.operands[0].size == sizeof(uint64_t)) {
		last->object_class = name->klass;
		last->mirrored_class = name->mirrored_class;
	}
	if (name->mirrored_class)
		name_number(inspection, number, REFERENCE_CLASS, "mirror of",
		            java_class_name(inspection, name->mirrored_class));
	else if (name->origin.literal)
		name_literal(inspection, number, name->origin.literal);
	else if (name->origin.field)
		name_number(inspection, number, REFERENCE_STATIC, NULL, name->origin.field);
	else if (!name->origin.is_unsure)
		name_number(inspection, number, REFERENCE_OBJECT, NULL,
		            java_class_name(inspection, name->klass));
}

void java_inspect_objects(const struct inspection *inspection)
{
	AUTO_VEC embedded_objects objects = {0};
	vec_each(relocation, &inspection->nmethod->relocations) {
		if (relocation->type != RELOCATION_OOP)
			continue;
		struct embedded_number number = embedded_number(
			inspection, instruction_starting(inspection, relocation->offset));
		if (number.count)
			vec_push(&objects, (struct embedded_object){relocation, number});
	}
	for (unsigned attempt = 0; objects.count && attempt < ATTEMPTS; attempt++) {
		if (identify_all(inspection, &objects)) {
			vec_each(object, &objects)
				name_object(inspection, object);
			return;
		}
		usleep(FIRST_WAIT_US << attempt);
	}
}
