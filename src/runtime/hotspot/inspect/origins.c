#include "runtime/hotspot/inspect/origins.h"

#include "base/text.h"
#include "runtime/hotspot/vm/classes.h"
#include "runtime/hotspot/vm/names.h"

enum {
	TAG_STRING = 8,
	MAX_CLASSES = 400,
	MAX_CONCATENATED_BYTES = 4096,
};

static void list_class(struct origin_search *search, uint64_t klass)
{
	if (!klass || id_map_get(&search->listed, klass) != NO_ID)
		return;
	*id_map_slot(&search->listed, klass) = 0;
	vec_push(&search->classes, klass);
}

static uint64_t pool_of(const struct vm *vm, uint64_t klass)
{
	bool is_instance_class = vm_int(vm, klass, "Klass::_layout_helper") > 0;
	return is_instance_class ? vm_pointer(vm, klass, "InstanceKlass::_constants") : 0;
}

// The items, or none if they cannot be read.
static struct cursor read_items(const struct inspection *inspection, uint64_t address, size_t count,
                                size_t item_size)
{
	uint8_t *bytes = arena_new(inspection->arena, uint8_t, count * item_size + 1);
	bool is_read =
		count && target_read(inspection->vm->target, address, bytes, count * item_size);
	return (struct cursor){.data = bytes, .size = is_read ? count * item_size : 0};
}

static struct cursor read_vm_array(const struct inspection *inspection, uint64_t array,
                                   size_t item_size)
{
	const struct vm *vm = inspection->vm;
	return read_items(inspection, vm_array_items(vm, array, item_size),
	                  vm_array_length(vm, array, UINT16_MAX), item_size);
}

static void list_classes(struct origin_search *search)
{
	const struct inspection *inspection = search->inspection;
	const struct vm *vm = inspection->vm;
	CLEANUP(id_map_deinit) struct id_map methods = {0};
	uint64_t pool = vm_method_pool(vm, inspection->nmethod->method);
	list_class(search, vm_pointer(vm, pool, "ConstantPool::_pool_holder"));
	vec_each(scope, &inspection->nmethod->scopes) {
		if (id_map_get(&methods, scope->method) != NO_ID)
			continue;
		*id_map_slot(&methods, scope->method) = 0;
		pool = vm_method_pool(vm, scope->method);
		list_class(search, vm_pointer(vm, pool, "ConstantPool::_pool_holder"));
	}
	search->holder_count = search->classes.count;
	// A getter that only returns a constant leaves no scope, and neither does a getstatic.
	for (size_t i = 0; i < search->holder_count; i++) {
		pool = pool_of(vm, search->classes.items[i]);
		struct cursor used = read_vm_array(
			inspection, vm_pointer(vm, pool, "ConstantPool::_resolved_klasses"), 8);
		while (cursor_left(&used) && search->classes.count < MAX_CLASSES)
			list_class(search, cursor_u64(&used));
	}
}

// `slot` describes the first of the references.
static void add_slots(struct origin_search *search, struct origin_slot slot, uint64_t address,
                      uint32_t count)
{
	const struct heap *heap = &search->inspection->jvm->heap;
	size_t size = heap_reference_size(heap);
	struct cursor items = read_items(search->inspection, address, count, size);
	for (; cursor_left(&items); slot.place += slot.is_static ? (uint32_t)size : 1) {
		slot.object = heap_decode(heap, cursor_integer(&items, size));
		search->saw_stale |= slot.object == STALE_OBJECT;
		if (slot.object > STALE_OBJECT)
			vec_push(&search->slots, slot);
	}
}

