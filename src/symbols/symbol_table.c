#include "symbols/symbol_table.h"

#include "base/containers/sort.h"
#include "base/text.h"

enum {
	MAX_ALIASES = 32, // A linker may fold thousands of identical functions into one.
	MAX_NESTED_SYMBOLS = 256, // How far back to look for a function around other symbols.
	VERSION_HIDDEN = 0x8000,
};

static const char *name_of(const struct symbol_table *table, const GElf_Sym *symbol)
{
	return elf_strptr(table->image->elf, table->names_section, symbol->st_name) ?: "";
}

static bool is_code(const struct symbol_table *table, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	const struct elf_section *section = elf_image_section(table->image, symbol->st_shndx);
	if (!section || !symbol->st_name || symbol->st_size > UINT32_MAX)
		return false;
	if (type == STT_FUNC || type == STT_GNU_IFUNC)
		return true;
	if (type != STT_NOTYPE || !(section->header.sh_flags & SHF_EXECINSTR))
		return false;
	// Arm's $x and $d only mark where code and data begin.
	const char *name = name_of(table, symbol);
	return name[0] != '$' && !starts_with(name, ".L");
}

void symbol_table_init(struct symbol_table *table, const struct elf_image *image,
                       const struct elf_section *section)
{
	*table = (struct symbol_table){.image = image, .entries = elf_section_data(section)};
	if (!table->entries)
		return;
	table->names_section = section->header.sh_link;
	table->has_locals = section->header.sh_type == SHT_SYMTAB;
	if (!table->has_locals)
		table->versions =
			elf_section_data(elf_image_section_of_type(image, SHT_GNU_versym));
	vec_reserve(&table->ranges, table->entries->d_size / sizeof(GElf_Sym));
	GElf_Sym symbol;
	for (int i = 1; i < INT32_MAX && gelf_getsym(table->entries, i, &symbol); i++) {
		table->entry_count = (uint32_t)i + 1;
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			vec_push(&table->files, (uint32_t)i);
		else if (is_code(table, &symbol))
			vec_push(&table->ranges,
			         (struct address_range){symbol.st_value, (uint32_t)symbol.st_size,
			                                (uint32_t)i});
	}
	range_table_sort(&table->ranges);
}

void symbol_table_deinit(struct symbol_table *table)
{
	vec_deinit(&table->ranges);
	vec_deinit(&table->files);
	arena_deinit(&table->names);
	namesakes_deinit(&table->namesakes);
}

static GElf_Sym symbol_of(const struct symbol_table *table, const struct address_range *range)
{
	GElf_Sym symbol = {0};
	gelf_getsym(table->entries, (int)range->item, &symbol);
	return symbol;
}

static bool is_old_version(const struct symbol_table *table, uint32_t index, const char *name)
{
	GElf_Versym version;
	if (table->versions && gelf_getversym(table->versions, (int)index, &version))
		return version & VERSION_HIDDEN;
	const char *at = strchr(name, '@');
	return at && at[1] != '@';
}

// Higher for the name that a programmer would have called: malloc, not __libc_malloc. Like perf,
// settles a tie by length.
static uint64_t alias_merit(const struct symbol_table *table, const struct address_range *range)
{
	GElf_Sym symbol = symbol_of(table, range);
	const char *name = name_of(table, &symbol);
	int binding = GELF_ST_BIND(symbol.st_info);
	uint64_t merit = name[0] != '\0';
	merit = merit << 1 | (GELF_ST_TYPE(symbol.st_info) != STT_NOTYPE);
	merit = merit << 1 | (binding != STB_LOCAL);
	merit = merit << 1 | !is_old_version(table, range->item, name);
	merit = merit << 1 | !(starts_with(name, "__GI_") || strstr(name, ".localalias"));
	merit = merit << 8 | (UINT8_MAX - MIN_OF(strspn(name, "_"), UINT8_MAX));
	merit = merit << 1 | (binding != STB_WEAK);
	return merit << 32 | (uint32_t)strcspn(name, "@");
}

// Chooses among the symbols that start where `last` does and are at least `min_size` long.
static const struct address_range *best_alias(const struct symbol_table *table, size_t last,
                                              uint64_t min_size)
{
	const struct address_range *ranges = table->ranges.items, *best = NULL;
	// Most functions have only one name, and reading names is the slowest part of a lookup.
	if ((!last || ranges[last - 1].start != ranges[last].start) &&
	    ranges[last].size >= min_size)
		return &ranges[last];
	uint64_t best_merit = 0;
	for (size_t i = last + 1; i-- && ranges[i].start == ranges[last].start;) {
		if (ranges[i].size < min_size)
			continue;
		uint64_t merit = alias_merit(table, &ranges[i]);
		if (merit >= best_merit) {
			best = &ranges[i];
			best_merit = merit;
		}
	}
	return best;
}

static struct native_symbol describe(struct symbol_table *table, const struct address_range *range)
{
	GElf_Sym symbol = symbol_of(table, range);
	const char *name = name_of(table, &symbol);
	const char *at = strchr(name, '@');
	const char *version = at ? strstr(at, "@@") ?: strstr(at, "@GLIBC") : NULL;
	if (version)
		name = arena_strndup(&table->names, name, (size_t)(version - name));
	return (struct native_symbol){range->start, range->size, name[0] ? name : NULL};
}

