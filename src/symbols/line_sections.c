#include "symbols/line_sections.h"

#include <libdeflate.h>
#include <string.h>

enum {
	MAX_DEFLATE_RATIO = 1032
};

static const char *const wanted_names[] = {
	".debug_info",   ".debug_abbrev",   ".debug_aranges",    ".debug_addr",
	".debug_line",   ".debug_line_str", ".debug_str",        ".debug_str_offsets",
	".debug_ranges", ".debug_rnglists", ".gnu_debugaltlink",
};

enum {
	MAX_SECTIONS = COUNT_OF(wanted_names) + 1
};

struct wanted_section {
	Elf64_Shdr header; // As in the new image.
	const uint8_t *stored;
	size_t stored_size;
	bool is_packed;
};

static bool describe(const struct elf_image *file, const struct elf_section *section,
                     struct wanted_section *out)
{
	Elf64_Shdr header = section->header;
	if (header.sh_offset > file->size || header.sh_size > file->size - header.sh_offset)
		return false;
	*out = (struct wanted_section){header, file->data + header.sh_offset, header.sh_size,
	                               header.sh_flags & SHF_COMPRESSED};
	if (!out->is_packed)
		return true;
	Elf64_Chdr packing;
	if (header.sh_size < sizeof(packing))
		return false;
	memcpy(&packing, out->stored, sizeof(packing));
	out->stored += sizeof(packing);
	out->stored_size -= sizeof(packing);
	out->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	out->header.sh_size = packing.ch_size;
	return packing.ch_type == ELFCOMPRESS_ZLIB &&
	       packing.ch_size / MAX_DEFLATE_RATIO <= out->stored_size;
}

static bool unpack(const struct wanted_section *section, uint8_t *out)
{
	if (!section->is_packed)
		return memcpy(out, section->stored, section->stored_size);
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	if (!decompressor)
		exit_out_of_memory();
	bool is_whole =
		libdeflate_zlib_decompress(decompressor, section->stored, section->stored_size, out,
	                                   section->header.sh_size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(decompressor);
	return is_whole;
}

// The first is the table of the sections' names. NULL for one that the file lacks.
static const struct elf_section *find_wanted(const struct elf_image *file, size_t number)
{
	size_t names;
	if (number)
		return elf_image_section_named(file, wanted_names[number - 1]);
	return elf_getshdrstrndx(file->elf, &names) ? NULL : elf_image_section(file, names);
}

bool line_sections_unpack(const struct elf_image *file, struct elf_image *out)
{
	const struct elf_section *info = elf_image_section_named(file, ".debug_info");
	if (!info || !(info->header.sh_flags & SHF_COMPRESSED) ||
	    file->data[EI_CLASS] != ELFCLASS64 || file->data[EI_DATA] != ELFDATA2LSB)
		return false;
	// The image starts with these. Section 0 is always empty.
	struct {
		Elf64_Ehdr file;
		Elf64_Shdr sections[1 + MAX_SECTIONS];
	} headers = {0};
	struct wanted_section wanted[MAX_SECTIONS];
	size_t count = 0, size = sizeof(headers);
	for (size_t i = 0; i < MAX_SECTIONS; i++) {
		const struct elf_section *section = find_wanted(file, i);
		if (!section)
			continue;
		if (!describe(file, section, &wanted[count]))
			return false;
		wanted[count].header.sh_offset = size;
		size += wanted[count].header.sh_size;
		headers.sections[1 + count] = wanted[count].header;
		count++;
	}
	gelf_getehdr(file->elf, &headers.file);
	headers.file.e_phoff = headers.file.e_phnum = 0;
	headers.file.e_shoff = sizeof(headers.file);
	headers.file.e_shnum = (uint16_t)(1 + count);
	headers.file.e_shstrndx = 1;

	uint8_t *memory = memcpy(xmalloc(size), &headers, sizeof(headers));
	for (size_t i = 0; i < count; i++) {
		if (!unpack(&wanted[i], memory + wanted[i].header.sh_offset)) {
			free(memory);
			return false;
		}
	}
	error_destroy(elf_image_init_memory(out, memory, size));
	return out->elf;
}
