#include "formats/jit/perf_map.h"

#include "base/alloc.h"
#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/listing/line.h"
#include "formats/reading.h"
#include "formats/text/pasted_text.h"
#include "formats/text/unread_lines.h"
#include "model/names/symbol_name.h"

enum {
	LINES_TO_RECOGNISE = 50,
	LOWEST_CODE_ADDRESS = 0x1000,
	// Other text starts with short numbers far more often than with long ones.
	CONVINCING_ADDRESS = 0x1000000,
	ENCODING_PROBE = 64,
};

struct span {
	const char *at, *end;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static int hex_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

// A number and the blanks that must follow it. One that is too large gives UINT64_MAX.
static bool take_hex(struct span *text, uint64_t *out)
{
	if (text->end - text->at > 2 && text->at[0] == '0' &&
	    (text->at[1] == 'x' || text->at[1] == 'X'))
		text->at += 2;
	const char *start = text->at;
	uint64_t value = 0;
	for (int digit; text->at < text->end && (digit = hex_value(*text->at)) >= 0; text->at++) {
		value = value >> 60 ? UINT64_MAX : value << 4 | (uint64_t)digit;
	}
	if (text->at == start || text->at == text->end || !is_blank(*text->at))
		return false;
	while (text->at < text->end && is_blank(*text->at))
		text->at++;
	*out = value;
	return true;
}

// Without indentation, quote marks and trailing blanks. A code fence counts as empty.
static struct span content_of(const struct line_reader *line)
{
	struct span text = {line->text, line->text + line->length};
	while (text.at < text.end && (is_blank(*text.at) || *text.at == '>' || !*text.at))
		text.at++;
	while (text.at < text.end && (is_blank(text.end[-1]) || text.end[-1] == '\x1a'))
		text.end--;
	if (text.end - text.at >= 3 && (!memcmp(text.at, "```", 3) || !memcmp(text.at, "~~~", 3)))
		text.at = text.end;
	return text;
}

static bool parse_entry(struct span text, struct code_load_event *load)
{
	if (!take_hex(&text, &load->address) || !take_hex(&text, &load->size))
		return false;
	load->symbol = text.at;
	load->symbol_length = strnlen(text.at, (size_t)(text.end - text.at));
	return load->symbol_length && load->symbol_length <= MAX_SYMBOL_BYTES;
}

// A writer may garble an entry and leave out its line end, as .NET does for a name that is not
// ASCII. The next entry then follows on the same line.
static bool parse_entry_after_garbage(struct span text, struct code_load_event *load)
{
	while ((text.at = memmem(text.at, (size_t)(text.end - text.at), "0x", 2))) {
		if (parse_entry(text, load) && load->address >= CONVINCING_ADDRESS)
			return true;
		text.at += 2;
	}
	return false;
}

static bool has_possible_range(const struct code_load_event *load)
{
	return load->size <= UINT32_MAX && load->address < UINT64_MAX - load->size;
}

// A disassembler's "ADDRESS BYTES INSTRUCTION" and "ADDRESS OFFSET BYTES INSTRUCTION" have the
// shape of an entry.
static bool is_listing_row(const struct code_load_event *load)
{
	AUTO_FREE char *name = xstrndup(load->symbol, load->symbol_length);
	size_t digits = strspn(name, "0123456789abcdefABCDEF");
	return text_is_instruction(name) ||
	       (digits && name[digits] == ' ' && text_is_instruction(name + digits));
}

bool perf_map_recognise(const char *text, size_t size)
{
	size_t lines = 0, evidence = 0, entries = 0, rows = 0;
	struct line_reader line = {.rest = text, .end = text + size};
	while (lines < LINES_TO_RECOGNISE && line_next(&line)) {
		struct span content = content_of(&line);
		struct code_load_event load;
		lines += content.at < content.end;
		if (!parse_entry(content, &load) || load.address < LOWEST_CODE_ADDRESS)
			continue;
		evidence += load.address >= CONVINCING_ADDRESS ? 5 : 2;
		entries++;
		rows += is_listing_row(&load);
	}
	return evidence && evidence >= lines && rows * 4 < entries;
}

// A runtime writes plain bytes, but the file may have passed through an editor on Windows.
static bool is_plain(const struct input_file *file)
{
	return file->data[0] < 0x80 &&
	       !memchr(file->data, 0, MIN_OF(file->size, (size_t)ENCODING_PROBE)) &&
	       memchr(file->data, '\n', file->size);
}

static void clean(struct input_file *file, struct event_sink *sink)
{
	struct buffer text = {0};
	size_t bad_line = pasted_text_clean(file->data, file->size, &text);
	if (bad_line)
		sink_warn(sink, "%s, line %zu: " NOT_TEXT_ADVICE, file->name, bad_line);
	struct input_file cleaned = {
		.name = xstrdup(file->name), .data = (const uint8_t *)text.data, .size = text.size};
	input_file_deinit(file);
	*file = cleaned;
}

static void report_skipped(struct event_sink *sink, const char *name, struct unread_lines skipped,
                           const char *cause)
{
	if (skipped.count)
		sink_warn(sink, "%s, line %zu: skipped %zu line%s %s", name, skipped.first,
		          skipped.count, plural((int64_t)skipped.count), cause);
}

// A block may start before the end of the last, where it overwrites that block's final jump.
static bool is_next_block(const struct code_load_event *held, const struct code_load_event *load)
{
	if (load->address - held->address > held->size ||
	    load->symbol_length != held->symbol_length ||
	    memcmp(load->symbol, held->symbol, load->symbol_length) != 0)
		return false;
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct symbol_name name =
		symbol_name_parse(arena_strndup(&arena, load->symbol, load->symbol_length), &arena);
	return runtime_table(name.function.runtime, symbols)->maps_each_block;
}

// Holds each entry back until the next, so that adjacent blocks of one function become one piece of
// code.
static void emit_entry(struct event_sink *sink, struct code_load_event *held,
                       const struct code_load_event *load)
{
	struct code_load_event joined = *held;
	joined.size = MAX_OF(held->size, load->address - held->address + load->size);
	if (held->symbol && has_possible_range(&joined) && is_next_block(held, load)) {
		*held = joined;
		return;
	}
	if (held->symbol)
		sink->code_load(sink, held);
	*held = *load;
}

static void emit_entries(const struct input_file *file, const struct perf_map_binding *binding,
                         struct event_sink *sink)
{
	struct code_load_event load = {.pid = binding->pid,
	                               .origin = CODE_FROM_PERF_MAP,
	                               .arch = binding->arch,
	                               .code_index = -1};
	const char *text = (const char *)file->data;
	struct unread_lines malformed = {0}, garbled = {0}, impossible = {0};
	struct code_load_event held = {0};
	struct file_pass pass = {0};
	size_t entries = 0;
	struct line_reader line = {.rest = text, .end = text + file->size};
	bool is_entry = false;
	while (line_next(&line)) {
		struct span content = content_of(&line);
		is_entry = parse_entry(content, &load);
		if (!is_entry && (is_entry = parse_entry_after_garbage(content, &load)))
			unread_lines_add(&garbled, line.number);
		if (is_entry && has_possible_range(&load)) {
			emit_entry(sink, &held, &load);
			entries++;
		} else if (content.at < content.end) {
			unread_lines_add(is_entry ? &impossible : &malformed, line.number);
		}
		file_pass_advance(&pass, file, (size_t)(line.text - text));
	}
	if (held.symbol)
		sink->code_load(sink, &held);
	report_skipped(sink, file->name, malformed, "not of the form 'START SIZE NAME'");
	report_skipped(sink, file->name, garbled,
	               "without an address, as .NET writes for a name that is not ASCII");
	report_skipped(sink, file->name, impossible, "with a range that no code can have");
	if (!entries)
		sink_warn(sink, "%s: the perf map has no entries", file->name);
	if (is_entry && !binding->is_pasted && text[file->size - 1] != '\n')
		sink_warn(sink,
		          "%s, line %zu: the perf map stops in mid-line, so it may be truncated",
		          file->name, line.number);
}

void perf_map_emit(struct input_file *file, const struct perf_map_binding *binding,
                   struct event_sink *sink)
{
	if (file->size && (binding->is_pasted || !is_plain(file)))
		clean(file, sink);
	struct error *err = input_check_lines(file, "perf map", MAX_CODE_ENTRIES);
	if (err)
		sink_warn_error(sink, err);
	else if (file->size)
		emit_entries(file, binding, sink);
	sink->keep_file(sink, file);
}
