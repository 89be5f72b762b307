// Node exports many offsets and types as v8dbg_* constants. The others are from src/objects in
// V8 10.2, 11.3, 12.4, 13.6 and 14.6: code.h, bytecode-array.tq, script.tq, debug-objects.tq,
// deoptimization-data.h and string.h. The heap of any other version is not read.
#include "runtime/v8/preload/heap.h"

#include "record/preload/number.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	OLDEST_VERSION = 10,
	NEWEST_VERSION = 14,
	WORD = 8,
	MAP_INSTANCE_TYPE = 12,
	ARRAY_LENGTH = 8,
	ARRAY_DATA = 16,
	STREAM_CODE = 8,
	DEBUG_INFO_SCRIPT = 24,
	SCRIPT_LINE_OFFSET = 24,
	SCRIPT_COLUMN_OFFSET = 32,
	WEAK_BIT = 2,
	NO_TYPE = -1,
};

static struct {
	int bytecode_header, bytecode_positions;
	int stream_header; // 0 where the instructions are in the Code object itself.
	int code_header, code_data, code_positions;
	int literals_index, inlinings_index;
	int function_script, script_line_ends;
	struct {
		int byte_array, trusted_byte_array, bytecode, code, fixed_array, function,
			debug_info, script;
	} type;
} layout;

struct heap_facts heap_facts;

static int constant(const char *name, int otherwise)
{
	char symbol[128];
	snprintf(symbol, sizeof(symbol), "v8dbg_%s", name);
	const int *value = dlsym(RTLD_DEFAULT, symbol);
	// Clear any error of ours, so that the program's own call of dlerror does not get it.
	dlerror();
	return value ? *value : otherwise;
}

struct segment {
	uintptr_t inside, start, size;
};

static int find_segment(struct dl_phdr_info *module, size_t size, void *context)
{
	struct segment *found = context;
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t start = module->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && found->inside - start < segment->p_filesz)
			*found = (struct segment){found->inside, start, segment->p_filesz};
	}
	return found->size != 0;
}

// Not every build exports Bytecodes::kBytecodeSizes, but the isolate begins with a table of the
// addresses that builtins use. The first bytecodes are the prefixes and the debugger's breaks,
// whose sizes identify a row (src/interpreter/bytecodes.h).
static void find_bytecode_sizes(const uintptr_t *isolate)
{
	enum {
		SEARCHED_WORDS = 4096,
		MAX_TABLE_SIZE = 3 * 256,
	};
	static const uint8_t narrow[] = {1, 1, 1, 1, 1, 2, 3, 4, 5};
	static const uint8_t wide[] = {1, 1, 1, 1, 1, 3, 5, 7, 9};
	struct segment constants = {.inside = (uintptr_t)v8_version()};
	if (!dl_iterate_phdr(find_segment, &constants) || constants.size < MAX_TABLE_SIZE)
		return;
	for (size_t i = 0; i < SEARCHED_WORDS; i++) {
		const uint8_t *table = (const uint8_t *)isolate[i];
		if (isolate[i] - constants.start > constants.size - MAX_TABLE_SIZE ||
		    memcmp(table, narrow, sizeof(narrow)) != 0)
			continue;
		const uint8_t *second_row = memmem(table, 256 + sizeof(wide), wide, sizeof(wide));
		if (second_row) {
			heap_facts.bytecode_sizes = table;
			heap_facts.bytecode_count = (size_t)(second_row - table);
			return;
		}
	}
}

static void learn_types(void)
{
	layout.type.byte_array = constant("type_ByteArray__BYTE_ARRAY_TYPE", NO_TYPE);
	layout.type.trusted_byte_array =
		constant("type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE", layout.type.byte_array);
	layout.type.bytecode = constant("type_BytecodeArray__BYTECODE_ARRAY_TYPE", NO_TYPE);
	layout.type.code = constant("type_Code__CODE_TYPE", NO_TYPE);
	layout.type.fixed_array = constant("type_FixedArray__FIXED_ARRAY_TYPE", NO_TYPE);
	layout.type.function =
		constant("type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE", NO_TYPE);
	layout.type.debug_info = constant("type_DebugInfo__DEBUG_INFO_TYPE", NO_TYPE);
	layout.type.script = constant("type_Script__SCRIPT_TYPE", NO_TYPE);
}

