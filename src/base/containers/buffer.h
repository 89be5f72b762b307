// A growable run of bytes or text, always followed by a NUL. A zeroed buffer is empty.
#pragma once

#include "base/attributes.h"

struct buffer {
	char *data; // NULL until something is added.
	size_t size, capacity;
};

// Adds that many uninitialised bytes and returns the first.
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_putc(struct buffer *buffer, char c);
void buffer_puts(struct buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
void buffer_repeat(struct buffer *buffer, const char *text, size_t times);
void buffer_truncate(struct buffer *buffer, size_t size);
// Never NULL.
const char *buffer_text(const struct buffer *buffer);
void buffer_deinit(struct buffer *buffer);

void buffer_any_varint(struct buffer *buffer, uint64_t value);

// Unsigned LEB128, as cursor_varint reads it. Most values fit in one byte, and a profile has
// millions, so that case makes no call.
static inline void buffer_varint(struct buffer *buffer, uint64_t value)
{
	if (value >= 0x80 || buffer->capacity - buffer->size < 2) {
		buffer_any_varint(buffer, value);
		return;
	}
	char *next = buffer->data + buffer->size++;
	next[0] = (char)value;
	next[1] = '\0';
}

#define AUTO_BUFFER CLEANUP(buffer_deinit)
