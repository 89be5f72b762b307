#include "diff/pairs/equal_keys.h"

#include <string.h>

static int compare_keyed(const void *left, const void *right)
{
	const struct keyed_item *a = left, *b = right;
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->item, b->item);
}

static void sort_bucket(struct keyed_item *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (compare_keyed(&items[i - 1], &items[i]) > 0) {
			sort_items(items, count, sizeof(*items), compare_keyed);
			return;
		}
	}
}

// Keys are hashes, so a bucket sort by their top bits takes linear time.
static void sort_keyed(struct keyed_item *items, size_t count)
{
	int shift = __builtin_clzll(count);
	size_t buckets = (size_t)1 << (64 - shift);
	AUTO_FREE size_t *next = xcalloc(buckets + 1, sizeof(*next));
	AUTO_FREE struct keyed_item *dealt = xcalloc(count, sizeof(*dealt));
	for (size_t i = 0; i < count; i++)
		next[(items[i].key >> shift) + 1]++;
	for (size_t bucket = 1; bucket < buckets; bucket++)
		next[bucket] += next[bucket - 1];
	for (size_t i = 0; i < count; i++)
		dealt[next[items[i].key >> shift]++] = items[i];
	for (size_t bucket = 0, start = 0; bucket < buckets; start = next[bucket++])
		sort_bucket(dealt + start, next[bucket] - start);
	memcpy(items, dealt, count * sizeof(*items));
}

static size_t run_length(const struct keyed_item *at, const struct keyed_item *end, uint64_t key)
{
	size_t length = 0;
	while (at + length < end && at[length].key == key)
		length++;
	return length;
}

void pair_equal_keys(struct keyed_items *items, bool only_unique,
                     void (*pair)(void *context, uint32_t base, uint32_t new_one), void *context)
{
	if (items->side[SIDE_BASE].count && items->side[SIDE_NEW].count) {
		for (int side = 0; side < SIDE_COUNT; side++)
			sort_keyed(items->side[side].items, items->side[side].count);
		const struct keyed_item *a = items->side[SIDE_BASE].items;
		const struct keyed_item *b = items->side[SIDE_NEW].items;
		const struct keyed_item *a_end = a + items->side[SIDE_BASE].count;
		const struct keyed_item *b_end = b + items->side[SIDE_NEW].count;
		while (a < a_end && b < b_end) {
			uint64_t key = MIN_OF(a->key, b->key);
			size_t a_run = run_length(a, a_end, key), b_run = run_length(b, b_end, key);
			if (!only_unique || (a_run == 1 && b_run == 1))
				for (size_t i = 0; i < MIN_OF(a_run, b_run); i++)
					pair(context, a[i].item, b[i].item);
			a += a_run;
			b += b_run;
		}
	}
	items->side[SIDE_BASE].count = items->side[SIDE_NEW].count = 0;
}

void keyed_items_deinit(struct keyed_items *items)
{
	vec_deinit(&items->side[SIDE_BASE]);
	vec_deinit(&items->side[SIDE_NEW]);
}