void heap_learn_layout(const void *isolate)
{
	int version = leading_number(v8_version());
	if (version < OLDEST_VERSION || version > NEWEST_VERSION ||
	    constant("TaggedSize", 0) != WORD || !v8_script_name || !v8_source_url)
		return;
	learn_types();
	layout.bytecode_header = constant("class_BytecodeArray__data__uintptr_t", 0);
	layout.bytecode_positions = version < 12 ? 32 : 24;
	layout.stream_header = constant("class_InstructionStream__instruction_start__uintptr_t", 0);
	layout.code_header =
		version < 11 ? constant("class_Code__instruction_start__uintptr_t", 0) : 0;
	layout.code_data =
		constant("class_Code__deoptimization_data__FixedArray", version < 12 ? 16 : 8);
	layout.code_positions = layout.code_data + WORD;
	layout.literals_index = constant("DeoptimizationDataLiteralArrayIndex", 2);
	layout.inlinings_index = constant("DeoptimizationDataInliningPositionsIndex", 7);
	layout.function_script =
		constant("class_SharedFunctionInfo__script__Tagged_HeapObject_",
	                 constant("class_SharedFunctionInfo__script_or_debug_info__HeapObject", 0));
	layout.script_line_ends = constant("class_Script__line_ends__Object", 0);
	heap_facts.positions_have_two_flags = version >= 14;
	heap_facts.is_readable = layout.bytecode_header &&
	                         (layout.stream_header || layout.code_header) &&
	                         layout.function_script && layout.script_line_ends;
	find_bytecode_sizes(isolate);
}

static const uint8_t *address_in(tagged object, int64_t offset)
{
	return (const uint8_t *)(uintptr_t)(object - 1) + offset;
}

static tagged field(tagged object, int64_t offset)
{
	return *(const tagged *)address_in(object, offset);
}

static int32_t small_integer(tagged value)
{
	return (int32_t)(value >> 32);
}

static bool is_object(tagged value)
{
	return (value & (WORD - 1)) == 1 && value > WORD;
}

static int type_of(tagged value)
{
	return is_object(value) ? *(const uint16_t *)address_in(field(value, 0), MAP_INSTANCE_TYPE)
	                        : NO_TYPE - 1;
}

static size_t length_of(tagged array)
{
	return (uint32_t)small_integer(field(array, ARRAY_LENGTH));
}

static tagged element(tagged array, size_t index)
{
	return is_object(array) && index < length_of(array)
	               ? field(array, ARRAY_DATA + (int64_t)index * WORD)
	               : 0;
}

static struct bytes bytes_of(tagged array)
{
	int type = type_of(array);
	if (type != layout.type.byte_array && type != layout.type.trusted_byte_array)
		return (struct bytes){0};
	return (struct bytes){address_in(array, ARRAY_DATA), length_of(array)};
}

static struct code_tables tables_of_bytecode(tagged array)
{
	if (type_of(array) != layout.type.bytecode)
		return (struct code_tables){0};
	return (struct code_tables){
		.positions = bytes_of(field(array, layout.bytecode_positions)),
		.bytecode = {address_in(array, layout.bytecode_header), length_of(array)}};
}

struct code_tables heap_bytecode_tables(const uint8_t *start)
{
	return tables_of_bytecode((uintptr_t)start - layout.bytecode_header + 1);
}

struct code_tables heap_machine_code_tables(const uint8_t *start, bool is_sparkplug)
{
	tagged code = layout.code_header
	                      ? (uintptr_t)start - layout.code_header + 1
	                      : field((uintptr_t)start - layout.stream_header + 1, STREAM_CODE);
	if (type_of(code) != layout.type.code)
		return (struct code_tables){0};
	tagged data = field(code, layout.code_data);
	struct bytes table = bytes_of(field(code, layout.code_positions));
	if (!is_sparkplug)
		return (struct code_tables){.positions = table, .deoptimization_data = data};
	struct code_tables tables = tables_of_bytecode(data);
	tables.offsets = table;
	return table.data ? tables : (struct code_tables){0};
}

tagged heap_inlined_function(tagged deoptimization_data, tagged outermost, size_t inlining)
{
	struct {
		uint64_t call_position;
		int32_t literal; // Negative for the outermost function itself.
	} entry;
	struct bytes entries = bytes_of(element(deoptimization_data, layout.inlinings_index));
	if (inlining >= entries.size / sizeof(entry))
		return 0;
	memcpy(&entry, entries.data + inlining * sizeof(entry), sizeof(entry));
	if (entry.literal < 0)
		return outermost;
	tagged literals = element(deoptimization_data, layout.literals_index);
	tagged function = element(literals, (size_t)entry.literal) & ~(tagged)WEAK_BIT;
	return type_of(function) == layout.type.function ? function : 0;
}

