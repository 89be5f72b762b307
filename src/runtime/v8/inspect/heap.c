#include "runtime/v8/inspect/heap.h"

#include "base/text.h"

enum {
	// src/objects/instance-type.h and string.tq
	STRING_REPRESENTATION = 7,
	SEQUENTIAL_STRING = 0,
	CONS_STRING = 1,
	EXTERNAL_STRING = 2,
	SLICED_STRING = 3,
	THIN_STRING = 5,
	ONE_BYTE_STRING = 8,
	UNCACHED_STRING = 16,
	STRING_DATA = 16, // Or the string that it is a part or an alias of.
	STRING_SECOND = 24, // A cons's other half, a slice's offset, or external characters.

	FUNCTION_TYPES = 17, // From JS_FUNCTION_TYPE on; built-in constructors have their own.
	MAX_STRING_HOPS = 4,
	MAX_ARRAY_BYTES = 16 << 20,
	MAX_NAME = 512,
};

uint64_t heap_number(struct v8_heap *heap, uint64_t object, uint64_t offset, size_t size)
{
	if (object % WORD != HEAP_TAG)
		return 0;
	return target_number(heap->target, object - HEAP_TAG + offset, size);
}

uint64_t heap_word(struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return heap_number(heap, object, offset, WORD);
}

uint64_t heap_element(struct v8_heap *heap, uint64_t array, uint64_t index)
{
	return heap_word(heap, array, ARRAY_DATA + index * WORD);
}

uint64_t heap_map(struct v8_heap *heap, uint64_t object)
{
	uint64_t map = heap_word(heap, object, 0);
	// The collector puts an object's new address here, without a tag (MapWord in
	// src/objects/map-word.h, V8 11.3 to 14.6).
	if (map && map % WORD == 0)
		target_note_move(heap->target);
	return map;
}

uint32_t heap_type(struct v8_heap *heap, uint64_t object)
{
	uint64_t map = heap_map(heap, object);
	uint32_t type = id_map_get(&heap->type_of_map, map);
	if (type != NO_ID)
		return type;
	uint64_t meta_map = heap_map(heap, map);
	if (heap_number(heap, meta_map, MAP_INSTANCE_TYPE, 2) != heap->layout.type.map)
		return NO_TYPE;
	type = (uint32_t)heap_number(heap, map, MAP_INSTANCE_TYPE, 2);
	return *id_map_slot(&heap->type_of_map, map) = type;
}

bool heap_is_context(struct v8_heap *heap, uint64_t object)
{
	uint32_t type = heap_type(heap, object);
	return type >= heap->layout.type.first_context && type <= heap->layout.type.last_context;
}

uint64_t heap_function_info(struct v8_heap *heap, uint64_t object)
{
	if (heap_type(heap, object) - heap->layout.type.first_function >= FUNCTION_TYPES)
		return 0;
	uint64_t shared = heap_word(heap, object, heap->layout.function_shared);
	return heap_type(heap, shared) == heap->layout.type.shared_info ? shared : 0;
}

static const void *copy(struct v8_heap *heap, uint64_t address, size_t size)
{
	void *data = arena_array(&heap->arena, size + 1, 1);
	return !size || target_read(heap->target, address, data, size) ? data : NULL;
}

static struct v8_bytes copy_array(struct v8_heap *heap, uint64_t array, size_t item_size)
{
	uint64_t length = heap_word(heap, array, ARRAY_LENGTH);
	size_t size = (length >> 32) * item_size;
	if ((uint32_t)length || !size || size > MAX_ARRAY_BYTES)
		return (struct v8_bytes){0};
	const uint8_t *data = copy(heap, array - HEAP_TAG + ARRAY_DATA, size);
	return (struct v8_bytes){data, data ? size : 0};
}

struct v8_words heap_words(struct v8_heap *heap, uint64_t array)
{
	struct v8_bytes bytes = copy_array(heap, array, WORD);
	return (struct v8_words){(const void *)bytes.data, bytes.size / WORD};
}

struct v8_bytes heap_bytes(struct v8_heap *heap, uint64_t array)
{
	return copy_array(heap, array, 1);
}

// The address of a string's characters, or 0 if they are not in one piece.
static uint64_t find_characters(struct v8_heap *heap, uint64_t string, size_t *unit)
{
	uint64_t skipped = 0;
	for (int hop = 0; hop < MAX_STRING_HOPS; hop++) {
		uint32_t type = heap_type(heap, string);
		if (type >= FIRST_NONSTRING_TYPE)
			return 0;
		*unit = type & ONE_BYTE_STRING ? 1 : 2;
		uint32_t representation = type & STRING_REPRESENTATION;
		if (representation == SEQUENTIAL_STRING)
			return string - HEAP_TAG + STRING_DATA + skipped * *unit;
		uint64_t second =
			representation == THIN_STRING ? 0 : heap_word(heap, string, STRING_SECOND);
		if (representation == EXTERNAL_STRING)
			return type & UNCACHED_STRING ? 0 : second + skipped * *unit;
		if (representation == CONS_STRING && heap_number(heap, second, STRING_LENGTH, 4))
			return 0;
		if (representation == SLICED_STRING)
			skipped += second >> 32;
		string = heap_word(heap, string, STRING_DATA);
	}
	return 0;
}

bool heap_text(struct v8_heap *heap, uint64_t string, size_t max_length, struct v8_text *out)
{
	uint64_t characters = find_characters(heap, string, &out->unit);
	if (!characters)
		return false;
	out->length = heap_number(heap, string, STRING_LENGTH, 4);
	out->data =
		out->length <= max_length ? copy(heap, characters, out->length * out->unit) : NULL;
	return out->data;
}

const char *heap_name(struct v8_heap *heap, uint64_t string)
{
	struct v8_text text;
	if (!heap_text(heap, string, MAX_NAME, &text))
		return NULL;
	AUTO_BUFFER struct buffer name = {0};
	for (size_t i = 0; i < text.length; i++) {
		uint32_t character = text_at(text, i);
		uint32_t next = i + 1 < text.length ? text_at(text, i + 1) : 0;
		if (character >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
			character = 0x10000 + ((character & 0x3ff) << 10 | (next & 0x3ff));
			i++;
		}
		bool is_valid = character && character >> 11 != 0xd800 >> 11;
		utf8_append(&name, is_valid ? character : REPLACEMENT_CHARACTER);
	}
	return arena_strdup(&heap->arena, buffer_text(&name));
}

const char *heap_table_text(struct v8_heap *heap, uint64_t table, uint64_t index)
{
	if (!table)
		return NULL;
	uint64_t entry = table + index * WORD;
	uint32_t *known = id_map_slot(&heap->text_at, entry);
	if (*known == NO_ID) {
		char text[128];
		uint64_t address = target_number(heap->target, entry, WORD);
		bool is_read = address && target_text(heap->target, address, text, sizeof text);
		*known = (uint32_t)heap->texts.count;
		vec_push(&heap->texts, is_read ? xstrdup(text) : NULL);
	}
	return heap->texts.items[*known];
}

void heap_forget(struct v8_heap *heap)
{
	arena_deinit(&heap->arena);
	id_map_deinit(&heap->type_of_map);
}

void heap_deinit(struct v8_heap *heap)
{
	heap_forget(heap);
	vec_each(text, &heap->texts)
		free(*text);
	vec_deinit(&heap->texts);
	id_map_deinit(&heap->text_at);
}
