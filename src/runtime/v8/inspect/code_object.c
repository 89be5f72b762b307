#include "runtime/v8/inspect/code_object.h"

enum {
	// src/objects/code.h and instruction-stream.h
	STREAM_CODE = 8,
	CODE_STREAM = 32,
	CODE_INSTRUCTION_START = 40,
	// src/objects/deoptimization-data.h
	DEOPT_INLINED_COUNT = 1,
	WRAPPED_SHARED = 8,
	// src/codegen/reloc-info.cc
	TAG_BITS = 2,
	OBJECT_TAG = 0,
	LONG_TAG = 3,
	SHORT_DISTANCE_BITS = 6,
	DATA_SIZE = 4,
};

// Relocations are written from the end of their array towards its start.
static uint8_t previous_byte(struct v8_bytes *bytes)
{
	return bytes->size ? bytes->data[--bytes->size] : 0;
}

static uint32_t long_distance(struct v8_bytes *bytes)
{
	uint32_t distance = 0;
	for (unsigned shift = 0; shift < 32; shift += 7) {
		uint8_t byte = previous_byte(bytes);
		distance |= (byte & 0x7fU) << shift;
		if (!(byte & 0x80))
			break;
	}
	return distance << SHORT_DISTANCE_BITS;
}

// Each record starts with a byte that has a tag and a distance, or else the long tag and a mode.
static void read_relocations(struct code_object *object, const struct v8_version *version,
                             struct v8_bytes bytes)
{
	uint32_t offset = 0;
	while (bytes.size) {
		uint8_t first = previous_byte(&bytes);
		uint8_t tag = first & LONG_TAG, rest = first >> TAG_BITS;
		if (tag == LONG_TAG && rest == version->long_jump_mode) {
			offset += long_distance(&bytes);
			continue;
		}
		offset += tag == LONG_TAG ? previous_byte(&bytes) : rest;
		struct relocation found = {.offset = offset, .kind = RELOCATION_OTHER};
		if (tag != LONG_TAG) {
			found.kind = tag == OBJECT_TAG ? RELOCATION_OBJECT : RELOCATION_OTHER;
		} else if (rest == version->deopt_reason_mode) {
			found.kind = RELOCATION_DEOPT_REASON;
			found.offset -= version->reason_follows_exit;
			found.reason = previous_byte(&bytes);
		} else if ((uint64_t)version->modes_with_data >> rest & 1) {
			bytes.size -= MIN_OF(bytes.size, DATA_SIZE);
			continue;
		} else if (rest && rest == version->dispatch_handle_mode) {
			found.kind = RELOCATION_DISPATCH_HANDLE;
		}
		vec_push(&object->relocations, found);
	}
}

static void read_deopt_data(struct code_object *object, struct v8_heap *heap, uint64_t code,
                            uint64_t data)
{
	const struct v8_layout *layout = &heap->layout;
	if (smi_value(heap_word(heap, data, ARRAY_LENGTH)) <= (int64_t)layout->deopt_inlinings)
		return;
	uint64_t shared = heap_element(heap, data, layout->deopt_shared);
	if (heap_type(heap, shared) != layout->type.shared_info)
		shared = heap_word(heap, shared, WRAPPED_SHARED);
	if (heap_type(heap, shared) != layout->type.shared_info)
		return;
	object->shared = shared;
	object->literals = heap_words(heap, heap_element(heap, data, layout->deopt_literals));
	object->inlined_count = (uint32_t)MIN_OF(
		heap_element(heap, data, DEOPT_INLINED_COUNT) >> 32, object->literals.count);
	object->inlinings = heap_bytes(heap, heap_element(heap, data, layout->deopt_inlinings));
	object->positions =
		heap_bytes(heap, heap_word(heap, code, layout->version->code_positions));
}

bool code_object_init(struct code_object *object, struct v8_heap *heap,
                      const struct inspected_code *inspected)
{
	const struct v8_version *version = heap->layout.version;
	*object = (struct code_object){0};
	uint64_t stream = inspected->address - version->stream_header_size + HEAP_TAG;
	uint64_t code = heap_word(heap, stream, STREAM_CODE);
	if (heap_type(heap, code) != heap->layout.type.code ||
	    heap_word(heap, code, CODE_STREAM) != stream ||
	    heap_word(heap, code, CODE_INSTRUCTION_START) != inspected->address)
		return false;
	uint64_t relocations = version->code_relocations
	                               ? heap_word(heap, code, version->code_relocations)
	                               : heap_word(heap, stream, version->stream_relocations);
	struct v8_bytes bytes = heap_bytes(heap, relocations);
	if (!bytes.size && heap_word(heap, relocations, ARRAY_LENGTH))
		return false;
	read_relocations(object, version, bytes);
	uint64_t data = heap_word(heap, code, version->code_deopt_data);
	if (heap_type(heap, data) == heap->layout.type.bytecode)
		object->bytecode = data;
	else
		read_deopt_data(object, heap, code, data);
	return true;
}

void code_object_deinit(struct code_object *object)
{
	vec_deinit(&object->relocations);
}

struct v8_words bytecode_constants(struct v8_heap *heap, uint64_t object)
{
	const struct v8_layout *layout = &heap->layout;
	if (heap_type(heap, object) == layout->type.shared_info)
		object = heap_word(heap, object, SHARED_FUNCTION_DATA);
	if (heap_type(heap, object) == layout->type.code)
		object = heap_word(heap, object, layout->version->code_deopt_data);
	if (heap_type(heap, object) != layout->type.bytecode)
		return (struct v8_words){0};
	return heap_words(heap, heap_word(heap, object, layout->version->bytecode_constants));
}
