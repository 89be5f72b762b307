#include "base/containers/buffer.h"

#include "base/containers/vec.h"

#include <stdio.h>
#include <string.h>

static void reserve(struct buffer *buffer, size_t more)
{
	if (!buffer->data || more >= buffer->capacity - buffer->size)
		buffer->data =
			vec_grown(buffer->data, &buffer->capacity, buffer->size + more + 1, 1);
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
	reserve(buffer, size);
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
	return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_extend(buffer, size), data, size);
}

void buffer_putc(struct buffer *buffer, char c)
{
	*(char *)buffer_extend(buffer, 1) = c;
}

void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	reserve(buffer, 64);
	for (;;) {
		size_t room = buffer->capacity - buffer->size;
		va_list arguments;
		va_start(arguments, format);
		int length = vsnprintf(buffer->data + buffer->size, room, format, arguments);
		va_end(arguments);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->size += (size_t)length;
			return;
		}
		reserve(buffer, (size_t)length);
	}
}

void buffer_repeat(struct buffer *buffer, const char *text, size_t times)
{
	while (times--)
		buffer_puts(buffer, text);
}

void buffer_any_varint(struct buffer *buffer, uint64_t value)
{
	reserve(buffer, 10);
	char *next = buffer->data + buffer->size;
	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next++ = (char)value;
	*next = '\0';
	buffer->size = (size_t)(next - buffer->data);
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
	if (size < buffer->size) {
		buffer->size = size;
		buffer->data[size] = '\0';
	}
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->size ? buffer->data : "";
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}
