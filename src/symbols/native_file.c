#include "symbols/native_file.h"

#include "symbols/dwarf_lines.h"
#include "symbols/eh_frame.h"
#include "symbols/elf_search.h"
#include "symbols/linkage.h"
#include "symbols/symbol_table.h"

#include <sys/auxv.h>

struct native_file {
	struct arena arena;
	const char *path, *symfs; // Either may be NULL.
	struct elf_image image;

	// Each of these is read on first use, by the function of the same name.
	struct elf_image debug_file;
	struct symbol_table symbols;
	range_table unwind_ranges;
	struct got got;
	struct dwarf_lines *lines;
	bool has_debug_file, has_symbols, has_unwind_ranges, has_got, has_lines;
};

static struct native_file *create(const struct elf_image *image)
{
	struct native_file *file = xcalloc(1, sizeof(*file));
	file->image = *image;
	return file;
}

struct error *native_file_open(const struct native_request *request, struct native_file **out)
{
	struct elf_image image;
	*out = NULL;
	TRY(elf_search_binary(request, &image));
	struct native_file *file = create(&image);
	file->path = arena_strdup(&file->arena, request->path);
	file->symfs = arena_strdup(&file->arena, request->symfs);
	*out = file;
	return NULL;
}

struct native_file *native_file_open_vdso(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number.
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	struct elf_image image;
	error_destroy(elf_image_init_copy(&image, header, size));
	return image.elf ? create(&image) : NULL;
}

void native_file_destroy(struct native_file *file)
{
	if (!file)
		return;
	dwarf_lines_destroy(file->lines);
	got_deinit(&file->got);
	vec_deinit(&file->unwind_ranges);
	symbol_table_deinit(&file->symbols);
	elf_image_deinit(&file->debug_file);
	elf_image_deinit(&file->image);
	arena_deinit(&file->arena);
	free(file);
}

static bool first_use(bool *used)
{
	bool first = !*used;
	*used = true;
	return first;
}

// The separate debug file. If there is none, the image is closed and so has no sections.
static const struct elf_image *debug_file(struct native_file *file)
{
	if (first_use(&file->has_debug_file))
		elf_search_debug_file(&file->image, file->path, file->symfs, &file->debug_file);
	return &file->debug_file;
}

static struct symbol_table *symbols(struct native_file *file)
{
	if (!first_use(&file->has_symbols))
		return &file->symbols;
	const struct elf_image *image = &file->image;
	if (!elf_image_section_of_type(image, SHT_SYMTAB) &&
	    elf_image_section_of_type(debug_file(file), SHT_SYMTAB))
		image = debug_file(file);
	symbol_table_init(&file->symbols, image,
	                  elf_image_section_of_type(image, SHT_SYMTAB)
	                          ?: elf_image_section_of_type(image, SHT_DYNSYM));
	return &file->symbols;
}

static const range_table *unwind_ranges(struct native_file *file)
{
	if (first_use(&file->has_unwind_ranges)) {
		// It takes megabytes, which need not be resident together with the symbols.
		elf_image_release(&file->image);
		eh_frame_read_ranges(&file->image, &file->unwind_ranges);
		elf_image_release(&file->image);
	}
	return &file->unwind_ranges;
}

static const struct got *got(struct native_file *file)
{
	if (first_use(&file->has_got))
		got_init(&file->got, &file->image);
	return &file->got;
}

static const struct elf_image *image_with_lines(struct native_file *file)
{
	// The second name is that of older toolchains for a compressed section.
	bool has_own = elf_image_section_named(&file->image, ".debug_info") ||
	               elf_image_section_named(&file->image, ".zdebug_info");
	return has_own ? &file->image : debug_file(file);
}

static struct dwarf_lines *lines(struct native_file *file)
{
	if (first_use(&file->has_lines) && image_with_lines(file)->elf)
		file->lines = dwarf_lines_create(image_with_lines(file), file->symfs);
	return file->lines;
}

void native_file_release_code(const struct native_file *file)
{
	elf_image_release_loaded(&file->image);
}

void native_file_release(const struct native_file *file)
{
	elf_image_release(&file->image);
	elf_image_release(&file->debug_file);
}

void native_file_forget(struct native_file *file)
{
	dwarf_lines_destroy(file->lines);
	file->lines = NULL;
	vec_deinit(&file->unwind_ranges);
	file->has_lines = file->has_unwind_ranges = false;
	native_file_release(file);
}

