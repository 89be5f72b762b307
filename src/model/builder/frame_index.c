#include "model/builder/frame_index.h"

#include "base/containers/sort.h"
#include "model/builder/frame_totals.h"

// Frames grouped by a compilation, and where each group starts. An array is faster here than linked
// lists, because the CPU can overlap its cache misses.
struct frame_groups {
	uint32_t *frames, *starts;
	uint32_t count;
};

struct frame_index {
	struct frame_table frames;
	uint32_t compilation_count;
	bool *is_recursive; // By frame: its compilation is also among its callers.
	struct amount *subtrees; // NULL until the index is built.
	struct frame_groups sampled, called; // By their own compilation, and by their parent's.
	VEC(struct keyed) places; // Scratch: frames by offset and callee.
};

enum {
	PREFETCH_DISTANCE = 12
};

struct frame_index *frame_index_create(struct profile *profile)
{
	struct frame_index *index = xmalloc(sizeof(*index));
	*index = (struct frame_index){profile->frames, profile->compilation_count,
	                              frame_totals_set(profile)};
	return index;
}

// `owners` has each frame's group, or NO_ID.
static struct frame_groups group_frames(const struct frame_index *index, const uint32_t *owners)
{
	uint32_t *starts = xcalloc_resident((size_t)index->compilation_count + 1, sizeof(*starts));
	for (size_t id = 0; id < index->frames.count; id++)
		if (owners[id] != NO_ID)
			starts[owners[id]]++;
	for (uint32_t id = 0; id < index->compilation_count; id++)
		starts[id + 1] += starts[id];
	uint32_t count = starts[index->compilation_count];
	uint32_t *frames = xcalloc(count, sizeof(*frames));
	for (uint32_t id = 0; id < index->frames.count; id++)
		if (owners[id] != NO_ID)
			frames[--starts[owners[id]]] = id;
	return (struct frame_groups){frames, starts, count};
}

// Text from another tool may name only the function, and then has no offsets.
static uint32_t owner_of(const struct frame *site, struct amount amount)
{
	return amount.samples && site->offset != NO_ID ? site->compilation : NO_ID;
}

static void build(struct frame_index *index)
{
	const struct frame *frames = index->frames.items;
	index->subtrees = frame_totals_by_subtree(&index->frames);
	AUTO_FREE uint32_t *owners = xcalloc(index->frames.count, sizeof(*owners));
	for (size_t id = 0; id < index->frames.count; id++)
		owners[id] = owner_of(&frames[id], AMOUNT_OF(&frames[id]));
	index->sampled = group_frames(index, owners);
	for (size_t id = 0; id < index->frames.count; id++)
		owners[id] = frames[id].parent == NO_ID
		                     ? NO_ID
		                     : owner_of(&frames[frames[id].parent], index->subtrees[id]);
	index->called = group_frames(index, owners);
}

static bool site_is_among_callers(const struct frame_index *index, uint32_t id)
{
	const struct frame *frames = index->frames.items, *site = &frames[id];
	while (index->is_recursive[id]) {
		do
			id = frames[id].parent;
		while (frames[id].compilation != site->compilation);
		if (frames[id].offset == site->offset)
			return true;
	}
	return false;
}

// Prefetches past the group's end too, since a save asks for one compilation after another.
static uint32_t member(const struct frame_index *index, const struct frame_groups *groups,
                       uint32_t at)
{
	if (groups->count - at > PREFETCH_DISTANCE) {
		__builtin_prefetch(&index->frames.items[groups->frames[at + PREFETCH_DISTANCE]]);
		if (groups == &index->called)
			__builtin_prefetch(
				&index->subtrees[groups->frames[at + PREFETCH_DISTANCE]]);
	}
	return groups->frames[at];
}

// Sorts them, and returns how many differ.
static size_t sort_places(struct frame_index *index)
{
	sort_keyed(index->places.items, index->places.count);
	size_t count = 0;
	vec_each(place, &index->places)
		count += place == index->places.items || place[-1].key != place->key;
	return count;
}

static void fill_own_hits(struct frame_index *index, uint32_t compilation, struct code *code)
{
	const struct frame *frames = index->frames.items;
	const uint32_t *start = &index->sampled.starts[compilation];
	index->places.count = code->hit_count = 0;
	for (uint32_t at = start[0]; at < start[1]; at++) {
		uint32_t id = member(index, &index->sampled, at);
		vec_push(&index->places, (struct keyed){frames[id].offset, id});
	}
	if (!index->places.count)
		return;
	code->hits = arena_new(&code->arena, struct hit, sort_places(index));
	struct amount sum = {0};
	vec_each(place, &index->places) {
		sum = amount_add(sum, AMOUNT_OF(&frames[place->id]));
		if (place < vec_last(&index->places) && place[1].key == place->key)
			continue;
		code->hits[code->hit_count++] =
			(struct hit){(uint32_t)place->key, sum.samples, sum.weight};
		sum = (struct amount){0};
	}
}

static void fill_callees(struct frame_index *index, uint32_t compilation, struct code *code)
{
	const struct frame *frames = index->frames.items;
	const uint32_t *start = &index->called.starts[compilation];
	index->places.count = code->callee_count = 0;
	for (uint32_t at = start[0]; at < start[1]; at++) {
		uint32_t id = member(index, &index->called, at), site = frames[id].parent;
		uint64_t key = (uint64_t)frames[site].offset << 32 | frames[id].compilation;
		if (!site_is_among_callers(index, site))
			vec_push(&index->places, (struct keyed){key, id});
	}
	if (!index->places.count)
		return;
	code->callees = arena_new(&code->arena, struct callee_hit, sort_places(index));
	struct amount sum = {0};
	vec_each(place, &index->places) {
		sum = amount_add(sum, index->subtrees[place->id]);
		if (place < vec_last(&index->places) && place[1].key == place->key)
			continue;
		code->callees[code->callee_count++] =
			(struct callee_hit){(uint32_t)(place->key >> 32), (uint32_t)place->key,
		                            sum.samples, sum.weight};
		sum = (struct amount){0};
	}
}

void frame_index_fill_hits(struct frame_index *index, uint32_t compilation, struct code *code)
{
	if (!index->frames.count)
		return;
	if (!index->subtrees)
		build(index);
	fill_own_hits(index, compilation, code);
	fill_callees(index, compilation, code);
}

void frame_index_destroy(struct frame_index *index)
{
	if (!index)
		return;
	free(index->is_recursive);
	free(index->subtrees);
	free(index->sampled.frames);
	free(index->sampled.starts);
	free(index->called.frames);
	free(index->called.starts);
	vec_deinit(&index->places);
	free(index);
}
