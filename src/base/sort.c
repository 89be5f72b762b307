#include "base/sort.h"

#include "base/alloc.h"

#include <string.h>

enum {
	MIN_RADIX_SORT = 48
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
	for (size_t i = 0; i < count; i++)
		varying |= items[i].key ^ items[0].key;
	AUTO_FREE struct keyed *spare = xreallocarray(NULL, count, sizeof(*spare));
	struct keyed *from = items, *to = spare;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!(varying >> shift & 0xff))
			continue;
		size_t starts[257] = {0};
		for (size_t i = 0; i < count; i++)
			starts[(from[i].key >> shift & 0xff) + 1]++;
		for (size_t digit = 1; digit < 256; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[from[i].key >> shift & 0xff]++] = from[i];
		struct keyed *sorted = to;
		to = from;
		from = sorted;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}