size_t native_file_packed_debug_size(struct native_file *file)
{
	const struct elf_section *info =
		elf_image_section_named(image_with_lines(file), ".debug_info");
	return info && info->header.sh_flags & SHF_COMPRESSED ? info->header.sh_size : 0;
}

const struct elf_image *native_file_image(const struct native_file *file)
{
	return &file->image;
}

enum arch native_file_arch(const struct native_file *file)
{
	return file->image.arch;
}

const struct build_id *native_file_build_id(const struct native_file *file)
{
	return &file->image.build_id;
}

bool native_file_address_of(const struct native_file *file, uint64_t file_offset, uint64_t *address)
{
	vec_each(segment, &file->image.segments) {
		if (range_holds(segment->offset, segment->size, file_offset)) {
			*address = segment->address + (file_offset - segment->offset);
			return true;
		}
	}
	return false;
}

bool native_file_code_mapping_address(const struct native_file *file, uint64_t file_offset,
                                      uint64_t size, uint64_t *address)
{
	vec_each(segment, &file->image.segments) {
		if (segment->is_executable &&
		    (range_holds(segment->offset, segment->size, file_offset) ||
		     range_holds(file_offset, size, segment->offset))) {
			*address = segment->address + (file_offset - segment->offset);
			return true;
		}
	}
	return false;
}

// Hand-written assembly often has symbols without a size. Such a label is taken to end where the
// unwind data shows that a function ends or the next begins.
static bool find_label(struct native_file *file, uint64_t address, struct native_symbol *out)
{
	if (!symbol_table_find_label(symbols(file), address, out))
		return false;
	const range_table *ranges = unwind_ranges(file);
	const struct address_range *around = range_table_find(ranges, out->address);
	size_t next = range_table_rank(ranges, out->address);
	if (around)
		out->size = MIN_OF(out->size, around->size - (out->address - around->start));
	else if (!symbols(file)->has_locals)
		return false;
	else if (next < ranges->count)
		out->size = MIN_OF(out->size, ranges->items[next].start - out->address);
	return range_holds(out->address, out->size, address);
}

bool native_file_symbol_at(struct native_file *file, uint64_t address, struct native_symbol *out)
{
	struct plt_entry entry;
	if (plt_entry_at(&file->image, address, &entry)) {
		const char *name = entry.slot ? native_file_slot_name(file, entry.slot) : NULL;
		*out = (struct native_symbol){entry.address, entry.size,
		                              name ? arena_printf(&file->arena, "%s@plt", name)
		                                   : NULL};
		return true;
	}
	if (symbol_table_find(symbols(file), address, out) || find_label(file, address, out))
		return true;
	const struct address_range *range = range_table_find(unwind_ranges(file), address);
	if (range)
		*out = (struct native_symbol){range->start, range->size};
	return range;
}

const char *native_file_namesake_mark(struct native_file *file, uint64_t address)
{
	return symbol_table_namesake_mark(symbols(file), address);
}

void native_file_each_alias(struct native_file *file, uint64_t address,
                            void (*visit)(const struct native_symbol *, void *), void *context)
{
	struct plt_entry entry;
	const struct got_slot *slot = plt_entry_at(&file->image, address, &entry)
	                                      ? got_find(got(file), entry.slot)
	                                      : NULL;
	symbol_table_each_alias(symbols(file), slot && !slot->name ? slot->resolver : address,
	                        visit, context);
}

void native_file_each_function(struct native_file *file,
                               void (*visit)(const struct native_symbol *, void *), void *context)
{
	symbol_table_each_function(symbols(file), visit, context);
}

const char *native_file_slot_name(struct native_file *file, uint64_t address)
{
	const struct got_slot *slot = got_find(got(file), address);
	if (!slot || slot->name)
		return slot ? slot->name : NULL;
	struct native_symbol resolver;
	bool found = symbol_table_find(symbols(file), slot->resolver, &resolver);
	return found && resolver.address == slot->resolver ? resolver.raw_name : NULL;
}

const uint8_t *native_file_bytes(const struct native_file *file, uint64_t address, uint64_t size)
{
	return elf_image_bytes(&file->image, address, size);
}

const uint8_t *native_file_constant(const struct native_file *file, uint64_t address, uint64_t size)
{
	vec_each(segment, &file->image.segments)
		if (address - segment->address < segment->size && !segment->is_writable)
			return native_file_bytes(file, address, size);
	return NULL;
}

void native_file_positions(struct native_file *file, uint64_t address, uint64_t size,
                           struct code *code)
{
	if (lines(file))
		dwarf_lines_positions(file->lines, address, size, code);
}
