// Reads a Map, which V8's documents call a shape or hidden class (src/objects/map.tq,
// descriptor-array.h and property-details.h).
#include "base/text.h"
#include "runtime/v8/inspect/inspection.h"

enum {
	NEW_TARGET_IS_BASE = 1, // In bit_field2.
	ELEMENTS_KIND_SHIFT = 2,
	OWN_DESCRIPTORS_SHIFT = 10, // In bit_field3.
	IS_DICTIONARY = 1 << 21,
	TEN_BITS = 1023,

	DESCRIPTOR_KEY = 0,
	DESCRIPTOR_DETAILS = 1,
	DESCRIPTOR_VALUE = 2,
	DESCRIPTOR_WORDS = 3,
	IS_IN_DESCRIPTOR = 1 << 5, // In the details.
	FIELD_INDEX_SHIFT = 19,

	MAX_TRANSITIONS = 2048,
	MAX_KEYS = 10, // A larger shape shows only its first and last keys.
	FIRST_KEYS = 3,
	LAST_KEYS = 5,
};

struct shape {
	uint64_t descriptors;
	uint32_t flags, key_count;
	uint32_t first_field_word, inner_field_count;
};

static bool read_shape(struct v8_heap *heap, uint64_t map, struct shape *shape)
{
	if (heap_type(heap, map) != heap->layout.type.map ||
	    heap_number(heap, map, MAP_INSTANCE_TYPE, 2) < heap->layout.type.first_receiver)
		return false;
	shape->descriptors = heap_word(heap, map, MAP_DESCRIPTORS);
	shape->flags = (uint32_t)heap_number(heap, map, MAP_BIT_FIELD3, 4);
	shape->key_count = shape->flags >> OWN_DESCRIPTORS_SHIFT & TEN_BITS;
	shape->first_field_word = (uint32_t)heap_number(heap, map, MAP_FIRST_FIELD_WORD, 1);
	shape->inner_field_count =
		(uint32_t)heap_number(heap, map, MAP_SIZE_IN_WORDS, 1) - shape->first_field_word;
	return true;
}

uint64_t v8_shape_identity(struct v8_heap *heap, uint64_t map)
{
	uint8_t fields[MAP_DESCRIPTORS + WORD];
	if (heap_type(heap, map) != heap->layout.type.map ||
	    !target_read(heap->target, map - HEAP_TAG, fields, sizeof fields))
		return 0;
	return hash_mix(hash_bytes(fields, sizeof fields), map);
}

static uint64_t descriptor(struct v8_heap *heap, const struct shape *shape, uint64_t index,
                           uint64_t part)
{
	return heap_word(heap, shape->descriptors,
	                 heap->layout.descriptors_header +
	                         (index * DESCRIPTOR_WORDS + part) * WORD);
}

// NO_ID for a property whose value is in the descriptor itself.
static uint32_t field_index(struct v8_heap *heap, const struct shape *shape, uint32_t index)
{
	uint32_t details = (uint32_t)smi_value(descriptor(heap, shape, index, DESCRIPTOR_DETAILS));
	return details & IS_IN_DESCRIPTOR ? NO_ID : details >> FIELD_INDEX_SHIFT & TEN_BITS;
}

static uint64_t own_constructor(struct v8_heap *heap, uint64_t object)
{
	struct shape shape;
	if (!read_shape(heap, heap_map(heap, object), &shape))
		return 0;
	uint64_t properties = heap_word(heap, object, OBJECT_PROPERTIES);
	if (shape.flags & IS_DICTIONARY) {
		// Each value follows its key.
		struct v8_words words = heap_words(heap, properties);
		for (size_t i = 0; i + 1 < words.count; i++)
			if (same_text(heap_name(heap, words.items[i]), "constructor"))
				return words.items[i + 1];
	}
	for (uint32_t i = 0; i < shape.key_count; i++) {
		if (!same_text(heap_name(heap, descriptor(heap, &shape, i, DESCRIPTOR_KEY)),
		               "constructor"))
			continue;
		uint64_t field = field_index(heap, &shape, i);
		if (field == NO_ID)
			return descriptor(heap, &shape, i, DESCRIPTOR_VALUE);
		if (field < shape.inner_field_count)
			return heap_word(heap, object, (shape.first_field_word + field) * WORD);
		return heap_element(heap, properties, field - shape.inner_field_count);
	}
	return 0;
}

static uint64_t constructor_of(struct v8_heap *heap, uint64_t map)
{
	// The map of a derived class's instances names the base class, so ask their prototype.
	if (!(heap_number(heap, map, MAP_BIT_FIELD2, 1) & NEW_TARGET_IS_BASE))
		return own_constructor(heap, heap_word(heap, map, MAP_PROTOTYPE));
	// A map that was derived from another points to that one instead.
	for (int i = 0; i < MAX_TRANSITIONS && heap_type(heap, map) == heap->layout.type.map; i++)
		map = heap_word(heap, map, MAP_CONSTRUCTOR);
	return map;
}

const char *v8_class_name(struct inspection *inspection, uint64_t map)
{
	struct v8_heap *heap = inspection->heap;
	uint64_t shared = heap_function_info(heap, constructor_of(heap, map));
	const char *name = shared ? function_debug_name(heap, shared) : "";
	return *name ? name : NULL;
}

