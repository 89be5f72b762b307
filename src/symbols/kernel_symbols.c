#include "symbols/kernel_symbols.h"

#include "base/cursor.h"
#include "base/text.h"
#include "symbols/elf_image.h"
#include "symbols/namesakes.h"
#include "symbols/range_table.h"

#include <ctype.h>
#include <stdio.h>
#include <stdio_ext.h>

enum {
	// kallsyms has no sizes. A greater distance to the next symbol is taken for a gap between
	// modules.
	MAX_KERNEL_FUNCTION_SIZE = 1 << 18,
	READ_SIZE = 1 << 16,
};

struct kernel_symbols {
	range_table ranges; // An item is an offset into `names`, or NO_ID for what is not code.
	struct buffer names; // Each is followed by that of its module, which may be empty.
	struct namesakes namesakes;
};

// Unlike strtoull, it knows no locale, sign or prefix, and is several times faster.
static uint64_t read_address(const char **text)
{
	uint64_t address = 0;
	for (; isxdigit((unsigned char)**text); ++*text)
		address = address << 4 | (uint64_t)((**text & 0xf) + 9 * (**text >> 6));
	return address;
}

// A line is "ADDRESS TYPE NAME[\t[MODULE]]". False if it shows that addresses are hidden.
static bool add_line(struct kernel_symbols *symbols, const char *line)
{
	struct address_range range = {.start = read_address(&line), .item = NO_ID};
	if (line[0] != ' ' || !line[1] || line[2] != ' ')
		return true;
	const char *name = line + 3;
	bool is_code = tolower(line[1]) == 't' || tolower(line[1]) == 'w';
	if (!range.start)
		return !is_code;
	if (is_code && !starts_with(name, "_etext") && !starts_with(name, "_einittext")) {
		range.item = (uint32_t)symbols->names.size;
		size_t length = strcspn(name, "\t\n");
		const char *module = name + length + strspn(name + length, "\t[");
		buffer_append(&symbols->names, name, length);
		buffer_putc(&symbols->names, '\0');
		buffer_append(&symbols->names, module, strcspn(module, "]\n"));
		buffer_putc(&symbols->names, '\0');
	}
	vec_push(&symbols->ranges, range);
	return true;
}

// Hundreds of names, such as "m_show", belong to several static functions.
static void find_namesakes(struct kernel_symbols *symbols)
{
	const struct address_range *ranges = symbols->ranges.items;
	CLEANUP(namesake_filter_deinit) struct namesake_filter filter;
	namesake_filter_init(&filter, symbols->ranges.count);
	for (size_t i = 0; i < symbols->ranges.count; i++)
		if (ranges[i].item != NO_ID)
			namesake_filter_add(&filter, i, symbols->names.data + ranges[i].item);
	AUTO_VEC VEC(struct namesake) functions = {0};
	vec_each(range, &symbols->ranges) {
		if (range->item == NO_ID ||
		    !namesake_filter_passes(&filter, (size_t)(range - ranges)))
			continue;
		const char *name = symbols->names.data + range->item;
		vec_push(&functions,
		         (struct namesake){range->start, name, name + strlen(name) + 1});
	}
	namesakes_init(&symbols->namesakes, functions.items, functions.count);
}

struct kernel_symbols *kernel_symbols_read(const char *path, const atomic_bool *give_up)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return NULL;
	AUTO_FREE char *read_buffer = xmalloc(READ_SIZE);
	setvbuf(file, read_buffer, _IOFBF, READ_SIZE);
	__fsetlocking(file, FSETLOCKING_BYCALLER);
	struct kernel_symbols *symbols = xcalloc(1, sizeof(*symbols));
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	bool is_usable = true;
	while (is_usable && getline(&line, &capacity, file) > 0)
		is_usable = add_line(symbols, line) && !(give_up && *give_up);
	fclose(file);
	if (!is_usable || !symbols->ranges.count) {
		kernel_symbols_destroy(symbols);
		return NULL;
	}
	range_table_sort(&symbols->ranges);
	find_namesakes(symbols);
	return symbols;
}

struct kernel_symbols *kernel_symbols_create(const atomic_bool *give_up)
{
	return kernel_symbols_read("/proc/kallsyms", give_up);
}

bool kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address,
                         struct native_symbol *out)
{
	const struct address_range *ranges = symbols->ranges.items;
	size_t rank = range_table_rank(&symbols->ranges, address);
	if (!rank || rank == symbols->ranges.count)
		return false;
	uint64_t start = ranges[rank - 1].start, size = ranges[rank].start - start;
	if (size > MAX_KERNEL_FUNCTION_SIZE)
		return false;
	// Of several names for one address the last is taken, as perf does.
	for (size_t i = rank; i-- && ranges[i].start == start;) {
		if (ranges[i].item != NO_ID) {
			*out = (struct native_symbol){start, size,
			                              symbols->names.data + ranges[i].item};
			return true;
		}
	}
	return false;
}

const char *kernel_symbols_mark(const struct kernel_symbols *symbols,
                                const struct native_symbol *symbol)
{
	return namesakes_mark(&symbols->namesakes, symbol->address, symbol->raw_name);
}

void kernel_symbols_destroy(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	vec_deinit(&symbols->ranges);
	buffer_deinit(&symbols->names);
	namesakes_deinit(&symbols->namesakes);
	free(symbols);
}

static const uint8_t *take_padded(struct cursor *c, uint64_t size)
{
	return cursor_take(c, (size + 3) / 4 * 4);
}

bool kernel_build_id(struct build_id *out)
{
	FILE *file = fopen("/sys/kernel/notes", "re");
	if (!file)
		return false;
	uint8_t notes[4096];
	struct cursor c = {.data = notes, .size = fread(notes, 1, sizeof(notes), file)};
	fclose(file);
	while (cursor_left(&c)) {
		uint32_t name_size = cursor_u32(&c), size = cursor_u32(&c), type = cursor_u32(&c);
		const uint8_t *name = take_padded(&c, name_size), *content = take_padded(&c, size);
		if (content && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4)) {
			build_id_set(out, content, size);
			return true;
		}
	}
	return false;
}
