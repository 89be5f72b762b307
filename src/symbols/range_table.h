// Address ranges sorted by their start, in linear time: a runtime has a hundred thousand symbols,
// of which a profile asks for a few hundred.
#pragma once

#include "base/containers/vec.h"

struct address_range {
	uint64_t start;
	uint32_t size;
	uint32_t item; // For the table's user to define.
};

typedef VEC(struct address_range) range_table;

// Ranges with the same start keep their order.
void range_table_sort(range_table *table);
// How many ranges start at or before the address.
size_t range_table_rank(const range_table *table, uint64_t address);
// The last range to start at or before the address, if it holds it; else NULL.
const struct address_range *range_table_find(const range_table *table, uint64_t address);

static inline bool range_holds(uint64_t start, uint64_t size, uint64_t address)
{
	return address >= start && address - start < size;
}
