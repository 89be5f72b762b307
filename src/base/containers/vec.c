#include "base/containers/vec.h"

#include <string.h>

void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t doubled = *capacity ? *capacity * 2 : 8;
	*capacity = MAX_OF(needed, doubled);
	return xreallocarray(items, *capacity, item_size);
}

void vec_deinit(void *vec)
{
	// Every VEC has this layout; memcpy reads it without breaking the aliasing rules.
	VEC(void) any;
	memcpy(&any, vec, sizeof(any));
	free(any.items);
	memset(vec, 0, sizeof(any));
}

void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
	// Most arrays come in order already, and qsort is slow to notice.
	const char *item = items;
	size_t ordered = 1;
	for (; ordered < count && compare(item, item + item_size) <= 0; item += item_size)
		ordered++;
	if (ordered < count)
		qsort(items, count, item_size, compare);
}
