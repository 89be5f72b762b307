#include "symbols/range_table.h"

#include <string.h>

enum {
	DIGIT_BITS = 11,
	DIGIT_MASK = (1 << DIGIT_BITS) - 1
};

static void sort_by_digit(const struct address_range *from, struct address_range *to, size_t count,
                          unsigned shift)
{
	size_t next[DIGIT_MASK + 2] = {0};
	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift & DIGIT_MASK) + 1]++;
	for (size_t digit = 1; digit <= DIGIT_MASK; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[from[i].start >> shift & DIGIT_MASK]++] = from[i];
}

void range_table_sort(range_table *table)
{
	uint64_t varying_bits = 0;
	bool sorted = true;
	for (size_t i = 1; i < table->count; i++) {
		varying_bits |= table->items[i].start ^ table->items[0].start;
		sorted &= table->items[i - 1].start <= table->items[i].start;
	}
	if (sorted)
		return;

	struct address_range *spare = xreallocarray(NULL, table->count, sizeof(*spare));
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if (!(varying_bits >> shift & DIGIT_MASK))
			continue;
		struct address_range *unsorted = table->items;
		sort_by_digit(unsorted, spare, table->count, shift);
		table->items = spare;
		spare = unsorted;
	}
	table->capacity = table->count;
	free(spare);
}

size_t range_table_rank(const range_table *table, uint64_t address)
{
	const struct address_range *range = table->items;
	if (!table->count)
		return 0;
	for (size_t left = table->count; left > 1; left -= left / 2) {
		__builtin_prefetch(range + left / 4);
		__builtin_prefetch(range + left / 2 + left / 4);
		range += range[left / 2].start <= address ? left / 2 : 0;
	}
	return (size_t)(range - table->items) + (range->start <= address);
}

const struct address_range *range_table_find(const range_table *table, uint64_t address)
{
	size_t rank = range_table_rank(table, address);
	const struct address_range *range = rank ? &table->items[rank - 1] : NULL;
	return range && range_holds(range->start, range->size, address) ? range : NULL;
}
