#include "view/source/categories.h"

#include "base/text.h"

#include <fnmatch.h>

const char *category_name(enum category category)
{
	static const char *const names[] = {
		[CATEGORY_UNKNOWN] = "unknown",
		[CATEGORY_USER] = "user code",
		[CATEGORY_INTERPRETER] = "interpreter",
		[CATEGORY_GC] = "GC",
		[CATEGORY_JIT] = "JIT",
		[CATEGORY_EXCEPTIONS] = "exceptions",
		[CATEGORY_INSTRUMENTATION] = "instrumentation",
		[CATEGORY_RUNTIME] = "other runtime",
		[CATEGORY_NATIVE] = "native",
		[CATEGORY_KERNEL] = "kernel",
	};
	return names[category];
}

static enum category look_up(const struct category_patterns *list, const char *text)
{
	for (; text && list && list->patterns; list++)
		for (const char *const *pattern = list->patterns; *pattern; pattern++)
			if (!fnmatch(*pattern, text, 0))
				return list->category;
	return CATEGORY_UNKNOWN;
}

// Whether the functions that it calls belong to the same category.
static bool is_job(enum category category)
{
	return category == CATEGORY_GC || category == CATEGORY_JIT ||
	       category == CATEGORY_EXCEPTIONS || category == CATEGORY_INSTRUMENTATION;
}

static bool runs_program(enum category category)
{
	return category == CATEGORY_USER || category == CATEGORY_INTERPRETER;
}

// Such as "[unknown in libjvm.so]" and "libcoreclr.so!sub_5fc880".
static bool is_nameless(const struct function_name *id)
{
	return starts_with(id->name, "[unknown") || strstr(id->name, "!sub_");
}

static bool is_shared_library(const char *module)
{
	return module && (ends_with(module, ".so") || strstr(module, ".so."));
}

// By file: the index in all_runtimes of the runtime whose inspector sorted its functions.
static struct string_map find_sorted_files(struct profile *profile)
{
	struct string_map files = {0};
	for (uint32_t i = 0; all_runtimes[i]; i++) {
		const char *pattern = runtime_table(all_runtimes[i], categories)->sorted_function;
		for (uint32_t id = 0; pattern && id < profile->function_count; id++) {
			const struct function_name *name = &profile_function(profile, id)->id;
			if (name->module && is_nameless(name) && !fnmatch(pattern, name->name, 0))
				*string_map_slot(&files, name->module, strlen(name->module)) = i;
		}
	}
	return files;
}

static const struct runtime *sorter_of(const struct function_name *id,
                                       const struct string_map *sorted_files)
{
	uint32_t index =
		id->module ? string_map_get(sorted_files, id->module, strlen(id->module)) : NO_ID;
	return index == NO_ID ? NULL : all_runtimes[index];
}

// The runtime that generated the function or whose file holds it, or NULL.
static const struct runtime *owner_of(const struct function_name *id)
{
	if (id->runtime && id->runtime != &native_runtime)
		return id->runtime;
	for (const struct runtime *const *runtime = all_runtimes; id->module && *runtime; runtime++)
		if (look_up(runtime_table(*runtime, categories)->modules,
		            path_base_name(id->module)))
			return *runtime;
	return NULL;
}

static enum category category_of_file_code(const struct function_name *id,
                                           const struct runtime *owner)
{
	if (!owner)
		return id->runtime || is_shared_library(id->module) ? CATEGORY_NATIVE
		                                                    : CATEGORY_UNKNOWN;
	enum category category =
		look_up(runtime_table(owner, categories)->modules, path_base_name(id->module));
	return is_job(category) || !is_nameless(id) ? category : CATEGORY_UNKNOWN;
}

static enum category category_of_function(const struct function_name *id,
                                          const struct runtime *owner)
{
	if (id->runtime == &kernel_runtime)
		return CATEGORY_KERNEL;
	enum category named = look_up(runtime_table(owner, categories)->functions, id->name);
	if (named)
		return named;
	if (!id->runtime || id->runtime == &native_runtime)
		return category_of_file_code(id, owner);
	switch (function_role(id)) {
	case FUNCTION_UNKNOWN:
		return CATEGORY_UNKNOWN;
	case FUNCTION_USER:
		return CATEGORY_USER;
	case FUNCTION_INTERPRETER:
		return CATEGORY_INTERPRETER;
	case FUNCTION_BARRIER:
		return CATEGORY_GC;
	default:
		return CATEGORY_RUNTIME;
	}
}

