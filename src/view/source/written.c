#include "view/source/written.h"

#include "base/containers/sort.h"
#include "base/text.h"
#include "model/source_file.h"

void written_init(struct written *written, struct profile *profile)
{
	*written = (struct written){.profile = profile};
}

void written_deinit(struct written *written)
{
	vec_deinit(&written->only_inlined);
	vec_deinit(&written->sites);
	vec_deinit(&written->frames);
	id_map_deinit(&written->site_by_position);
	string_map_deinit(&written->function_by_description);
	string_map_deinit(&written->first_by_name);
	free(written->next_namesake);
	*written = (struct written){0};
}

struct function_name written_name(const struct written *written, uint32_t function)
{
	uint32_t compiled = written->profile->function_count;
	return function < compiled ? profile_function(written->profile, function)->id
	                           : written->only_inlined.items[function - compiled];
}

static uint32_t first_named(struct written *written, const char *name)
{
	struct profile *profile = written->profile;
	if (!written->next_namesake) {
		written->next_namesake = xcalloc(profile->function_count, sizeof(uint32_t));
		for (uint32_t id = profile->function_count; id--;) {
			const char *own = profile_peek_name(profile, id);
			uint32_t *first =
				string_map_slot(&written->first_by_name, own, strlen(own));
			written->next_namesake[id] = *first;
			*first = id;
		}
	}
	return string_map_get(&written->first_by_name, name, strlen(name));
}

static bool agree(const char *a, const char *b)
{
	return !a || !b || !strcmp(a, b);
}

// The module of a function that has a position is its source file.
static bool may_be_same(const struct function_name *compiled, const struct function_name *inlined)
{
	if (compiled->runtime != inlined->runtime ||
	    !agree(compiled->signature, inlined->signature))
		return false;
	if (inlined->runtime == &native_runtime)
		return same_text(compiled->module, inlined->module);
	if (!compiled->position || !compiled->module || !inlined->module)
		return agree(compiled->position, inlined->position);
	return agree(compiled->position, inlined->position) &&
	       same_text(source_file_path(compiled->module), source_file_path(inlined->module));
}

// NO_ID unless exactly one of the profile's functions can be the inlined one.
static uint32_t compiled_twin(struct written *written, const struct function_name *inlined)
{
	uint32_t twin = NO_ID;
	for (uint32_t id = first_named(written, inlined->name); id != NO_ID;
	     id = written->next_namesake[id]) {
		if (!may_be_same(&profile_function(written->profile, id)->id, inlined))
			continue;
		if (twin != NO_ID)
			return NO_ID;
		twin = id;
	}
	return twin;
}

static struct function_name name_of_inlined(struct profile *profile,
                                            const struct source_frame *frame,
                                            const struct function_name *host)
{
	struct function_name id = {frame->function ?: "(unnamed)", frame->file, frame->signature,
	                           frame->position, host->runtime};
	CLEANUP(arena_deinit) struct arena arena = {0};
	if (host->runtime == &native_runtime)
		id = symbol_name_native(id.name, host->module, &arena).function;
	return (struct function_name){profile_intern(profile, id.name),
	                              profile_intern(profile, id.module),
	                              profile_intern(profile, id.signature),
	                              profile_intern(profile, id.position), id.runtime};
}

static uint32_t inlined_function(struct written *written, const struct source_frame *frame,
                                 const struct function_name *host)
{
	// Its texts are interned, so the struct's bytes can be the key.
	struct function_name id = name_of_inlined(written->profile, frame, host);
	uint32_t *slot = string_map_slot(&written->function_by_description, &id, sizeof(id));
	if (*slot == NO_ID)
		*slot = compiled_twin(written, &id);
	if (*slot == NO_ID) {
		*slot = written_count(written);
		vec_push(&written->only_inlined, id);
	}
	return *slot;
}

bool compilation_may_inline(struct profile *profile, uint32_t compilation_id)
{
	const struct compilation *compilation = profile_compilation(profile, compilation_id);
	const struct function_name *id = &profile_function(profile, compilation->function)->id;
	return id->runtime == &native_runtime ||
	       (function_has_source(id) && tier_may_inline(compilation->tier));
}

// `position` is NULL if there is none.
static void add_site(struct written *written, uint32_t compilation,
                     const struct source_position *position)
{
	static const struct source_frame nowhere;
	struct profile *profile = written->profile;
	uint32_t host = profile_compilation(profile, compilation)->function;
	uint32_t count = position ? position->frame_count : 1;
	const struct source_frame *frames = position ? position->frames : &nowhere;
	vec_push(&written->sites,
	         (struct site){compilation, (uint32_t)written->frames.count, count,
	                       count == 1 && !frames->function &&
	                               compilation_may_inline(profile, compilation)});
	for (uint32_t i = count; i--;) {
		uint32_t function =
			i + 1 == count ? host
				       : inlined_function(written, &frames[i],
		                                          &profile_function(profile, host)->id);
		vec_push(&written->frames,
		         (struct written_frame){function, frames[i].line,
		                                profile_intern(profile, frames[i].file)});
	}
}

uint32_t written_site_at(struct written *written, uint32_t compilation, uint32_t offset)
{
	const struct code *code = profile_code(written->profile, compilation);
	size_t number = COUNT_LEADING(i, code->position_count, code->positions[i].offset <= offset);
	if (number && !code->positions[number - 1].frame_count)
		number = 0;
	uint32_t *slot =
		id_map_slot(&written->site_by_position, (uint64_t)compilation << 32 | number);
	if (*slot == NO_ID) {
		*slot = (uint32_t)written->sites.count;
		add_site(written, compilation, number ? &code->positions[number - 1] : NULL);
	}
	return *slot;
}

uint32_t *written_sites_of_frames(struct written *written)
{
	struct profile *profile = written->profile;
	const struct frame_table *frames = profile_frames(profile);
	AUTO_FREE struct keyed *order = xcalloc(frames->count, sizeof(*order));
	for (uint32_t id = 0; id < frames->count; id++) {
		uint32_t compilation = frames->items[id].compilation;
		uint64_t origin = profile_compilation(profile, compilation)->origin;
		order[id] = (struct keyed){origin << 32 | compilation, id};
	}
	sort_keyed(order, frames->count);
	uint32_t *sites = xcalloc(frames->count, sizeof(*sites));
	for (size_t next = 0; next < frames->count;) {
		uint32_t compilation = (uint32_t)order[next].key;
		bool was_held = profile_holds_code(profile, compilation);
		for (; next < frames->count && (uint32_t)order[next].key == compilation; next++)
			sites[order[next].id] = written_site_at(
				written, compilation, frames->items[order[next].id].offset);
		if (!was_held)
			profile_forget_code(profile, compilation);
	}
	return sites;
}

bool site_inlines(const struct written *written, uint32_t site, uint32_t function)
{
	for (uint32_t i = 1; i < written->sites.items[site].frame_count; i++)
		if (site_frames(written, site)[i].function == function)
			return true;
	return false;
}
