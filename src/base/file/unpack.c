#include "base/file/unpack.h"

#include "base/alloc.h"
#include "base/containers/buffer.h"
#include "base/cursor.h"

#include <archive.h>
#include <dlfcn.h>
#include <zlib.h>

enum {
	READ_SIZE = 1 << 18,
	GZIP_TRAILER_BYTES = 8,
};

// libarchive is loaded when a file needs it. Linking it would load libxml2 and ICU into every
// command.
#define ARCHIVE_LIBRARY "libarchive.so.13"
#define ARCHIVE_LOAD(library, name) \
	(archive.name = (__typeof__(archive.name))dlsym(library, "archive_" #name))

static struct {
	__typeof__(archive_error_string) *error_string;
	__typeof__(archive_filter_code) *filter_code;
	__typeof__(archive_read_data) *read_data;
	__typeof__(archive_read_free) *read_free;
	__typeof__(archive_read_new) *read_new;
	__typeof__(archive_read_next_header) *read_next_header;
	__typeof__(archive_read_open_memory) *read_open_memory;
	__typeof__(archive_read_support_format_empty) *read_support_format_empty;
	__typeof__(archive_read_support_format_raw) *read_support_format_raw;
	int (*support_filter)(struct archive *reader);
} archive;

struct compression {
	const char *magic, *name;
	const char *filter; // The library's function that enables it.
};

static bool load_library(const struct compression *compression)
{
	void *library = dlopen(ARCHIVE_LIBRARY, RTLD_NOW);
	archive.support_filter =
		library ? (int (*)(struct archive *))dlsym(library, compression->filter) : NULL;
	return archive.support_filter && ARCHIVE_LOAD(library, error_string) &&
	       ARCHIVE_LOAD(library, filter_code) && ARCHIVE_LOAD(library, read_data) &&
	       ARCHIVE_LOAD(library, read_free) && ARCHIVE_LOAD(library, read_new) &&
	       ARCHIVE_LOAD(library, read_next_header) && ARCHIVE_LOAD(library, read_open_memory) &&
	       ARCHIVE_LOAD(library, read_support_format_empty) &&
	       ARCHIVE_LOAD(library, read_support_format_raw);
}

// These tell whether the library is needed at all.
static const struct compression compressions[] = {
	{"\x1f\x8b", "gzip", "archive_read_support_filter_gzip"},
	{"\x28\xb5\x2f\xfd", "zstd", "archive_read_support_filter_zstd"},
	// pzstd starts with a skippable frame.
	{"\x50\x2a\x4d\x18", "zstd", "archive_read_support_filter_zstd"},
	{"\3757zXZ", "xz", "archive_read_support_filter_xz"},
	{"BZh", "bzip2", "archive_read_support_filter_bzip2"},
};

static const struct compression *compression_of(const struct input_file *file)
{
	for (size_t i = 0; i < COUNT_OF(compressions); i++) {
		size_t length = strlen(compressions[i].magic);
		if (file->size >= length && !memcmp(file->data, compressions[i].magic, length))
			return &compressions[i];
	}
	return NULL;
}

bool input_file_is_packed(const struct input_file *file)
{
	return compression_of(file);
}

static struct error *damaged(struct archive *reader, const struct input_file *file)
{
	return error_new("%s: the %s data is damaged or cut short (%s)", file->name,
	                 compression_of(file)->name, archive.error_string(reader) ?: "bad header");
}

static struct error *read_all(struct archive *reader, const struct input_file *file,
                              size_t limit_mib, input_check *check, struct buffer *out)
{
	struct archive_entry *entry;
	archive.read_support_format_raw(reader);
	archive.read_support_format_empty(reader);
	if (archive.support_filter(reader) != ARCHIVE_OK ||
	    archive.read_open_memory(reader, file->data, file->size) != ARCHIVE_OK)
		return damaged(reader, file);
	// With a bad header, the bytes would be passed on as they are.
	if (archive.filter_code(reader, 0) == ARCHIVE_FILTER_NONE)
		return damaged(reader, file);
	int status = archive.read_next_header(reader, &entry);
	if (status != ARCHIVE_OK)
		return status == ARCHIVE_EOF ? NULL : damaged(reader, file);
	AUTO_FREE void *piece = xmalloc(READ_SIZE);
	for (la_ssize_t got; (got = archive.read_data(reader, piece, READ_SIZE));) {
		if (got < 0)
			return damaged(reader, file);
		size_t before = out->size;
		if (before + (size_t)got > limit_mib << 20)
			return error_new(
				"%s: unpacks to more than %zu MiB; unpack it to a file first",
				file->name, limit_mib);
		buffer_append(out, piece, (size_t)got);
		TRY(input_check_growth(file, out, before, check));
	}
	return NULL;
}

// libarchive 3.6 skips gzip's checksum (archive_read_support_filter_gzip.c), so a flipped bit
// would become other text. The trailer covers the last member, which is usually the only one.
static bool gzip_checksum_holds(const struct input_file *file, const struct buffer *content)
{
	struct cursor trailer = {file->data, file->size};
	cursor_take(&trailer, file->size - GZIP_TRAILER_BYTES);
	uint32_t checksum = cursor_u32(&trailer), size = cursor_u32(&trailer);
	return size <= content->size &&
	       crc32(0, (const uint8_t *)buffer_text(content) + content->size - size, size) ==
	               checksum;
}

static void free_reader(struct archive **reader)
{
	archive.read_free(*reader);
}

struct error *input_file_unpack(struct input_file *file, size_t limit_mib, input_check *check)
{
	const struct compression *compression = compression_of(file);
	if (!compression)
		return NULL;
	if (!load_library(compression))
		return error_new("%s: is compressed with %s: %s; install libarchive, or unpack it",
		                 file->name, compression->name, dlerror());
	CLEANUP(free_reader) struct archive *reader = archive.read_new();
	if (!reader)
		exit_out_of_memory();
	AUTO_BUFFER struct buffer content = {0};
	TRY(read_all(reader, file, limit_mib, check, &content));
	if (!strcmp(compression->name, "gzip") && !gzip_checksum_holds(file, &content))
		return error_new("%s: the gzip data is damaged or cut short (wrong checksum)",
		                 file->name);
	struct input_file unpacked = {xstrdup(file->name), (const uint8_t *)content.data,
	                              content.size};
	content = (struct buffer){0};
	input_file_deinit(file);
	*file = unpacked;
	return NULL;
}
