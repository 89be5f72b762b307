#include "symbols/eh_frame.h"

#include "base/cursor.h"
#include "base/map.h"

#include <dwarf.h>

enum {
	FORMAT_MASK = 0x0f,
	BASE_MASK = 0x70
};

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

// How the descriptions that share this common entry write addresses; DW_EH_PE_omit if unknown.
static uint8_t read_address_encoding(struct cursor *c)
{
	uint8_t version = cursor_u8(c);
	const char *augmentation = cursor_string(c);
	if (augmentation[0] != 'z')
		return augmentation[0] ? DW_EH_PE_omit : DW_EH_PE_absptr;
	cursor_varint(c); // Code alignment.
	cursor_varint(c); // Data alignment.
	if (version == 1) // The return address register.
		cursor_u8(c);
	else
		cursor_varint(c);
	cursor_varint(c); // The augmentation data's length.
	for (const char *letter = augmentation + 1; *letter && *letter != 'R'; letter++) {
		if (*letter == 'P')
			read_encoded(c, cursor_u8(c));
		else if (*letter == 'L')
			cursor_u8(c);
	}
	uint8_t encoding = strchr(augmentation, 'R') ? cursor_u8(c) : DW_EH_PE_absptr;
	return c->overrun ? DW_EH_PE_omit : encoding;
}

static void read_description(struct cursor *c, uint64_t entry_address, uint8_t encoding,
                             range_table *out)
{
	uint8_t base = encoding & BASE_MASK;
	if (base != DW_EH_PE_pcrel && base != DW_EH_PE_absptr)
		return;
	uint64_t start = base == DW_EH_PE_pcrel ? entry_address + c->pos : 0;
	start += read_encoded(c, encoding);
	uint64_t size = read_encoded(c, encoding);
	if (!c->overrun && size && size <= UINT32_MAX)
		vec_push(out, (struct address_range){.start = start, .size = (uint32_t)size});
}

void eh_frame_read_ranges(const struct elf_image *image, range_table *out)
{
	const struct elf_section *section = elf_image_section_named(image, ".eh_frame");
	const Elf_Data *data = elf_section_data(section);
	if (!data || image->arch == ARCH_UNKNOWN)
		return;
	CLEANUP(id_map_deinit) struct id_map encodings = {0}; // By their common entry's offset.
	struct cursor c = {.data = data->d_buf, .size = data->d_size};
	while (cursor_left(&c)) {
		size_t start = c.pos, body = start + sizeof(uint32_t);
		struct cursor entry = cursor_slice(&c, cursor_u32(&c));
		uint32_t distance_to_common = cursor_u32(&entry);
		if (entry.overrun)
			continue;
		if (!distance_to_common) {
			*id_map_slot(&encodings, start) = read_address_encoding(&entry);
			continue;
		}
		uint32_t encoding = id_map_get(&encodings, body - distance_to_common);
		if (encoding != NO_ID)
			read_description(&entry, section->header.sh_addr + body, (uint8_t)encoding,
			                 out);
	}
	range_table_sort(out);
}
