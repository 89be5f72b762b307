#include "view/flame.h"

#include "view/source/stack_tree.h"

struct merger {
	struct flame *flame;
	struct id_map node_of_key; // By parent and key.
	struct string_map key_by_name; // For functions that have no key from a compilation.
	uint32_t next_key;
};

void sited_stacks_init(struct sited_stacks *stacks, struct profile *profile)
{
	written_init(&stacks->written, profile);
	stacks->sites = written_sites_of_frames(&stacks->written);
}

void sited_stacks_deinit(struct sited_stacks *stacks)
{
	written_deinit(&stacks->written);
	free(stacks->sites);
}

static uint64_t pair_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static uint32_t node_for(struct merger *merger, uint32_t parent, uint32_t key)
{
	uint32_t *node = id_map_slot(&merger->node_of_key, pair_key(parent + 1, key));
	if (*node == NO_ID) {
		*node = (uint32_t)merger->flame->nodes.count;
		vec_push(&merger->flame->nodes,
		         (struct flame_node){parent,
		                             {{.compilation = NO_ID}, {.compilation = NO_ID}}});
	}
	return *node;
}

static void merger_deinit(struct merger *merger)
{
	id_map_deinit(&merger->node_of_key);
	string_map_deinit(&merger->key_by_name);
}

// In the graph of one profile, inlined code gets a separate node for each tier that it was inlined
// into. In a differential graph it shares the node of the function's own code, so that a change in
// inlining does not show as a difference.
static uint32_t inlined_key(struct merger *merger, const struct written *written,
                            const uint32_t *keys, uint32_t holder, uint32_t function)
{
	struct profile *profile = written->profile;
	bool is_differential = merger->flame->is_differential;
	if (is_differential && function < profile->function_count)
		return keys[profile_function(profile, function)->first_compilation];
	AUTO_BUFFER struct buffer name = {0};
	if (is_differential) {
		struct function_name id = written_name(written, function);
		buffer_printf(&name, "%s%s", id.name, id.signature ?: "");
	} else {
		buffer_varint(&name, function);
		buffer_puts(&name, profile_compilation(profile, holder)->tier ?: "");
	}
	uint32_t *key = string_map_slot(&merger->key_by_name, name.data, name.size);
	if (*key == NO_ID)
		*key = merger->next_key++;
	return *key;
}

// By frame of `written`. `keys` is by compilation.
static uint32_t *frame_keys(struct merger *merger, const struct written *written,
                            const uint32_t *keys)
{
	uint32_t *result = xcalloc(written->frames.count, sizeof(*result));
	vec_each(site, &written->sites) {
		result[site->first_frame] = keys[site->compilation];
		for (uint32_t i = site->first_frame + 1; i < site->first_frame + site->frame_count;
		     i++)
			result[i] = inlined_key(merger, written, keys, site->compilation,
			                        written->frames.items[i].function);
	}
	return result;
}

// How much of each node's weight each compilation has.
struct portions {
	struct id_map by_node_and_compilation;
	VEC(int64_t) weights;
};

// Returns what the compilation then has of the node.
static int64_t add_portion(struct portions *portions, uint32_t node, uint32_t compilation,
                           int64_t weight)
{
	uint32_t *slot =
		id_map_slot(&portions->by_node_and_compilation, pair_key(node, compilation));
	if (*slot == NO_ID) {
		*slot = (uint32_t)portions->weights.count;
		vec_push(&portions->weights, 0);
	}
	return portions->weights.items[*slot] += weight;
}

// Compilations with equal `keys` share nodes.
static void merge_profile(struct merger *merger, const struct sited_stacks *stacks,
                          const uint32_t *keys, size_t side)
{
	const struct written *written = &stacks->written;
	const uint32_t *sites = stacks->sites;
	AUTO_FREE uint32_t *key_of = frame_keys(merger, written, keys);
	const struct frame_table *frames = profile_frames(written->profile);
	AUTO_FREE struct amount *totals = frame_totals(frames);
	AUTO_FREE uint32_t *node_of = xcalloc(frames->count, sizeof(*node_of));
	struct portions portions = {0};
	for (size_t i = 0; i < frames->count; i++) {
		const struct frame *frame = &frames->items[i];
		if (totals[i].weight <= 0)
			continue;
		uint32_t node = frame->parent == NO_ID ? NO_ID : node_of[frame->parent];
		merger->flame->totals[side] += node == NO_ID ? totals[i].weight : 0;
		const struct site *site = &written->sites.items[sites[i]];
		for (uint32_t depth = 0; depth < site->frame_count; depth++) {
			node = node_for(merger, node, key_of[site->first_frame + depth]);
			struct flame_side *figures = &merger->flame->nodes.items[node].sides[side];
			figures->samples += totals[i].samples;
			figures->total += totals[i].weight;
			figures->self +=
				depth + 1 == site->frame_count ? MAX_OF(frame->weight, 0) : 0;
			int64_t portion =
				add_portion(&portions, node, frame->compilation, totals[i].weight);
			if (figures->compilation != NO_ID &&
			    portion <= add_portion(&portions, node, figures->compilation, 0))
				continue;
			uint32_t function = site_frames(written, sites[i])[depth].function;
			figures->compilation = frame->compilation;
			figures->inlined = depth ? written_name(written, function).name : NULL;
		}
		node_of[i] = node;
	}
	id_map_deinit(&portions.by_node_and_compilation);
	vec_deinit(&portions.weights);
}

