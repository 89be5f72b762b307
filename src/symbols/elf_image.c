#include "symbols/elf_image.h"

#include "base/file/files_read.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	*id = (struct build_id){.size = (uint8_t)MIN_OF(size, MAX_BUILD_ID)};
	memcpy(id->bytes, bytes, id->size);
}

// Older perf.data files pad an id with zeros and don't give its length.
bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < MAX_BUILD_ID; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return a->size && b->size;
}

struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text text = {0};
	for (size_t i = 0; i < id->size && i < MAX_BUILD_ID; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

static void read_sections(struct elf_image *image)
{
	size_t count, names;
	if (elf_getshdrnum(image->elf, &count) || elf_getshdrstrndx(image->elf, &names))
		return;
	for (size_t i = 0; i < count; i++) {
		struct elf_section section = {.handle = elf_getscn(image->elf, i)};
		if (!gelf_getshdr(section.handle, &section.header))
			return;
		section.name = elf_strptr(image->elf, names, section.header.sh_name) ?: "";
		vec_push(&image->sections, section);
	}
}

static void add_segment(struct elf_image *image, struct elf_segment segment)
{
	if (segment.offset >= image->size || !segment.size)
		return;
	segment.size = MIN_OF(segment.size, image->size - segment.offset);
	vec_push(&image->segments, segment);
}

static void read_segments(struct elf_image *image)
{
	size_t count;
	if (elf_getphdrnum(image->elf, &count))
		count = 0;
	GElf_Phdr header;
	for (size_t i = 0; i < count && gelf_getphdr(image->elf, (int)i, &header); i++)
		if (header.p_type == PT_LOAD)
			add_segment(image, (struct elf_segment){
						   header.p_vaddr, header.p_offset, header.p_filesz,
						   header.p_flags & PF_W, header.p_flags & PF_X});
	if (image->segments.count)
		return;
	// The files that `perf inject --jit` writes may have only sections.
	vec_each(section, &image->sections) {
		const GElf_Shdr *s = &section->header;
		if (s->sh_type == SHT_PROGBITS && s->sh_flags & SHF_EXECINSTR)
			add_segment(image, (struct elf_segment){s->sh_addr, s->sh_offset,
			                                        s->sh_size, .is_executable = true});
	}
}

static struct error *read_layout(struct elf_image *image)
{
	GElf_Ehdr header;
	if (!image->elf || !gelf_getehdr(image->elf, &header) ||
	    !(image->data = (const uint8_t *)elf_rawfile(image->elf, &image->size))) {
		struct error *err = error_new("%s: not an ELF file", image->path ?: "memory");
		elf_image_deinit(image);
		return err;
	}
	image->arch = arch_from_elf_machine(header.e_machine);
	read_sections(image);
	read_segments(image);
	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(image->elf, &id);
	if (id_size > 0)
		build_id_set(&image->build_id, id, (size_t)id_size);
	return NULL;
}

// Pages may be released only if libelf mapped the file, and it has no call that says so. To find
// out, take its descriptor away and ask for the bytes, which then works only with a mapping.
static void begin_reading(struct elf_image *image, int fd)
{
	elf_version(EV_CURRENT);
	image->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	image->is_mapped = !elf_cntl(image->elf, ELF_C_FDDONE) && elf_rawfile(image->elf, NULL);
	if (image->is_mapped)
		return;
	elf_end(image->elf);
	image->elf = elf_begin(fd, ELF_C_READ, NULL);
}

struct error *elf_image_init(struct elf_image *image, const char *path)
{
	*image = (struct elf_image){0};
	// Opening a device can have effects, and files under /proc claim to be empty.
	struct stat status;
	if (stat(path, &status))
		return error_errno("%s", path);
	if (!S_ISREG(status.st_mode))
		return error_new("%s: not a regular file", path);
	if (status.st_size < EI_NIDENT)
		return error_new("%s: not an ELF file", path);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0)
		return error_errno("%s", path);

	image->path = xstrdup(path);
	begin_reading(image, fd);
	struct error *err = read_layout(image);
	if (!err) {
		elf_cntl(image->elf, ELF_C_FDDONE);
		files_read_add(fd);
	}
	close(fd);
	return err;
}

struct error *elf_image_init_copy(struct elf_image *image, const void *data, size_t size)
{
	return elf_image_init_memory(image, memcpy(xmalloc(size), data, size), size);
}

struct error *elf_image_init_memory(struct elf_image *image, void *memory, size_t size)
{
	*image = (struct elf_image){.memory = memory};
	elf_version(EV_CURRENT);
	image->elf = elf_memory(image->memory, size);
	return read_layout(image);
}

void elf_image_release(const struct elf_image *image)
{
	if (image->is_mapped)
		madvise((void *)image->data, image->size, MADV_DONTNEED);
}

void elf_image_release_loaded(const struct elf_image *image)
{
	size_t end = 0;
	vec_each(segment, &image->segments)
		end = MAX_OF(end, segment->offset + segment->size);
	if (image->is_mapped)
		madvise((void *)image->data, end, MADV_DONTNEED);
}

void elf_image_deinit(struct elf_image *image)
{
	elf_end(image->elf);
	free(image->path);
	free(image->memory);
	vec_deinit(&image->segments);
	vec_deinit(&image->sections);
	*image = (struct elf_image){0};
}

const struct elf_section *elf_image_section(const struct elf_image *image, size_t index)
{
	return index && index < image->sections.count ? &image->sections.items[index] : NULL;
}

const struct elf_section *elf_image_section_named(const struct elf_image *image, const char *name)
{
	vec_each(section, &image->sections)
		if (section->header.sh_type != SHT_NOBITS && !strcmp(section->name, name))
			return section;
	return NULL;
}

const struct elf_section *elf_image_section_of_type(const struct elf_image *image, uint32_t type)
{
	vec_each(section, &image->sections)
		if (section->header.sh_type == type)
			return section;
	return NULL;
}

const uint8_t *elf_image_bytes(const struct elf_image *image, uint64_t address, uint64_t size)
{
	vec_each(segment, &image->segments) {
		uint64_t skipped = address - segment->address;
		if (skipped < segment->size && size <= segment->size - skipped)
			return image->data + segment->offset + skipped;
	}
	return NULL;
}

Elf_Data *elf_section_data(const struct elf_section *section)
{
	Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
	return data && data->d_buf && data->d_size ? data : NULL;
}
