#include "formats/listing/line.h"

#include "base/text.h"
#include "formats/listing/pattern.h"
#include "formats/listing/rules.h"
#include "formats/text/unread_lines.h"
#include "isa/isa.h"

#include <ctype.h>

static char *skip_blanks(char *at)
{
	return at + (after_blanks(at) - at);
}

static size_t bar_length(const char *at)
{
	return *at == '|' ? 1 : starts_with(at, "│") ? strlen("│") : 0;
}

// Also takes off the TUI's scroll bar.
static void trim_end(char *text)
{
	static const char *const marks[] = {" ", "\t", "▒", "◆", "░", "█", "│"};
	size_t length = strlen(text);
	for (size_t i = 0; i < COUNT_OF(marks);) {
		size_t size = strlen(marks[i]);
		bool found = length >= size && !memcmp(text + length - size, marks[i], size);
		length -= found ? size : 0;
		i = found ? 0 : i + 1;
	}
	text[length] = '\0';
}

bool text_is_instruction(const char *text)
{
	text = after_blanks(text);
	if (!islower((unsigned char)*text))
		return false;
	struct insn insn;
	// A branch to a name is left out, as "call me later" parses.
	return (isa_parse(ARCH_X86_64, text, &insn) || isa_parse(ARCH_ARM64, text, &insn)) &&
	       !(insn.traits & INSN_UNKNOWN) && insn.operand_count &&
	       (insn.has_target || insn.operands[insn.operand_count - 1].kind != OPERAND_ADDRESS);
}

const char *after_row_mark(const char *text)
{
	size_t word = 0;
	while (isalpha((unsigned char)text[word]))
		word++;
	size_t signs = strspn(text + word, "-=>!*");
	const char *mark = text + word, *rest = after_blanks(mark + signs);
	if (!signs || rest == mark + signs)
		return text;
	// A star alone may begin a line of a comment in the source, so a number must follow it.
	size_t number = strspn(rest, "0123456789abcdefx");
	bool is_sure = word ? signs > 1 && mark[signs - 1] == '>' : *mark == '!';
	return is_sure || (!word && strspn(mark, "*") == signs && number && rest[number] &&
	                   strchr(".,:", rest[number]))
	               ? rest
	               : text;
}

// In a terminal without Unicode, perf marks jumps with "v" and "^".
static bool is_ascii_arrow(const char *at)
{
	return (*at == 'v' || *at == '^') && at[1] == ' ' && *after_blanks(at + 1) &&
	       strchr("jbct", *after_blanks(at + 1));
}

// Skips jump art, arrows, and what is left of them after a wrong encoding or in ASCII.
static char *skip_art(char *at, enum arrow *arrow)
{
	bool in_art = false;
	at = skip_blanks(at);
	at += after_row_mark(at) - at;
	for (; *at && ((uint8_t)*at >= 0x80 || strchr(" \t|?^=>-+\\", *at) || is_ascii_arrow(at) ||
	               starts_with(at, "<- ret"));
	     at++) {
		if (starts_with(at, "↑") || starts_with(at, "↓") || is_ascii_arrow(at))
			*arrow = ARROW_INSIDE;
		else if (!in_art && (starts_with(at, "→ ") || starts_with(at, "← ")))
			*arrow = ARROW_OUT;
		in_art = *at != ' ';
	}
	return at;
}

// Reads "12", "0.25", "0,25" or "0.25%" if it stands alone; otherwise returns NULL.
static char *read_value(char *at, const char *start, struct listing_line *line)
{
	size_t whole = strspn(at, DIGITS);
	char *end = at + whole;
	size_t decimals = *end == '.' || *end == ',' ? strspn(end + 1, DIGITS) : 0;
	end += decimals ? decimals + 1 : 0;
	bool percent = *end == '%';
	char *after = end + percent;
	bool ends = !*after || isblank((unsigned char)*after) || (uint8_t)*after >= 0x80 ||
	            *after == '|' || (*after == ':' && decimals);
	if ((!whole && decimals != 2) || whole > 15 || decimals > 6 || !ends)
		return NULL;
	if (line->value_count++)
		return after;
	for (; at < end; at++)
		if (isdigit((unsigned char)*at))
			line->value = line->value * 10 + (*at - '0');
	double scale = 1;
	for (size_t i = 0; i < decimals; i++)
		scale *= 10;
	line->value /= scale;
	line->value_is_whole = !decimals;
	line->value_is_clipped = !whole;
	line->value_has_percent_sign = percent;
	line->value_end = (uint32_t)(after - start);
	return after;
}

