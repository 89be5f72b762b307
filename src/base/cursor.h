// Reads untrusted, unaligned bytes. A cursor fails once and stays failed, giving zeros, so a
// parser checks `overrun` once per record.
#pragma once

#include "base/attributes.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");

struct cursor {
	const uint8_t *data; // Borrowed.
	size_t size, pos;
	bool big_endian;
	bool overrun;
};

static inline size_t cursor_left(const struct cursor *c)
{
	return c->overrun ? 0 : c->size - c->pos;
}

static inline const uint8_t *cursor_take(struct cursor *c, uint64_t count)
{
	if (c->overrun || count > c->size - c->pos) {
		c->overrun = true;
		return NULL;
	}
	c->pos += count;
	return c->data ? c->data + c->pos - count : NULL;
}

// The next `count` bytes as a cursor of their own.
static inline struct cursor cursor_slice(struct cursor *c, uint64_t count)
{
	const uint8_t *data = cursor_take(c, count);
	return (struct cursor){.data = data,
	                       .size = data ? count : 0,
	                       .big_endian = c->big_endian,
	                       .overrun = c->overrun};
}

static inline uint64_t cursor_integer(struct cursor *c, size_t size)
{
	uint64_t value = 0;
	const uint8_t *bytes = cursor_take(c, size);
	if (bytes)
		memcpy(&value, bytes, size);
	return c->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	return (uint8_t)cursor_integer(c, 1);
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	return (uint16_t)cursor_integer(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	return (uint32_t)cursor_integer(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	return cursor_integer(c, 8);
}

// Unsigned LEB128.
static inline uint64_t cursor_varint(struct cursor *c)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(c);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	c->overrun = true;
	return 0;
}

// A NUL-terminated string, borrowed. Gives "" and fails if no NUL is left.
static inline const char *cursor_string(struct cursor *c)
{
	const uint8_t *end = cursor_left(c) ? memchr(c->data + c->pos, 0, cursor_left(c)) : NULL;
	if (!end) {
		c->overrun = true;
		return "";
	}
	const char *text = (const char *)c->data + c->pos;
	c->pos = (size_t)(end - c->data) + 1;
	return text;
}

// Zigzag coding keeps small negative numbers short as varints.
static inline uint64_t zigzag_encode(int64_t value)
{
	return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t zigzag_decode(uint64_t value)
{
	return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}
