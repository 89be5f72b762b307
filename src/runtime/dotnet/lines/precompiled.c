// See ReadyToRunInfo::GetDebugInfo in coreclr/vm/readytoruninfo.cpp, and NativeArray in
// coreclr/vm/nativeformatreader.h, .NET 8 and 10.
#include "runtime/dotnet/lines/precompiled.h"

#include "base/containers/sort.h"

enum {
	BLOCK_SIZE = 16,
	HAS_LOW_HALF = 1,
	HAS_HIGH_HALF = 2,
};

// The ones at the low end of its first byte count the bytes that follow.
static uint32_t take_number(struct target *target, uint64_t *at)
{
	unsigned size = (unsigned)__builtin_ctzll(~target_number(target, *at, 1)) + 1;
	uint64_t value = 0;
	if (size > 5 || !target_read(target, *at, &value, size))
		return 0;
	*at += size;
	return (uint32_t)(value >> (size == 5 ? 8 : size));
}

// The array is sparse: each block of its elements is a binary tree. Gives 0 for a missing one.
static uint64_t array_element(struct target *target, uint64_t array, uint32_t index)
{
	uint32_t header = take_number(target, &array);
	if (index >= header >> 2)
		return 0;
	size_t width = 1U << MIN_OF(header & 3, 2U);
	uint64_t node = array + target_number(target, array + index / BLOCK_SIZE * width, width);
	for (uint32_t bit = BLOCK_SIZE / 2; bit; bit /= 2) {
		uint64_t next = node;
		uint32_t value = take_number(target, &next);
		if (value & (index & bit ? HAS_HIGH_HALF : HAS_LOW_HALF))
			node = index & bit ? node + (value >> 2) : next;
		else // A node with neither half holds one element, and says which.
			return value == index % BLOCK_SIZE << 2 ? next : 0;
	}
	return node;
}

// Each entry of the table of functions begins with the RVA by which they are sorted.
static uint32_t function_index(const struct image *image, uint64_t rva)
{
	struct target *target = image->clr->target;
	uint64_t table = image->base + image->functions.rva;
	size_t size = target_arch(target) == ARCH_ARM64 ? 8 : 12;
	size_t before = COUNT_LEADING(i, image->functions.size / size,
	                              target_number(target, table + i * size, 4) < rva);
	return target_number(target, table + before * size, 4) == rva ? (uint32_t)before : NO_ID;
}

uint64_t precompiled_debug_info(const struct image *image, uint64_t code)
{
	if (!image->debug_info.size)
		return 0;
	struct target *target = image->clr->target;
	uint64_t element = array_element(target, image->base + image->debug_info.rva,
	                                 function_index(image, code - image->base));
	if (!element)
		return 0;
	// Methods with equal information share the first one's.
	uint64_t own = element;
	uint32_t distance_back = take_number(target, &own);
	return distance_back ? element - distance_back : own;
}
