// Reads Java objects while the program runs and its collector moves them.
//
// What is read holds only if heap_epoch gives the same number, other than HEAP_MOVING, before the
// first pointer is read and after the last use of it.
#pragma once

#include "runtime/hotspot/vm/tables.h"

enum collector {
	COLLECTOR_PAUSING, // Objects move only while the program is stopped: G1, Parallel, Serial.
	COLLECTOR_SHENANDOAH,
	COLLECTOR_ZGC,
	COLLECTOR_GENERATIONAL_ZGC,
	COLLECTOR_UNKNOWN, // Its objects cannot be read.
};

struct compression {
	bool is_on;
	uint64_t base;
	unsigned shift;
};

struct heap {
	const struct vm *vm;
	enum collector collector;
	struct compression oops, classes;
	unsigned header_class_shift; // Where a compact header keeps the class; else 0.
	uint64_t start, size; // The addresses that are reserved for it.
	uint64_t string_class, class_class;
	uint32_t string_value, mirror_class; // Offsets, in a String and in a java.lang.Class.
	uint32_t first_static; // Its offset in a java.lang.Class. References come first.
};

// False while the JVM is still starting.
bool heap_init(struct heap *heap, const struct vm *vm);

#define HEAP_MOVING UINT64_MAX
// No later read gives bytes from before this call.
uint64_t heap_epoch(const struct heap *heap);

static inline uint64_t decompress(const struct compression *compression, uint64_t narrow)
{
	return narrow ? compression->base + (narrow << compression->shift) : 0;
}

// Stands for a pointer that a concurrent collector has yet to update.
#define STALE_OBJECT 1

static inline size_t heap_reference_size(const struct heap *heap)
{
	return heap->oops.is_on ? sizeof(uint32_t) : sizeof(uint64_t);
}

// The object that a field's or an array element's bits stand for: 0, STALE_OBJECT or its address.
uint64_t heap_decode(const struct heap *heap, uint64_t bits);
// The same for an address that compiled code holds. `guard` is the number in that code's entry
// barrier, by which the collector notes that it has updated the code.
uint64_t heap_code_pointer(const struct heap *heap, uint64_t pointer, uint32_t guard);
// The same for the OopHandle that is this field of one of the JVM's structures.
uint64_t heap_handle(const struct heap *heap, uint64_t structure, const char *field);

// Its Klass, or 0.
uint64_t heap_class_of(const struct heap *heap, uint64_t object);

struct java_array {
	uint64_t items;
	uint32_t length;
};

struct java_array heap_array(const struct heap *heap, uint64_t object);
