// Growable typed arrays. A zeroed one is empty. Growing moves the items.
//
//	VEC(struct hit) hits = {0};
//	vec_push(&hits, (struct hit){.offset = 4});
//	vec_each(hit, &hits)
//		total += hit->samples;
//	vec_deinit(&hits);
#pragma once

#include "base/alloc.h"

#define VEC(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}

ALLOCATES void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size);
void vec_deinit(void *vec);
// qsort, but defined for an empty array too.
void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));

#define AUTO_VEC CLEANUP(vec_deinit)

#define vec_reserve(vec, needed) \
	((void)((vec)->items && (needed) <= (vec)->capacity \
	                ? (vec)->items \
	                : ((vec)->items = vec_grown((vec)->items, &(vec)->capacity, (needed), \
	                                            sizeof(__typeof__(*(vec)->items))))))

// The value is computed before the array grows, so it may be one of the array's own items.
#define vec_push(vec, ...) \
	({ \
		__typeof__(*(vec)->items) vec_value = (__VA_ARGS__); \
		vec_reserve(vec, (vec)->count + 1); \
		(vec)->items[(vec)->count++] = vec_value; \
		(void)0; \
	})

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_each(item, vec) \
	for (__typeof__(&*(vec)->items) item = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare) \
	sort_items((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), (compare))
