// Names the objects that code embeds. A name must be the same in every run, and must not hold the
// program's data: so a value that was computed is named by its class and by its variable.
#include "base/text.h"
#include "runtime/v8/inspect/inspection.h"

#include <inttypes.h>

enum {
	NOT_INTERNALIZED = 32, // In a string's instance type. Every literal is internalized.
	FIRST_FIELD = 8, // A PropertyCell's name, and a HeapNumber's value.
	SYMBOL_DESCRIPTION = 16,
	CONTEXT_PARENT = 1,
	// A BigInt has its sign and twice its length in one field (src/objects/bigint.h).
	BIGINT_TYPE = 129,
	BIGINT_DIGITS = 16,
	// FunctionKind, in src/objects/function-kind.h
	FUNCTION_KIND = 31,
	FIRST_CONSTRUCTOR_KIND = 3,
	LAST_CONSTRUCTOR_KIND = 6,

	MAX_CONTEXTS = 32,
	MAX_LITERAL_LENGTH = 1 << 16,
	MAX_KEY_LENGTH = 80,
};

static bool has_context(const struct inspection *inspection, uint64_t context)
{
	vec_each(known, &inspection->contexts)
		if (known->object == context)
			return true;
	return false;
}

static void add_contexts_of(struct inspection *inspection, uint64_t object)
{
	struct v8_heap *heap = inspection->heap;
	if (heap_function_info(heap, object))
		object = heap_word(heap, object, heap->layout.function_context);
	while (inspection->contexts.count < MAX_CONTEXTS && !has_context(inspection, object) &&
	       heap_is_context(heap, object)) {
		// The native context, which has no parent, has no variables either.
		uint64_t parent = heap_element(heap, object, CONTEXT_PARENT);
		if (!(parent & HEAP_TAG))
			return;
		vec_push(&inspection->contexts,
		         (struct known_context){object, heap_words(heap, object)});
		object = parent;
	}
}

void v8_find_contexts(struct inspection *inspection)
{
	// Code that was specialised for one closure has that closure among its literals.
	struct v8_words literals = inspection->object.literals;
	for (size_t i = inspection->object.inlined_count; i < literals.count; i++)
		add_contexts_of(inspection, literals.items[i] & ~(uint64_t)WEAK_BIT);
	CLEANUP(id_map_deinit) struct id_map seen = {0};
	for (uint32_t i = 0; inspection->object.shared && i < inspection->code->disassembly->count;
	     i++) {
		uint32_t *first = id_map_slot(&seen, inspection->constants[i].object);
		if (*first == NO_ID)
			add_contexts_of(inspection, inspection->constants[i].object);
		*first = MIN_OF(*first, i);
	}
}

// A variable that holds the object only for now would give it another name in the next run.
static const char *variable_holding(struct inspection *inspection, uint64_t object, bool any)
{
	vec_each(context, &inspection->contexts) {
		for (uint32_t slot = 0; slot < context->slots.count; slot++) {
			if (context->slots.items[slot] != object ||
			    heap_element(inspection->heap, context->object, slot) != object)
				continue;
			struct variable variable = context_variable(
				inspection->heap, inspection->name_places, context->object, slot);
			if (variable.name && (any || variable.is_constant))
				return variable.name;
		}
	}
	return NULL;
}

static bool is_bytecode_constant(struct inspection *inspection, uint64_t object)
{
	for (uint32_t i = 0; i <= inspection->object.inlined_count; i++) {
		struct v8_words constants = inspection->functions[i].constants;
		for (size_t k = 0; k < constants.count; k++)
			if (constants.items[k] == object)
				return true;
	}
	return false;
}

static bool is_literal(struct inspection *inspection, uint64_t string, struct v8_text text)
{
	if (is_bytecode_constant(inspection, string))
		return true;
	const struct v8_script *searched = NULL;
	for (uint32_t i = 0; i <= inspection->object.inlined_count; i++) {
		const struct v8_script *script = inspection->functions[i].script;
		if (script && script != searched && script_has_literal(script, text))
			return true;
		searched = script;
	}
	return false;
}

const char *v8_key_name(struct inspection *inspection, uint64_t key)
{
	struct v8_heap *heap = inspection->heap;
	bool is_symbol = heap_type(heap, key) == heap->layout.type.symbol;
	if (is_symbol) {
		const char *root = isolate_root_holding(inspection->isolate, heap, key);
		if (root)
			return arena_printf(&heap->arena, "[%s]", root);
		key = heap_word(heap, key, SYMBOL_DESCRIPTION);
	}
	struct v8_text text;
	bool is_written =
		heap_text(heap, key, MAX_KEY_LENGTH, &text) &&
		(scripts_have_word(inspection->scripts, heap, inspection->functions[0].script,
	                           isolate_scripts(inspection->isolate, heap), text) ||
	         is_literal(inspection, key, text));
	const char *name = (is_written ? heap_name(heap, key) : NULL) ?: "?";
	return is_symbol && *name != '#' ? arena_printf(&heap->arena, "[%s]", name) : name;
}

static struct description named(enum reference_kind kind, const char *noun, const char *name)
{
	return (struct description){.kind = kind, .noun = noun, .name = name};
}

static struct description describe_value(struct inspection *inspection, uint64_t object,
                                         const char *class)
{
	const char *variable = variable_holding(inspection, object, false);
	if (!variable)
		return named(REFERENCE_OBJECT, NULL, class);
	return named(REFERENCE_STATIC, "const",
	             arena_printf(&inspection->heap->arena, "%s: %s", variable, class));
}

