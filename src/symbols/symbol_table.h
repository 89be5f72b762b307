// The code symbols of one .symtab or .dynsym. Names are not touched until one is asked for.
#pragma once

#include "base/containers/arena.h"
#include "symbols/elf_image.h"
#include "symbols/namesakes.h"
#include "symbols/native_file.h"
#include "symbols/range_table.h"

struct symbol_table {
	const struct elf_image *image; // Borrowed.
	Elf_Data *entries, *versions;
	size_t names_section;
	bool has_locals; // If not, a stretch without symbols may hold any number of functions.
	uint32_t entry_count;
	range_table ranges;
	VEC(uint32_t) files; // The indexes of the STT_FILE entries.
	struct arena names;
	struct namesakes namesakes; // Found on first use.
	bool has_namesakes;
};

// `section` may be NULL, which gives an empty table.
void symbol_table_init(struct symbol_table *table, const struct elf_image *image,
                       const struct elf_section *section);
void symbol_table_deinit(struct symbol_table *table);

// The innermost symbol whose stated size covers the address.
bool symbol_table_find(struct symbol_table *table, uint64_t address, struct native_symbol *out);
// The same for a symbol of no size, taken to reach the next symbol or the end of its section.
bool symbol_table_find_label(struct symbol_table *table, uint64_t address,
                             struct native_symbol *out);
// These three are described in native_file.h.
const char *symbol_table_namesake_mark(struct symbol_table *table, uint64_t address);
void symbol_table_each_alias(struct symbol_table *table, uint64_t address,
                             void (*visit)(const struct native_symbol *, void *), void *context);
void symbol_table_each_function(struct symbol_table *table,
                                void (*visit)(const struct native_symbol *, void *), void *context);
