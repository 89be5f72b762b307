// The processed profile of Firefox Profiler, version 55, in which each thread has its own tables.
// One func per function and one native symbol per compilation give its assembly view a choice of
// compilations.

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "export/code_layout.h"
#include "export/export.h"
#include "export/per_op.h"
#include "export/places.h"

enum {
	META_VERSION = 24,
	PROCESSED_VERSION = 55,
	RESOURCE_LIBRARY = 1
};

enum category {
	CATEGORY_OTHER,
	CATEGORY_NATIVE,
	CATEGORY_KERNEL,
	CATEGORY_EARLY,
	CATEGORY_OPTIMIZED,
	CATEGORY_COUNT
};

struct timed_sample {
	uint64_t time_ns;
	int64_t weight;
	uint32_t frame;
};

typedef VEC(struct timed_sample) sample_list;

// The rows of one of the profile's tables that a thread uses, numbered from 0.
struct used_rows {
	struct id_map numbers;
	VEC(uint32_t) ids;
};

// One function at a place. Depth 0 is the compiled one.
struct level {
	uint32_t place, depth;
};

struct stack {
	uint32_t parent, level;
};

struct firefox {
	struct profile *profile;
	struct places places;
	struct code_layout layout;
	sample_list *samples; // By thread.
	VEC(struct level) levels; // The viewer's frames.
	VEC(struct stack) stacks;
	uint32_t *stack_of_frame; // The innermost, by frame of the profile.
	uint32_t *holders; // By written function: a compilation with its code.
	struct id_map main_thread_by_pid; // Those that have a name.
	double interval_ms;
	bool per_op;
	struct json json;
};

struct thread_tables {
	struct used_rows stacks, levels, compilations, functions, libraries;
	struct string_table strings;
};

static uint32_t use_row(struct used_rows *rows, uint32_t id)
{
	uint32_t *slot = id_map_slot(&rows->numbers, id);
	if (*slot == NO_ID) {
		*slot = (uint32_t)rows->ids.count;
		vec_push(&rows->ids, id);
	}
	return *slot;
}

static void thread_tables_deinit(struct thread_tables *tables)
{
	struct used_rows *all[] = {&tables->stacks, &tables->levels, &tables->compilations,
	                           &tables->functions, &tables->libraries};
	for (size_t i = 0; i < COUNT_OF(all); i++) {
		id_map_deinit(&all[i]->numbers);
		vec_deinit(&all[i]->ids);
	}
	string_table_deinit(&tables->strings);
}

// Writes a column of a table, with `value` computed for each `id` among the rows. NO_ID is null.
#define WRITE_COLUMN(json, key, rows, value) \
	do { \
		json_begin_array(json, key); \
		for (size_t row = 0; row < (rows)->ids.count; row++) { \
			__attribute__((unused)) uint32_t id = (rows)->ids.items[row]; \
			json_id(json, NULL, value); \
		} \
		json_end_array(json); \
	} while (0)

static void begin_table(struct json *json, const char *key, size_t length)
{
	json_begin_object(json, key);
	json_int(json, "length", (int64_t)length);
}

static void write_empty_arrays(struct json *json, const char *const *keys)
{
	for (; *keys; keys++) {
		json_begin_array(json, *keys);
		json_end_array(json);
	}
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(((const struct timed_sample *)left)->time_ns,
	               ((const struct timed_sample *)right)->time_ns);
}

// Callers must be numbered before their callees.
static uint32_t use_stack(struct thread_tables *tables, const struct stack *stacks, uint32_t leaf)
{
	AUTO_VEC VEC(uint32_t) missing = {0};
	for (uint32_t id = leaf; id != NO_ID && id_map_get(&tables->stacks.numbers, id) == NO_ID;
	     id = stacks[id].parent)
		vec_push(&missing, id);
	while (missing.count)
		use_row(&tables->stacks, missing.items[--missing.count]);
	return use_row(&tables->stacks, leaf);
}

// Weights are given in units of the mean period, since the viewer counts samples. Null means that
// each weighs 1.
static void write_weights(struct firefox *firefox, const sample_list *samples)
{
	double mean = (double)firefox->profile->weight / (double)firefox->profile->samples;
	bool is_even = true;
	vec_each(sample, samples)
		is_even &= (double)sample->weight == mean;
	if (is_even) {
		json_null(&firefox->json, "weight");
		return;
	}
	json_begin_array(&firefox->json, "weight");
	vec_each(sample, samples)
		json_number(&firefox->json, NULL, (double)sample->weight / mean, 6);
	json_end_array(&firefox->json);
}