static struct description describe_string(struct inspection *inspection, uint64_t string,
                                          uint32_t type)
{
	struct v8_text text;
	if (!(type & NOT_INTERNALIZED) &&
	    heap_text(inspection->heap, string, MAX_LITERAL_LENGTH, &text) &&
	    is_literal(inspection, string, text))
		return (struct description){.kind = REFERENCE_STRING, .text = text};
	return describe_value(inspection, string, "String");
}

// Only a literal shows its value.
static struct description describe_number(struct inspection *inspection, uint64_t object,
                                          bool is_big)
{
	struct v8_heap *heap = inspection->heap;
	if (!is_bytecode_constant(inspection, object))
		return describe_value(inspection, object, is_big ? "BigInt" : "Number");
	uint64_t bits = heap_word(heap, object, FIRST_FIELD);
	if (is_big && (uint32_t)bits >> 1 != 1)
		return named(REFERENCE_OBJECT, NULL, "BigInt");
	if (is_big)
		return named(REFERENCE_OBJECT, NULL,
		             arena_printf(&heap->arena, "BigInt %s%" PRIu64, bits & 1 ? "-" : "",
		                          heap_word(heap, object, BIGINT_DIGITS)));
	double value;
	memcpy(&value, &bits, sizeof value);
	return named(REFERENCE_OBJECT, NULL, arena_printf(&heap->arena, "Number %.17g", value));
}

static struct description describe_function_info(struct v8_heap *heap, uint64_t shared)
{
	const char *name = function_debug_name(heap, shared);
	uint64_t kind = heap_number(heap, shared, heap->layout.shared_flags, 1) & FUNCTION_KIND;
	bool is_class = kind >= FIRST_CONSTRUCTOR_KIND && kind <= LAST_CONSTRUCTOR_KIND;
	return named(is_class ? REFERENCE_CLASS : REFERENCE_METHOD, is_class ? "class" : "function",
	             *name ? name : "(anonymous)");
}

struct description v8_describe_function(struct inspection *inspection, uint64_t object,
                                        uint64_t unused)
{
	uint64_t shared = heap_function_info(inspection->heap, object);
	return shared ? describe_function_info(inspection->heap, shared) : (struct description){0};
}

struct description v8_describe_slot(struct inspection *inspection, uint64_t context,
                                    uint64_t offset)
{
	if (offset < ARRAY_DATA || offset % WORD || !heap_is_context(inspection->heap, context))
		return (struct description){0};
	struct variable variable = context_variable(inspection->heap, inspection->name_places,
	                                            context, (offset - ARRAY_DATA) / WORD);
	return named(REFERENCE_STATIC, "variable", variable.name);
}

// Cells hold the variables that modules share, and in newer versions other variables too.
static const char *variable_in_cell(struct inspection *inspection, uint64_t cell, uint32_t type)
{
	if (type != inspection->heap->layout.type.cell)
		return variable_holding(inspection, cell, true);
	vec_each(context, &inspection->contexts) {
		const char *name = module_variable(inspection->heap, context->object, cell);
		if (name)
			return name;
	}
	return NULL;
}

// V8's own objects are named after their maps, which are roots such as "feedback_vector_map".
static struct description describe_internal(struct inspection *inspection, uint64_t object,
                                            uint32_t type)
{
	struct v8_heap *heap = inspection->heap;
	if (heap_is_context(heap, object)) {
		bool is_native = !(heap_element(heap, object, CONTEXT_PARENT) & HEAP_TAG);
		return named(REFERENCE_RUNTIME, "runtime",
		             is_native ? "native_context" : "context");
	}
	if (type == heap->layout.type.cell || type == heap->layout.type.context_cell) {
		const char *variable = variable_in_cell(inspection, object, type);
		if (variable)
			return named(REFERENCE_STATIC, "variable", variable);
	}
	const char *map = isolate_root_holding(inspection->isolate, heap, heap_map(heap, object));
	if (!map || !ends_with(map, "_map"))
		return (struct description){0};
	// A feedback cell changes its map as more closures are made.
	if (ends_with(map, "closure_cell_map") || ends_with(map, "closures_cell_map"))
		map = "feedback_cell_map";
	return named(REFERENCE_RUNTIME, "runtime",
	             arena_strndup(&heap->arena, map, strlen(map) - strlen("_map")));
}

struct description v8_describe_object(struct inspection *inspection, uint64_t object,
                                      uint64_t unused)
{
	struct v8_heap *heap = inspection->heap;
	const struct v8_layout *layout = &heap->layout;
	uint32_t type = heap_type(heap, object);
	if (type == NO_TYPE)
		return (struct description){0};
	if (type < FIRST_NONSTRING_TYPE)
		return describe_string(inspection, object, type);
	if (type == layout->type.map)
		return v8_describe_shape(inspection, object);
	if (type == layout->type.number || type == BIGINT_TYPE)
		return describe_number(inspection, object, type == BIGINT_TYPE);
	if (type == layout->type.symbol)
		return named(REFERENCE_OBJECT, "symbol", v8_key_name(inspection, object));
	if (type == layout->type.property_cell)
		return named(REFERENCE_STATIC, "global",
		             v8_key_name(inspection, heap_word(heap, object, FIRST_FIELD)));
	if (type == layout->type.shared_info)
		return named(REFERENCE_METHOD, "function info",
		             describe_function_info(heap, object).name);
	if (type == layout->type.global_proxy)
		return named(REFERENCE_OBJECT, NULL, "globalThis");
	if (type < layout->type.first_receiver)
		return describe_internal(inspection, object, type);
	if (heap_function_info(heap, object))
		return v8_describe_function(inspection, object, 0);
	const char *class = type == layout->type.first_receiver
	                            ? "Proxy"
	                            : v8_class_name(inspection, heap_map(heap, object));
	return describe_value(inspection, object, class ?: "Object");
}
