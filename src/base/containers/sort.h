// This folder has the generic containers: arrays (vec.h), hash maps, text buffers and arenas. This
// header sorts by a number, and searches what is sorted.
#pragma once

#include "base/attributes.h"

// Any struct of the same layout, with its key first, may be cast to this one.
struct __attribute__((may_alias)) keyed {
	uint64_t key;
	uint32_t id, extra;
};

// A stable radix sort: linear in time, and several times faster than qsort.
void sort_keyed(struct keyed *items, size_t count);

// A binary search: how many of the indexes from 0 to `count` meet the condition, given that all
// those that do come first. libc's bsearch finds only exact matches.
//
//	size_t earlier = COUNT_LEADING(i, hit_count, hits[i].time_ns < time_ns);
#define COUNT_LEADING(index, count, condition) \
	({ \
		size_t search_low = 0; \
		for (size_t search_high = (count); search_low < search_high;) { \
			size_t index = search_low + (search_high - search_low) / 2; \
			if (condition) \
				search_low = (index) + 1; \
			else \
				search_high = (index); \
		} \
		search_low; \
	})
