#include "ingest/bodies.h"

#include "base/text.h"
#include "ingest/detail/source_maps.h"
#include "ingest/focus.h"
#include "symbols/native_file.h"

struct body body_blank(const struct ingest *ingest, enum body_kind kind)
{
	return (struct body){.kind = kind,
	                     .arch = ingest->arch,
	                     .code_index = UNKNOWN_COUNT,
	                     .space = NO_ID,
	                     .file = NO_ID,
	                     .compilation = NO_ID};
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
	return (struct code_record){
		id,           body->pid,
		body->symbol, {body->arch, body->bytes, body->size, body->address},
		&body->lines, body->name};
}

uint32_t body_compilation(struct ingest *ingest, uint32_t id)
{
	struct body *body = body_at(ingest, id);
	if (body->compilation != NO_ID)
		return body->compilation;
	const struct symbol_name *name = body_name(ingest, id);
	struct function_name function =
		source_maps_function(ingest, body, name->function, &ingest->arena);
	struct compilation compilation = compilation_unknown(
		profile_builder_function(&ingest->builder, &function), body->symbol);
	compilation.tier = name->tier;
	const struct inspection *inspection = inspected_last(&ingest->inspected, body);
	compilation.level = inspection ? inspection->level : 0;
	compilation.arch = body->arch;
	compilation.pid = body->pid;
	compilation.address = body->address;
	compilation.size = (uint32_t)body->size;
	compilation.code_index = body->code_index;
	compilation.load_ns = body->load_ns;
	compilation.origin = id;
	return body->compilation = profile_builder_compilation(&ingest->builder, &compilation);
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

static bool is_wanted(struct ingest *ingest, const struct body *body, struct arena *scratch)
{
	const char *symbol = body->symbol;
	struct symbol_name name = body->name ? *body->name : symbol_name_parse(symbol, scratch);
	struct function_name function =
		source_maps_known_function(ingest, body, name.function, scratch);
	const char *asked = ingest->options.function;
	return (!traits_of(symbol, &name).is_stub &&
	        profile_builder_find_function(&ingest->builder, &function) != NO_ID) ||
	       (asked && (strcasestr(symbol, asked) || strcasestr(name.function.name, asked)));
}

void bodies_keep_unsampled(struct ingest *ingest)
{
	bool keeps_all = !ingest->profile->events.count;
	struct arena scratch = {0};
	for (uint32_t id = 0; id < ingest->load_count; id++) {
		const struct body *body = body_at(ingest, id);
		if (ingest->focus && !focus_has_load(ingest->focus, id))
			continue;
		if (body->compilation == NO_ID && !body->is_superseded &&
		    !is_repeat(ingest, body) && (keeps_all || is_wanted(ingest, body, &scratch)))
			body_compilation(ingest, id);
		if (id % 256 == 255)
			arena_deinit(&scratch);
	}
	arena_deinit(&scratch);
}
