// Reads a ScopeInfo (src/objects/scope-info.tq), which has the names of a function and of the
// variables in its context.
#pragma once

#include "base/containers/map.h"
#include "runtime/v8/inspect/heap.h"

// The name by which V8 logs a function, given its SharedFunctionInfo. "" if it has none.
const char *function_debug_name(struct v8_heap *heap, uint64_t shared);
// Where the function starts in its script, or -1. It must have been compiled.
int64_t function_start(struct v8_heap *heap, uint64_t shared);

// A large scope keeps its names in a hash table, which is slow to search by slot. This remembers
// where names were found. A zeroed one is empty.
struct name_places {
	struct id_map entries;
};

struct variable {
	const char *name; // NULL if unknown.
	bool is_constant; // Nothing assigns to it after its declaration.
};

// `slot` counts from the context's first element.
struct variable context_variable(struct v8_heap *heap, struct name_places *places, uint64_t context,
                                 uint32_t slot);
// The name under which a module's context imports or exports the Cell, or NULL.
const char *module_variable(struct v8_heap *heap, uint64_t context, uint64_t cell);
