// Reads a ScopeInfo, as src/objects/scope-info.tq lays it out in V8 11.3 to 14.6.
#include "runtime/v8/inspect/scopes.h"

enum {
	SCOPE_FLAGS = 8,
	SCOPE_LOCAL_COUNT = 24,
	SCOPE_VARIABLE_PART = 32,
	MAX_INLINE_NAMES = 75, // kScopeInfoMaxInlinedLocalNamesSize in src/common/globals.h

	// ScopeFlags
	SCOPE_TYPE = 15,
	HAS_CLASS_VARIABLE = 1 << 10,
	FUNCTION_VARIABLE = 3 << 12,
	FUNCTION_VARIABLE_IN_CONTEXT = 2 << 12,
	HAS_INFERRED_NAME = 1 << 14,
	MAYBE_ASSIGNED = 1 << 5, // VariableProperties

	// A context starts with its ScopeInfo and its parent, and may then have an extension.
	CONTEXT_EXTENSION = 2,
	NAME_TABLE_FIRST_ENTRY = 3, // NameToIndexHashTable, in src/objects/hash-table.h
	UNCOMPILED_INFERRED_NAME = 8, // src/objects/shared-function-info.tq

	MODULE_VARIABLE_WORDS = 3,
	MAX_MODULE_VARIABLES = 1 << 14,
};

// The offsets of a ScopeInfo's parts. An absent part has 0.
struct scope {
	uint64_t object;
	uint32_t flags, local_count, module_variable_count;
	uint64_t names, properties, function_name, inferred_name, start, end;
};

static uint64_t take(struct scope *scope, uint64_t words)
{
	scope->end += words * WORD;
	return words ? scope->end - words * WORD : 0;
}

static bool read_scope(struct v8_heap *heap, uint64_t object, struct scope *scope)
{
	if (heap_type(heap, object) != heap->layout.type.scope_info)
		return false;
	const struct v8_version *version = heap->layout.version;
	bool is_new = version->scope_has_fixed_positions;
	*scope = (struct scope){
		.object = object,
		// The flags were a small integer before they became a plain one.
		.flags = (uint32_t)heap_number(heap, object, SCOPE_FLAGS + (is_new ? 0 : 4), 4),
		.local_count = (uint32_t)smi_value(heap_word(heap, object, SCOPE_LOCAL_COUNT)),
		.end = SCOPE_VARIABLE_PART,
	};
	if (is_new)
		scope->start = take(scope, 2);
	if (version->module_count_is_early &&
	    (scope->flags & SCOPE_TYPE) == version->module_scope_type)
		scope->module_variable_count =
			(uint32_t)smi_value(heap_word(heap, object, take(scope, 1)));
	scope->names = take(scope, scope->local_count < MAX_INLINE_NAMES ? scope->local_count : 1);
	scope->properties = take(scope, scope->local_count);
	take(scope, scope->flags & HAS_CLASS_VARIABLE ? 1 : 0);
	scope->function_name = take(scope, scope->flags & FUNCTION_VARIABLE ? 2 : 0);
	scope->inferred_name = take(scope, scope->flags & HAS_INFERRED_NAME ? 1 : 0);
	if (!is_new)
		scope->start = take(scope, 2);
	return true;
}

static const char *name_at(struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return offset ? heap_name(heap, heap_word(heap, object, offset)) : NULL;
}

const char *function_debug_name(struct v8_heap *heap, uint64_t shared)
{
	uint64_t name_or_scope = heap_word(heap, shared, heap->layout.shared_name);
	struct scope scope;
	bool is_compiled = read_scope(heap, name_or_scope, &scope);
	const char *name = is_compiled ? name_at(heap, scope.object, scope.function_name)
	                               : heap_name(heap, name_or_scope);
	if (name && *name)
		return name;
	uint64_t data = heap_word(heap, shared, SHARED_FUNCTION_DATA);
	name = is_compiled ? name_at(heap, scope.object, scope.inferred_name)
	                   : name_at(heap, data, UNCOMPILED_INFERRED_NAME);
	return name ?: "";
}

int64_t function_start(struct v8_heap *heap, uint64_t shared)
{
	struct scope scope;
	if (!read_scope(heap, heap_word(heap, shared, heap->layout.shared_name), &scope))
		return -1;
	return smi_value(heap_word(heap, scope.object, scope.start));
}

