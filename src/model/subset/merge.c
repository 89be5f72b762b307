#include "base/text.h"
#include "model/subset/copy.h"
#include "model/subset/subset.h"

struct merger {
	struct profile_copy copy;
	size_t sampled_inputs;
	VEC(struct profile *) first_inputs; // By the builder's number for a function.
	// Linked lists of the compilations that a later input's may be merged with, by likeness_of.
	struct id_map latest_by_likeness;
	VEC(uint32_t) earlier;
};

static void merger_deinit(struct merger *merger)
{
	profile_copy_deinit(&merger->copy);
	vec_deinit(&merger->first_inputs);
	id_map_deinit(&merger->latest_by_likeness);
	vec_deinit(&merger->earlier);
}

static bool has_samples(struct profile *profile)
{
	return profile_frames(profile)->count;
}

static bool is_made_by_jit(const struct runtime *runtime)
{
	return runtime != &native_runtime && runtime != &kernel_runtime && runtime != NULL;
}

// Two sets of counts cannot be added, since each has its own probes and window.
static bool code_unites(struct code_owner first, struct code_owner second, uint32_t size,
                        bool *second_has_counts)
{
	bool held_first = profile_holds_code(first.profile, first.compilation);
	bool held_second = profile_holds_code(second.profile, second.compilation);
	const struct code *a = profile_code(first.profile, first.compilation);
	const struct code *b = profile_code(second.profile, second.compilation);
	bool unites =
		!(a->counts && b->counts) &&
		(a->bytes && b->bytes ? !memcmp(a->bytes, b->bytes, size) : a->bytes == b->bytes);
	*second_has_counts = b->counts;
	if (!held_first)
		profile_forget_code(first.profile, first.compilation);
	if (!held_second)
		profile_forget_code(second.profile, second.compilation);
	return unites;
}

// Whether both are the same load of the same code, as happens in the pieces of one run that `perf
// record --switch-output` writes.
static bool is_same_load(const struct compilation *a, const struct compilation *b)
{
	return a->load_ns && a->load_ns == b->load_ns && a->pid == b->pid &&
	       a->address == b->address;
}

static bool try_to_unite(struct profile_copy *copy, uint32_t known_id, uint32_t id, bool is_jit)
{
	struct compilation *known = &copy->builder.compilations.items[known_id];
	const struct compilation *added = profile_compilation(copy->input, id);
	struct code_owner *owner = &copy->owners.items[known_id], newcomer = {copy->input, id};
	bool has_counts;
	if ((is_jit && !is_same_load(known, added)) || owner->profile == copy->input ||
	    known->size != added->size || known->arch != added->arch ||
	    !same_text(known->symbol, added->symbol) ||
	    !code_unites(*owner, newcomer, known->size, &has_counts))
		return false;
	if (has_counts) {
		*owner = newcomer;
		known->address = added->address;
	}
	if (known->pid != added->pid)
		known->pid = 0;
	known->load_ns = MIN_OF(known->load_ns, added->load_ns);
	known->end_ns = known->end_ns && added->end_ns ? MAX_OF(known->end_ns, added->end_ns) : 0;
	copy->compilations[id] = known_id;
	return true;
}

// A hash that is equal for any two compilations that try_to_unite accepts.
static uint64_t likeness_of(const struct compilation *compilation, uint32_t function, bool is_jit)
{
	uint64_t hash = hash_mix(hash_bytes(compilation->symbol, strlen(compilation->symbol)),
	                         compilation->size);
	if (is_jit)
		hash = hash_mix(hash_mix(hash_mix(hash, compilation->load_ns), compilation->pid),
		                compilation->address);
	return hash_mix(hash, function);
}

static void merge_compilation(struct merger *merger, uint32_t id, uint32_t function, bool is_jit)
{
	struct profile_copy *copy = &merger->copy;
	bool may_unite = merger->sampled_inputs &&
	                 (!is_jit || profile_compilation(copy->input, id)->load_ns);
	uint64_t likeness = likeness_of(profile_compilation(copy->input, id), function, is_jit);
	uint32_t latest = id_map_get(&merger->latest_by_likeness, likeness);
	for (uint32_t known = latest; may_unite && known != NO_ID;
	     known = merger->earlier.items[known])
		if (copy->builder.compilations.items[known].function == function &&
		    try_to_unite(copy, known, id, is_jit))
			return;
	uint32_t added = profile_copy_compilation(copy, id);
	vec_push(&merger->earlier, latest);
	if (may_unite)
		*id_map_slot(&merger->latest_by_likeness, likeness) = added;
	// With no samples anywhere to replay, as in listings, the figures stay as given.
	if (!merger->sampled_inputs)
		profile_copy_figures(copy, id);
}

