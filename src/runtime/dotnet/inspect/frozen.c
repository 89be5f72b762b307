#include "runtime/dotnet/inspect/frozen.h"

enum {
	MAX_SEGMENTS = 64,
	MIN_OBJECT_SIZE = 24,
};

// Objects follow each other with no gaps.
struct frozen_segment {
	struct dac_range range;
	VEC(uint64_t) objects; // Those seen so far, and then where the next one starts.
};

// With the header of the next object, which lies before that one's start. 0 if it cannot be read.
static uint64_t object_size(struct clr *clr, uint64_t object)
{
	uint32_t class[2];
	if (!target_read(clr->target, clr_word(clr, object) & ~(uint64_t)(WORD - 1), class,
	                 sizeof(class)))
		return 0;
	uint64_t size = class[1];
	if (class[0] & CLASS_HAS_ELEMENTS)
		size += (uint16_t) class[0] * target_number(clr->target, object + WORD, 4);
	return (size + WORD - 1) / WORD * WORD;
}

static uint64_t find_in(struct frozen_segment *segment, struct clr *clr, uint64_t address)
{
	while (*vec_last(&segment->objects) <= address) {
		uint64_t object = *vec_last(&segment->objects), size = object_size(clr, object);
		if (size < MIN_OBJECT_SIZE)
			return 0;
		vec_push(&segment->objects, object + size);
	}
	size_t low = 0, high = segment->objects.count - 1;
	while (high - low > 1) {
		size_t middle = (low + high) / 2;
		*(segment->objects.items[middle] <= address ? &low : &high) = middle;
	}
	return segment->objects.items[low];
}

uint64_t frozen_object_at(struct frozen_heap *heap, struct clr *clr, uint64_t address)
{
	vec_each(segment, &heap->segments)
		if (address >= segment->range.start && address < segment->range.end)
			return find_in(segment, clr, address);
	return 0;
}

bool frozen_heap_catch_up(struct frozen_heap *heap, struct clr *clr)
{
	struct dac_range ranges[MAX_SEGMENTS];
	size_t count = dac_list_frozen_segments(clr->dac, ranges, MAX_SEGMENTS);
	size_t known = heap->segments.count;
	for (const struct dac_range *range = ranges; range < ranges + count; range++) {
		bool is_new = true;
		vec_each(segment, &heap->segments)
			is_new &= segment->range.start != range->start;
		if (!is_new)
			continue;
		vec_push(&heap->segments, (struct frozen_segment){*range});
		vec_push(&vec_last(&heap->segments)->objects, range->start);
	}
	return heap->segments.count > known;
}

void frozen_heap_deinit(struct frozen_heap *heap)
{
	vec_each(segment, &heap->segments)
		vec_deinit(&segment->objects);
	vec_deinit(&heap->segments);
}