static uint64_t place_key(uint64_t table, uint64_t local)
{
	return hash_mix(table, local);
}

// The table's entries are pairs of a name and the variable's number.
static uint64_t find_hashed_name(struct v8_heap *heap, struct name_places *places, uint64_t table,
                                 uint32_t local)
{
	uint64_t wanted = (uint64_t)local << 32;
	for (int attempt = 0; attempt < 2; attempt++) {
		uint32_t place = id_map_get(&places->entries, place_key(table, wanted));
		if (place != NO_ID && heap_element(heap, table, place + 1) == wanted)
			return heap_element(heap, table, place);
		struct v8_words words = attempt ? (struct v8_words){0} : heap_words(heap, table);
		for (uint32_t i = NAME_TABLE_FIRST_ENTRY; i + 1 < words.count; i += 2)
			if (!(words.items[i + 1] & HEAP_TAG))
				*id_map_slot(&places->entries,
				             place_key(table, words.items[i + 1])) = i;
	}
	return 0;
}

struct variable context_variable(struct v8_heap *heap, struct name_places *places, uint64_t context,
                                 uint32_t slot)
{
	struct scope scope;
	if (!read_scope(heap, heap_element(heap, context, 0), &scope))
		return (struct variable){0};
	uint32_t length = (uint32_t)smi_value(heap_word(heap, context, ARRAY_LENGTH));
	uint32_t header = length - scope.local_count -
	                  ((scope.flags & FUNCTION_VARIABLE) == FUNCTION_VARIABLE_IN_CONTEXT);
	uint32_t local = slot - header;
	if ((header != CONTEXT_EXTENSION && header != CONTEXT_EXTENSION + 1) ||
	    local >= scope.local_count)
		return (struct variable){0};
	uint64_t offset = (uint64_t)local * WORD;
	uint64_t name =
		scope.local_count < MAX_INLINE_NAMES
			? heap_word(heap, scope.object, scope.names + offset)
			: find_hashed_name(heap, places, heap_word(heap, scope.object, scope.names),
	                                   local);
	int32_t properties = smi_value(heap_word(heap, scope.object, scope.properties + offset));
	return (struct variable){heap_name(heap, name), !(properties & MAYBE_ASSIGNED)};
}

// Exports are numbered from 1 up, and imports from -1 down. 0 if the module has no such cell.
static int64_t cell_number(struct v8_heap *heap, uint64_t module, uint64_t cell)
{
	for (int sign = 1; sign >= -1; sign -= 2) {
		struct v8_words cells =
			heap_words(heap, heap_word(heap, module,
		                                   heap->layout.version->module_exports +
		                                           (sign > 0 ? 0 : WORD)));
		for (size_t i = 0; i < cells.count; i++)
			if (cells.items[i] == cell)
				return sign * (int64_t)(i + 1);
	}
	return 0;
}

const char *module_variable(struct v8_heap *heap, uint64_t context, uint64_t cell)
{
	struct scope scope;
	if (!read_scope(heap, heap_element(heap, context, 0), &scope) ||
	    (scope.flags & SCOPE_TYPE) != heap->layout.version->module_scope_type)
		return NULL;
	int64_t number = cell_number(heap, heap_element(heap, context, CONTEXT_EXTENSION), cell);
	if (!number)
		return NULL;
	// An outer scope may come next, and then the module's description.
	if (heap_type(heap, heap_word(heap, scope.object, scope.end)) ==
	    heap->layout.type.scope_info)
		take(&scope, 1);
	take(&scope, 1);
	if (!heap->layout.version->module_count_is_early)
		scope.module_variable_count =
			(uint32_t)smi_value(heap_word(heap, scope.object, take(&scope, 1)));
	for (uint32_t i = 0; i < MIN_OF(scope.module_variable_count, MAX_MODULE_VARIABLES); i++) {
		uint64_t entry = take(&scope, MODULE_VARIABLE_WORDS);
		if (heap_word(heap, scope.object, entry + WORD) == (uint64_t)number << 32)
			return name_at(heap, scope.object, entry);
	}
	return NULL;
}
