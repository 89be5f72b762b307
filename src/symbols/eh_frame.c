#include "symbols/eh_frame.h"

#include "base/containers/map.h"
#include "base/cursor.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
	FORMAT_MASK = 0x0f,
	BASE_MASK = 0x70
};

// libdw splits the section into entries, but leaves their addresses encoded. Its higher-level calls
// give the range of one row of unwind rules, never that of the whole function.
static uint64_t read_encoded(struct cursor *c, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(c);
	case DW_EH_PE_udata2:
		return cursor_u16(c);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(c);
	case DW_EH_PE_uleb128:
		return cursor_varint(c);
	default:
		c->overrun = true;
		return 0;
	}
}

// How the frame descriptions (FDEs) of this common entry (CIE) write addresses.
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	if (cie->augmentation[0] != 'z')
		return cie->augmentation[0] ? DW_EH_PE_omit : DW_EH_PE_absptr;
	struct cursor c = {.data = cie->augmentation_data, .size = cie->augmentation_data_size};
	const char *letter = cie->augmentation + 1;
	for (; *letter && *letter != 'R'; letter++) {
		if (*letter == 'P')
			read_encoded(&c, cursor_u8(&c));
		else if (*letter == 'L')
			cursor_u8(&c);
	}
	uint8_t encoding = *letter ? cursor_u8(&c) : DW_EH_PE_absptr;
	return c.overrun ? DW_EH_PE_omit : encoding;
}

// `address` is where the description's first field is loaded.
static void add_range(const Dwarf_FDE *fde, uint64_t address, uint8_t encoding, range_table *out)
{
	uint8_t base = encoding & BASE_MASK;
	if (base != DW_EH_PE_pcrel && base != DW_EH_PE_absptr)
		return;
	struct cursor c = {.data = fde->start, .size = (size_t)(fde->end - fde->start)};
	uint64_t start = (base == DW_EH_PE_pcrel ? address : 0) + read_encoded(&c, encoding);
	uint64_t size = read_encoded(&c, encoding);
	if (!c.overrun && size && size <= UINT32_MAX)
		vec_push(out, (struct address_range){.start = start, .size = (uint32_t)size});
}

void eh_frame_read_ranges(const struct elf_image *image, range_table *out)
{
	const struct elf_section *section = elf_image_section_named(image, ".eh_frame");
	Elf_Data *data = elf_section_data(section);
	if (!data || image->arch == ARCH_UNKNOWN)
		return;
	CLEANUP(id_map_deinit) struct id_map encodings = {0}; // By the offset of their CIE.
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off at = 0, next; !dwarf_next_cfi(image->data, data, true, at, &next, &entry);
	     at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			*id_map_slot(&encodings, at) = address_encoding(&entry.cie);
			continue;
		}
		uint32_t encoding = id_map_get(&encodings, entry.fde.CIE_pointer);
		uint64_t offset = (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
		if (encoding != NO_ID)
			add_range(&entry.fde, section->header.sh_addr + offset, (uint8_t)encoding,
			          out);
	}
	range_table_sort(out);
}
