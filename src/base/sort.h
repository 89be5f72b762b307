// Sorts by a number, in linear time and several times faster than qsort.
#pragma once

#include "base/attributes.h"

struct keyed {
	uint64_t key;
	uint32_t id;
};

// Stable.
void sort_keyed(struct keyed *items, size_t count);
