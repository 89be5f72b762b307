// Tells the lines of a listing apart by their shape alone, whatever the layout.
//
// Every layout's row is a selection from, in this order: numbers, a separator, jump art, an address
// or label, an arrow, raw bytes, the instruction. Indentation is never relied on.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/buffer.h"
#include "base/containers/vec.h"
#include "formats/text/pasted_text.h"

#include <string.h>

enum line_kind {
	LINE_TEXT, // A row, source or prose: its block decides.
	LINE_STDIO_HEADER, // "Percent | Source code & Disassembly of ..."
	LINE_RUN_HEADER, // "Samples: 6K of event ..."
	LINE_COLUMNS, // "Percent"
	LINE_SYMBOL, // "0000000000000080 <name>:"
	LINE_REGION, // perfasm's "....[Hottest Region 1]...."
	LINE_REGION_END, // Its total.
	LINE_TABLE, // The title of one of its tables, or of the summary from `perf annotate -l`.
	LINE_FENCE,
	LINE_GAP,
	LINE_KIND_COUNT
};

enum arrow {
	ARROW_NONE,
	ARROW_INSIDE,
	ARROW_OUT
};

struct listing_line {
	const char *whole; // Without the spaces around it.
	const char *body; // What follows the address, art and bytes. For LINE_SYMBOL, the name.
	const char *after_separator; // NULL if there is no colon or bar after the numbers.
	uint32_t number;
	enum line_kind kind;
	enum arrow arrow;
	double value; // The first of its numbers.
	uint32_t value_count;
	uint32_t value_end; // The column at which the first one ends.
	bool value_is_whole, value_has_percent_sign;
	bool value_is_clipped; // It begins with its decimal point.
	bool has_colon; // The separator is that of --stdio.
	bool is_among_addresses; // Set for the TUI's rows when it shows addresses rather than
	                         // labels.
	bool has_address, address_has_0x, has_raw_bytes;
	uint64_t address;
};

typedef VEC(struct listing_line) listing_lines;

enum {
	MAX_LISTING_BYTES = 256 << 20,
	MAX_LISTING_LINES = 2000000,
	MAX_LISTING_LINE_BYTES = 60000,
	LINE_START_BYTES = 512, // Enough of a line to tell what it is.
	ARM64_SIZE = 4,
	MAX_X86_SIZE = 15,
};

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

static inline const char *after_blanks(const char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}

// For text that has no NUL at its end.
static inline bool has_prefix(const char *at, const char *end, const char *prefix)
{
	return (size_t)(end - at) >= strlen(prefix) && !memcmp(at, prefix, strlen(prefix));
}

// Reads hex digits, with or without 0x. Returns their end, or NULL.
const char *printed_hex(const char *at, uint64_t *out);
// The length of a "48" from x86 or a "d503201f" from arm64 at this place, or 0.
size_t raw_bytes_length(const char *at);
// Whether it is a known instruction with operands, which prose and names are not.
bool text_is_instruction(const char *text);
// Whether it is "..." or the like.
bool text_is_gap(const char *text);
// What follows a reader's mark at the start of the text, such as "HOT->" or "!".
const char *after_row_mark(const char *text);
// `text` is one line. It is changed, and the result points into it.
struct listing_line listing_line_read(char *text);
// Reads only the start of a line that has no NUL at its end. The result points into `copy`.
struct listing_line listing_line_peek(const char *text, size_t length,
                                      char copy[static LINE_START_BYTES]);
// Leaves blank lines out. Texts go to the arena.
void listing_lines_read(const char *text, size_t size, struct arena *arena, listing_lines *out);
// Its last step: reads again the rows that have raw bytes but no address.
void listing_lines_read_raw_bytes(listing_lines *lines);

// Whether it carries an absolute address, as every row of --stdio and perfasm does.
static inline bool line_is_addressed(const struct listing_line *line)
{
	return line->kind == LINE_TEXT && line->has_address &&
	       ((line->has_colon && line->value_count) || line->address_has_0x ||
	        line->is_among_addresses);
}

// Whether more than its words make it a row.
static inline bool line_is_marked_row(const struct listing_line *line)
{
	return line_is_addressed(line) ||
	       (line->kind == LINE_TEXT && *line->body &&
	        (line->arrow || (line->value_count && !line->value_is_whole)));
}

// Removes what mail, chat and web pages wrap around text: quote and comment marks, tags, entities.
// Lines keep their numbers.
void listing_unwrap(const char *text, size_t size, struct buffer *out);
