// Which of many overlapping address ranges was the newest at a given time?
//
// A segment tree over the ranges' end points, so a lookup is logarithmic however they overlap.
// A zeroed index is empty: add every range, build it once, then look up.
#pragma once

#include "base/containers/vec.h"

#define END_OF_TIME UINT64_MAX

// Half-open.
struct span {
	uint64_t from, until;
};

#define ALL_TIME ((struct span){0, END_OF_TIME})

static inline bool span_holds(struct span span, uint64_t value)
{
	return value >= span.from && value < span.until;
}

static inline void span_narrow(struct span *span, uint64_t from, uint64_t until)
{
	span->from = MAX_OF(span->from, from);
	span->until = MIN_OF(span->until, until);
}

struct timed_range {
	uint64_t start, end, time;
	uint32_t value;
	uint32_t first_cell, end_cell; // Set by the index.
};

struct range_index {
	VEC(struct timed_range) ranges; // In time order once built; of two at one time, as added.
	uint64_t *bounds; // Cell N lies between bounds N and N + 1.
	uint32_t *sole_ranges; // By cell: the only range that holds it, as is usual; else NO_ID.
	uint32_t cell_count, height;
	uint32_t *node_starts, *node_ranges;
};

struct range_match {
	const struct timed_range *current; // The newest at that time, or NULL.
	const struct timed_range *next; // The first after it, or NULL.
};

// An empty range, or one that wraps around, is ignored.
void range_index_add(struct range_index *index, uint64_t start, uint64_t size, uint64_t time,
                     uint32_t value);
void range_index_build(struct range_index *index);
struct range_match range_index_find(const struct range_index *index, uint64_t address,
                                    uint64_t time);
// The first later range that overlaps this one of the index's own, or NULL.
const struct timed_range *range_index_successor(const struct range_index *index,
                                                const struct timed_range *range);
void range_index_deinit(struct range_index *index);
