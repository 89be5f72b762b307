#include "analysis/equal_keys.h"

static int compare_keyed(const void *left, const void *right)
{
	const struct keyed_item *a = left, *b = right;
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->item, b->item);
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
		vec_sort(&items->side[SIDE_BASE], compare_keyed);
		vec_sort(&items->side[SIDE_NEW], compare_keyed);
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