bool symbol_table_find(struct symbol_table *table, uint64_t address, struct native_symbol *out)
{
	size_t rank = range_table_rank(&table->ranges, address);
	for (size_t i = rank; i-- && rank - i <= MAX_NESTED_SYMBOLS;) {
		const struct address_range *range = &table->ranges.items[i];
		if (range_holds(range->start, range->size, address)) {
			*out = describe(table, best_alias(table, i, address - range->start + 1));
			return true;
		}
	}
	return false;
}

bool symbol_table_find_label(struct symbol_table *table, uint64_t address,
                             struct native_symbol *out)
{
	size_t rank = range_table_rank(&table->ranges, address);
	// A label inside a function must not name the code after that function.
	if (!rank || symbol_table_find(table, table->ranges.items[rank - 1].start, out))
		return false;
	const struct address_range *label = best_alias(table, rank - 1, 0);
	const GElf_Shdr *section =
		&elf_image_section(table->image, symbol_of(table, label).st_shndx)->header;
	if (label->start < section->sh_addr ||
	    !range_holds(section->sh_addr, section->sh_size, address))
		return false;
	*out = describe(table, label);
	out->size = section->sh_size - (label->start - section->sh_addr);
	if (rank < table->ranges.count)
		out->size = MIN_OF(out->size, table->ranges.items[rank].start - label->start);
	return true;
}

// "" unless the symbol is local. An STT_FILE entry comes before the local symbols of its file.
static const char *source_file_of(const struct symbol_table *table, uint32_t index)
{
	size_t before = COUNT_LEADING(i, table->files.count, table->files.items[i] < index);
	GElf_Sym symbol, file;
	return before && gelf_getsym(table->entries, (int)index, &symbol) &&
	                       GELF_ST_BIND(symbol.st_info) == STB_LOCAL &&
	                       gelf_getsym(table->entries, (int)table->files.items[before - 1],
	                                   &file)
	               ? path_base_name(name_of(table, &file))
	               : "";
}

static void find_namesakes(struct symbol_table *table)
{
	CLEANUP(namesake_filter_deinit) struct namesake_filter filter;
	namesake_filter_init(&filter, table->entry_count);
	// In the order of the file, where the names follow each other.
	GElf_Sym entry;
	for (uint32_t i = 1; i < table->entry_count; i++)
		if (gelf_getsym(table->entries, (int)i, &entry) && is_code(table, &entry))
			namesake_filter_add(&filter, i, name_of(table, &entry));
	AUTO_VEC VEC(struct namesake) functions = {0};
	vec_each(range, &table->ranges) {
		if (!namesake_filter_passes(&filter, range->item))
			continue;
		GElf_Sym symbol = symbol_of(table, range);
		const char *name = name_of(table, &symbol);
		// Rust's files are named anew in each build.
		const char *origin = is_old_version(table, range->item, name) ? "old version"
		                     : has_rust_hash(name)                    ? ""
		                                           : source_file_of(table, range->item);
		vec_push(&functions, (struct namesake){range->start, name, origin});
	}
	namesakes_init(&table->namesakes, functions.items, functions.count);
	table->has_namesakes = true;
}

const char *symbol_table_namesake_mark(struct symbol_table *table, uint64_t address)
{
	size_t rank = range_table_rank(&table->ranges, address);
	if (!rank || table->ranges.items[rank - 1].start != address)
		return NULL;
	const struct address_range *range =
		best_alias(table, rank - 1, 1) ?: best_alias(table, rank - 1, 0);
	GElf_Sym symbol = symbol_of(table, range);
	const char *name = name_of(table, &symbol);
	// C++ has a second destructor that also frees the object, and both demangle alike.
	if (starts_with(name, "_ZN") && ends_with(name, "D0Ev"))
		return "deleting";
	// The linker lets only one global symbol have a name, so most need no search.
	if (GELF_ST_BIND(symbol.st_info) != STB_LOCAL && !has_rust_hash(name) &&
	    !is_old_version(table, range->item, name))
		return NULL;
	if (!table->has_namesakes)
		find_namesakes(table);
	return namesakes_mark(&table->namesakes, address, name);
}

void symbol_table_each_alias(struct symbol_table *table, uint64_t address,
                             void (*visit)(const struct native_symbol *, void *), void *context)
{
	size_t rank = range_table_rank(&table->ranges, address);
	for (size_t i = rank;
	     i-- && table->ranges.items[i].start == address && rank - i <= MAX_ALIASES;) {
		struct native_symbol alias = describe(table, &table->ranges.items[i]);
		if (alias.raw_name)
			visit(&alias, context);
	}
}

void symbol_table_each_function(struct symbol_table *table,
                                void (*visit)(const struct native_symbol *, void *), void *context)
{
	vec_each(range, &table->ranges) {
		GElf_Sym symbol = symbol_of(table, range);
		struct native_symbol function = describe(table, range);
		if (function.size && function.raw_name &&
		    GELF_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC &&
		    !is_old_version(table, range->item, name_of(table, &symbol)))
			visit(&function, context);
	}
}
