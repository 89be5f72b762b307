// Pairs the items of two sides that have equal keys.
#pragma once

#include "base/containers/vec.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDE_COUNT
};

struct keyed_item {
	uint64_t key;
	uint32_t item;
};

struct keyed_items {
	VEC(struct keyed_item) side[SIDE_COUNT];
};

// Calls `pair` for items with equal keys, in order of item; with `only_unique`, only where each
// side has one. Empties the lists.
void pair_equal_keys(struct keyed_items *items, bool only_unique,
                     void (*pair)(void *context, uint32_t base, uint32_t new_one), void *context);
void keyed_items_deinit(struct keyed_items *items);
