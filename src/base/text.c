#include "base/text.h"

#include <stdio.h>

uint32_t utf8_next(const char **text, const char *end)
{
	static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
	const uint8_t *bytes = (const uint8_t *)(*text)++;
	if (bytes[0] < 0x80)
		return bytes[0];
	int more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || end - *text < more)
		return REPLACEMENT_CHARACTER;
	uint32_t character = bytes[0] & (0x3fU >> more);
	for (int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return REPLACEMENT_CHARACTER;
		character = character << 6 | (bytes[i] & 0x3fU);
	}
	if (character < smallest[more] || character > 0x10ffff || (character & ~0x7ffU) == 0xd800)
		return REPLACEMENT_CHARACTER;
	*text += more;
	return character;
}

void utf8_append(struct buffer *out, uint32_t character)
{
	if (character < 0x80) {
		buffer_putc(out, (char)character);
		return;
	}
	if (character > 0x10ffff || (character & ~0x7ffU) == 0xd800)
		character = REPLACEMENT_CHARACTER;
	int more = character >= 0x10000 ? 3 : character >= 0x800 ? 2 : 1;
	buffer_putc(out, (char)(0xff80U >> more | character >> 6 * more));
	while (more--)
		buffer_putc(out, (char)(0x80 | (character >> 6 * more & 0x3f)));
}

struct range {
	uint32_t first, last;
};

static const struct range unsafe[] = {
	{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},
	{0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069},
};
static const struct range zero_width[] = {
	{0x300, 0x36f}, {0x200b, 0x200d}, {0x20d0, 0x20ff}, {0xfe00, 0xfe0f}, {0xfeff, 0xfeff},
};
static const struct range double_width[] = {
	{0x1100, 0x115f}, {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},
	{0xf900, 0xfaff}, {0xfe30, 0xfe6f},   {0xff00, 0xff60},
	{0xffe0, 0xffe6}, {0x1f300, 0x1faff}, {0x20000, 0x3fffd},
};

static bool in_ranges(uint32_t character, const struct range *ranges, size_t count)
{
	for (size_t i = 0; i < count && ranges[i].first <= character; i++)
		if (character <= ranges[i].last)
			return true;
	return false;
}

static bool is_unsafe(uint32_t character)
{
	return in_ranges(character, unsafe, COUNT_OF(unsafe));
}

static size_t printed_width(uint32_t character)
{
	if (is_unsafe(character))
		return character < 0x100 ? strlen("\\x00") : strlen("\\u0000");
	if (in_ranges(character, zero_width, COUNT_OF(zero_width)))
		return 0;
	return in_ranges(character, double_width, COUNT_OF(double_width)) ? 2 : 1;
}

static size_t append_up_to(struct buffer *out, const char *text, size_t width)
{
	size_t used = 0;
	for (const char *end = text + strlen(text); text < end;) {
		uint32_t character = utf8_next(&text, end);
		size_t columns = printed_width(character);
		if (columns > width - used)
			break;
		used += columns;
		if (is_unsafe(character))
			buffer_printf(out, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
		else
			utf8_append(out, character);
	}
	return used;
}

void text_append_printable(struct buffer *out, const char *text)
{
	append_up_to(out, text, SIZE_MAX);
}

size_t text_width(const char *text)
{
	size_t width = 0;
	for (const char *end = text + strlen(text); text < end;)
		width += printed_width(utf8_next(&text, end));
	return width;
}

size_t text_append_clipped(struct buffer *out, const char *text, size_t width)
{
	if (width < 4 || text_width(text) <= width)
		return append_up_to(out, text, width);
	size_t used = append_up_to(out, text, width - 3);
	buffer_puts(out, "...");
	return used + 3;
}
