#include "symbols/range_table.h"

#include "base/containers/sort.h"

void range_table_sort(range_table *table)
{
	_Static_assert(sizeof(struct address_range) == sizeof(struct keyed) &&
	                       !offsetof(struct address_range, start),
	               "a range must be sortable by its start");
	sort_keyed((struct keyed *)table->items, table->count);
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