static struct error *merge_function(struct merger *merger, const struct function *function)
{
	struct profile *input = merger->copy.input;
	uint32_t id = profile_builder_function(&merger->copy.builder, &function->id);
	while (merger->first_inputs.count <= id)
		vec_push(&merger->first_inputs, input);
	if (input->is_listing && merger->first_inputs.items[id] != input)
		return error_new(
			"%s: cannot merge: %s lists %s too, and shares of two runs don't add "
			"up; compare them with `jitscope diff`",
			input->name, merger->first_inputs.items[id]->name, function->id.name);
	bool is_jit = is_made_by_jit(function->id.runtime);
	for (uint32_t i = 0; i < function->compilation_count; i++)
		merge_compilation(merger, function->first_compilation + i, id, is_jit);
	return NULL;
}

static void copy_sample(const struct sample *sample, void *copy)
{
	profile_copy_sample(copy, sample);
}

static struct error *merge_input(struct merger *merger, struct profile *input)
{
	struct profile_copy *copy = &merger->copy;
	struct profile *merged = copy->builder.profile;
	profile_copy_from(copy, input);
	for (uint32_t id = 0; id < input->function_count; id++)
		TRY(merge_function(merger, profile_function(input, id)));
	for (uint32_t id = 0; id < input->events.count; id++) {
		struct sampled_event *event = profile_copy_event(copy, id);
		if (!merger->sampled_inputs)
			event->samples = count_add(event->samples, input->events.items[id].samples);
	}
	profile_each_sample(input, copy_sample, copy);
	if (has_samples(input) || input->lost > 0 || !merger->sampled_inputs)
		merged->lost = count_add(merged->lost, input->lost);
	benchmarks_copy(merged, input, ALL_BENCHMARKS);
	profile_copy_notes(copy, merger->sampled_inputs == 1 && has_samples(input));
	return NULL;
}

static void compare_sampling(struct merger *merger, struct profile **inputs, size_t count)
{
	struct profile *merged = merger->copy.builder.profile;
	const struct profile *without_stacks = NULL;
	for (size_t i = 0; i < count; i++) {
		if (!has_samples(inputs[i]))
			continue;
		merger->sampled_inputs++;
		merged->has_stacks |= inputs[i]->has_stacks;
		if (!inputs[i]->has_stacks)
			without_stacks = inputs[i];
	}
	if (merged->has_stacks && without_stacks) {
		profile_warn(merged, "%s has no stacks, so the merged profile has none",
		             without_stacks->name);
		merged->has_stacks = false;
		merger->copy.drops_stacks = true;
	}
}

static struct error *check_listings(struct profile *merged, struct profile **inputs, size_t count)
{
	const struct profile *listing = NULL, *recording = NULL;
	for (size_t i = 0; i < count; i++) {
		if (inputs[i]->is_listing && listing)
			profile_warn(merged, "merged listings keep the shares of their own runs");
		if (inputs[i]->is_listing)
			listing = inputs[i];
		else if (inputs[i]->compilation_count)
			recording = inputs[i];
	}
	if (listing && recording)
		return error_new(
			"%s: cannot merge a listing with the recording %s, since it has no "
			"single samples; compare them with `jitscope diff`",
			listing->name, recording->name);
	merged->is_listing = listing;
	return NULL;
}

static struct error *merge_all(struct profile **inputs, size_t count, struct profile **out)
{
	CLEANUP(merger_deinit) struct merger merger = {0};
	AUTO_FREE char *name = xasprintf("%s and %zu more", inputs[0]->name, count - 1);
	profile_copy_init(&merger.copy, name);
	TRY(check_listings(merger.copy.builder.profile, inputs, count));
	compare_sampling(&merger, inputs, count);
	for (size_t i = 0; i < count; i++)
		TRY(merge_input(&merger, inputs[i]));
	for (size_t i = 0; i < count; i++)
		TRY(profile_check(inputs[i]));
	*out = profile_copy_finish(&merger.copy, inputs, count);
	return NULL;
}

struct error *profile_merge(struct profile **profiles, size_t count, struct profile **out)
{
	if (!count)
		return error_new("no profiles to merge");
	if (count == 1) {
		*out = profiles[0];
		return NULL;
	}
	struct error *err = merge_all(profiles, count, out);
	for (size_t i = 0; err && i < count; i++)
		profile_destroy(profiles[i]);
	return err;
}