static void search_class(struct origin_search *search, uint64_t klass)
{
	const struct heap *heap = &search->inspection->jvm->heap;
	const struct vm *vm = heap->vm;
	uint64_t pool = pool_of(vm, klass), cache = vm_pointer(vm, pool, "ConstantPool::_cache");
	if (!pool)
		return;
	uint64_t resolved = heap_handle(heap, cache, "ConstantPoolCache::_resolved_references");
	struct java_array constants = heap_array(heap, resolved);
	add_slots(search, (struct origin_slot){.klass = klass}, constants.items,
	          MIN_OF(constants.length, UINT16_MAX));

	uint32_t count = (uint32_t)vm_read(vm, klass, "InstanceKlass::_static_oop_field_count", 2);
	uint64_t mirror = count ? heap_handle(heap, klass, "Klass::_java_mirror") : 0;
	search->saw_stale |= resolved == STALE_OBJECT || mirror == STALE_OBJECT;
	if (mirror > STALE_OBJECT)
		add_slots(search,
		          (struct origin_slot){
				  .klass = klass, .place = heap->first_static, .is_static = true},
		          mirror + heap->first_static, count);
}

static const char *pool_string(const struct inspection *inspection, uint64_t pool, uint32_t index)
{
	// In JDK 11 the lowest bit marks a pseudo-string, which stands for some other object
	// (CPSlot in share/oops/constantPool.hpp).
	uint64_t symbol = vm_pool_entry(inspection->vm, pool, index, TAG_STRING);
	return symbol & 1 ? NULL : vm_symbol_text(inspection->vm, symbol, inspection->arena);
}

static const char *literal_in(const struct inspection *inspection, const struct origin_slot *slot)
{
	const struct vm *vm = inspection->vm;
	uint64_t pool = pool_of(vm, slot->klass);
	uint64_t map = vm_pointer(vm, vm_pointer(vm, pool, "ConstantPool::_cache"),
	                          "ConstantPoolCache::_reference_map");
	if (slot->place >= vm_array_length(vm, map, UINT16_MAX))
		return NULL;
	uint64_t entry = vm_array_items(vm, map, 2) + 2 * (uint64_t)slot->place;
	return pool_string(inspection, pool, (uint32_t)target_number(vm->target, entry, 2));
}

static const char *final_field_in(const struct inspection *inspection,
                                  const struct origin_slot *slot)
{
	struct java_field field;
	if (!vm_field_at(inspection->vm, slot->klass, slot->place, true, &field) || !field.is_final)
		return NULL;
	return java_member_name(inspection, java_class_name(inspection, slot->klass), field.name);
}

static uint64_t characters_of(const struct heap *heap, uint64_t object)
{
	if (heap_class_of(heap, object) != heap->string_class || !heap->string_value)
		return 0;
	return heap_decode(heap, target_number(heap->vm->target, object + heap->string_value,
	                                       heap_reference_size(heap)));
}

// Looks through some of the slots for the object or for a string that it is the bytes of.
static struct origin match(struct origin_search *search, size_t first, size_t end, uint64_t object,
                           bool as_characters)
{
	const struct inspection *inspection = search->inspection;
	struct origin origin = {0};
	for (size_t i = first; i < end && !origin.literal; i++) {
		const struct origin_slot *slot = &search->slots.items[i];
		uint64_t held = as_characters ? characters_of(&inspection->jvm->heap, slot->object)
		                              : slot->object;
		search->saw_stale |= held == STALE_OBJECT;
		if (held != object)
			continue;
		if (!slot->is_static)
			origin.literal = literal_in(inspection, slot);
		else if (!origin.field)
			origin.field = final_field_in(inspection, slot);
	}
	if (origin.field && as_characters)
		origin.field = arena_printf(inspection->arena, "%s.value", origin.field);
	return origin;
}

// Whether the bytes are that text, in Latin-1 or in UTF-16.
static bool spells(struct cursor bytes, const char *text, const char *end)
{
	for (size_t unit = 1; unit <= 2; unit++) {
		struct cursor rest = bytes;
		const char *at = text;
		bool is_same = true;
		while (at < end && is_same)
			is_same = vm_text_next(&at) == cursor_integer(&rest, unit) && !rest.overrun;
		if (is_same && !cursor_left(&rest))
			return true;
	}
	return false;
}

