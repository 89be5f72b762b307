#include "ingest/address/range_index.h"

#include "base/containers/sort.h"

enum {
	// Keeps the search for a successor quick among deeply nested ranges.
	MAX_SUCCESSOR_CELLS = 64,
};

void range_index_add(struct range_index *index, uint64_t start, uint64_t size, uint64_t time,
                     uint32_t value)
{
	if (start + size > start)
		vec_push(&index->ranges, (struct timed_range){start, start + size, time, value});
}

static void sort_by_time(struct range_index *index, struct keyed *keys)
{
	size_t count = index->ranges.count;
	bool is_sorted = true;
	for (uint32_t id = 0; id < count; id++) {
		keys[id] = (struct keyed){index->ranges.items[id].time, id};
		is_sorted &= !id || keys[id - 1].key <= keys[id].key;
	}
	if (is_sorted)
		return;
	sort_keyed(keys, count);
	struct timed_range *sorted = xreallocarray(NULL, count, sizeof(*sorted));
	for (size_t i = 0; i < count; i++)
		sorted[i] = index->ranges.items[keys[i].id];
	free(index->ranges.items);
	index->ranges.items = sorted;
	index->ranges.capacity = count;
}

static void cut_cells(struct range_index *index, struct keyed *points)
{
	size_t count = 0;
	vec_each(range, &index->ranges) {
		points[count] = (struct keyed){range->start, (uint32_t)count};
		points[count + 1] = (struct keyed){range->end, (uint32_t)count + 1};
		count += 2;
	}
	sort_keyed(points, count);
	index->bounds = xreallocarray(NULL, count, sizeof(*index->bounds));
	index->sole_ranges = xreallocarray(NULL, count, sizeof(*index->sole_ranges));
	uint32_t cell = 0, open_count = 0, open_ids = 0;
	for (size_t i = 0; i < count; i++) {
		cell += i && points[i].key != points[i - 1].key;
		index->bounds[cell] = points[i].key;
		struct timed_range *range = &index->ranges.items[points[i].id / 2];
		*(points[i].id % 2 ? &range->end_cell : &range->first_cell) = cell;
		open_count = points[i].id % 2 ? open_count - 1 : open_count + 1;
		open_ids ^= points[i].id / 2;
		index->sole_ranges[cell] = open_count == 1 ? open_ids : NO_ID;
	}
	index->cell_count = cell;
}

// Before node_ranges exists this only counts. Afterwards it fills each node from its end.
static void enter_node(struct range_index *index, size_t node, uint32_t id)
{
	if (index->node_ranges)
		index->node_ranges[--index->node_starts[node]] = id;
	else
		index->node_starts[node]++;
}

static void enter_ranges(struct range_index *index)
{
	for (uint32_t id = (uint32_t)index->ranges.count; id-- > 0;) {
		const struct timed_range *range = &index->ranges.items[id];
		size_t low = (size_t)range->first_cell + index->cell_count;
		size_t high = (size_t)range->end_cell + index->cell_count;
		uint32_t height = 0;
		for (; low < high; low /= 2, high /= 2, height++) {
			if (low % 2)
				enter_node(index, low++, id);
			if (high % 2)
				enter_node(index, --high, id);
		}
		index->height = MAX_OF(index->height, height);
	}
}

void range_index_build(struct range_index *index)
{
	if (!index->ranges.count)
		return;
	struct keyed *keys = xcalloc(index->ranges.count * 2, sizeof(*keys));
	sort_by_time(index, keys);
	cut_cells(index, keys);
	free(keys);

	size_t nodes = (size_t)index->cell_count * 2;
	index->node_starts = xcalloc(nodes + 1, sizeof(uint32_t));
	enter_ranges(index);
	for (size_t node = 1; node <= nodes; node++)
		index->node_starts[node] += index->node_starts[node - 1];
	index->node_ranges = xcalloc(index->node_starts[nodes], sizeof(uint32_t));
	enter_ranges(index);
}

// Splits a cell's ranges into those up to `time`, and up to `last` among equals, and the rest.
static struct range_match search_cell(const struct range_index *index, uint32_t cell, uint64_t time,
                                      uint32_t last)
{
	const struct timed_range *ranges = index->ranges.items;
	uint32_t sole = index->sole_ranges[cell];
	if (sole != NO_ID)
		return sole <= last && ranges[sole].time <= time
		               ? (struct range_match){.current = &ranges[sole]}
		               : (struct range_match){.next = &ranges[sole]};
	const uint32_t *ids = index->node_ranges;
	uint32_t past_current = 0, next = NO_ID;
	size_t node = (size_t)cell + index->cell_count;
	for (uint32_t level = 0; level < index->height && node; level++, node /= 2) {
		uint32_t begin = index->node_starts[node], end = index->node_starts[node + 1];
		size_t low = begin + COUNT_LEADING(i, end - begin,
		                                   ids[begin + i] <= last &&
		                                           ranges[ids[begin + i]].time <= time);
		if (low > begin)
			past_current = MAX_OF(past_current, ids[low - 1] + 1);
		if (low < end)
			next = MIN_OF(next, ids[low]);
	}
	return (struct range_match){past_current ? &ranges[past_current - 1] : NULL,
	                            next == NO_ID ? NULL : &ranges[next]};
}

struct range_match range_index_find(const struct range_index *index, uint64_t address,
                                    uint64_t time)
{
	const uint64_t *bound = index->bounds;
	if (!bound || address < bound[0] || address >= bound[index->cell_count])
		return (struct range_match){0};
	for (size_t left = index->cell_count; left > 1; left -= left / 2) {
		// The search's last steps each miss the cache, so both possible next items are
		// prefetched.
		__builtin_prefetch(bound + left / 4);
		__builtin_prefetch(bound + left / 2 + left / 4);
		__builtin_prefetch(index->sole_ranges + (bound - index->bounds) + left / 2);
		bound += bound[left / 2] <= address ? left / 2 : 0;
	}
	return search_cell(index, (uint32_t)(bound - index->bounds), time, NO_ID);
}

const struct timed_range *range_index_successor(const struct range_index *index,
                                                const struct timed_range *range)
{
	const struct timed_range *first = NULL;
	uint32_t end = MIN_OF(range->end_cell, range->first_cell + MAX_SUCCESSOR_CELLS);
	uint32_t id = (uint32_t)(range - index->ranges.items);
	for (uint32_t cell = range->first_cell; cell < end; cell++) {
		const struct timed_range *next = search_cell(index, cell, range->time, id).next;
		if (next && (!first || next < first))
			first = next;
	}
	return first;
}

void range_index_deinit(struct range_index *index)
{
	vec_deinit(&index->ranges);
	free(index->bounds);
	free(index->sole_ranges);
	free(index->node_starts);
	free(index->node_ranges);
	*index = (struct range_index){0};
}
