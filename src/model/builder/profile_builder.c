#include "model/builder/profile_builder.h"

#include "model/builder/frame_index.h"

#include <string.h>

void profile_builder_init(struct profile_builder *builder, const char *name)
{
	*builder = (struct profile_builder){.profile = profile_create(name)};
}

void profile_builder_deinit(struct profile_builder *builder)
{
	profile_destroy(builder->profile);
	vec_deinit(&builder->functions);
	vec_deinit(&builder->compilations);
	sample_tree_deinit(&builder->tree);
	string_map_deinit(&builder->function_by_identity);
	id_map_deinit(&builder->thread_by_id);
	buffer_deinit(&builder->scratch);
	*builder = (struct profile_builder){0};
}

static const struct buffer *identity(struct profile_builder *builder,
                                     const struct function_name *id)
{
	const char *parts[] = {id->name, id->module, id->signature, id->position};
	struct buffer *key = &builder->scratch;
	buffer_truncate(key, 0);
	buffer_append(key, &id->runtime, sizeof(const struct runtime *));
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		buffer_puts(key, parts[i] ? parts[i] : "");
		buffer_putc(key, '\0');
	}
	return key;
}

uint32_t profile_builder_find_function(struct profile_builder *builder,
                                       const struct function_name *id)
{
	const struct buffer *key = identity(builder, id);
	return string_map_get(&builder->function_by_identity, key->data, key->size);
}

uint32_t profile_builder_function(struct profile_builder *builder, const struct function_name *id)
{
	const struct buffer *key = identity(builder, id);
	uint32_t *slot = string_map_slot(&builder->function_by_identity, key->data, key->size);
	if (*slot == NO_ID) {
		struct profile *profile = builder->profile;
		struct function_name copy = {
			.name = arena_strdup(&profile->strings.keys, id->name),
			.module = profile_intern(profile, id->module),
			.signature = profile_intern(profile, id->signature),
			.position = arena_strdup(&profile->strings.keys, id->position),
			.runtime = id->runtime,
		};
		*slot = (uint32_t)builder->functions.count;
		vec_push(&builder->functions, (struct function){.id = copy});
	}
	return *slot;
}

struct compilation compilation_unknown(uint32_t function, const char *symbol)
{
	return (struct compilation){.function = function,
	                            .symbol = symbol,
	                            .code_index = UNKNOWN_COUNT,
	                            .total_samples = UNKNOWN_COUNT,
	                            .total_weight = UNKNOWN_COUNT,
	                            .run_percent = NAN,
	                            .origin = NO_ID};
}

uint32_t profile_builder_compilation(struct profile_builder *builder,
                                     const struct compilation *compilation)
{
	struct profile *profile = builder->profile;
	struct compilation copy = *compilation;
	copy.weight = copy.samples;
	if (!builder->borrows_symbols)
		copy.symbol = arena_strdup(&profile->strings.keys, copy.symbol);
	copy.tier = profile_intern(profile, copy.tier);
	copy.end_reason = profile_intern(profile, copy.end_reason);
	copy.end_place = profile_intern(profile, copy.end_place);
	vec_push(&builder->compilations, copy);
	return (uint32_t)builder->compilations.count - 1;
}

uint32_t profile_builder_frame(struct profile_builder *builder, uint32_t parent,
                               uint32_t compilation, uint32_t offset)
{
	uint32_t hash = (uint32_t)hash_mix((uint64_t)parent << 32 | compilation, offset);
	return sample_tree_frame(&builder->tree, hash, (struct frame){parent, compilation, offset});
}

uint32_t profile_builder_thread(struct profile_builder *builder, uint32_t pid, uint32_t tid)
{
	uint32_t *slot = id_map_slot(&builder->thread_by_id, (uint64_t)pid << 32 | tid);
	if (*slot == NO_ID) {
		*slot = (uint32_t)builder->profile->threads.count;
		vec_push(&builder->profile->threads, (struct thread){.pid = pid, .tid = tid});
	}
	return *slot;
}

