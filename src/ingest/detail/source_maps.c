#include "ingest/detail/source_maps.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/source_map/script.h"
#include "formats/source_map/url.h"
#include "model/source_file.h"

#include <sys/stat.h>

struct script {
	const char *name, *path; // As its runtime names it, and on disk.
	struct mapped_script mapped;
	struct source_checksum *sources; // By the map's numbers, each filled in when first needed.
	int64_t changed_ns; // When the file last changed, on the recording's clock.
	struct id_map is_stale_by_pid;
	bool has_warned;
};

struct source_maps {
	struct string_map by_name;
	VEC(struct script *) scripts; // NULL for one that has no map.
	uint64_t first_load_ns;
};

static int64_t change_time(const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return INT64_MAX;
	uint64_t wall_ns =
		(uint64_t)status.st_ctim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_ctim.tv_nsec;
	uint64_t now_ns = monotonic_ns();
	return (int64_t)(now_ns - (clock_ns(CLOCK_REALTIME) - wall_ns));
}

static struct script *read_script(struct ingest *ingest, const char *name)
{
	AUTO_FREE char *path = xstrndup(name, *name == '/' ? strlen(name) : strcspn(name, "?#"));
	AUTO_FREE char *local = *name == '/' ? xstrdup(path) : url_resolve(path, "/");
	CLEANUP(input_file_deinit) struct input_file file = {0};
	if (!source_file_open(&file, local))
		return NULL;
	struct mapped_script mapped;
	struct error *err = mapped_script_init(&mapped, local, (const char *)file.data, file.size);
	if (err)
		profile_warn(ingest->profile, "%s; so lines are those of %s", error_message(err),
		             path_base_name(local));
	error_destroy(err);
	if (!mapped.map.segments.count) {
		mapped_script_deinit(&mapped);
		return NULL;
	}
	struct arena *arena = &ingest->arena;
	struct script script = {arena_strdup(arena, name), arena_strdup(arena, local), mapped,
	                        arena_new(arena, struct source_checksum, mapped.map.sources.count),
	                        change_time(local)};
	return arena_copy(arena, &script, sizeof(script));
}

// Of the loads of that process that name the script; without a script, of all loads.
static uint64_t first_load_time(const struct ingest *ingest, const struct script *script,
                                uint32_t pid)
{
	uint64_t first = END_OF_TIME;
	vec_each(id, &ingest->loads) {
		const struct body *body = body_at(ingest, *id);
		if (body->load_ns && body->load_ns < first &&
		    (!script || (body->pid == pid && strstr(body->symbol, script->name))))
			first = body->load_ns;
	}
	return first;
}

// A script that was built again after the process read it has a map for other code.
static bool is_stale(struct ingest *ingest, struct script *script, uint32_t pid)
{
	if (script->changed_ns < 0 ||
	    (uint64_t)script->changed_ns <= ingest->source_maps->first_load_ns)
		return false;
	uint32_t *stale = id_map_slot(&script->is_stale_by_pid, pid);
	if (*stale == NO_ID)
		*stale = (uint64_t)script->changed_ns > first_load_time(ingest, script, pid);
	if (*stale && !script->has_warned)
		profile_warn(ingest->profile,
		             "%s changed after the program read it, so its source map was not used",
		             script->path);
	script->has_warned |= *stale;
	return *stale;
}

// NULL unless the name is that of a script with a map.
static struct script *script_named(struct ingest *ingest, const struct body *body, const char *name)
{
	if (!ingest->options.is_own_recording || body->kind != BODY_JIT || !name ||
	    *source_file_path(name) != '/')
		return NULL;
	if (!ingest->source_maps) {
		ingest->source_maps = xcalloc(1, sizeof(*ingest->source_maps));
		ingest->source_maps->first_load_ns = first_load_time(ingest, NULL, 0);
	}
	struct source_maps *maps = ingest->source_maps;
	uint32_t *id = string_map_slot(&maps->by_name, name, strlen(name));
	if (*id == NO_ID) {
		*id = (uint32_t)maps->scripts.count;
		vec_push(&maps->scripts, read_script(ingest, name));
	}
	struct script *script = maps->scripts.items[*id];
	return script && !is_stale(ingest, script, body->pid) ? script : NULL;
}

