// One opened ELF file: its layout and its build id. A zeroed image is closed.
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"
#include "model/events.h"

#include <gelf.h>

struct elf_segment {
	uint64_t address, offset, size; // Wholly inside the file.
	bool is_writable, is_executable;
};

struct elf_section {
	Elf_Scn *handle;
	const char *name; // Never NULL.
	GElf_Shdr header;
};

struct elf_image {
	Elf *elf;
	char *path; // NULL for an image in memory.
	void *memory; // The copy that such an image is read from.
	const uint8_t *data;
	size_t size;
	bool is_mapped;
	enum arch arch;
	struct build_id build_id;
	VEC(struct elf_segment) segments;
	VEC(struct elf_section) sections; // By section index.
};

// Opens nothing but a regular file.
MUST_CHECK struct error *elf_image_init(struct elf_image *image, const char *path);
MUST_CHECK struct error *elf_image_init_copy(struct elf_image *image, const void *data,
                                             size_t size);
// Takes over memory from malloc, also on failure.
MUST_CHECK struct error *elf_image_init_memory(struct elf_image *image, void *memory, size_t size);
// Gives a mapped file's pages back to the kernel. They stay readable.
void elf_image_release(const struct elf_image *image);
// The same for only the part that a process loads. The symbol table and debug information follow
// it.
void elf_image_release_loaded(const struct elf_image *image);
void elf_image_deinit(struct elf_image *image);

// These give NULL for what the file lacks.
const struct elf_section *elf_image_section(const struct elf_image *image, size_t index);
const struct elf_section *elf_image_section_named(const struct elf_image *image, const char *name);
const struct elf_section *elf_image_section_of_type(const struct elf_image *image, uint32_t type);
const uint8_t *elf_image_bytes(const struct elf_image *image, uint64_t address, uint64_t size);
// Accepts NULL.
Elf_Data *elf_section_data(const struct elf_section *section);

void build_id_set(struct build_id *id, const void *bytes, size_t size);
// An unknown id matches none.
bool build_id_matches(const struct build_id *a, const struct build_id *b);

struct build_id_text {
	char hex[2 * MAX_BUILD_ID + 1];
};

struct build_id_text build_id_format(const struct build_id *id);
