#include "ingest/bodies.h"

#include "base/text.h"
#include "ingest/detail/source_maps.h"
#include "ingest/focus.h"
#include "ingest/namesakes.h"
#include "symbols/native_file.h"

struct body body_blank(const struct ingest *ingest, enum body_kind kind)
{
	return (struct body){.kind = kind,
	                     .arch = ingest->arch,
	                     .code_index = UNKNOWN_COUNT,
	                     .space = NO_ID,
	                     .file = NO_ID,
	                     .compilation = NO_ID,
	                     .function = NO_ID};
}

uint32_t body_add(struct ingest *ingest, const struct body *body)
{
	vec_push(&ingest->bodies, *body);
	return (uint32_t)ingest->bodies.count - 1;
}

static struct code_traits traits_of(const char *symbol, const struct symbol_name *name)
{
	const struct ingest_rules *rules = runtime_table(name->function.runtime, ingest);
	return rules->traits ? rules->traits(symbol, name) : (struct code_traits){0};
}

void body_set_name(struct ingest *ingest, struct body *body, struct symbol_name name)
{
	body->name = arena_copy(&ingest->arena, &name, sizeof(name));
	body->traits = traits_of(body->symbol, &name);
	body->function = NO_ID;
}

uint32_t body_add_named(struct ingest *ingest, struct body body, struct symbol_name name)
{
	if (!body.symbol)
		body.symbol = name.function.name;
	body_set_name(ingest, &body, name);
	return body_add(ingest, &body);
}

uint32_t body_unknown(struct ingest *ingest, uint32_t *id, const char *name,
                      const struct runtime *runtime)
{
	if (*id == NO_ID)
		*id = body_add_named(ingest, body_blank(ingest, BODY_UNKNOWN),
		                     (struct symbol_name){{.name = name, .runtime = runtime}});
	return *id;
}

uint32_t body_unmapped(struct ingest *ingest)
{
	return body_unknown(ingest, &ingest->unmapped_body, "[unknown]", NULL);
}

const uint8_t *body_recorded_bytes(const struct ingest *ingest, const struct body *body)
{
	if (body->kind != BODY_NATIVE)
		return body->bytes;
	return native_file_bytes(ingest->files.items[body->file].native, body->address, body->size);
}

const struct symbol_name *body_name(struct ingest *ingest, uint32_t id)
{
	struct body *body = body_at(ingest, id);
	if (body->name)
		return body->name;
	struct arena *arena = &ingest->arena;
	struct symbol_name name;
	if (body->kind == BODY_NATIVE) {
		name = symbol_name_native(demangle(body->symbol, arena),
		                          ingest->files.items[body->file].path, arena);
		name.function.position = native_file_namesake_mark(
			ingest->files.items[body->file].native, body->address);
	} else {
		name = symbol_name_parse(body->symbol, arena);
		const struct inspection *inspection = inspected_last(&ingest->inspected, body);
		if (inspection && inspection->function_name)
			name.function.name = inspection->function_name;
	}
	body_set_name(ingest, body, name);
	return body->name;
}

const struct ingest_rules *body_rules(struct ingest *ingest, uint32_t id)
{
	return runtime_table(body_name(ingest, id)->function.runtime, ingest);
}

struct code_traits body_traits(struct ingest *ingest, uint32_t id)
{
	if (body_at(ingest, id)->kind == BODY_JIT)
		body_name(ingest, id);
	return body_at(ingest, id)->traits;
}

struct code_record body_record(const struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	return (struct code_record){body->pid,
	                            body->symbol,
	                            {body->arch, body->bytes, body->size, body->address},
	                            &body->lines,
	                            body->name};
}

struct compilation body_describe(struct ingest *ingest, uint32_t id, uint32_t function)
{
	const struct symbol_name *name = body_name(ingest, id);
	const struct body *body = body_at(ingest, id);
	struct compilation compilation = compilation_unknown(function, body->symbol);
	compilation.tier = name->tier;
	const struct inspection *inspection = inspected_last(&ingest->inspected, body);
	compilation.level = inspection ? inspection->level : 0;
	compilation.arch = body->arch;
	compilation.pid = body->pid;
	compilation.address = body->address;
	compilation.size = body->size;
	compilation.code_index = body->code_index;
	compilation.load_ns = body->load_ns;
	compilation.origin = id;
	return compilation;
}

static uint32_t function_of(struct ingest *ingest, uint32_t id)
{
	const struct symbol_name *name = body_name(ingest, id);
	struct body *body = body_at(ingest, id);
	if (body->function != NO_ID)
		return body->function;
	struct function_name function =
		source_maps_function(ingest, body, name->function, &ingest->arena);
	return body->function = profile_builder_function(&ingest->builder, &function);
}

uint32_t body_compilation(struct ingest *ingest, uint32_t id)
{
	struct body *body = body_at(ingest, id);
	if (body->compilation != NO_ID)
		return body->compilation;
	// With a copy, the file's table of symbols need not be resident when the profile is used.
	if (body->kind == BODY_NATIVE)
		body->symbol = arena_strdup(&ingest->arena, body->symbol);
	struct compilation compilation = body_describe(ingest, id, function_of(ingest, id));
	return body->compilation = profile_builder_compilation(&ingest->builder, &compilation);
}