// It has a checksum only if the map holds its text.
static const struct source_checksum *source_of(struct ingest *ingest, struct script *script,
                                               const struct map_segment *segment)
{
	struct source_checksum *known = &script->sources[segment->source];
	if (known->file)
		return known;
	const struct mapped_source *source = &script->mapped.map.sources.items[segment->source];
	AUTO_FREE char *file = mapped_script_source(&script->mapped, source);
	known->file = arena_strdup(&ingest->arena, file);
	if (!source->text || !is_source_file_name(file))
		return known;
	char checksum[SOURCE_CHECKSUM_SIZE];
	source_file_checksum(&(struct input_file){.data = (const uint8_t *)source->text,
	                                          .size = source->text_size},
	                     checksum);
	known->checksum = arena_strdup(&ingest->arena, checksum);
	known->script = script->path;
	return known;
}

// False if the function was written nowhere, as one that the script's generator added.
static bool map_function(struct ingest *ingest, struct script *script,
                         struct function_name *function, struct arena *arena)
{
	char *colon;
	uint32_t line = (uint32_t)strtoul(function->position, &colon, 10);
	uint32_t column = *colon == ':' ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
	const struct map_segment *segment = source_map_find(&script->mapped.map, line, column);
	bool is_whole_script = line == 1 && column == 1;
	if (!segment || is_whole_script)
		return false;
	const char *name = mapped_script_function(&script->mapped, function->name, line, column);
	if (name && *name)
		function->name = name;
	function->module = source_of(ingest, script, segment)->file;
	// The distance into the segment keeps two functions within one segment apart.
	function->position = arena_printf(arena, "%u:%u", segment->line,
	                                  segment->column + column - (uint32_t)segment->place);
	return true;
}

struct function_name source_maps_function(struct ingest *ingest, const struct body *body,
                                          struct function_name function, struct arena *arena)
{
	struct script *script =
		function.position ? script_named(ingest, body, function.module) : NULL;
	if (script)
		map_function(ingest, script, &function, arena);
	return function;
}

struct function_name source_maps_known_function(struct ingest *ingest, const struct body *body,
                                                struct function_name function, struct arena *arena)
{
	bool is_known = ingest->source_maps && function.module &&
	                string_map_get(&ingest->source_maps->by_name, function.module,
	                               strlen(function.module)) != NO_ID;
	return is_known ? source_maps_function(ingest, body, function, arena) : function;
}

// Returns the file that the frame now has a line in, or NULL.
static const struct source_checksum *map_frame(struct ingest *ingest, struct script *script,
                                               struct source_frame *frame, struct arena *arena)
{
	const struct map_segment *segment =
		source_map_find(&script->mapped.map, frame->line, frame->column);
	struct function_name function = {frame->function, .position = frame->position};
	if (function.name && function.position && map_function(ingest, script, &function, arena)) {
		frame->function = function.name;
		frame->position = function.position;
		frame->file = function.module;
		frame->line = 0;
	}
	if (!segment)
		return NULL;
	const struct source_checksum *source = source_of(ingest, script, segment);
	frame->file = source->file;
	frame->line = segment->line;
	return source;
}

void source_maps_fill(struct ingest *ingest, const struct body *body, struct code *code)
{
	if (!body->name->function.position)
		return;
	AUTO_VEC VEC(struct source_checksum) checksums = {0};
	CLEANUP(id_map_deinit) struct id_map listed = {0};
	for (size_t i = 0; i < code->position_count; i++) {
		// The code's arena owns them, and no two positions share any.
		struct source_frame *frames = (struct source_frame *)code->positions[i].frames;
		for (uint32_t depth = 0; depth < code->positions[i].frame_count; depth++) {
			struct script *script = script_named(ingest, body, frames[depth].file);
			const struct source_checksum *source =
				script ? map_frame(ingest, script, &frames[depth], &code->arena)
				       : NULL;
			if (!source || !source->checksum)
				continue;
			uint32_t *slot = id_map_slot(&listed, (uintptr_t)source);
			if (*slot == NO_ID)
				vec_push(&checksums, *source);
			*slot = 0;
		}
	}
	if (!checksums.count)
		return;
	code->source_checksum_count = checksums.count;
	code->source_checksums = arena_copy(&code->arena, checksums.items,
	                                    checksums.count * sizeof(*checksums.items));
}

void source_maps_destroy(struct source_maps *maps)
{
	if (!maps)
		return;
	vec_each(script, &maps->scripts) {
		if (!*script)
			continue;
		mapped_script_deinit(&(*script)->mapped);
		id_map_deinit(&(*script)->is_stale_by_pid);
	}
	vec_deinit(&maps->scripts);
	string_map_deinit(&maps->by_name);
	free(maps);
}
