// Memory and option handling for all parts of the library. Internal names carry the library's
// prefix too, because a static link puts them beside the host's.
#pragma once

#include <jitscope/common.h>

#include <stdbool.h>

// Allocations that are released together. A failure is remembered, so that a run of allocations
// needs one check.
struct pool {
	struct jitscope_allocator allocator;
	struct pool_block *newest;
	bool failed;
};

// Returns false if the allocator is unusable. NULL means malloc.
bool jitscope_pool_init(struct pool *pool, const struct jitscope_allocator *allocator);
// Zeroed memory, or NULL.
void *jitscope_pool_array(struct pool *pool, size_t count, size_t size);
// The pool may itself lie in memory that it owns.
void jitscope_pool_release(struct pool *pool);

#define POOL_NEW(pool, type, count) ((type *)jitscope_pool_array(pool, count, sizeof(type)))

static inline struct pool pool_like(const struct pool *other)
{
	return (struct pool){.allocator = other->allocator};
}

// Copies a size-tagged struct of any release into this release's, which is `size` bytes long.
enum jitscope_status jitscope_copy_options(void *ours, size_t size, const void *theirs);

// The finaliser of SplitMix64. Fingerprints depend on it.
static inline uint64_t mix_bits(uint64_t bits)
{
	bits += 0x9e3779b97f4a7c15;
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}