static void name_threads(struct categories *categories, const struct runtime *runtime)
{
	const struct profile *profile = categories->profile;
	for (size_t i = 0; i < profile->threads.count; i++)
		if (!categories->of_thread[i])
			categories->of_thread[i] =
				(uint8_t)look_up(runtime_table(runtime, categories)->threads,
			                         profile->threads.items[i].name);
}

struct id_map runtimes_by_process(struct profile *profile)
{
	struct id_map runtimes = {0};
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		const struct compilation *compilation = profile_compilation(profile, id);
		const struct runtime *runtime =
			profile_function(profile, compilation->function)->id.runtime;
		for (uint32_t i = 0; all_runtimes[i]; i++)
			if (all_runtimes[i] == runtime && runtime->categories)
				*id_map_slot(&runtimes, compilation->pid) = i;
	}
	return runtimes;
}

bool is_bare_stub(const struct compilation *compilation, const struct function_name *id,
                  const struct id_map *runtimes)
{
	return id->runtime == &generic_runtime && !compilation->tier &&
	       function_role(id) == FUNCTION_USER &&
	       id_map_get(runtimes, compilation->pid) != NO_ID;
}

// `category` is what its function's name alone suggests.
static enum category category_of_compilation(const struct compilation *compilation,
                                             const struct function_name *id, enum category category,
                                             const struct id_map *runtimes)
{
	if (category != CATEGORY_USER)
		return category;
	if (tier_kind(compilation->tier) == TIER_INTERPRETER)
		return CATEGORY_INTERPRETER;
	if (is_bare_stub(compilation, id, runtimes)) {
		const struct runtime *host = all_runtimes[id_map_get(runtimes, compilation->pid)];
		return look_up(host->categories->functions, id->name) ?: CATEGORY_RUNTIME;
	}
	return category;
}

static void add_functions(struct categories *categories)
{
	struct profile *profile = categories->profile;
	CLEANUP(id_map_deinit) struct id_map runtimes = runtimes_by_process(profile);
	CLEANUP(id_map_deinit) struct id_map seen_runtimes = {0};
	CLEANUP(string_map_deinit) struct string_map sorted_files = find_sorted_files(profile);
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function *function = profile_function(profile, id);
		const struct runtime *sorter = sorter_of(&function->id, &sorted_files);
		const struct runtime *owner = owner_of(&function->id);
		// A program that has the runtime linked in has the JIT's nameless code too.
		bool has_no_job = sorter && owner;
		owner = owner ?: sorter;
		// Thread names are interpreted only by the runtimes that ran.
		uint32_t *seen = id_map_slot(&seen_runtimes, (uintptr_t)owner);
		if (*seen == NO_ID)
			name_threads(categories, owner);
		*seen = 0;
		enum category category = category_of_function(&function->id, owner);
		for (uint32_t i = 0; i < function->compilation_count; i++) {
			uint32_t compilation = function->first_compilation + i;
			categories->of_compilation[compilation] = (uint8_t)category_of_compilation(
				profile_compilation(profile, compilation), &function->id, category,
				&runtimes);
			categories->has_no_job[compilation] = has_no_job;
		}
	}
}

void categories_init(struct categories *categories, struct profile *profile)
{
	const struct frame_table *frames = profile_frames(profile);
	*categories =
		(struct categories){profile, xcalloc(profile->compilation_count, 1),
	                            xcalloc(frames->count, 1), xcalloc(profile->threads.count, 1),
	                            xcalloc(profile->compilation_count, sizeof(bool))};
	add_functions(categories);
	for (size_t id = 0; id < frames->count; id++) {
		uint32_t parent = frames->items[id].parent;
		if (parent == NO_ID)
			continue;
		uint8_t caller = categories->of_compilation[frames->items[parent].compilation];
		categories->of_callers[id] = is_job(caller) || runs_program(caller)
		                                     ? caller
		                                     : categories->of_callers[parent];
	}
}

enum category category_of_sample(const struct categories *categories, const struct sample *sample)
{
	const struct frame *frame = &categories->profile->frames.items[sample->frame];
	enum category own = categories->of_compilation[frame->compilation];
	enum category callers = categories->of_callers[sample->frame];
	enum category thread = categories->of_thread[sample->thread];
	if (own == CATEGORY_KERNEL || runs_program(own) || is_job(own))
		return own;
	if (is_job(callers))
		return callers;
	if (!own && runs_program(callers) && categories->has_no_job[frame->compilation])
		return CATEGORY_RUNTIME;
	return thread && !runs_program(callers) ? thread : own;
}

void categories_deinit(struct categories *categories)
{
	free(categories->of_compilation);
	free(categories->of_callers);
	free(categories->of_thread);
	free(categories->has_no_job);
}
