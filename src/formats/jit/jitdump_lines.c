// Decodes a jitdump's debug record.
//
// A garbled file name, such as Node 20 writes, can have NULs in it. So a name ends not at its first
// NUL but at the first one that another entry, or the end of the record, follows.
#include "formats/jit/jitdump.h"

#include "base/cursor.h"
#include "base/text.h"

enum {
	COUNT_AT = 24,
	ENTRY_HEAD = 16,
	EARLY_ENTRY_HEAD = 12, // perf's first JVMTI agent wrote no column.
	MAX_PADDING = 7,
	MAX_COLUMN = 1 << 24,
	// How far outside the code an address may lie and still be taken for an entry's.
	ADDRESS_SLACK = 1 << 16,
};

struct line_entry {
	uint64_t offset; // Wraps for an address below the code.
	uint32_t line, column, order;
	const char *name;
	size_t name_length;
};

struct line_reader {
	struct cursor in;
	uint64_t base; // The address that stands for offset 0.
	uint32_t code_size;
	size_t head_size;
	VEC(struct line_entry) entries;
};

static bool entry_starts_at(const struct line_reader *reader, size_t pos)
{
	struct cursor in = reader->in;
	in.pos = pos;
	uint64_t offset = cursor_u64(&in) - reader->base;
	return cursor_left(&in) > reader->head_size - sizeof(uint64_t) &&
	       offset + ADDRESS_SLACK <= (uint64_t)reader->code_size + 2 * ADDRESS_SLACK;
}

// The position of the NUL that ends the name at the cursor, or 0.
static size_t find_name_end(const struct line_reader *reader, bool is_last)
{
	const struct cursor *in = &reader->in;
	size_t first_nul = 0;
	for (size_t pos = in->pos; pos < in->size; pos++) {
		if (in->data[pos])
			continue;
		if (!first_nul)
			first_nul = pos;
		if (is_last ? in->size - pos - 1 <= MAX_PADDING : entry_starts_at(reader, pos + 1))
			return pos;
	}
	return first_nul;
}

static bool is_clean_text(const char *text, size_t length)
{
	for (const char *end = text + length; text < end;) {
		uint32_t character = utf8_next(&text, end);
		if (character < ' ' || character == 0x7f || character == REPLACEMENT_CHARACTER)
			return false;
	}
	return length > 0;
}

static bool repeats_previous(const char *name, size_t length)
{
	return length == 1 && *name == '\xff';
}

// Padding hides where a garbled last name ends, but it is usually a copy of the one before.
static size_t last_name_length(const struct line_reader *reader, const char *name, size_t length)
{
	if (!reader->entries.count)
		return length;
	const struct line_entry *previous = vec_last(&reader->entries);
	bool same = previous->name_length < cursor_left(&reader->in) &&
	            !name[previous->name_length] &&
	            !memcmp(name, previous->name, previous->name_length);
	return same ? previous->name_length : length;
}

static void read_entries(struct line_reader *reader, uint64_t count)
{
	struct cursor *in = &reader->in;
	for (uint64_t i = 0; i < count; i++) {
		struct line_entry entry = {.order = (uint32_t)i};
		entry.offset = cursor_u64(in) - reader->base;
		entry.line = cursor_u32(in);
		entry.column = reader->head_size == ENTRY_HEAD ? cursor_u32(in) : 0;
		bool is_last = i + 1 == count;
		size_t end = in->overrun ? 0 : find_name_end(reader, is_last);
		if (!end)
			return;
		entry.name = (const char *)in->data + in->pos;
		entry.name_length = end - in->pos;
		if (is_last)
			entry.name_length = last_name_length(reader, entry.name, entry.name_length);
		if (repeats_previous(entry.name, entry.name_length) && reader->entries.count) {
			entry.name = vec_last(&reader->entries)->name;
			entry.name_length = vec_last(&reader->entries)->name_length;
		}
		vec_push(&reader->entries, entry);
		in->pos = end + 1;
		if (!is_last && !entry_starts_at(reader, in->pos))
			return;
	}
}

