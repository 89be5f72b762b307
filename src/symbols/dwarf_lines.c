#include "symbols/dwarf_lines.h"

#include "base/containers/map.h"
#include "base/text.h"
#include "symbols/elf_search.h"
#include "symbols/line_sections.h"
#include "symbols/range_table.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

enum {
	MAX_DIE_DEPTH = 256,
	MAX_FUNCTION_SIZE = 16 << 20,
};

// Entries of the debug information, found by the code that they cover.
struct die_index {
	VEC(Dwarf_Die) dies;
	range_table ranges;
};

struct dwarf_lines {
	Dwarf *dwarf, *supplement;
	struct elf_image unpacked, supplement_image; // Either may be closed.
	struct die_index units;
	bool has_all_units;
	struct id_map functions_by_unit; // By the address of the unit's entry.
	VEC(struct die_index) functions;
};

// A function, or a copy of one inlined into its parent.
struct scope {
	uint32_t parent; // NO_ID for the outermost.
	uint32_t depth; // From 1.
	const char *function;
	const char *call_file;
	uint32_t call_line;
};

// What is known about one byte of code.
struct byte_origin {
	const char *file;
	uint32_t line;
	uint32_t scope; // Or NO_ID.
};

struct query {
	uint64_t address, size;
	Dwarf_Die *unit;
	struct arena *arena;
	struct byte_origin *origins;
	VEC(struct scope) scopes;
	// The copies in `arena` of libdw's strings, by address.
	struct id_map copy_ids;
	VEC(const char *) copies;
};

static void index_die(struct die_index *index, Dwarf_Die *die)
{
	size_t before = index->ranges.count;
	Dwarf_Addr base, start, end;
	// The linker leaves the code that it discarded at address 0.
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end && end - start <= UINT32_MAX)
			vec_push(&index->ranges,
			         (struct address_range){start, (uint32_t)(end - start),
			                                (uint32_t)index->dies.count});
	if (index->ranges.count > before)
		vec_push(&index->dies, *die);
}

static void die_index_deinit(struct die_index *index)
{
	vec_deinit(&index->dies);
	vec_deinit(&index->ranges);
}

static void index_units(struct dwarf_lines *lines)
{
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		if (die.addr)
			index_die(&lines->units, &die);
	range_table_sort(&lines->units.ranges);
	lines->has_all_units = true;
}

// libdw asks .debug_aranges, which spares reading every unit, but which clang leaves out.
static bool find_unit(struct dwarf_lines *lines, uint64_t address, Dwarf_Die *out)
{
	if (dwarf_addrdie(lines->dwarf, address, out) && dwarf_haspc(out, address) == 1)
		return true;
	if (!lines->has_all_units)
		index_units(lines);
	const struct address_range *unit = range_table_find(&lines->units.ranges, address);
	if (unit)
		*out = lines->units.dies.items[unit->item];
	return unit;
}

// Empty until it is first needed.
static struct die_index *functions_of(struct dwarf_lines *lines, const Dwarf_Die *unit)
{
	uint32_t *slot = id_map_slot(&lines->functions_by_unit, (uintptr_t)unit->addr);
	if (*slot == NO_ID) {
		*slot = (uint32_t)lines->functions.count;
		vec_push(&lines->functions, (struct die_index){0});
	}
	return &lines->functions.items[*slot];
}

// Visits the entries below `parent` in order. `visit` gives the value to pass to an entry's
// children. `last` is the last entry seen: corrupt sibling links must not lead to one twice.
struct die_walk {
	uint32_t (*visit)(void *context, Dwarf_Die *die, uint32_t inherited);
	void *context;
	const void *last;
};

