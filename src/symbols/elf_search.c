#include "symbols/elf_search.h"

#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

// What a file must show to be accepted: the build id if there is one, else the checksum.
struct wanted_file {
	const struct build_id *id;
	uint32_t crc;
	bool needs_debug_info;
};

static bool is_wanted(const struct elf_image *image, const struct wanted_file *wanted)
{
	if (wanted->needs_debug_info && !elf_image_section_of_type(image, SHT_SYMTAB) &&
	    !elf_image_section_named(image, ".debug_info"))
		return false;
	if (wanted->id->size)
		return build_id_matches(wanted->id, &image->build_id);
	return crc32_z(0, image->data, image->size) == wanted->crc;
}

PRINTF_LIKE(3, 4)
static bool try_file(const struct wanted_file *wanted, struct elf_image *out, const char *format,
                     ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *path = xvasprintf(format, arguments);
	va_end(arguments);
	error_destroy(elf_image_init(out, path));
	if (out->elf && !is_wanted(out, wanted))
		elf_image_deinit(out);
	return out->elf;
}

// `member` is a file in the cache's entry, or "" for an old perf's entry, which is the file itself.
static bool try_perf_cache(const struct wanted_file *wanted, const char *symfs, const char *member,
                           struct elf_image *out)
{
	if (!wanted->id->size)
		return false;
	struct build_id_text id = build_id_format(wanted->id);
	AUTO_FREE char *entry = xasprintf(".build-id/%.2s/%s%s", id.hex, id.hex + 2, member);
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	return (chosen && try_file(wanted, out, "%s/%s", chosen, entry)) ||
	       (symfs && try_file(wanted, out, "%s/.debug/%s", symfs, entry)) ||
	       (home && try_file(wanted, out, "%s/.debug/%s", home, entry));
}

static struct error *open_as_recorded(const char *path, const struct build_id *recorded,
                                      struct elf_image *out, bool *other_build)
{
	TRY(elf_image_init(out, path));
	if (!recorded->size || build_id_matches(recorded, &out->build_id))
		return NULL;
	struct build_id_text found = build_id_format(&out->build_id);
	struct build_id_text expected = build_id_format(recorded);
	elf_image_deinit(out);
	*other_build = true;
	return error_new("%s: build id mismatch (recorded %s, found %s); give --symfs a directory "
	                 "with the recorded file",
	                 path, expected.hex, found.hex[0] ? found.hex : "none");
}

struct error *elf_search_binary(const struct native_request *request, struct elf_image *out)
{
	const char *path = request->path, *symfs = request->symfs;
	const struct build_id *id = &request->build_id;
	// With no build id to check, the path is not used under --symfs, which implies that this
	// machine's own files are the wrong ones.
	bool use_path = path[0] == '/' && (id->size || (request->trust_path && !symfs));
	AUTO_FREE char *in_symfs =
		symfs ? xasprintf("%s/%s", symfs, path + (path[0] == '/')) : NULL;
	AUTO_FREE char *flat =
		symfs && id->size ? xasprintf("%s/%s", symfs, path_base_name(path)) : NULL;
	const char *places[] = {request->alias, in_symfs, flat, use_path ? path : NULL};

	// If no place has the file, report a build id mismatch rather than "no such file".
	struct error *reason = NULL;
	bool reason_is_mismatch = false;
	*out = (struct elf_image){0};
	for (size_t i = 0; i < COUNT_OF(places) && !out->elf; i++) {
		if (!places[i])
			continue;
		bool mismatch = false;
		struct error *err = open_as_recorded(places[i], id, out, &mismatch);
		error_destroy(reason_is_mismatch ? err : reason);
		reason = reason_is_mismatch ? reason : err;
		reason_is_mismatch |= mismatch;
	}

	struct wanted_file wanted = {.id = id};
	if (out->elf || try_perf_cache(&wanted, symfs, "/elf", out) ||
	    try_perf_cache(&wanted, symfs, "/vdso", out) ||
	    try_perf_cache(&wanted, symfs, "", out)) {
		error_destroy(reason);
		return NULL;
	}
	if (reason && (use_path || symfs || reason_is_mismatch))
		return reason;
	error_destroy(reason);
	if (path[0] != '/')
		return error_new("%s: not in perf's build-id cache", path);
	return error_new("%s: no build id was recorded to check this machine's file against; "
	                 "--symfs / uses it anyway",
	                 path);
}

static bool try_debug_root(const struct wanted_file *wanted, const char *symfs,
                           struct elf_image *out)
{
	if (!wanted->id->size)
		return false;
	struct build_id_text id = build_id_format(wanted->id);
	AUTO_FREE char *path = xasprintf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id.hex, id.hex + 2);
	return (symfs && try_file(wanted, out, "%s%s", symfs, path)) ||
	       try_file(wanted, out, "%s", path);
}

static int directory_length(const char *path)
{
	return (int)(path_base_name(path) - path);
}

static bool try_debug_link(const struct wanted_file *wanted, const char *root, const char *binary,
                           const char *link, struct elf_image *out)
{
	if (!root || !binary)
		return false;
	int length = directory_length(binary);
	return try_file(wanted, out, "%s%.*s%s", root, length, binary, link) ||
	       try_file(wanted, out, "%s%.*s.debug/%s", root, length, binary, link) ||
	       try_file(wanted, out, "%s" DEBUG_ROOT "/%.*s%s", root, length, binary, link);
}

bool elf_search_debug_file(const struct elf_image *binary, const char *path, const char *symfs,
                           struct elf_image *out)
{
	struct wanted_file wanted = {.id = &binary->build_id, .needs_debug_info = true};
	if (try_debug_root(&wanted, symfs, out) || try_perf_cache(&wanted, symfs, "/debug", out))
		return true;
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &wanted.crc);
	if (!link || strchr(link, '/'))
		return false;
	return try_debug_link(&wanted, "", binary->path, link, out) ||
	       try_debug_link(&wanted, symfs, path, link, out) ||
	       (!same_text(path, binary->path) && try_debug_link(&wanted, "", path, link, out));
}

bool elf_search_supplement(const struct elf_image *debug, const char *name,
                           const struct build_id *id, const char *symfs, struct elf_image *out)
{
	struct wanted_file wanted = {.id = id};
	if (try_debug_root(&wanted, symfs, out))
		return true;
	if (name[0] == '/')
		return (symfs && try_file(&wanted, out, "%s%s", symfs, name)) ||
		       try_file(&wanted, out, "%s", name);
	AUTO_FREE char *real = debug->path ? realpath(debug->path, NULL) : NULL;
	return real && try_file(&wanted, out, "%.*s%s", directory_length(real), real, name);
}