// javac turns `"a" + x + "b"` into one literal with \1 for each variable, which the JDK splits at
// run time (java.lang.invoke.StringConcatFactory). This finds the piece that has these bytes.
static const char *concatenated_piece(const struct origin_search *search, uint64_t characters)
{
	const struct inspection *inspection = search->inspection;
	struct java_array array = heap_array(&inspection->jvm->heap, characters);
	if (!array.length || array.length > MAX_CONCATENATED_BYTES)
		return NULL;
	struct cursor bytes = read_items(inspection, array.items, array.length, 1);
	for (size_t i = 0; bytes.size && i < search->holder_count; i++) {
		uint64_t pool = pool_of(inspection->vm, search->classes.items[i]);
		struct cursor tags = read_vm_array(
			inspection, vm_pointer(inspection->vm, pool, "ConstantPool::_tags"), 1);
		for (uint32_t index = 0; index < tags.size; index++) {
			const char *at = tags.data[index] == TAG_STRING
			                         ? pool_string(inspection, pool, index)
			                         : NULL;
			for (at = at && strchr(at, '\1') ? at : ""; *at; at += strspn(at, "\1\2")) {
				const char *piece = at;
				at += strcspn(at, "\1\2");
				if (spells(bytes, piece, at))
					return arena_copy_range(inspection->arena, piece, at);
			}
		}
	}
	return NULL;
}

static bool is_found(struct origin origin)
{
	return origin.literal || origin.field;
}

// The nearest classes are tried first, and the result does not depend on earlier questions.
static struct origin search_slots(struct origin_search *search, uint64_t object, bool is_bytes)
{
	size_t stages[] = {search->holder_count, search->classes.count};
	struct origin origin = {0};
	for (size_t stage = 0; stage < COUNT_OF(stages) && !is_found(origin); stage++) {
		while (search->searched_count < stages[stage])
			search_class(search, search->classes.items[search->searched_count++]);
		if (!stage && search->searched_count == search->holder_count)
			search->holder_slot_count = search->slots.count;
		size_t first = stage ? search->holder_slot_count : 0;
		size_t end = stage ? search->slots.count : search->holder_slot_count;
		origin = match(search, first, end, object, false);
		if (!is_found(origin) && is_bytes)
			origin = match(search, first, end, object, true);
	}
	return origin;
}

// An enum's constant, or a singleton, is kept by its own class, which the code may never mention.
static const char *field_of_own_class(struct origin_search *search, uint64_t object, uint64_t klass)
{
	size_t first = search->slots.count;
	search_class(search, klass);
	search_class(search, vm_pointer(search->inspection->vm, klass, "Klass::_super"));
	const char *field = match(search, first, search->slots.count, object, false).field;
	search->slots.count = first;
	return field;
}

struct origin find_origin(struct origin_search *search, uint64_t object, uint64_t klass)
{
	const struct inspection *inspection = search->inspection;
	const struct heap *heap = &inspection->jvm->heap;
	bool is_string = klass == heap->string_class;
	bool is_bytes = same_text(java_class_name(inspection, klass), "byte[]");
	struct origin origin = {.field = is_string ? NULL
	                                           : field_of_own_class(search, object, klass)};
	if (origin.field)
		return origin;
	if (!search->classes.count)
		list_classes(search);
	origin = search_slots(search, object, is_bytes);
	// Comparing the string's text is safe only once it is known not to be a static's value,
	// which may be a secret. That is known by now, unless a slot could not be read.
	if (!is_found(origin) && !search->saw_stale && (is_string || is_bytes))
		origin.literal = concatenated_piece(search, is_string ? characters_of(heap, object)
		                                                      : object);
	origin.is_unsure = !is_found(origin) && search->saw_stale;
	return origin;
}

void origin_search_deinit(struct origin_search *search)
{
	vec_deinit(&search->classes);
	id_map_deinit(&search->listed);
	vec_deinit(&search->slots);
}
