#include "symbols/linkage.h"

#include "base/cursor.h"
#include "base/text.h"
#include "symbols/range_table.h"

enum {
	PLT_ENTRY_SIZE = 16,
	ARM64_PLT_HEADER_SIZE = 32,
	ARM64_GUARDED_ENTRY_SIZE = 24, // With branch target or pointer authentication instructions.
};

static bool skip_bytes(struct cursor *c, const char *bytes)
{
	size_t size = strlen(bytes);
	return cursor_left(c) >= size && !memcmp(c->data + c->pos, bytes, size) &&
	       cursor_take(c, size);
}

static uint64_t x86_slot(struct cursor code, uint64_t address)
{
	skip_bytes(&code, "\xf3\x0f\x1e\xfa"); // endbr64
	if (skip_bytes(&code, "\x41\xbb")) // mov r11d, index
		cursor_u32(&code);
	skip_bytes(&code, "\xf2"); // bnd
	if (!skip_bytes(&code, "\xff\x25")) // jmp [rip + distance]
		return 0;
	int32_t distance = (int32_t)cursor_u32(&code);
	return code.overrun ? 0 : address + code.pos + (uint64_t)distance;
}

static uint64_t arm64_slot(struct cursor code, uint64_t address)
{
	if (skip_bytes(&code, "\x5f\x24\x03\xd5")) // bti c
		address += 4;
	uint32_t adrp = cursor_u32(&code), ldr = cursor_u32(&code);
	// adrp x16, page; ldr x17, [x16, offset]
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages = (pages ^ 0x100000) - 0x100000;
	return (((address >> 12) + pages) << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

static uint64_t slot_of(const struct elf_image *image, uint64_t address, uint64_t size)
{
	struct cursor code = {.data = elf_image_bytes(image, address, size), .size = size};
	if (!code.data)
		return 0;
	return image->arch == ARCH_ARM64 ? arm64_slot(code, address) : x86_slot(code, address);
}

// Linkers leave sh_entsize unset or wrong, so the entries themselves tell their spacing.
static uint64_t entry_size(const struct elf_image *image, uint64_t first)
{
	if (image->arch == ARCH_X86_64) {
		const uint8_t *code = elf_image_bytes(image, first, 8);
		bool is_jump_and_nop =
			code && !memcmp(code, "\xff\x25", 2) && !memcmp(code + 6, "\x66\x90", 2);
		return is_jump_and_nop ? 8 : PLT_ENTRY_SIZE;
	}
	const uint8_t *last = elf_image_bytes(image, first + PLT_ENTRY_SIZE - 4, 4);
	bool ends_in_branch = last && !memcmp(last, "\x20\x02\x1f\xd6", 4); // br x17
	return ends_in_branch ? PLT_ENTRY_SIZE : ARM64_GUARDED_ENTRY_SIZE;
}

static struct plt_entry entry_in(const struct elf_image *image, const GElf_Shdr *plt,
                                 uint64_t address)
{
	uint64_t first = plt->sh_addr;
	if (image->arch == ARCH_ARM64 && !slot_of(image, first, PLT_ENTRY_SIZE)) {
		first += ARM64_PLT_HEADER_SIZE;
		if (address < first)
			return (struct plt_entry){plt->sh_addr, ARM64_PLT_HEADER_SIZE};
	}
	uint64_t size = entry_size(image, first), start = address - (address - first) % size;
	return (struct plt_entry){start, size, slot_of(image, start, size)};
}

bool plt_entry_at(const struct elf_image *image, uint64_t address, struct plt_entry *out)
{
	if (image->arch == ARCH_UNKNOWN)
		return false;
	vec_each(section, &image->sections) {
		if (range_holds(section->header.sh_addr, section->header.sh_size, address) &&
		    (starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt"))) {
			*out = entry_in(image, &section->header, address);
			return true;
		}
	}
	return false;
}

static void add_slot(struct got *got, uint64_t address, struct got_slot slot)
{
	*id_map_slot(&got->by_address, address) = (uint32_t)got->slots.count;
	vec_push(&got->slots, slot);
}

static void read_relocations(struct got *got, const struct elf_image *image,
                             const struct elf_section *section)
{
	const struct elf_section *table = elf_image_section(image, section->header.sh_link);
	Elf_Data *relocations = elf_section_data(section), *symbols = elf_section_data(table);
	bool arm = image->arch == ARCH_ARM64;
	GElf_Rela entry;
	for (int i = 0; i < INT32_MAX && gelf_getrela(relocations, i, &entry); i++) {
		uint64_t type = GELF_R_TYPE(entry.r_info);
		if (type == (arm ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE))
			add_slot(got, entry.r_offset,
			         (struct got_slot){.resolver = (uint64_t)entry.r_addend});
		if (type != (arm ? R_AARCH64_JUMP_SLOT : R_X86_64_JUMP_SLOT) &&
		    type != (arm ? R_AARCH64_GLOB_DAT : R_X86_64_GLOB_DAT))
			continue;
		GElf_Sym symbol;
		if (!symbols || !gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
			continue;
		const char *name = elf_strptr(image->elf, table->header.sh_link, symbol.st_name);
		if (name && name[0])
			add_slot(got, entry.r_offset, (struct got_slot){.name = name});
	}
}

void got_init(struct got *got, const struct elf_image *image)
{
	*got = (struct got){0};
	if (image->arch == ARCH_UNKNOWN)
		return;
	vec_each(section, &image->sections)
		if (section->header.sh_type == SHT_RELA && section->header.sh_flags & SHF_ALLOC)
			read_relocations(got, image, section);
}

void got_deinit(struct got *got)
{
	id_map_deinit(&got->by_address);
	vec_deinit(&got->slots);
}

const struct got_slot *got_find(const struct got *got, uint64_t address)
{
	uint32_t index = id_map_get(&got->by_address, address);
	return index == NO_ID ? NULL : &got->slots.items[index];
}
