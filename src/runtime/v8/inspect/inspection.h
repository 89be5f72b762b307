// This folder is V8's inspector: it names what one compilation refers to, by reading the heap of
// the running process. layout.h says which versions it knows. This header has the state of one
// inspection, and the steps that it is made of.
#pragma once

#include "runtime/v8/inspect/code_object.h"
#include "runtime/v8/inspect/isolate.h"
#include "runtime/v8/inspect/scopes.h"
#include "runtime/v8/inspect/scripts.h"

// What is known of the number that one instruction loads.
struct constant {
	uint64_t object; // An embedded object, where it was when the code was read; or 0.
	uint64_t place; // Where the code keeps the pointer to that object.
	uint32_t operand;
	const char *routine; // The name of the C++ function that it loads instead, or NULL.
	bool is_relocated;
};

// A copy of a context's slots.
struct known_context {
	uint64_t object;
	struct v8_words slots;
};

// The compiled function, or one that was inlined into it.
struct source_function {
	uint64_t shared; // 0 for baseline code.
	struct v8_script *script; // Or NULL.
	struct v8_words constants; // Of its bytecode.
	struct source_frame frame; // Without a line. `function` is NULL if it could not be read.
};

// An object's name. A string literal has `text` instead.
struct description {
	enum reference_kind kind;
	const char *noun, *name;
	struct v8_text text;
};

// Names that were found before, by a hash of what they were made from. A zeroed one is empty.
struct descriptions {
	struct arena arena;
	struct id_map by_key;
	VEC(struct description) all;
};

struct inspection {
	struct v8_heap *heap;
	const struct v8_isolate *isolate;
	struct v8_scripts *scripts;
	struct name_places *name_places;
	struct descriptions *shapes; // The names of shapes and fields, which compilations share.

	const struct inspected_code *code;
	struct code_object object;
	struct source_function *functions; // The compiled one, and then the inlined ones.
	struct constant *constants; // By instruction.
	// The contexts that the code can see. Their variables name the values that it folded in.
	VEC(struct known_context) contexts;
	struct descriptions described; // Only for this compilation.
	struct fact_list *facts;
};

typedef struct description describer(struct inspection *inspection, uint64_t object,
                                     uint64_t detail);

// A collection may move objects between any two reads. So this reads the constant's pointer from
// the live code, and takes what `describe` makes of it only if nothing has changed meanwhile.
struct description v8_describe_constant(struct inspection *inspection,
                                        const struct constant *constant, describer *describe,
                                        uint64_t detail);
void v8_add_description(struct inspection *inspection, uint32_t offset, uint32_t operand,
                        struct description description);

// objects.c
void v8_find_contexts(struct inspection *inspection);
struct description v8_describe_object(struct inspection *inspection, uint64_t object,
                                      uint64_t unused);
struct description v8_describe_function(struct inspection *inspection, uint64_t object,
                                        uint64_t unused);
// The variable at that offset in a context.
struct description v8_describe_slot(struct inspection *inspection, uint64_t context,
                                    uint64_t offset);
// A property's key or a symbol's description, or "?" if it may be the program's data.
const char *v8_key_name(struct inspection *inspection, uint64_t key);

// shapes.c
// A hash that is the same as long as the same map is at that address. 0 for any other object.
uint64_t v8_shape_identity(struct v8_heap *heap, uint64_t map);
// The name of the class whose instances have the map, or NULL.
const char *v8_class_name(struct inspection *inspection, uint64_t map);
struct description v8_describe_shape(struct inspection *inspection, uint64_t map);
// The field at that offset in an object with the map, or in its array of further properties.
struct description v8_describe_field(struct inspection *inspection, uint64_t map, uint64_t offset);
struct description v8_describe_outer_field(struct inspection *inspection, uint64_t map,
                                           uint64_t offset);

// operands.c: fills in `constants`, and names all that an instruction shows by itself.
void v8_find_constants(struct inspection *inspection);
void v8_name_operands(struct inspection *inspection);
// uses.c: names the fields and callees that follow from what registers hold.
void v8_name_uses(struct inspection *inspection);
// positions.c: fills in `functions`, and gives the line of each instruction.
void v8_find_functions(struct inspection *inspection);
void v8_add_positions(struct inspection *inspection);
