#include "model/builder/frame_totals.h"

struct frame_links {
	uint32_t first_child, next_sibling; // 0 for none, since frame 0 is a root.
};

// With recursion, only the outermost frame adds to a total. These are kept apart from the profile's
// large rows because the walk visits them at random.
struct running_total {
	struct amount amount;
	uint32_t depth; // How often it is on the present stack.
	uint32_t function; // For a compilation.
};

struct walk {
	const struct frame *frames;
	struct frame_links *links;
	struct amount *subtrees;
	struct running_total *functions, *compilations;
	bool *is_recursive;
};

struct amount *frame_totals_by_subtree(const struct frame_table *frames)
{
	struct amount *subtrees = xcalloc_resident(frames->count, sizeof(*subtrees));
	// Children have higher numbers, so a backward pass finishes each subtree before its parent.
	for (size_t id = frames->count; id-- > 0;) {
		const struct frame *frame = &frames->items[id];
		subtrees[id] = amount_add(subtrees[id], AMOUNT_OF(frame));
		if (frame->parent != NO_ID)
			subtrees[frame->parent] = amount_add(subtrees[frame->parent], subtrees[id]);
	}
	return subtrees;
}

static struct frame_links *link_frames(const struct frame_table *frames)
{
	struct frame_links *links = xcalloc_resident(frames->count, sizeof(*links));
	for (uint32_t id = (uint32_t)frames->count; id-- > 0;) {
		uint32_t parent = frames->items[id].parent;
		if (parent == NO_ID)
			continue;
		links[id].next_sibling = links[parent].first_child;
		links[parent].first_child = id;
	}
	return links;
}

// True if it was on the stack already.
static bool enter(struct running_total *total, struct amount subtree)
{
	if (!total->depth)
		total->amount = amount_add(total->amount, subtree);
	return total->depth++;
}

static void walk_tree(const struct walk *walk, uint32_t root)
{
	for (uint32_t id = root;;) {
		struct running_total *entered = &walk->compilations[walk->frames[id].compilation];
		walk->is_recursive[id] = enter(entered, walk->subtrees[id]);
		enter(&walk->functions[entered->function], walk->subtrees[id]);

		uint32_t next = walk->links[id].first_child;
		for (; !next; id = walk->frames[id].parent) {
			struct running_total *left =
				&walk->compilations[walk->frames[id].compilation];
			left->depth--;
			walk->functions[left->function].depth--;
			if (id == root)
				return;
			next = walk->links[id].next_sibling;
		}
		id = next;
	}
}

static void walk_all(struct walk *walk, const struct profile *profile)
{
	walk->links = link_frames(&profile->frames);
	walk->subtrees = frame_totals_by_subtree(&profile->frames);
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function *function = &profile->functions[id];
		for (uint32_t i = 0; i < function->compilation_count; i++)
			walk->compilations[function->first_compilation + i].function = id;
	}
	for (uint32_t id = 0; id < profile->frames.count; id++)
		if (walk->frames[id].parent == NO_ID)
			walk_tree(walk, id);
	free(walk->links);
	free(walk->subtrees);
}

bool *frame_totals_set(struct profile *profile)
{
	struct walk walk = {
		.frames = profile->frames.items,
		.functions = xcalloc_resident(profile->function_count, sizeof(*walk.functions)),
		.compilations =
			xcalloc_resident(profile->compilation_count, sizeof(*walk.compilations)),
		.is_recursive = xcalloc(profile->frames.count, sizeof(bool)),
	};
	if (profile->has_stacks)
		walk_all(&walk, profile);
	for (uint32_t id = 0; id < profile->function_count; id++) {
		struct amount total =
			profile->has_stacks ? walk.functions[id].amount : UNKNOWN_AMOUNT;
		profile->functions[id].total_samples = total.samples;
		profile->functions[id].total_weight = total.weight;
	}
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		struct amount total =
			profile->has_stacks ? walk.compilations[id].amount : UNKNOWN_AMOUNT;
		profile->compilations[id].total_samples = total.samples;
		profile->compilations[id].total_weight = total.weight;
	}
	free(walk.functions);
	free(walk.compilations);
	return walk.is_recursive;
}