// The viewer keeps threads apart, so other threads' extra costs need no mark.
static void write_costs(struct firefox *firefox, uint32_t thread, const sample_list *samples)
{
	json_begin_array(&firefox->json, "weight");
	vec_each(sample, samples) {
		struct cost cost = cost_on_thread(firefox->profile, thread, sample->weight);
		json_number(&firefox->json, NULL, cost.ns_per_op + cost.extra_ns_per_op, 12);
	}
	json_end_array(&firefox->json);
}

static void write_samples(struct firefox *firefox, struct thread_tables *tables,
                          sample_list *samples)
{
	struct json *json = &firefox->json;
	const struct stack *stacks = firefox->stacks.items;
	vec_sort(samples, compare_times);
	begin_table(json, "samples", samples->count);
	json_begin_array(json, "stack");
	vec_each(sample, samples)
		json_int(json, NULL,
		         use_stack(tables, stacks, firefox->stack_of_frame[sample->frame]));
	json_end_array(json);
	json_begin_array(json, "time");
	vec_each(sample, samples) {
		double in_turn = (double)(sample - samples->items) * firefox->interval_ms;
		double timed = (double)(sample->time_ns - firefox->profile->start_ns) / NS_PER_MS;
		json_number(json, NULL, sample->time_ns ? timed : in_turn, 3);
	}
	json_end_array(json);
	if (firefox->per_op)
		write_costs(firefox, (uint32_t)(samples - firefox->samples), samples);
	else
		write_weights(firefox, samples);
	json_string(json, "weightType", firefox->per_op ? "tracing-ms" : "samples");
	json_end_object(json);

	begin_table(json, "stackTable", tables->stacks.ids.count);
	WRITE_COLUMN(json, "frame", &tables->stacks, use_row(&tables->levels, stacks[id].level));
	WRITE_COLUMN(json, "prefix", &tables->stacks,
	             id_map_get(&tables->stacks.numbers, stacks[id].parent));
	json_end_object(json);
}

static uint32_t function_of(const struct firefox *firefox, uint32_t compilation)
{
	return profile_compilation(firefox->profile, compilation)->function;
}

static enum category category_of(const struct firefox *firefox, uint32_t compilation)
{
	const char *tier = profile_compilation(firefox->profile, compilation)->tier;
	const struct runtime *runtime =
		profile_function(firefox->profile, function_of(firefox, compilation))->id.runtime;
	if (runtime == &native_runtime || runtime == &kernel_runtime)
		return runtime == &native_runtime ? CATEGORY_NATIVE : CATEGORY_KERNEL;
	return !tier                     ? CATEGORY_OTHER
	       : tier_is_optimized(tier) ? CATEGORY_OPTIMIZED
	                                 : CATEGORY_EARLY;
}

static uint32_t use_symbol(const struct firefox *firefox, struct thread_tables *tables,
                           uint32_t compilation)
{
	return firefox->layout.compilations[compilation].address == NO_ID
	               ? NO_ID
	               : use_row(&tables->compilations, compilation);
}

static const struct place *place_of(const struct firefox *firefox, uint32_t level)
{
	return &firefox->places.all.items[firefox->levels.items[level].place];
}

static const struct written_frame *source_of(const struct firefox *firefox, uint32_t level)
{
	return site_frames(&firefox->places.written, place_of(firefox, level)->site) +
	       firefox->levels.items[level].depth;
}

