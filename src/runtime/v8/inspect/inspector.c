// Names what V8's compiled code refers to, by reading the heap of the running process.
#include "runtime/v8/inspect/inspection.h"
#include "runtime/v8/v8.h"

enum {
	ATTEMPTS = 4 // At reading something that keeps changing.
};

// Each worker thread has an isolate of its own.
struct known_isolate {
	struct v8_isolate isolate;
	struct v8_scripts scripts;
};

struct state {
	struct v8_heap heap;
	VEC(struct known_isolate) isolates;
	struct name_places name_places;
	struct descriptions shapes;
};

static void *open_inspector(struct target *target)
{
	struct v8_layout layout;
	if (!v8_layout_init(&layout, target))
		return NULL;
	struct state *state = xcalloc(1, sizeof *state);
	state->heap = (struct v8_heap){.target = target, .layout = layout};
	return state;
}

static void descriptions_deinit(struct descriptions *descriptions)
{
	arena_deinit(&descriptions->arena);
	id_map_deinit(&descriptions->by_key);
	vec_deinit(&descriptions->all);
}

static void close_inspector(void *opened)
{
	struct state *state = opened;
	vec_each(known, &state->isolates) {
		isolate_deinit(&known->isolate);
		scripts_deinit(&known->scripts);
	}
	vec_deinit(&state->isolates);
	id_map_deinit(&state->name_places.entries);
	descriptions_deinit(&state->shapes);
	heap_deinit(&state->heap);
	free(state);
}

static struct known_isolate *isolate_of(struct state *state, uint64_t code_address)
{
	uint64_t address = isolate_find(&state->heap, code_address);
	if (!address)
		return NULL;
	vec_each(known, &state->isolates)
		if (known->isolate.address == address)
			return known;
	vec_push(&state->isolates, (struct known_isolate){0});
	isolate_init(&vec_last(&state->isolates)->isolate, &state->heap, address);
	return vec_last(&state->isolates);
}

static const struct description *recall(const struct descriptions *known, uint64_t key)
{
	uint32_t index = id_map_get(&known->by_key, key);
	return index == NO_ID ? NULL : &known->all.items[index];
}

static void remember(struct descriptions *known, uint64_t key, struct description description)
{
	description.name = arena_strdup(&known->arena, description.name);
	*id_map_slot(&known->by_key, key) = (uint32_t)known->all.count;
	vec_push(&known->all, description);
}

struct description v8_describe_constant(struct inspection *inspection,
                                        const struct constant *constant, describer *describe,
                                        uint64_t detail)
{
	struct target *target = inspection->heap->target;
	uint64_t question = hash_mix(hash_mix(0, (uintptr_t)describe), detail);
	const struct description *known =
		recall(&inspection->described, hash_mix(question, constant->object));
	if (known)
		return *known;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		size_t mark = target_mark(target);
		uint64_t object = target_number(target, constant->place, WORD);
		// V8 puts `undefined` in place of the dead objects of deoptimised code.
		if (object == inspection->isolate->undefined)
			break;
		// The copies of contexts and of bytecode constants have its old address.
		if (object != constant->object) {
			target_note_move(target);
			break;
		}
		uint64_t shape = v8_shape_identity(inspection->heap, object);
		known = shape ? recall(inspection->shapes, hash_mix(question, shape)) : NULL;
		struct description description =
			known ? *known : describe(inspection, object, detail);
		if (!target_unchanged_since(target, mark)) {
			id_map_deinit(&inspection->heap->type_of_map);
			continue;
		}
		if (shape && !known)
			remember(inspection->shapes, hash_mix(question, shape), description);
		remember(&inspection->described, hash_mix(question, constant->object), description);
		return description;
	}
	return (struct description){0};
}

void v8_add_description(struct inspection *inspection, uint32_t offset, uint32_t operand,
                        struct description description)
{
	struct v8_text text = description.text;
	if (text.data)
		facts_add_string(inspection->facts, offset, operand, text.data, text.length,
		                 text.unit);
	else
		facts_add_reference(inspection->facts,
		                    (struct reference){.offset = offset,
		                                       .kind = description.kind,
		                                       .operand = operand,
		                                       .name = description.name,
		                                       .noun = description.noun});
}

static bool read_code_object(struct inspection *inspection)
{
	struct target *target = inspection->heap->target;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		size_t mark = target_mark(target);
		code_object_deinit(&inspection->object);
		if (!code_object_init(&inspection->object, inspection->heap, inspection->code))
			return false;
		if (target_unchanged_since(target, mark))
			return true;
	}
	return false;
}

static void inspect(void *opened, const struct inspected_code *code, struct fact_list *facts)
{
	struct state *state = opened;
	struct inspection inspection = {.heap = &state->heap,
	                                .name_places = &state->name_places,
	                                .shapes = &state->shapes,
	                                .code = code,
	                                .facts = facts};
	struct known_isolate *known =
		read_code_object(&inspection) ? isolate_of(state, code->address) : NULL;
	if (known) {
		inspection.isolate = &known->isolate;
		inspection.scripts = &known->scripts;
		v8_find_functions(&inspection);
		v8_add_positions(&inspection);
		v8_find_constants(&inspection);
		v8_find_contexts(&inspection);
		v8_name_operands(&inspection);
		v8_name_uses(&inspection);
	}
	vec_deinit(&inspection.contexts);
	code_object_deinit(&inspection.object);
	descriptions_deinit(&inspection.described);
	heap_forget(&state->heap);
}

const struct inspector v8_inspector = {
	.open = open_inspector,
	.inspect = inspect,
	.close = close_inspector,
};
