// Reads the objects of V8's heap, in a process that keeps running. An object is given by its tagged
// pointer. Any word may be passed for one: what is not of the expected type gives 0, NULL or false.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "runtime/v8/inspect/layout.h"

struct v8_heap {
	struct target *target;
	struct v8_layout layout;
	struct arena arena; // For all that is read about one compilation.
	// Each read is a system call, so what is asked for again and again is kept.
	struct id_map type_of_map; // Maps can move, so this is for one compilation only.
	struct id_map text_at; // By the address of a table's entry.
	VEC(char *) texts;
};

// Ends the work on one compilation.
void heap_forget(struct v8_heap *heap);
void heap_deinit(struct v8_heap *heap);

struct v8_words {
	const uint64_t *items;
	size_t count;
};

struct v8_bytes {
	const uint8_t *data;
	size_t size;
};

// A string's characters.
struct v8_text {
	const void *data;
	size_t length;
	size_t unit; // 1 for Latin-1, 2 for UTF-16.
};

enum {
	NO_TYPE = 0xffff
};

static inline int32_t smi_value(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline uint16_t text_at(struct v8_text text, size_t index)
{
	return text.unit == 1 ? ((const uint8_t *)text.data)[index]
	                      : ((const uint16_t *)text.data)[index];
}

uint64_t heap_number(struct v8_heap *heap, uint64_t object, uint64_t offset, size_t size);
uint64_t heap_word(struct v8_heap *heap, uint64_t object, uint64_t offset);
uint64_t heap_element(struct v8_heap *heap, uint64_t array, uint64_t index);
// Tells the target if the object is being moved.
uint64_t heap_map(struct v8_heap *heap, uint64_t object);
// Its instance type, or NO_TYPE for a small integer and for an object that has just moved.
uint32_t heap_type(struct v8_heap *heap, uint64_t object);
bool heap_is_context(struct v8_heap *heap, uint64_t object);
// The SharedFunctionInfo of a function; 0 for any other object.
uint64_t heap_function_info(struct v8_heap *heap, uint64_t object);

// These copy a whole array into the heap's arena.
struct v8_words heap_words(struct v8_heap *heap, uint64_t array);
struct v8_bytes heap_bytes(struct v8_heap *heap, uint64_t array);
bool heap_text(struct v8_heap *heap, uint64_t string, size_t max_length, struct v8_text *out);
// A short string, in UTF-8.
const char *heap_name(struct v8_heap *heap, uint64_t string);
// The text that an entry in one of V8's tables of `const char *` points to.
const char *heap_table_text(struct v8_heap *heap, uint64_t table, uint64_t index);