static void append_keys(struct buffer *out, struct inspection *inspection,
                        const struct shape *shape)
{
	uint64_t hidden = 0; // A hash, so that shapes which differ only there keep different names.
	for (uint32_t i = 0; i < shape->key_count; i++) {
		const char *key = v8_key_name(
			inspection, descriptor(inspection->heap, shape, i, DESCRIPTOR_KEY));
		uint32_t left = shape->key_count - i;
		if (shape->key_count <= MAX_KEYS || i < FIRST_KEYS || left <= LAST_KEYS) {
			buffer_printf(out, "%s%s", i ? ", " : "", key);
			continue;
		}
		hidden = hash_mix(hidden, hash_bytes(key, strlen(key)));
		if (left == LAST_KEYS + 1)
			buffer_printf(out, ", %u more #%04x", i + 1 - FIRST_KEYS,
			              (unsigned)(hidden & 0xffff));
	}
}

static bool is_array_map(struct v8_heap *heap, uint64_t map)
{
	return heap_number(heap, map, MAP_INSTANCE_TYPE, 2) == heap->layout.type.array;
}

// A map of V8's own objects, or of primitives.
static struct description describe_internal_map(struct inspection *inspection, uint64_t map)
{
	struct v8_heap *heap = inspection->heap;
	uint64_t type = heap_number(heap, map, MAP_INSTANCE_TYPE, 2);
	bool of_context =
		type >= heap->layout.type.first_context && type <= heap->layout.type.last_context;
	return (struct description){
		.kind = REFERENCE_RUNTIME,
		.noun = "runtime",
		.name = of_context ? "context_map"
	                           : isolate_root_holding(inspection->isolate, heap, map)};
}

struct description v8_describe_shape(struct inspection *inspection, uint64_t map)
{
	// The first of ElementsKind, in src/objects/elements-kind.h.
	static const char *const elements_kinds[] = {
		"PACKED_SMI_ELEMENTS", "HOLEY_SMI_ELEMENTS",     "PACKED_ELEMENTS",
		"HOLEY_ELEMENTS",      "PACKED_DOUBLE_ELEMENTS", "HOLEY_DOUBLE_ELEMENTS"};
	struct v8_heap *heap = inspection->heap;
	struct shape shape;
	if (!read_shape(heap, map, &shape))
		return describe_internal_map(inspection, map);
	AUTO_BUFFER struct buffer name = {0};
	const char *class = v8_class_name(inspection, map);
	if (class)
		buffer_printf(&name, "%s ", class);
	uint64_t elements = heap_number(heap, map, MAP_BIT_FIELD2, 1) >> ELEMENTS_KIND_SHIFT;
	if (is_array_map(heap, map) && elements < COUNT_OF(elements_kinds))
		buffer_printf(&name, "%s ", elements_kinds[elements]);
	if (shape.flags & IS_DICTIONARY) {
		buffer_puts(&name, "(dictionary)");
	} else {
		buffer_putc(&name, '{');
		append_keys(&name, inspection, &shape);
		buffer_putc(&name, '}');
	}
	return (struct description){.kind = REFERENCE_CLASS,
	                            .noun = "shape",
	                            .name = arena_strdup(&heap->arena, buffer_text(&name))};
}

static struct description field_named(struct inspection *inspection, uint64_t map, const char *key)
{
	const char *class = v8_class_name(inspection, map);
	return (struct description){
		.kind = REFERENCE_FIELD,
		.name = class ? arena_printf(&inspection->heap->arena, "%s.%s", class, key) : key};
}

static struct description field_numbered(struct inspection *inspection, uint64_t map,
                                         const struct shape *shape, uint64_t field)
{
	struct v8_heap *heap = inspection->heap;
	// Fields are numbered in the order of their descriptors.
	for (uint64_t i = field; i < shape->key_count; i++)
		if (field_index(heap, shape, (uint32_t)i) == field)
			return field_named(inspection, map,
			                   v8_key_name(inspection,
			                               descriptor(heap, shape, i, DESCRIPTOR_KEY)));
	return (struct description){0};
}

struct description v8_describe_field(struct inspection *inspection, uint64_t map, uint64_t offset)
{
	struct shape shape;
	if (!read_shape(inspection->heap, map, &shape))
		return (struct description){0};
	if (offset / WORD == JS_ARRAY_LENGTH / WORD && is_array_map(inspection->heap, map))
		return field_named(inspection, map, "length");
	uint64_t field = offset / WORD - shape.first_field_word;
	if (field >= shape.inner_field_count)
		return (struct description){0};
	return field_numbered(inspection, map, &shape, field);
}

struct description v8_describe_outer_field(struct inspection *inspection, uint64_t map,
                                           uint64_t offset)
{
	struct shape shape;
	if (offset < ARRAY_DATA || !read_shape(inspection->heap, map, &shape))
		return (struct description){0};
	return field_numbered(inspection, map, &shape,
	                      shape.inner_field_count + (offset - ARRAY_DATA) / WORD);
}
