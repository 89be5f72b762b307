// The encodings are those of src/codegen/source-position-table.cc, src/codegen/source-position.h
// and src/baseline/bytecode-offset-iterator.h, in V8 10.2 to 14.6.
#include "runtime/v8/preload/positions.h"

#include "runtime/v8/preload/heap.h"

#include <limits.h>
#include <string.h>

// Where the reading of a position table stands. Each entry holds differences from the last.
struct position {
	int64_t offset; // -1 stands for the function's entry.
	uint64_t bits;
};

// Goes through Sparkplug's code and its bytecode side by side.
struct baseline_walk {
	struct bytes bytecode, offsets;
	uint64_t bytecode_offset, code_offset;
};

static uint64_t take_number(struct bytes *in)
{
	uint64_t value = 0;
	for (unsigned shift = 0; in->size && shift < 64; shift += 7) {
		uint8_t byte = *in->data++;
		in->size--;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

// Both encodings keep flags in the low bits of the offset. In the older, that is the sign.
static void take_position(struct bytes *in, struct position *position)
{
	position->offset +=
		(uint32_t)(take_number(in) >> (heap_facts.positions_have_two_flags ? 2 : 1));
	uint64_t zigzag = take_number(in);
	position->bits += zigzag >> 1 ^ -(zigzag & 1);
}

// Bytecodes 0 and 1 are prefixes, which widen the operands of the next. Returns 0 if unknown.
static size_t bytecode_size(struct bytes bytecode, size_t offset)
{
	size_t row = bytecode.data[offset] < 2 ? bytecode.data[offset] + 1U : 0;
	size_t at = offset + (row != 0);
	if (at >= bytecode.size || bytecode.data[at] >= heap_facts.bytecode_count)
		return 0;
	return at - offset +
	       heap_facts.bytecode_sizes[row * heap_facts.bytecode_count + bytecode.data[at]];
}

// False if no bytecode starts at that offset.
static bool walk_to(struct baseline_walk *walk, uint64_t bytecode_offset)
{
	while (walk->bytecode_offset < bytecode_offset) {
		size_t size = walk->bytecode_offset < walk->bytecode.size && walk->offsets.size
		                      ? bytecode_size(walk->bytecode, walk->bytecode_offset)
		                      : 0;
		if (!size)
			return false;
		walk->bytecode_offset += size;
		walk->code_offset += take_number(&walk->offsets);
	}
	return walk->bytecode_offset == bytecode_offset;
}

// The mark of the tier in a name such as "JS:o*name", or whatever stands in its place.
static char tier_mark(const struct code_event *event)
{
	const char *at = memchr(event->name, ':', event->name_length);
	if (!at || at + 2 >= event->name + event->name_length)
		return 0;
	return at[1 + (at[1] == 'o')];
}

// A function may also be reported with a builtin for its code, and that has no mark.
static struct code_tables tables_of(const struct code_event *event)
{
	if (event->code_type == BYTE_CODE)
		return heap_bytecode_tables(event->start);
	char mark = tier_mark(event);
	if (event->code_type != JIT_CODE || !mark || !strchr("^+*", mark))
		return (struct code_tables){0};
	return heap_machine_code_tables(event->start, mark == '^');
}

// A `//# sourceURL` comment overrides the script's name.
static const char *file_of(tagged function, char name[PATH_MAX])
{
	const tagged *url = v8_source_url(&function);
	if (url && heap_read_string(*url, name, PATH_MAX))
		return name;
	const tagged *own = v8_script_name(&function);
	return own && heap_read_string(*own, name, PATH_MAX) ? name : "<unknown>";
}

struct line_writer {
	const struct code_event *event;
	struct record_buffer *records;
	tagged deoptimization_data;
	tagged script; // Of the previous line.
};

static void write_line(struct line_writer *writer, uint64_t offset, uint64_t bits)
{
	// After a flag for positions in V8's own source, both fields are stored plus one.
	bool is_external = bits & 1;
	int64_t character = (int64_t)(bits >> 1 & 0x3fffffff) - 1;
	size_t inlining = bits >> 31 & 0xffff;
	tagged function = *writer->event->function;
	if (inlining)
		function =
			heap_inlined_function(writer->deoptimization_data, function, inlining - 1);
	tagged script = is_external ? 0 : heap_script_of(function);
	uint32_t line, column;
	char name[PATH_MAX];
	const char *file = writer->records->size ? NULL : "<unknown>";
	if (!script || !heap_find_line(script, character, &line, &column)) {
		line = column = 0;
	} else if (script != writer->script) {
		writer->script = script;
		file = file_of(function, name);
	}
	dump_add_line(writer->records, writer->event->start, (uint32_t)offset, line, column, file);
}

static bool write_lines(const struct code_event *event, struct record_buffer *records)
{
	struct code_tables tables = tables_of(event);
	struct line_writer writer = {event, records, tables.deoptimization_data};
	struct baseline_walk walk = {tables.bytecode, tables.offsets};
	walk.code_offset = take_number(&walk.offsets); // The size of the prologue.
	for (struct position position = {.offset = -1}; tables.positions.size;) {
		take_position(&tables.positions, &position);
		uint64_t offset = position.offset < 0 ? 0 : (uint64_t)position.offset;
		if (tables.offsets.data && position.offset >= 0) {
			if (!walk_to(&walk, offset))
				return false;
			offset = walk.code_offset;
		}
		if (offset > event->size)
			return false;
		// Start every table at offset 0. Otherwise the reader would take it for one of V8's
		// own, whose addresses are 0x40 too high, and shift it.
		if (offset && !records->size)
			write_line(&writer, 0, 0);
		write_line(&writer, offset, position.bits);
	}
	return true;
}

void positions_write(const struct code_event *event, struct record_buffer *records)
{
	// A build of V8 with direct handles has the object itself in the handle's place.
	bool has_handle = event->function && (uintptr_t)event->function % sizeof(tagged) == 0;
	if (heap_facts.is_readable && has_handle && !write_lines(event, records))
		records->size = 0;
}