tagged heap_script_of(tagged function)
{
	if (type_of(function) != layout.type.function)
		return 0;
	tagged script = field(function, layout.function_script);
	if (type_of(script) == layout.type.debug_info)
		script = field(script, DEBUG_INFO_SCRIPT);
	return type_of(script) == layout.type.script ? script : 0;
}

// The first line that ends at or after the character. It is mostly the previous answer or near it,
// so the search widens from there.
static size_t search_line_ends(const tagged *ends, size_t count, int64_t character)
{
	static __thread size_t previous;
	size_t low = previous < count ? previous : 0, high = low;
	for (size_t step = 1; low && small_integer(ends[low - 1]) >= character; step *= 2) {
		high = low;
		low -= step < low ? step : low;
	}
	for (size_t step = 1; high < count && small_integer(ends[high]) < character; step *= 2) {
		low = high + 1;
		high = step < count - high ? high + step : count;
	}
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (small_integer(ends[middle]) < character)
			low = middle + 1;
		else
			high = middle;
	}
	return previous = low;
}

// V8 has listed the script's line ends, to put a line into the code's name.
bool heap_find_line(tagged script, int64_t character, uint32_t *line, uint32_t *column)
{
	tagged ends = field(script, layout.script_line_ends);
	if (character < 0 || type_of(ends) != layout.type.fixed_array)
		return false;
	size_t low = search_line_ends((const tagged *)address_in(ends, ARRAY_DATA), length_of(ends),
	                              character);
	int64_t line_start = low ? small_integer(element(ends, low - 1)) + 1
	                         : -(int64_t)small_integer(field(script, SCRIPT_COLUMN_OFFSET));
	int64_t number = (int64_t)low + 1 + small_integer(field(script, SCRIPT_LINE_OFFSET));
	*line = number > 0 ? (uint32_t)number : 0;
	*column = character >= line_start ? (uint32_t)(character - line_start + 1) : 0;
	return low < length_of(ends);
}

enum {
	FIRST_NONSTRING_TYPE = 128,
	STRING_SHAPE_MASK = 7,
	STRING_SEQUENTIAL = 0,
	STRING_CONS = 1,
	STRING_EXTERNAL = 2,
	STRING_SLICED = 3,
	STRING_THIN = 5,
	STRING_ONE_BYTE = 8,
	STRING_UNCACHED = 16,
	STRING_LENGTH = 12,
	STRING_FIRST_FIELD = 16,
	STRING_SECOND_FIELD = 24,
};

static uint32_t string_length(tagged string)
{
	return *(const uint32_t *)address_in(string, STRING_LENGTH);
}

// Returns 0 if the characters are out of reach.
static uint32_t code_unit_at(tagged string, uint32_t index)
{
	for (;;) {
		int type = type_of(string), shape = type & STRING_SHAPE_MASK;
		const uint8_t *characters = address_in(string, STRING_FIRST_FIELD);
		if (shape == STRING_EXTERNAL && !(type & STRING_UNCACHED))
			characters = (const uint8_t *)(uintptr_t)field(string, STRING_SECOND_FIELD);
		else if (shape == STRING_EXTERNAL)
			return 0;
		if (shape == STRING_SEQUENTIAL || shape == STRING_EXTERNAL)
			return type & STRING_ONE_BYTE ? characters[index]
			                              : ((const uint16_t *)characters)[index];
		tagged part = field(string, STRING_FIRST_FIELD);
		if (shape == STRING_SLICED) {
			index += (uint32_t)small_integer(field(string, STRING_SECOND_FIELD));
		} else if (shape == STRING_CONS && index >= string_length(part)) {
			index -= string_length(part);
			part = field(string, STRING_SECOND_FIELD);
		}
		string = part;
	}
}

static char *put_utf8(char *text, uint32_t character)
{
	static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
	*text++ = (char)(lead[more] | character >> 6 * more);
	while (more--)
		*text++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return text;
}

// V8's own functions for this may allocate on its heap, which a code event must not do.
bool heap_read_string(tagged string, char *text, size_t size)
{
	if (!is_object(string) || type_of(string) >= FIRST_NONSTRING_TYPE)
		return false;
	char *end = text;
	for (uint32_t i = 0, length = string_length(string); i < length; i++) {
		uint32_t character = code_unit_at(string, i);
		if (character >> 10 == 0xd800 >> 10 && i + 1 < length)
			character = 0x10000 + ((character & 0x3ff) << 10) +
			            (code_unit_at(string, ++i) & 0x3ff);
		if (!character || (size_t)(end - text) + 4 >= size)
			return false;
		end = put_utf8(end, character);
	}
	*end = 0;
	return end > text;
}