static void widen_span(uint64_t *first, uint64_t *last, uint64_t time_ns)
{
	if (!*first || time_ns < *first)
		*first = time_ns;
	if (time_ns > *last)
		*last = time_ns;
}

void profile_builder_count(struct profile_builder *builder, uint32_t id,
                           const struct sample *sample)
{
	struct profile *profile = builder->profile;
	struct compilation *compilation = &builder->compilations.items[id];
	compilation->samples++;
	compilation->weight = count_add(compilation->weight, sample_weight(sample));
	profile->threads.items[sample->thread].samples++;
	profile->events.items[sample->event].samples++;
	if (sample->time_ns) {
		widen_span(&compilation->first_sample_ns, &compilation->last_sample_ns,
		           sample->time_ns);
		widen_span(&profile->start_ns, &profile->end_ns, sample->time_ns);
	}
}

void profile_builder_sample(struct profile_builder *builder, const struct sample *sample)
{
	profile_builder_count(builder, builder->tree.frames.items[sample->frame].compilation,
	                      sample);
	sample_tree_add(&builder->tree, sample);
}

struct function_rank {
	int64_t samples, weight;
	double run_percent;
	uint32_t id;
};

static int compare_function_ranks(const void *left, const void *right)
{
	const struct function_rank *a = left, *b = right;
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	if (a->run_percent != b->run_percent)
		return COMPARE(b->run_percent, a->run_percent);
	return COMPARE(a->id, b->id);
}

// Copies the functions into the profile, hottest first. Returns each one's new number.
static uint32_t *place_functions(struct profile_builder *builder)
{
	size_t count = builder->functions.count;
	AUTO_FREE struct function_rank *ranks = xcalloc(count, sizeof(*ranks));
	struct profile *profile = builder->profile;
	vec_each(compilation, &builder->compilations) {
		struct function_rank *rank = &ranks[compilation->function];
		rank->samples = count_add(rank->samples, compilation->samples);
		rank->weight = count_add(rank->weight, compilation->weight);
		rank->run_percent += isnan(compilation->run_percent) ? 0 : compilation->run_percent;
		builder->functions.items[compilation->function].compilation_count++;
		profile->samples = count_add(profile->samples, compilation->samples);
		profile->weight = count_add(profile->weight, compilation->weight);
	}
	uint32_t kept = 0;
	for (uint32_t id = 0; id < count; id++) {
		ranks[id].id = id;
		if (builder->functions.items[id].compilation_count)
			ranks[kept++] = ranks[id];
	}
	sort_items(ranks, kept, sizeof(*ranks), compare_function_ranks);

	profile_allocate(profile, kept, (uint32_t)builder->compilations.count);
	uint32_t *new_ids = xcalloc(count, sizeof(*new_ids));
	for (uint32_t id = 0, next_compilation = 0; id < kept; id++) {
		struct function *function = &profile->functions[id];
		*function = builder->functions.items[ranks[id].id];
		function->samples = ranks[id].samples;
		function->weight = ranks[id].weight;
		function->first_compilation = next_compilation;
		next_compilation += function->compilation_count;
		new_ids[ranks[id].id] = id;
	}
	return new_ids;
}

static int compare_load_order(const void *left, const void *right, void *compilations)
{
	uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
	const struct compilation *a = (const struct compilation *)compilations + first;
	const struct compilation *b = (const struct compilation *)compilations + second;
	if (a->load_ns != b->load_ns)
		return COMPARE(a->load_ns, b->load_ns);
	if (a->code_index != b->code_index)
		return COMPARE(a->code_index, b->code_index);
	return a->origin != b->origin ? COMPARE(a->origin, b->origin) : COMPARE(first, second);
}

