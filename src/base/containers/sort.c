#include "base/containers/sort.h"

#include "base/alloc.h"

#include <string.h>

enum {
	MIN_RADIX_SORT = 48,
	// Wide digits need fewer passes, but each pass has a larger table to clear and sum.
	MIN_FOR_WIDE_DIGITS = 4096,
	NARROW_DIGIT_BITS = 8,
	WIDE_DIGIT_BITS = 11,
};

static void insertion_sort(struct keyed *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct keyed item = items[i];
		size_t at = i;
		for (; at && items[at - 1].key > item.key; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

void sort_keyed(struct keyed *items, size_t count)
{
	if (count < MIN_RADIX_SORT) {
		insertion_sort(items, count);
		return;
	}
	uint64_t varying = 0;
	bool is_sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= items[i].key ^ items[0].key;
		is_sorted &= items[i - 1].key <= items[i].key;
	}
	if (is_sorted)
		return;
	AUTO_FREE struct keyed *spare = xreallocarray(NULL, count, sizeof(*spare));
	struct keyed *from = items, *to = spare;
	unsigned bits = count < MIN_FOR_WIDE_DIGITS ? NARROW_DIGIT_BITS : WIDE_DIGIT_BITS;
	size_t mask = ((size_t)1 << bits) - 1, starts[(1 << WIDE_DIGIT_BITS) + 1];
	for (unsigned shift = 0; shift < 64; shift += bits) {
		if (!(varying >> shift & mask))
			continue;
		memset(starts, 0, (mask + 2) * sizeof(*starts));
		for (size_t i = 0; i < count; i++)
			starts[(from[i].key >> shift & mask) + 1]++;
		for (size_t digit = 1; digit <= mask; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[from[i].key >> shift & mask]++] = from[i];
		struct keyed *sorted = to;
		to = from;
		from = sorted;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}
