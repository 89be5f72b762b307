// Finds where the program keeps an object that the JIT has folded into code: among the string
// literals of a constant pool, or in a static final field. See resolved_references in
// share/oops/constantPool.hpp.
//
// A string's text is only ever taken from a constant pool, never from the heap, where it might be a
// secret.
#pragma once

#include "runtime/hotspot/inspect/inspection.h"

struct origin {
	const char *literal; // In modified UTF-8; or NULL.
	const char *field; // "Class.field"; or NULL.
	bool is_unsure; // Neither was found, but some objects could not be compared.
};

struct origin_slot {
	uint64_t object, klass;
	uint32_t place; // An index among the class's resolved constants, or a static's offset.
	bool is_static;
};

// Set `inspection` and zero the rest. It holds for one epoch of the heap.
struct origin_search {
	const struct inspection *inspection;
	// The classes whose methods are in the code, and then the others that those use.
	VEC(uint64_t) classes;
	size_t holder_count, searched_count;
	struct id_map listed;
	VEC(struct origin_slot) slots;
	size_t holder_slot_count;
	bool saw_stale;
};

struct origin find_origin(struct origin_search *search, uint64_t object, uint64_t klass);
void origin_search_deinit(struct origin_search *search);