static int compare_ids(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

// The viewer steps through a function's symbols in table order, which should be load order.
static void number_symbols(const struct firefox *firefox, struct thread_tables *tables)
{
	AUTO_VEC VEC(uint32_t) used = {0};
	vec_each(level, &tables->levels.ids)
		vec_push(&used, place_of(firefox, *level)->compilation);
	vec_sort(&used, compare_ids);
	vec_each(compilation, &used)
		use_symbol(firefox, tables, *compilation);
}

static void write_frames(struct firefox *firefox, struct thread_tables *tables)
{
	struct json *json = &firefox->json;
	const struct used_rows *rows = &tables->levels;
	number_symbols(firefox, tables);
	begin_table(json, "frameTable", rows->ids.count);
	json_begin_array(json, "address");
	vec_each(id, &rows->ids) {
		const struct place *place = place_of(firefox, *id);
		uint32_t start = firefox->layout.compilations[place->compilation].address;
		bool is_inside = place->offset <
		                 profile_compilation(firefox->profile, place->compilation)->size;
		json_int(json, NULL,
		         start == NO_ID ? -1 : (int64_t)start + (is_inside ? place->offset : 0));
	}
	json_end_array(json);
	WRITE_COLUMN(json, "inlineDepth", rows, firefox->levels.items[id].depth);
	WRITE_COLUMN(json, "category", rows,
	             category_of(firefox, place_of(firefox, id)->compilation));
	WRITE_COLUMN(json, "subcategory", rows, 0);
	WRITE_COLUMN(json, "func", rows,
	             use_row(&tables->functions, source_of(firefox, id)->function));
	WRITE_COLUMN(json, "nativeSymbol", rows,
	             use_symbol(firefox, tables, place_of(firefox, id)->compilation));
	WRITE_COLUMN(json, "innerWindowID", rows, 0);
	WRITE_COLUMN(json, "line", rows,
	             line_in_own_file(&firefox->places, source_of(firefox, id)) ?: NO_ID);
	WRITE_COLUMN(json, "column", rows, NO_ID);
	json_end_object(json);
}

// If a compilation is given, its tier and number follow the name.
static uint32_t use_name(const struct firefox *firefox, struct thread_tables *tables,
                         uint32_t function, const struct compilation *compilation)
{
	struct function_name id = written_name(&firefox->places.written, function);
	AUTO_BUFFER struct buffer name = {0};
	append_export_name(&name, &id);
	uint32_t count =
		compilation ? profile_function(firefox->profile, function)->compilation_count : 0;
	if (count > 1)
		buffer_printf(&name, " [%s%s%u of %u]", compilation->tier ? compilation->tier : "",
		              compilation->tier ? ", " : "", compilation->index, count);
	return string_table_add(&tables->strings, buffer_text(&name));
}

static uint32_t use_library(const struct firefox *firefox, struct thread_tables *tables,
                            uint32_t function)
{
	uint32_t compilation =
		function < firefox->profile->function_count
			? profile_function(firefox->profile, function)->first_compilation
			: firefox->holders[function];
	return use_row(&tables->libraries, firefox->layout.compilations[compilation].library);
}

static void write_functions(struct firefox *firefox, struct thread_tables *tables)
{
	struct json *json = &firefox->json;
	const struct used_rows *rows = &tables->functions;
	begin_table(json, "funcTable", rows->ids.count);
	WRITE_COLUMN(json, "name", rows, use_name(firefox, tables, id, NULL));
	for (int column = 0; column < 2; column++) {
		json_begin_array(json, column ? "relevantForJS" : "isJS");
		for (size_t row = 0; row < rows->ids.count; row++)
			json_bool(json, NULL, false);
		json_end_array(json);
	}
	WRITE_COLUMN(json, "resource", rows, use_library(firefox, tables, id));
	WRITE_COLUMN(json, "fileName", rows,
	             firefox->places.files[id]
	                     ? string_table_add(&tables->strings, firefox->places.files[id])
	                     : NO_ID);
	WRITE_COLUMN(json, "lineNumber", rows, NO_ID);
	WRITE_COLUMN(json, "columnNumber", rows, NO_ID);
	json_end_object(json);

	rows = &tables->libraries;
	begin_table(json, "resourceTable", rows->ids.count);
	WRITE_COLUMN(json, "lib", rows, id);
	WRITE_COLUMN(json, "name", rows,
	             string_table_add(&tables->strings,
	                              path_base_name(firefox->layout.libraries.texts.items[id])));
	WRITE_COLUMN(json, "host", rows, NO_ID);
	WRITE_COLUMN(json, "type", rows, RESOURCE_LIBRARY);
	json_end_object(json);

	rows = &tables->compilations;
	begin_table(json, "nativeSymbols", rows->ids.count);
	WRITE_COLUMN(json, "libIndex", rows, firefox->layout.compilations[id].library);
	WRITE_COLUMN(json, "address", rows, firefox->layout.compilations[id].address);
	WRITE_COLUMN(json, "name", rows,
	             use_name(firefox, tables, function_of(firefox, id),
	                      profile_compilation(firefox->profile, id)));
	WRITE_COLUMN(json, "functionSize", rows, profile_compilation(firefox->profile, id)->size);
	json_end_object(json);
}

static void find_main_threads(struct firefox *firefox)
{
	for (uint32_t id = 0; id < firefox->profile->threads.count; id++) {
		const struct thread *thread = &firefox->profile->threads.items[id];
		if (thread->pid == thread->tid && thread->name)
			*id_map_slot(&firefox->main_thread_by_pid, thread->pid) = id;
	}
}

static const char *process_name(const struct firefox *firefox, uint32_t pid)
{
	uint32_t id = id_map_get(&firefox->main_thread_by_pid, pid);
	return id == NO_ID ? "process" : firefox->profile->threads.items[id].name;
}

static void write_thread(struct firefox *firefox, const struct thread *thread, sample_list *samples)
{
	struct json *json = &firefox->json;
	AUTO_FREE char *pid = xasprintf("%u", thread->pid);
	json_begin_object(json, NULL);
	json_string(json, "name", thread->name ? thread->name : "thread");
	json_bool(json, "isMainThread", thread->pid == thread->tid);
	json_string(json, "processType", "default");
	json_string(json, "processName", process_name(firefox, thread->pid));
	json_string(json, "pid", pid);
	json_int(json, "tid", thread->tid);
	json_int(json, "processStartupTime", 0);
	json_null(json, "processShutdownTime");
	json_int(json, "registerTime", 0);
	json_null(json, "unregisterTime");
	write_empty_arrays(json, (const char *const[]){"pausedRanges", NULL});
	begin_table(json, "markers", 0);
	write_empty_arrays(json, (const char *const[]){"category", "data", "name", "phase",
	                                               "startTime", "endTime", NULL});
	json_end_object(json);

	CLEANUP(thread_tables_deinit) struct thread_tables tables = {0};
	write_samples(firefox, &tables, samples);
	write_frames(firefox, &tables);
	write_functions(firefox, &tables);
	json_begin_array(json, "stringArray");
	vec_each(text, &tables.strings.texts)
		json_string(json, NULL, *text);
	json_end_array(json);
	json_end_object(json);
}

static void write_figure(struct json *json, const char *label, double ns_per_op)
{
	if (isnan(ns_per_op))
		return;
	AUTO_FREE char *value = xasprintf("%.3f ns/op", ns_per_op);
	json_begin_object(json, NULL);
	json_string(json, "label", label);
	json_string(json, "format", "string");
	json_string(json, "value", value);
	json_end_object(json);
}

// One section of the viewer's "Profile Info" panel for each benchmark.
static void write_benchmarks(struct json *json, struct profile *profile)
{
	json_begin_array(json, "extra");
	for (uint32_t id = 0; id < profile->benchmarks.list.count; id++) {
		const struct benchmark_cost *cost = profile_benchmark_cost(profile, id);
		json_begin_object(json, NULL);
		json_string(json, "label", profile->benchmarks.list.items[id].name);
		json_begin_array(json, "entries");
		write_figure(json, "Time", profile->benchmarks.list.items[id].ns_per_op);
		write_figure(json, "On the CPU", cost->on_cpu);
		write_figure(json, "Off the CPU", cost->off_cpu);
		write_figure(json, "Other threads", cost->extra);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_meta(struct firefox *firefox)
{
	static const char *const categories[CATEGORY_COUNT][2] = {{"Other", "grey"},
	                                                          {"Native", "yellow"},
	                                                          {"Kernel", "orange"},
	                                                          {"Early tier", "blue"},
	                                                          {"Optimised", "green"}};
	struct json *json = &firefox->json;
	const char *command = profile_setting(firefox->profile, "command");
	json_begin_object(json, "meta");
	json_int(json, "version", META_VERSION);
	json_int(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_number(json, "interval", firefox->interval_ms, 6);
	json_int(json, "startTime", 0);
	json_int(json, "processType", 0);
	json_string(json, "product", command ? command : firefox->profile->name);
	json_int(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "symbolicationNotSupported", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	write_empty_arrays(json, (const char *const[]){"markerSchema", NULL});
	if (firefox->profile->benchmarks.list.count)
		write_benchmarks(json, firefox->profile);
	json_begin_array(json, "categories");
	for (size_t i = 0; i < CATEGORY_COUNT; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", categories[i][0]);
		json_string(json, "color", categories[i][1]);
		json_begin_array(json, "subcategories");
		json_string(json, NULL, "Other");
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_libraries(struct firefox *firefox)
{
	struct json *json = &firefox->json;
	json_begin_array(json, "libs");
	for (uint32_t id = 0; id < firefox->layout.libraries.texts.count; id++) {
		const char *path = firefox->layout.libraries.texts.items[id];
		json_begin_object(json, NULL);
		json_string(json, "arch", "");
		json_string(json, "name", path_base_name(path));
		json_string(json, "path", path);
		json_string(json, "debugName", path_base_name(path));
		json_string(json, "debugPath", path);
		json_string(json, "breakpadId", code_layout_debug_id(&firefox->layout, id).text);
		json_null(json, "codeId");
		json_end_object(json);
	}
	json_end_array(json);
}

// Gives each inlined function a frame of its own.
static void spell_out_stacks(struct firefox *firefox)
{
	const struct places *places = &firefox->places;
	const struct site *sites = places->written.sites.items;
	AUTO_FREE uint32_t *first_level = xcalloc(places->all.count, sizeof(*first_level));
	firefox->holders = xcalloc(written_count(&places->written), sizeof(*firefox->holders));
	for (uint32_t id = 0; id < places->all.count; id++) {
		const struct place *place = &places->all.items[id];
		first_level[id] = (uint32_t)firefox->levels.count;
		for (uint32_t depth = 0; depth < sites[place->site].frame_count; depth++) {
			vec_push(&firefox->levels, (struct level){id, depth});
			firefox->holders[site_frames(&places->written, place->site)[depth]
			                         .function] = place->compilation;
		}
	}
	const struct frame_table *frames = profile_frames(firefox->profile);
	firefox->stack_of_frame = xcalloc(frames->count, sizeof(*firefox->stack_of_frame));
	for (size_t id = 0; id < frames->count; id++) {
		uint32_t place = places->of_frame[id], caller = frames->items[id].parent;
		uint32_t stack = caller == NO_ID ? NO_ID : firefox->stack_of_frame[caller];
		for (uint32_t depth = 0; depth < sites[places->all.items[place].site].frame_count;
		     depth++) {
			vec_push(&firefox->stacks,
			         (struct stack){stack, first_level[place] + depth});
			stack = (uint32_t)firefox->stacks.count - 1;
		}
		firefox->stack_of_frame[id] = stack;
	}
}

static void add_sample(const struct sample *sample, void *by_thread)
{
	vec_push(&((sample_list *)by_thread)[sample->thread],
	         (struct timed_sample){sample->time_ns, sample_weight(sample), sample->frame});
}

static void firefox_deinit(struct firefox *firefox)
{
	for (size_t i = 0; firefox->samples && i < firefox->profile->threads.count; i++)
		vec_deinit(&firefox->samples[i]);
	free(firefox->samples);
	free(firefox->stack_of_frame);
	free(firefox->holders);
	id_map_deinit(&firefox->main_thread_by_pid);
	vec_deinit(&firefox->levels);
	vec_deinit(&firefox->stacks);
	places_deinit(&firefox->places);
	code_layout_deinit(&firefox->layout);
}

struct error *export_firefox(struct profile *profile, struct export_options options,
                             struct buffer *out)
{
	CLEANUP(firefox_deinit)
	struct firefox firefox = {.profile = profile, .per_op = options.per_op, .json.out = out};
	TRY(places_init(&firefox.places, profile));
	if (options.per_op)
		TRY(require_costs(profile));
	code_layout_init(&firefox.layout, profile);
	int64_t frequency = profile->events.count ? profile->events.items[0].frequency_hz : 0;
	firefox.interval_ms = frequency > 0 ? 1000.0 / (double)frequency : 1;
	spell_out_stacks(&firefox);
	find_main_threads(&firefox);
	firefox.samples = xcalloc(profile->threads.count, sizeof(*firefox.samples));
	profile_each_sample(profile, add_sample, firefox.samples);

	json_begin_object(&firefox.json, NULL);
	write_meta(&firefox);
	write_libraries(&firefox);
	json_begin_array(&firefox.json, "threads");
	for (size_t i = 0; i < profile->threads.count; i++)
		if (firefox.samples[i].count)
			write_thread(&firefox, &profile->threads.items[i], &firefox.samples[i]);
	json_end_array(&firefox.json);
	json_end_object(&firefox.json);
	buffer_putc(out, '\n');
	return profile_check(profile);
}
