// Memory that is freed all at once and never moves. A zeroed arena is empty.
#pragma once

#include "base/alloc.h"

struct arena {
	struct arena_chunk *newest;
	size_t used, size;
};

// Zeroed and aligned for any type.
ALLOCATES void *arena_array(struct arena *arena, size_t count, size_t item_size);
ALLOCATES void *arena_copy(struct arena *arena, const void *data, size_t size);
ALLOCATES char *arena_strndup(struct arena *arena, const char *text, size_t length);
// NULL gives NULL.
char *arena_strdup(struct arena *arena, const char *text);
ALLOCATES PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_deinit(struct arena *arena);

#define arena_new(arena, type, count) ((type *)arena_array((arena), (count), sizeof(type)))
