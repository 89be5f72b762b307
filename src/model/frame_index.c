#include "model/frame_index.h"

struct frame_links {
	uint32_t first_child, next_sibling;
	bool is_recursive; // Its compilation is also among its callers.
	int64_t subtree_samples;
};

struct frame_index {
	const struct frame *frames;
	struct frame_links *links;
	// Frames grouped by compilation, and where each group starts. Unlike a linked list's, their
	// cache misses can overlap.
	uint32_t *grouped, *group_starts;
};

enum {
	PREFETCH_DISTANCE = 8
};

static void group_frames(struct frame_index *index, const struct profile *profile)
{
	for (size_t id = 0; id < profile->frames.count; id++)
		index->group_starts[index->frames[id].compilation]++;
	for (uint32_t id = 0; id < profile->compilation_count; id++)
		index->group_starts[id + 1] += index->group_starts[id];
	for (uint32_t id = 0; id < profile->frames.count; id++)
		index->grouped[--index->group_starts[index->frames[id].compilation]] = id;
}

static void link_frames(struct frame_index *index, const struct profile *profile)
{
	for (size_t id = 0; id < profile->frames.count; id++)
		index->links[id].first_child = index->links[id].next_sibling = NO_ID;
	// Children have higher numbers, so a backward pass finishes each subtree before its parent.
	for (uint32_t id = (uint32_t)profile->frames.count; id-- > 0;) {
		const struct frame *frame = &index->frames[id];
		struct frame_links *links = &index->links[id];
		links->subtree_samples += frame->samples;
		if (frame->parent != NO_ID) {
			struct frame_links *parent = &index->links[frame->parent];
			links->next_sibling = parent->first_child;
			parent->first_child = id;
			parent->subtree_samples += links->subtree_samples;
		}
	}
}

// How often each function and compilation is on the current path: only the outermost counts.
struct path_depths {
	uint32_t *functions, *compilations;
};

static void add_totals(struct frame_index *index, struct profile *profile, uint32_t root,
                       struct path_depths depths)
{
	for (uint32_t id = root;;) {
		uint32_t compilation_id = index->frames[id].compilation;
		struct compilation *compilation = &profile->compilations[compilation_id];
		struct frame_links *links = &index->links[id];
		links->is_recursive = depths.compilations[compilation_id]++ > 0;
		if (!links->is_recursive)
			compilation->total_samples += links->subtree_samples;
		if (!depths.functions[compilation->function]++)
			profile->functions[compilation->function].total_samples +=
				links->subtree_samples;

		uint32_t next = links->first_child;
		for (; next == NO_ID; id = index->frames[id].parent) {
			uint32_t left = index->frames[id].compilation;
			depths.compilations[left]--;
			depths.functions[profile->compilations[left].function]--;
			if (id == root)
				return;
			next = index->links[id].next_sibling;
		}
		id = next;
	}
}

struct frame_index *frame_index_create(struct profile *profile)
{
	struct frame_index *index = xmalloc(sizeof(*index));
	*index = (struct frame_index){
		.frames = profile->frames.items,
		.links = xcalloc(profile->frames.count, sizeof(*index->links)),
		.grouped = xcalloc(profile->frames.count + PREFETCH_DISTANCE, sizeof(uint32_t)),
		.group_starts = xcalloc((size_t)profile->compilation_count + 1, sizeof(uint32_t)),
	};
	group_frames(index, profile);
	link_frames(index, profile);

	int64_t initial = profile->has_stacks ? 0 : UNKNOWN_COUNT;
	for (uint32_t id = 0; id < profile->function_count; id++)
		profile->functions[id].total_samples = initial;
	for (uint32_t id = 0; id < profile->compilation_count; id++)
		profile->compilations[id].total_samples = initial;
	struct path_depths depths = {xcalloc(profile->function_count, sizeof(uint32_t)),
	                             xcalloc(profile->compilation_count, sizeof(uint32_t))};
	for (uint32_t id = 0; profile->has_stacks && id < profile->frames.count; id++)
		if (index->frames[id].parent == NO_ID)
			add_totals(index, profile, id, depths);
	free(depths.functions);
	free(depths.compilations);
	return index;
}

static bool site_is_among_callers(const struct frame_index *index, uint32_t id)
{
	const struct frame *site = &index->frames[id];
	while (index->links[id].is_recursive) {
		do
			id = index->frames[id].parent;
		while (index->frames[id].compilation != site->compilation);
		if (index->frames[id].offset == site->offset)
			return true;
	}
	return false;
}

static int compare_callee_hits(const void *left, const void *right)
{
	const struct callee_hit *a = left, *b = right;
	return a->offset != b->offset ? COMPARE(a->offset, b->offset)
	                              : COMPARE(a->callee, b->callee);
}

void frame_index_fill_hits(const struct frame_index *index, uint32_t compilation, struct code *code)
{
	// A callee of NO_ID stands for self samples, so that one sort serves both lists.
	AUTO_VEC VEC(struct callee_hit) found = {0};
	size_t self_count = 0;
	for (size_t at = index->group_starts[compilation];
	     at < index->group_starts[compilation + 1]; at++) {
		uint32_t id = index->grouped[at], ahead = index->grouped[at + PREFETCH_DISTANCE];
		__builtin_prefetch(&index->frames[ahead]);
		__builtin_prefetch(&index->links[ahead]);
		const struct frame *frame = &index->frames[id];
		if (frame->samples) {
			vec_push(&found, (struct callee_hit){frame->offset, NO_ID, frame->samples});
			self_count++;
		}
		if (site_is_among_callers(index, id))
			continue;
		for (uint32_t child = index->links[id].first_child; child != NO_ID;
		     child = index->links[child].next_sibling)
			if (index->links[child].subtree_samples)
				vec_push(&found,
				         (struct callee_hit){frame->offset,
				                             index->frames[child].compilation,
				                             index->links[child].subtree_samples});
	}
	vec_sort(&found, compare_callee_hits);

	code->hits = arena_new(&code->arena, struct hit, self_count);
	code->callees = arena_new(&code->arena, struct callee_hit, found.count - self_count);
	code->hit_count = code->callee_count = 0;
	vec_each(item, &found) {
		bool repeats = item > found.items && !compare_callee_hits(item - 1, item);
		if (item->callee == NO_ID && repeats)
			code->hits[code->hit_count - 1].samples += item->samples;
		else if (item->callee == NO_ID)
			code->hits[code->hit_count++] = (struct hit){item->offset, item->samples};
		else if (repeats)
			code->callees[code->callee_count - 1].samples += item->samples;
		else
			code->callees[code->callee_count++] = *item;
	}
}

void frame_index_destroy(struct frame_index *index)
{
	if (!index)
		return;
	free(index->links);
	free(index->grouped);
	free(index->group_starts);
	free(index);
}