static char *read_values(char *at, const char *start, struct listing_line *line)
{
	for (char *next; (next = read_value(at, start, line));)
		at = skip_blanks(next);
	return at;
}

const char *printed_hex(const char *at, uint64_t *out)
{
	at += starts_with(at, "0x") ? 2 : 0;
	const char *start = at;
	for (*out = 0; isxdigit((unsigned char)*at); at++)
		*out = *out << 4 | (uint64_t)(*at <= '9' ? *at - '0' : (*at | ' ') - 'a' + 10);
	return at > start && at - start <= 16 ? at : NULL;
}

// Mnemonics such as add and dec are hex too, so the colon is required.
static char *read_address(char *at, struct listing_line *line)
{
	uint64_t address;
	const char *end = printed_hex(at, &address);
	if (!end || *end != ':' || end[1] == ':')
		return at;
	line->address = address;
	line->has_address = true;
	line->address_has_0x = starts_with(at, "0x");
	return at + (end - at) + 1;
}

size_t raw_bytes_length(const char *at)
{
	size_t length = strspn(at, HEX_DIGITS);
	if ((length != 2 && length != 8) || (at[length] && !isblank((unsigned char)at[length])))
		return 0;
	// arm64's "dc zva, x3" is the one mnemonic of this form.
	const char *next = after_blanks(at + length);
	return starts_with(at, "dc") && length == 2 && next[strcspn(next, " \t,")] == ',' ? 0
	                                                                                  : length;
}

static char *skip_raw_bytes(char *at, struct listing_line *line)
{
	for (size_t length; (length = raw_bytes_length(at));) {
		line->has_raw_bytes = true;
		at = skip_blanks(at + length);
	}
	return at;
}

static bool read_symbol(char *at, struct listing_line *line)
{
	at = skip_blanks(at);
	size_t number = strspn(at, DIGITS);
	if (number < 8 && isblank((unsigned char)at[number]) && *skip_blanks(at + number) != '<')
		at = skip_blanks(at + number);
	uint64_t address;
	const char *end = printed_hex(at, &address);
	if (!end || *after_blanks(end) != '<' || !ends_with(end, ">:"))
		return false;
	line->kind = LINE_SYMBOL;
	line->address = address;
	line->body = after_blanks(end) + 1;
	at[strlen(at) - 2] = '\0';
	return true;
}

// Returns what follows the title of the first column, or NULL.
static char *after_column_title(char *at)
{
	static const char *const titles[] = {"Percent", "Samples", "Period", "Event count"};
	at = skip_blanks(at + bar_length(at));
	for (size_t i = 0; i < COUNT_OF(titles); i++) {
		if (starts_with(at, titles[i])) {
			at = skip_blanks(at + strlen(titles[i]));
			return skip_blanks(at + bar_length(at));
		}
	}
	return NULL;
}

bool text_is_gap(const char *at)
{
	return matches(after_blanks(at),
	               "{...{.|}{.|}|…|[...]|[…]|(...)|<...>|<snip>|[snip]|⋮|. . .}{ *|}");
}

static enum line_kind kind_of_whole(const char *whole)
{
	if (strstr(whole, "Source code & Disassembly of"))
		return LINE_STDIO_HEADER;
	if (strstr(whole, "Samples:") && strstr(whole, " of event"))
		return LINE_RUN_HEADER;
	const struct region_grammar *regions = region_grammar();
	if (strstr(whole, regions->region))
		return LINE_REGION;
	if (strstr(whole, regions->region_end))
		return LINE_REGION_END;
	for (const char *const *table = regions->tables; *table; table++)
		if (strstr(whole, *table))
			return LINE_TABLE;
	if (starts_with(whole, "Sorted summary for file"))
		return LINE_TABLE;
	return *whole && line_is_filler(whole) ? LINE_FENCE : LINE_TEXT;
}

// With branch data: "IPC CYCLES(MIN/MAX) |A   |-   |".
static char *skip_branch_data(char *at, const char *start)
{
	struct listing_line ignored = {0};
	at = read_values(skip_blanks(at), start, &ignored);
	size_t length = strspn(at, "0123456789(/");
	if (ignored.value_count && length && at[length] == ')')
		at = skip_blanks(at + length + 1);
	while (*at == '|' && (length = strspn(at + 1, "ABCDEFGH+- ")) && at[length + 1] == '|')
		at += length + 1;
	return at;
}

// On a line that is known to be a row, a star is a reader's mark.
static char *skip_star(char *at, const struct listing_line *line)
{
	bool is_row = line->value_count || line->has_address;
	return is_row && starts_with(skip_blanks(at), "* ") ? skip_blanks(at) + 1 : at;
}

