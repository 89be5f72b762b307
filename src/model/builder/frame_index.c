#include "model/builder/frame_index.h"

#include "base/containers/sort.h"

struct frame_links {
	uint32_t first_child, next_sibling;
	struct amount subtree;
};

struct frame_index {
	const struct frame *frames;
	struct frame_links *links;
	bool *is_recursive; // By frame: its compilation is also among its callers.
	// Frames grouped by compilation, and where each group starts. An array is faster here than
	// linked lists, because the CPU can overlap its cache misses.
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
		links->subtree = amount_add(links->subtree, AMOUNT_OF(frame));
		if (frame->parent != NO_ID) {
			struct frame_links *parent = &index->links[frame->parent];
			links->next_sibling = parent->first_child;
			parent->first_child = id;
			parent->subtree = amount_add(parent->subtree, links->subtree);
		}
	}
}

// How often each function and compilation is on the current stack. With recursion, only the
// outermost frame adds to a total.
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
		index->is_recursive[id] = depths.compilations[compilation_id]++ > 0;
		if (!index->is_recursive[id]) {
			compilation->total_samples += links->subtree.samples;
			compilation->total_weight =
				count_add(compilation->total_weight, links->subtree.weight);
		}
		if (!depths.functions[compilation->function]++) {
			struct function *function = &profile->functions[compilation->function];
			function->total_samples += links->subtree.samples;
			function->total_weight =
				count_add(function->total_weight, links->subtree.weight);
		}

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
		.is_recursive = xcalloc(profile->frames.count, sizeof(bool)),
		.grouped = xcalloc(profile->frames.count, sizeof(uint32_t)),
		.group_starts = xcalloc((size_t)profile->compilation_count + 1, sizeof(uint32_t)),
	};
	group_frames(index, profile);
	link_frames(index, profile);

	int64_t initial = profile->has_stacks ? 0 : UNKNOWN_COUNT;
	for (uint32_t id = 0; id < profile->function_count; id++)
		profile->functions[id].total_samples = profile->functions[id].total_weight =
			initial;
	for (uint32_t id = 0; id < profile->compilation_count; id++)
		profile->compilations[id].total_samples = profile->compilations[id].total_weight =
			initial;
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
	while (index->is_recursive[id]) {
		do
			id = index->frames[id].parent;
		while (index->frames[id].compilation != site->compilation);
		if (index->frames[id].offset == site->offset)
			return true;
	}
	return false;
}

// Collects samples by offset and callee. A callee of NO_ID stands for the instruction's own
// samples.
struct tally {
	VEC(struct keyed) places; // Offset and callee, with an index into `amounts`.
	VEC(struct amount) amounts;
	size_t own_count;
};

static void tally_add(struct tally *tally, uint32_t offset, uint32_t callee, struct amount amount)
{
	if (!amount.samples)
		return;
	vec_push(&tally->places,
	         (struct keyed){(uint64_t)offset << 32 | callee, (uint32_t)tally->amounts.count});
	vec_push(&tally->amounts, amount);
	tally->own_count += callee == NO_ID;
}

static void tally_frames(const struct frame_index *index, uint32_t compilation, struct tally *tally)
{
	size_t first = index->group_starts[compilation], end = index->group_starts[compilation + 1];
	for (size_t at = first, ahead = first; at < end; at++) {
		for (; ahead < MIN_OF(at + PREFETCH_DISTANCE, end); ahead++) {
			__builtin_prefetch(&index->frames[index->grouped[ahead]]);
			__builtin_prefetch(&index->links[index->grouped[ahead]]);
		}
		uint32_t id = index->grouped[at];
		const struct frame *frame = &index->frames[id];
		// Text from another tool may name only the function.
		if (frame->offset == NO_ID)
			continue;
		tally_add(tally, frame->offset, NO_ID, AMOUNT_OF(frame));
		if (site_is_among_callers(index, id))
			continue;
		for (uint32_t child = index->links[id].first_child; child != NO_ID;
		     child = index->links[child].next_sibling)
			tally_add(tally, frame->offset, index->frames[child].compilation,
			          index->links[child].subtree);
	}
}

void frame_index_fill_hits(const struct frame_index *index, uint32_t compilation, struct code *code)
{
	struct tally tally = {0};
	size_t frames = index->group_starts[compilation + 1] - index->group_starts[compilation];
	if (!frames)
		return;
	vec_reserve(&tally.places, 2 * frames);
	vec_reserve(&tally.amounts, 2 * frames);
	tally_frames(index, compilation, &tally);
	sort_keyed(tally.places.items, tally.places.count);

	code->hits = arena_new(&code->arena, struct hit, tally.own_count);
	code->callees =
		arena_new(&code->arena, struct callee_hit, tally.places.count - tally.own_count);
	code->hit_count = code->callee_count = 0;
	struct amount sum = {0};
	vec_each(place, &tally.places) {
		sum = amount_add(sum, tally.amounts.items[place->id]);
		if (place < vec_last(&tally.places) && place[1].key == place->key)
			continue;
		uint32_t offset = (uint32_t)(place->key >> 32), callee = (uint32_t)place->key;
		if (callee == NO_ID)
			code->hits[code->hit_count++] =
				(struct hit){offset, sum.samples, sum.weight};
		else
			code->callees[code->callee_count++] =
				(struct callee_hit){offset, callee, sum.samples, sum.weight};
		sum = (struct amount){0};
	}
	vec_deinit(&tally.places);
	vec_deinit(&tally.amounts);
}

void frame_index_destroy(struct frame_index *index)
{
	if (!index)
		return;
	free(index->links);
	free(index->is_recursive);
	free(index->grouped);
	free(index->group_starts);
	free(index);
}
