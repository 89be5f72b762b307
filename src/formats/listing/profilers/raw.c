// With --asm-raw, --stdio2 and the TUI take an instruction's first byte for its name, and so print
// neither labels nor arrows. The bytes give each row its address instead.
#include "formats/listing/line.h"

#include "base/text.h"

#include <ctype.h>

struct raw_row {
	const char *text; // Empty where the bytes continue those of the row before.
	size_t size;
	bool has_value, has_letter;
};

static const char *skip_separators(const char *at)
{
	for (at += strspn(at, " \t|"); starts_with(at, "│"); at += strspn(at, " \t|"))
		at += strlen("│");
	return at;
}

// Only the wide space after it tells a count of two digits from a byte.
static struct raw_row read_raw_row(const struct listing_line *line, bool has_counts)
{
	struct raw_row row = {0};
	const char *at = skip_separators(line->whole);
	size_t length;
	while ((length = strspn(at, "0123456789.,")) && isblank((unsigned char)at[length])) {
		const char *next = skip_separators(at + length);
		bool stands_apart = next > at + length + 1 && raw_bytes_length(next);
		if (raw_bytes_length(at) && !(has_counts && stands_apart))
			break;
		row.has_value = true;
		at = next;
	}
	for (; (length = raw_bytes_length(at)); at = skip_separators(at + length)) {
		row.size += length / 2;
		row.has_letter |= strspn(at, "0123456789") < length;
	}
	row.text = at;
	row.size = !*at || islower((unsigned char)*at) || strchr("(.{", *at) ? row.size : 0;
	return row;
}

static bool are_raw(const struct listing_line *lines, size_t count, bool *has_counts)
{
	size_t raw = 0, others = 0;
	bool keeps_columns = false;
	*has_counts = true;
	for (const struct listing_line *line = lines; line < lines + count; line++) {
		if (line_is_addressed(line))
			return false;
		struct raw_row row = read_raw_row(line, false);
		raw += row.size && row.has_letter && *row.text;
		others += !row.size && line_is_marked_row(line);
		keeps_columns |= row.size && strstr(line->whole, "  ");
		*has_counts &= !(row.size && row.has_value && !line->value_is_whole);
	}
	return raw > 1 && raw > others && (keeps_columns || !*has_counts);
}

static void give_addresses(struct listing_line *lines, size_t count, uint64_t address,
                           bool has_counts)
{
	bool address_is_known = true;
	for (struct listing_line *line = lines; line < lines + count; line++) {
		address_is_known &= line->kind != LINE_GAP;
		struct raw_row row = read_raw_row(line, has_counts);
		if (!row.size) {
			line->after_separator = skip_separators(line->whole);
			continue;
		}
		line->body = row.text;
		line->after_separator = NULL;
		line->value_count = row.has_value;
		line->has_raw_bytes = true;
		line->has_address = line->is_among_addresses = *row.text && address_is_known;
		line->address = address;
		address += row.size;
	}
}

void listing_lines_read_raw_bytes(listing_lines *lines)
{
	vec_each(symbol, lines) {
		if (symbol->kind != LINE_SYMBOL)
			continue;
		struct listing_line *first = symbol + 1;
		size_t count = 0;
		while (first + count < lines->items + lines->count &&
		       (first[count].kind == LINE_TEXT || first[count].kind == LINE_GAP))
			count++;
		bool has_counts;
		if (are_raw(first, count, &has_counts))
			give_addresses(first, count, symbol->address, has_counts);
	}
}
