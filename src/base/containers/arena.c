#include "base/containers/arena.h"

#include <stdalign.h>
#include <string.h>

enum {
	FIRST_CHUNK = 2048,
	LARGEST_CHUNK = 1 << 20
};

struct arena_chunk {
	struct arena_chunk *older;
	alignas(max_align_t) char data[];
};

static void *take(struct arena *arena, size_t size, size_t alignment)
{
	size_t start = (arena->used + alignment - 1) & ~(alignment - 1);
	if (!arena->newest || start > arena->size || size > arena->size - start) {
		size_t usual = arena->size ? MIN_OF(arena->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
		arena->size = MAX_OF(size, usual);
		struct arena_chunk *chunk =
			xmalloc(size > SIZE_MAX / 2 ? size : sizeof(*chunk) + arena->size);
		chunk->older = arena->newest;
		arena->newest = chunk;
		start = 0;
	}
	arena->used = start + size;
	return arena->newest->data + start;
}

void *arena_array(struct arena *arena, size_t count, size_t item_size)
{
	size_t size;
	if (__builtin_mul_overflow(count, item_size, &size))
		size = PTRDIFF_MAX;
	return memset(take(arena, size, alignof(max_align_t)), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = take(arena, size, alignof(max_align_t));
	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = take(arena, length + 1, 1);
	if (length)
		memcpy(copy, text, length);
	copy[length] = '\0';
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	char *copy = arena_strndup(arena, text, strlen(text));
	free(text);
	return copy;
}

void arena_deinit(struct arena *arena)
{
	for (struct arena_chunk *chunk = arena->newest, *older; chunk; chunk = older) {
		older = chunk->older;
		free(chunk);
	}
	*arena = (struct arena){0};
}
