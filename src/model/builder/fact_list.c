#include "model/builder/fact_list.h"

#include <string.h>

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Each item begins with its offset.
static void sort_by_offset(void *items, size_t count, size_t size)
{
	if (!count)
		return;
	AUTO_FREE char *copy = memcpy(xmalloc(count * size), items, count * size);
	AUTO_FREE uint64_t *keys = xcalloc(count, sizeof(*keys));
	for (size_t i = 0; i < count; i++)
		keys[i] = (uint64_t) * (const uint32_t *)(copy + i * size) << 32 | i;
	sort_items(keys, count, sizeof(*keys), compare_keys);
	for (size_t i = 0; i < count; i++)
		memcpy((char *)items + i * size, copy + (uint32_t)keys[i] * size, size);
}

#define SORT_BY_OFFSET(vec) sort_by_offset((vec)->items, (vec)->count, sizeof(*(vec)->items))

void facts_sort(struct fact_list *facts)
{
	SORT_BY_OFFSET(&facts->references);
	SORT_BY_OFFSET(&facts->plain_numbers);
	SORT_BY_OFFSET(&facts->roles);
	SORT_BY_OFFSET(&facts->targets);
	SORT_BY_OFFSET(&facts->positions);
}

void facts_deinit(struct fact_list *facts)
{
	vec_deinit(&facts->references);
	vec_deinit(&facts->plain_numbers);
	vec_deinit(&facts->roles);
	vec_deinit(&facts->targets);
	vec_deinit(&facts->positions);
	vec_deinit(&facts->source_checksums);
	vec_deinit(&facts->routines);
	arena_deinit(&facts->arena);
	*facts = (struct fact_list){0};
}
