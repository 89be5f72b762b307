#include "record/process/exports.h"

#include "symbols/elf_image.h"

#include <string.h>

uint64_t exported_symbol(const char *path, const char *name)
{
	CLEANUP(elf_image_deinit) struct elf_image image;
	error_destroy(elf_image_init(&image, path));
	const struct elf_section *table = elf_image_section_of_type(&image, SHT_DYNSYM);
	Elf_Data *symbols = elf_section_data(table);
	Elf_Data *names =
		symbols ? elf_section_data(elf_image_section(&image, table->header.sh_link)) : NULL;
	size_t size = strlen(name) + 1;
	// A large program exports megabytes of names, so an absent one is ruled out in one pass.
	if (!names || !memmem(names->d_buf, names->d_size, name, size))
		return 0;
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF && symbol.st_name <= names->d_size - size &&
		    !memcmp((const char *)names->d_buf + symbol.st_name, name, size))
			return symbol.st_value;
	return 0;
}