static void walk_children(struct die_walk *walk, Dwarf_Die *parent, uint32_t inherited,
                          unsigned depth)
{
	Dwarf_Die die;
	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		if ((uintptr_t)die.addr <= (uintptr_t)walk->last)
			return;
		walk->last = die.addr;
		walk_children(walk, &die, walk->visit(walk->context, &die, inherited), depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static uint32_t index_function(void *index, Dwarf_Die *die, uint32_t inherited)
{
	if (dwarf_tag(die) == DW_TAG_subprogram)
		index_die(index, die);
	return inherited;
}

// Left to itself, libdw would open whatever path the file names.
static bool attach_supplement(struct dwarf_lines *lines, const struct elf_image *image,
                              const char *symfs)
{
	const char *name;
	const void *id_bytes;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &name, &id_bytes);
	if (id_size <= 0)
		return true;
	struct build_id id;
	build_id_set(&id, id_bytes, (size_t)id_size);
	if (!elf_search_supplement(image, name, &id, symfs, &lines->supplement_image))
		return false;
	lines->supplement = dwarf_begin_elf(lines->supplement_image.elf, DWARF_C_READ, NULL);
	if (!lines->supplement ||
	    dwelf_dwarf_gnu_debugaltlink(lines->supplement, &name, &id_bytes) > 0)
		return false;
	dwarf_setalt(lines->dwarf, lines->supplement);
	return true;
}

struct dwarf_lines *dwarf_lines_create(const struct elf_image *image, const char *symfs)
{
	struct dwarf_lines *lines = xcalloc(1, sizeof(*lines));
	Elf *elf = line_sections_unpack(image, &lines->unpacked) ? lines->unpacked.elf : image->elf;
	lines->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!lines->dwarf || !attach_supplement(lines, image, symfs)) {
		dwarf_lines_destroy(lines);
		return NULL;
	}
	elf_image_release(image);
	return lines;
}

void dwarf_lines_destroy(struct dwarf_lines *lines)
{
	if (!lines)
		return;
	vec_each(functions, &lines->functions)
		die_index_deinit(functions);
	vec_deinit(&lines->functions);
	id_map_deinit(&lines->functions_by_unit);
	die_index_deinit(&lines->units);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->supplement);
	elf_image_deinit(&lines->unpacked);
	elf_image_deinit(&lines->supplement_image);
	free(lines);
}

static const char *unit_path(struct query *query, const char *path)
{
	Dwarf_Attribute attribute;
	const char *directory =
		dwarf_formstring(dwarf_attr(query->unit, DW_AT_comp_dir, &attribute));
	if (path[0] == '/' || !directory || starts_with(path, directory))
		return arena_strdup(query->arena, path);
	return arena_printf(query->arena, "%s/%s", directory, path);
}

static const char *function_name(struct query *query, const char *name)
{
	return arena_strdup(query->arena, demangle(name, query->arena));
}

static const char *keep(struct query *query, const char *text,
                        const char *(*convert)(struct query *, const char *))
{
	if (!text)
		return NULL;
	uint32_t *id = id_map_slot(&query->copy_ids, (uintptr_t)text);
	if (*id == NO_ID) {
		*id = (uint32_t)query->copies.count;
		vec_push(&query->copies, convert(query, text));
	}
	return query->copies.items[*id];
}

static uint64_t clamped_offset(const struct query *query, uint64_t address)
{
	return address < query->address ? 0 : MIN_OF(address - query->address, query->size);
}

static uint64_t line_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

static void mark_lines(struct query *query)
{
	Dwarf_Lines *rows;
	size_t count;
	if (dwarf_getsrclines(query->unit, &rows, &count))
		return;
	for (size_t i = 0; i + 1 < count; i++) {
		uint64_t start = clamped_offset(query, line_address(rows, i));
		uint64_t end = clamped_offset(query, line_address(rows, i + 1));
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		bool ends_sequence;
		int line;
		if (start >= end || dwarf_lineendsequence(row, &ends_sequence) || ends_sequence ||
		    dwarf_lineno(row, &line))
			continue;
		const char *file = keep(query, dwarf_linesrc(row, NULL, NULL), unit_path);
		for (uint64_t offset = start; offset < end; offset++) {
			query->origins[offset].file = file;
			query->origins[offset].line = (uint32_t)line;
		}
	}
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *out)
{
	Dwarf_Attribute attribute;
	return !dwarf_formudata(dwarf_attr(die, name, &attribute), out);
}