static double width_of(const struct flame *flame, const struct flame_node *node)
{
	return fmax(percent_of(node->sides[0].total, flame->totals[0]),
	            percent_of(node->sides[1].total, flame->totals[1]));
}

static int widest_first(const void *a, const void *b)
{
	return COMPARE(*(const double *)b, *(const double *)a);
}

// No node is wider than its parent, so what stays is a tree.
static void keep_widest(struct flame *flame, size_t max_nodes)
{
	size_t count = flame->nodes.count, kept = 0;
	if (count <= max_nodes)
		return;
	AUTO_FREE double *widths = xcalloc(count, sizeof(*widths));
	for (size_t i = 0; i < count; i++)
		widths[i] = width_of(flame, &flame->nodes.items[i]);
	sort_items(widths, count, sizeof(*widths), widest_first);
	AUTO_FREE uint32_t *renumbered = xcalloc(count, sizeof(*renumbered));
	for (size_t i = 0; i < count; i++) {
		struct flame_node node = flame->nodes.items[i];
		if (width_of(flame, &node) <= widths[max_nodes])
			continue;
		if (node.parent != NO_ID)
			node.parent = renumbered[node.parent];
		renumbered[i] = (uint32_t)kept;
		flame->nodes.items[kept++] = node;
	}
	flame->nodes.count = kept;
	flame->omitted_nodes = count - kept;
}

// By compilation: the function's first one of the same tier.
static uint32_t *tier_keys(struct profile *profile)
{
	uint32_t *keys = xcalloc(profile->compilation_count, sizeof(*keys));
	CLEANUP(string_map_deinit) struct string_map first = {0};
	AUTO_BUFFER struct buffer name = {0};
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		const struct compilation *compilation = profile_compilation(profile, id);
		buffer_truncate(&name, 0);
		buffer_varint(&name, compilation->function);
		buffer_puts(&name, compilation->tier ? compilation->tier : "");
		uint32_t *key = string_map_slot(&first, name.data, name.size);
		keys[id] = *key = MIN_OF(*key, id);
	}
	return keys;
}

void flame_init(struct flame *flame, const struct sited_stacks *stacks, size_t max_nodes)
{
	struct profile *profile = stacks->written.profile;
	*flame = (struct flame){0};
	struct merger merger = {flame, .next_key = profile->compilation_count};
	AUTO_FREE uint32_t *keys = tier_keys(profile);
	merge_profile(&merger, stacks, keys, 0);
	merger_deinit(&merger);
	keep_widest(flame, max_nodes);
}

void flame_init_differential(struct flame *flame, const struct sited_stacks *base_stacks,
                             const struct sited_stacks *changed_stacks, const uint32_t *partners,
                             size_t max_nodes)
{
	struct profile *base = base_stacks->written.profile,
		       *changed = changed_stacks->written.profile;
	*flame = (struct flame){.is_differential = true};
	struct merger merger = {flame, .next_key = base->function_count + changed->function_count};
	AUTO_FREE uint32_t *keys =
		xcalloc(MAX_OF(base->compilation_count, changed->compilation_count), sizeof(*keys));
	for (uint32_t id = 0; id < base->compilation_count; id++) {
		uint32_t function = profile_compilation(base, id)->function;
		keys[id] = partners[function] != NO_ID ? partners[function]
		                                       : changed->function_count + function;
	}
	merge_profile(&merger, base_stacks, keys, 0);
	for (uint32_t id = 0; id < changed->compilation_count; id++)
		keys[id] = profile_compilation(changed, id)->function;
	merge_profile(&merger, changed_stacks, keys, 1);
	merger_deinit(&merger);
	keep_widest(flame, max_nodes);
}

void flame_deinit(struct flame *flame)
{
	vec_deinit(&flame->nodes);
}