static const char *file_name(const struct jitdump_repairs *repairs, const char *symbol,
                             const struct line_entry *entry, struct arena *arena)
{
	// Written for code that has no file, such as that of JavaScript's `eval`.
	static const char no_file[] = "<unknown>";
	if (entry->name_length == strlen(no_file) && !memcmp(entry->name, no_file, strlen(no_file)))
		return NULL;
	const char *name = is_clean_text(entry->name, entry->name_length) ? entry->name : NULL;
	if (!name && symbol && repairs->restore_file_name)
		name = repairs->restore_file_name(symbol, entry->name, entry->name_length);
	return name ? arena_strndup(arena, name, entry->name_length) : NULL;
}

static bool same_name(const struct line_entry *a, const struct line_entry *b)
{
	return a->name_length == b->name_length &&
	       (a->name == b->name || !memcmp(a->name, b->name, a->name_length));
}

static int compare_offsets(const void *left, const void *right)
{
	const struct line_entry *a = left, *b = right;
	return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->order, b->order);
}

static void fill_positions(struct line_reader *reader, const struct raw_line_table *table,
                           const struct jitdump_repairs *repairs, struct code *code)
{
	size_t count = reader->entries.count;
	struct source_frame *frames = arena_new(&code->arena, struct source_frame, count);
	for (size_t i = 0; i < count; i++) {
		const struct line_entry *entry = &reader->entries.items[i];
		frames[i].file = i && same_name(entry, entry - 1)
		                         ? frames[i - 1].file
		                         : file_name(repairs, table->symbol, entry, &code->arena);
		frames[i].line = entry->line <= INT32_MAX ? entry->line : 0;
		frames[i].column = entry->column;
		frames[i].bytecode = UNKNOWN_COUNT;
	}
	if (table->symbol && table->address_bias && repairs->correct_lines)
		repairs->correct_lines(table->symbol, frames, count);
	vec_sort(&reader->entries, compare_offsets);
	code->positions = arena_new(&code->arena, struct source_position, count);
	code->position_count = 0;
	vec_each(entry, &reader->entries) {
		bool superseded =
			entry < vec_last(&reader->entries) && entry[1].offset == entry->offset;
		if (entry->offset < reader->code_size && !superseded)
			code->positions[code->position_count++] = (struct source_position){
				.offset = (uint32_t)entry->offset,
				.frame_count = frames[entry->order].line ? 1 : 0,
				.frames = &frames[entry->order]};
	}
}

// Without a column, the start of the file name stands in its place.
static size_t entry_head_size(struct cursor in)
{
	cursor_take(&in, EARLY_ENTRY_HEAD);
	uint32_t column = cursor_u32(&in);
	return column >= MAX_COLUMN && column <= INT32_MAX ? EARLY_ENTRY_HEAD : ENTRY_HEAD;
}

static struct line_reader read_table(const struct raw_line_table *table, uint64_t code_address,
                                     uint32_t code_size)
{
	struct line_reader reader = {
		.in = {.data = table->data, .size = table->size, .big_endian = table->big_endian},
		.base = code_address + table->address_bias,
		.code_size = code_size};
	cursor_take(&reader.in, COUNT_AT);
	uint64_t count = cursor_u64(&reader.in);
	reader.head_size = entry_head_size(reader.in);
	vec_reserve(&reader.entries, MIN_OF(count, table->size / EARLY_ENTRY_HEAD));
	read_entries(&reader, count);
	return reader;
}

void jitdump_read_lines(const struct raw_line_table *table, const struct runtime *runtime,
                        uint64_t code_address, uint32_t code_size, struct code *code)
{
	if (!table->data)
		return;
	if (table->is_inline_table) {
		jitdump_read_inline_table(table, code_size, code);
		return;
	}
	struct line_reader reader = read_table(table, code_address, code_size);
	if (reader.entries.count)
		fill_positions(&reader, table, runtime_table(runtime, jitdump), code);
	vec_deinit(&reader.entries);
}

void jitdump_read_columns(const struct raw_line_table *table, uint64_t code_address,
                          uint32_t code_size, line_column_list *positions)
{
	if (!table->data || table->is_inline_table)
		return;
	struct line_reader reader = read_table(table, code_address, code_size);
	vec_each(entry, &reader.entries)
		vec_push(positions, (uint64_t)entry->line << 32 | entry->column);
	vec_deinit(&reader.entries);
}
