#include "support.h"

#include <stdlib.h>
#include <string.h>

struct pool_block {
	struct pool_block *older;
	size_t size;
	max_align_t data[];
};

static void *default_allocate(void *context, size_t size)
{
	return malloc(size);
}

static void default_release(void *context, void *memory, size_t size)
{
	free(memory);
}

bool jitscope_pool_init(struct pool *pool, const struct jitscope_allocator *allocator)
{
	*pool = (struct pool){.allocator = {default_allocate, default_release, NULL}};
	if (allocator)
		pool->allocator = *allocator;
	return pool->allocator.allocate != NULL;
}

void *jitscope_pool_array(struct pool *pool, size_t count, size_t size)
{
	struct pool_block *block = NULL;
	size_t total;
	if (!__builtin_mul_overflow(count, size, &total) &&
	    !__builtin_add_overflow(total, sizeof(*block), &total))
		block = pool->allocator.allocate(pool->allocator.context, total);
	if (!block) {
		pool->failed = true;
		return NULL;
	}
	block->older = pool->newest;
	block->size = total;
	pool->newest = block;
	return memset(block->data, 0, total - sizeof(*block));
}

void jitscope_pool_release(struct pool *pool)
{
	struct jitscope_allocator allocator = pool->allocator;
	struct pool_block *block = pool->newest;
	*pool = pool_like(pool);
	while (block && allocator.release) {
		struct pool_block *older = block->older;
		allocator.release(allocator.context, block, block->size);
		block = older;
	}
}

enum jitscope_status jitscope_copy_options(void *ours, size_t size, const void *theirs)
{
	// Anything longer is a size that was never set.
	enum {
		LONGEST_OPTIONS = 4096
	};
	size_t their_size = theirs ? *(const size_t *)theirs : 0;
	if (their_size < sizeof(size_t) || their_size > LONGEST_OPTIONS ||
	    their_size % sizeof(size_t))
		return JITSCOPE_INVALID_ARGUMENT;
	for (size_t i = size; i < their_size; i++)
		if (((const char *)theirs)[i])
			return JITSCOPE_UNSUPPORTED;
	memset(ours, 0, size);
	memcpy(ours, theirs, their_size < size ? their_size : size);
	return JITSCOPE_OK;
}

const char *jitscope_status_text(enum jitscope_status status)
{
	switch (status) {
	case JITSCOPE_OK:
		return "success";
	case JITSCOPE_NO_MEMORY:
		return "out of memory";
	case JITSCOPE_INVALID_ARGUMENT:
		return "invalid argument";
	case JITSCOPE_UNSUPPORTED:
		return "option needs a later libjitscope";
	case JITSCOPE_INVALID_GRAPH:
		return "flow graph has no entry, a dead end, or an edge that names no block";
	case JITSCOPE_WRONG_PLAN:
		return "counts belong to another graph or plan";
	case JITSCOPE_INVALID_PATTERN:
		return "malformed counter pattern";
	case JITSCOPE_SYSTEM_ERROR:
		return "system call failed";
	case JITSCOPE_STOPPED:
		return "stopped by the callback";
	}
	return "unknown status";
}

const char *jitscope_version(void)
{
	return JITSCOPE_LIBRARY_VERSION;
}