static struct scope read_scope(struct query *query, Dwarf_Die *die, uint32_t parent)
{
	// Only a mangled name says more than the plain one, by giving the class and namespace.
	const char *name = text_attribute(die, DW_AT_linkage_name);
	if (!name || !(starts_with(name, "_Z") || starts_with(name, "_R")))
		name = text_attribute(die, DW_AT_name);
	struct scope scope = {
		.parent = parent,
		.depth = parent == NO_ID ? 1 : query->scopes.items[parent].depth + 1,
		.function = keep(query, name, function_name),
	};
	Dwarf_Word number;
	Dwarf_Files *files;
	if (number_attribute(die, DW_AT_call_line, &number))
		scope.call_line = (uint32_t)number;
	if (number_attribute(die, DW_AT_call_file, &number) &&
	    !dwarf_getsrcfiles(query->unit, &files, NULL))
		scope.call_file = keep(query, dwarf_filesrc(files, number, NULL, NULL), unit_path);
	return scope;
}

static uint32_t mark_scope(struct query *query, Dwarf_Die *die, uint32_t parent)
{
	uint32_t id = (uint32_t)query->scopes.count;
	vec_push(&query->scopes, read_scope(query, die, parent));
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		for (uint64_t i = clamped_offset(query, start); i < clamped_offset(query, end); i++)
			query->origins[i].scope = id;
	return id;
}

static uint32_t mark_inlined(void *query, Dwarf_Die *die, uint32_t parent)
{
	return dwarf_tag(die) == DW_TAG_inlined_subroutine ? mark_scope(query, die, parent)
	                                                   : parent;
}

static void mark_scopes(struct query *query, struct die_index *functions)
{
	if (!functions->dies.count) {
		struct die_walk walk = {.visit = index_function, .context = functions};
		walk_children(&walk, query->unit, 0, 0);
		range_table_sort(&functions->ranges);
	}
	const struct address_range *range = range_table_find(&functions->ranges, query->address);
	if (!range)
		return;
	Dwarf_Die *function = &functions->dies.items[range->item];
	struct die_walk walk = {.visit = mark_inlined, .context = query};
	walk_children(&walk, function, mark_scope(query, function, NO_ID), 0);
}

static struct source_position position_at(const struct query *query, uint32_t offset)
{
	const struct byte_origin *origin = &query->origins[offset];
	const struct scope *scopes = query->scopes.items;
	uint32_t id = origin->scope;
	if (!origin->file)
		return (struct source_position){.offset = offset};
	uint32_t count = id == NO_ID ? 1 : scopes[id].depth;
	struct source_frame *frames = arena_new(query->arena, struct source_frame, count);
	frames[0] = (struct source_frame){NULL, origin->file, origin->line, UNKNOWN_COUNT};
	for (uint32_t i = 0; id != NO_ID; i++, id = scopes[id].parent) {
		frames[i].function = scopes[id].function;
		if (i + 1 < count)
			frames[i + 1] = (struct source_frame){NULL, scopes[id].call_file,
			                                      scopes[id].call_line, UNKNOWN_COUNT};
	}
	return (struct source_position){offset, count, frames};
}

static void collect_positions(const struct query *query, struct code *code)
{
	AUTO_VEC VEC(struct source_position) positions = {0};
	struct byte_origin previous = {0};
	for (uint32_t offset = 0; offset < query->size; offset++) {
		struct byte_origin origin = query->origins[offset];
		if (origin.file != previous.file ||
		    (origin.file &&
		     (origin.line != previous.line || origin.scope != previous.scope)))
			vec_push(&positions, position_at(query, offset));
		previous = origin;
	}
	if (!positions.count)
		return;
	code->positions = arena_copy(&code->arena, positions.items,
	                             positions.count * sizeof(struct source_position));
	code->position_count = positions.count;
}

void dwarf_lines_positions(struct dwarf_lines *lines, uint64_t address, uint64_t size,
                           struct code *code)
{
	Dwarf_Die unit;
	if (!size || size > MAX_FUNCTION_SIZE || !find_unit(lines, address, &unit))
		return;
	struct query query = {
		.address = address,
		.size = size,
		.unit = &unit,
		.arena = &code->arena,
		.origins = xcalloc(size, sizeof(struct byte_origin)),
	};
	for (uint64_t offset = 0; offset < size; offset++)
		query.origins[offset].scope = NO_ID;
	mark_lines(&query);
	mark_scopes(&query, functions_of(lines, &unit));
	collect_positions(&query, code);
	free(query.origins);
	vec_deinit(&query.scopes);
	vec_deinit(&query.copies);
	id_map_deinit(&query.copy_ids);
}