// Moves item `sources[N]` to place N, cycle by cycle, so that no second table is needed.
static void permute(struct compilation *items, uint32_t *sources, uint32_t count)
{
	for (uint32_t start = 0; start < count; start++) {
		if (sources[start] == start)
			continue;
		struct compilation displaced = items[start];
		for (uint32_t at = start, from; sources[at] != at; at = from) {
			from = sources[at];
			sources[at] = at;
			items[at] = from == start ? displaced : items[from];
		}
	}
}

// Gives the compilations to the profile, grouped by function. Returns each one's new number.
static uint32_t *place_compilations(struct profile_builder *builder, const uint32_t *function_ids)
{
	struct profile *profile = builder->profile;
	struct compilation *all = builder->compilations.items;
	uint32_t count = profile->compilation_count;
	AUTO_FREE uint32_t *placed = xcalloc(profile->function_count, sizeof(*placed));
	AUTO_FREE uint32_t *old_ids = xcalloc(count, sizeof(*old_ids));
	for (uint32_t id = 0; id < count; id++) {
		uint32_t function = all[id].function = function_ids[all[id].function];
		old_ids[profile->functions[function].first_compilation + placed[function]++] = id;
	}
	uint32_t *new_ids = xcalloc(count, sizeof(*new_ids));
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function *function = &profile->functions[id];
		uint32_t *own = &old_ids[function->first_compilation];
		qsort_r(own, function->compilation_count, sizeof(*own), compare_load_order, all);
		for (uint32_t i = 0; i < function->compilation_count; i++) {
			new_ids[own[i]] = function->first_compilation + i;
			all[own[i]].index = i + 1;
		}
	}
	permute(all, old_ids, count);
	free(profile->compilations);
	profile->compilations = xreallocarray(all, count, sizeof(*all));
	builder->compilations.items = NULL;
	return new_ids;
}

struct profile *profile_builder_finish(struct profile_builder *builder,
                                       struct profile_source *source)
{
	struct profile *profile = builder->profile;
	// Memory use peaks here, so the lookup tables are freed first.
	string_map_deinit(&builder->function_by_identity);
	sample_tree_seal(&builder->tree);
	AUTO_FREE uint32_t *function_ids = place_functions(builder);
	AUTO_FREE uint32_t *compilation_ids = place_compilations(builder, function_ids);
	struct sample_tree *tree = &builder->tree;
	vec_each(frame, &tree->frames)
		frame->compilation = compilation_ids[frame->compilation];
	vec_each(decision, &profile->decisions)
		if (decision->compilation != NO_ID)
			decision->compilation = compilation_ids[decision->compilation];

	profile->frames = (struct frame_table){
		xreallocarray(tree->frames.items, tree->frames.count, sizeof(struct frame)),
		tree->frames.count};
	profile->sample_log = tree->log;
	profile->has_frames = true;
	profile->source = source;
	tree->frames.items = NULL;
	tree->log = (struct sample_log){0};
	builder->profile = NULL;
	profile_builder_deinit(builder);

	sample_log_flush(&profile->sample_log);
	profile->frame_index = frame_index_create(profile);
	return profile;
}

#define COPY_VEC(to, from) \
	vec_each(copied, from) \
	vec_push(to, *copied)

struct profile *profile_builder_snapshot(const struct profile_builder *builder,
                                         struct sample_tree *tree, struct profile_source *source)
{
	const struct profile *original = builder->profile;
	struct profile_builder copy;
	profile_builder_init(&copy, original->name);
	copy.profile->has_stacks = original->has_stacks;
	copy.profile->start_ns = original->start_ns;
	copy.profile->end_ns = original->end_ns;
	COPY_VEC(&copy.profile->events, &original->events);
	COPY_VEC(&copy.profile->threads, &original->threads);
	COPY_VEC(&copy.profile->settings, &original->settings);
	COPY_VEC(&copy.functions, &builder->functions);
	COPY_VEC(&copy.compilations, &builder->compilations);
	COPY_VEC(&copy.tree.frames, &tree->frames);
	copy.tree.log = tree->log;
	tree->log = (struct sample_log){0};
	return profile_builder_finish(&copy, source);
}