static void read_row(char *text, char *at, struct listing_line *line)
{
	enum arrow ignored;
	// A bar at the far left is a window's edge if the row has another after its numbers.
	char *first = at + bar_length(at),
	     *numbers = skip_blanks(bar_length(at) ? first : skip_art(at, &ignored));
	struct listing_line ahead = *line;
	char *after = read_values(numbers, text, &ahead);
	if (!bar_length(at)
	            ? ahead.value_count && !memmem(at, (size_t)(numbers - at), "│", strlen("│"))
	            : bar_length(after) > 0) {
		*line = ahead;
		at = after;
	}
	line->has_colon = *at == ':';
	if (line->has_colon || bar_length(at)) {
		at += line->has_colon ? 1 : bar_length(at);
		line->after_separator = skip_blanks(at);
	}
	if (!line->value_count && read_symbol(at, line))
		return;
	if (text_is_gap(at))
		line->kind = LINE_GAP;
	if (line->after_separator && !line->has_colon)
		at = skip_branch_data(at, text);
	at = read_address(skip_art(skip_star(at, line), &line->arrow), line);
	at = skip_art(skip_star(at, line), &line->arrow);
	line->body = line->has_address ? skip_raw_bytes(at, line) : at;
}

struct listing_line listing_line_read(char *text)
{
	trim_end(text);
	char *at = skip_blanks(text);
	struct listing_line line = {.whole = at, .body = at, .kind = kind_of_whole(at)};
	if (line.kind != LINE_TEXT)
		return line;
	char *rest = after_column_title(at);
	if (rest && read_symbol(rest, &line))
		return line;
	// The title stands in for the numbers of the first row on the screen, if it has none.
	bool has_bar = rest && memmem(at + 1, (size_t)(rest - at - 1), "│", strlen("│"));
	struct listing_line first = {0};
	if (rest &&
	    (!*rest || has_bar || read_address(rest, &first) != rest || starts_with(rest, "IPC") ||
	     (isblank((unsigned char)rest[-1]) && isblank((unsigned char)rest[-2])))) {
		line.kind = LINE_COLUMNS;
		line.body = starts_with(rest, "IPC") ? "" : rest;
		return line;
	}
	read_row(text, at, &line);
	// In "12 0000000000000080 <name>:" the source line's number looks like a count.
	if (line.kind == LINE_TEXT && line.value_is_whole && read_symbol(at, &line))
		line.value_count = 0;
	return line;
}

struct listing_line listing_line_peek(const char *text, size_t length,
                                      char copy[static LINE_START_BYTES])
{
	*(char *)mempcpy(copy, text, MIN_OF(length, LINE_START_BYTES - 1)) = '\0';
	return listing_line_read(copy);
}

// In the view of addresses of the TUI and --stdio2, every row has one, and jumps keep their
// <symbol>.
static void mark_full_addresses(listing_lines *lines)
{
	enum {
		ENOUGH_ROWS = 4
	};
	for (size_t start = 0, end; start < lines->count; start = end + 1) {
		size_t with = 0, without = 0, with_symbol = 0;
		for (end = start; end < lines->count && lines->items[end].kind != LINE_COLUMNS;
		     end++) {
			const struct listing_line *line = &lines->items[end];
			with += line->has_address && line->after_separator && !line->has_colon;
			with_symbol += line->has_address && line->arrow == ARROW_INSIDE &&
			               strstr(line->body, " <");
			without += !line->has_address && line_is_marked_row(line);
		}
		for (size_t i = start; i < end && (with >= ENOUGH_ROWS || with_symbol) && !without;
		     i++)
			lines->items[i].is_among_addresses =
				(lines->items[i].after_separator || with_symbol) &&
				!lines->items[i].has_colon;
	}
}

void listing_lines_read(const char *text, size_t size, struct arena *arena, listing_lines *out)
{
	for (struct line_reader reader = {.rest = text, .end = text + size}; line_next(&reader);) {
		if (!reader.length)
			continue;
		struct listing_line line = listing_line_read(arena_strndup(
			arena, reader.text, MIN_OF(reader.length, MAX_LISTING_LINE_BYTES)));
		line.number = (uint32_t)reader.number;
		if (*line.whole)
			vec_push(out, line);
		if (line.kind == LINE_COLUMNS && *line.body) {
			struct listing_line first =
				listing_line_read(arena_printf(arena, "│%s", line.body));
			first.number = line.number;
			vec_push(out, first);
		}
	}
	mark_full_addresses(out);
	listing_lines_read_raw_bytes(out);
}