// Forgets a name that was made before an inspector had a better one.
static void apply_inspections(struct ingest *ingest, struct body *body)
{
	if (body->has_made_up_symbol) {
		const char *routine =
			inspected_routine(&ingest->inspected,
		                          ingest->spaces.all.items[body->space].pid, body->seen_at);
		if (routine) {
			body->symbol = routine;
			body->has_made_up_symbol = false;
			body->name = NULL;
		}
	}
	const struct inspection *inspection =
		body->name ? inspected_last(&ingest->inspected, body) : NULL;
	if (inspection && inspection->function_name &&
	    strcmp(inspection->function_name, body->name->function.name) != 0)
		body->name = NULL;
	if (inspection && body->compilation != NO_ID)
		ingest->builder.compilations.items[body->compilation].level = inspection->level;
}

void bodies_settle_names(struct ingest *ingest)
{
	if (ingest->inspected.inspections.count)
		vec_each(body, &ingest->bodies)
			apply_inspections(ingest, body);
	namesakes_separate(ingest);
	for (uint32_t id = 0; ingest->builder.compilations.count && id < ingest->bodies.count;
	     id++) {
		struct body *body = body_at(ingest, id);
		if (body->compilation == NO_ID || (body->name && body->function != NO_ID))
			continue;
		struct compilation *compilation =
			&ingest->builder.compilations.items[body->compilation];
		compilation->function = function_of(ingest, id);
		compilation->symbol = body->symbol;
	}
}

static bool is_same_code(const struct ingest *ingest, const struct timed_range *range,
                         const struct body *body)
{
	return range && range->value != NO_ID && range->start == body->address &&
	       body_at(ingest, range->value) != body &&
	       !strcmp(body_at(ingest, range->value)->symbol, body->symbol);
}

// Whether a perf map's line only repeats a dump's record, or a later line.
static bool is_repeat(const struct ingest *ingest, const struct body *body)
{
	if (body->origin != CODE_FROM_PERF_MAP)
		return false;
	const struct range_index *layers = ingest->spaces.all.items[body->space].layers;
	if (is_same_code(
		    ingest,
		    range_index_find(&layers[LAYER_UNTIMED], body->address, END_OF_TIME).current,
		    body))
		return true;
	// The dump has its own record of any code that was at this address before the dump ended.
	struct range_match match = range_index_find(&layers[LAYER_DUMP], body->address, 0);
	for (int tries = 0; tries < 64; tries++) {
		if (is_same_code(ingest, match.current, body))
			return true;
		if (!match.next)
			return false;
		match = range_index_find(&layers[LAYER_DUMP], body->address, match.next->time);
	}
	return true;
}

// The function that it is a compilation of, if the profile has that; or NO_ID.
static uint32_t find_function(struct ingest *ingest, struct body *body, struct arena *scratch)
{
	if (body->name && body->function != NO_ID)
		return body->function;
	struct symbol_name name =
		body->name ? *body->name : symbol_name_parse(body->symbol, scratch);
	if (traits_of(body->symbol, &name).is_stub)
		return NO_ID;
	struct function_name function =
		source_maps_known_function(ingest, body, name.function, scratch);
	return body->function = profile_builder_find_function(&ingest->builder, &function);
}

static bool is_asked_for(const struct ingest *ingest, const struct body *body,
                         struct arena *scratch)
{
	const char *asked = ingest->options.function;
	if (!asked)
		return false;
	struct symbol_name name =
		body->name ? *body->name : symbol_name_parse(body->symbol, scratch);
	return strcasestr(body->symbol, asked) || strcasestr(name.function.name, asked);
}

bool body_is_wanted(struct ingest *ingest, uint32_t id)
{
	CLEANUP(arena_deinit) struct arena scratch = {0};
	// Naming it for good saves parsing its symbol again in every round.
	body_name(ingest, id);
	return find_function(ingest, body_at(ingest, id), &scratch) != NO_ID;
}

void bodies_keep_unsampled(struct ingest *ingest)
{
	// Renaming can leave a function without compilations.
	size_t function_count = ingest->builder.functions.count;
	AUTO_FREE bool *is_in_use = xcalloc(function_count, sizeof(bool));
	vec_each(compilation, &ingest->builder.compilations)
		is_in_use[compilation->function] = true;

	bool keeps_all = !ingest->profile->events.count;
	struct arena scratch = {0};
	vec_each(id, &ingest->loads) {
		struct body *body = body_at(ingest, *id);
		if (*id % 256 == 255)
			arena_deinit(&scratch);
		if ((ingest->focus && !focus_has_load(ingest->focus, *id)) ||
		    body->compilation != NO_ID || body->is_superseded || is_repeat(ingest, body))
			continue;
		uint32_t function = keeps_all ? NO_ID : find_function(ingest, body, &scratch);
		bool is_known =
			function != NO_ID && (function >= function_count || is_in_use[function]);
		if (keeps_all || is_known || is_asked_for(ingest, body, &scratch))
			body_compilation(ingest, *id);
	}
	arena_deinit(&scratch);
}
