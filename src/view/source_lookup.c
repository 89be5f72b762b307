#include "view/source_lookup.h"

#include "base/text.h"
#include "formats/source_map/script.h"
#include "model/names/symbol_name.h"
#include "model/source_file.h"

#include <sys/stat.h>

enum {
	MAX_DEPTH = 32
};

// With their links resolved.
static VEC(char *) named_directories;

struct error *source_lookup_add_directory(const char *directory)
{
	AUTO_FREE char *real = realpath(directory, NULL);
	struct stat status;
	if (!real || stat(real, &status) || !S_ISDIR(status.st_mode))
		return error_new("%s: no such directory", directory);
	vec_push(&named_directories, xstrdup(real));
	return NULL;
}

static bool is_under(const char *path, const char *directory)
{
	return directory && starts_with(path, directory) &&
	       (path[strlen(directory)] == '/' || !strcmp(directory, "/"));
}

static bool is_in_allowed_place(const char *real)
{
	vec_each(directory, &named_directories)
		if (is_under(real, *directory))
			return true;
	AUTO_FREE char *working = realpath(".", NULL);
	return is_under(real, working);
}

struct search {
	const char *checksum; // The recording's, or NULL.
	struct input_file *file;
	enum source_lookup outcome;
};

static bool try_path(struct search *search, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	if (!real || (!search->checksum && !is_source_file_name(real)))
		return false;
	if (!search->checksum && !is_in_allowed_place(real)) {
		search->outcome = SOURCE_NOT_ALLOWED;
		return false;
	}
	if (source_file_is_too_large(real))
		search->outcome = SOURCE_TOO_LARGE;
	if (!source_file_open(search->file, real))
		return false;
	if (!search->checksum || source_file_matches(search->file, search->checksum))
		return true;
	input_file_deinit(search->file);
	search->outcome = SOURCE_CHANGED;
	return false;
}

// The folders that the file's package may lie under, ending with NULL. NULL if it has no package.
static const char *const *package_roots(const char *path)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const struct symbol_rules *rules = runtime_table(*runtime, symbols);
		for (const char *const *ending = rules->packaged_endings; ending && *ending;
		     ending++)
			if (ends_with(path, *ending))
				return rules->package_roots;
	}
	return NULL;
}

static bool try_in(struct search *search, const char *directory, const char *relative)
{
	const char *const *roots = package_roots(relative);
	for (const char *root = ""; root; root = roots ? *roots++ : NULL) {
		AUTO_FREE char *path = xasprintf("%s/%s%s", directory, root, relative);
		if (try_path(search, path))
			return true;
	}
	return false;
}

// The source tree may have been elsewhere during the recording. So an absolute path is tried again
// and again, each time without one more of its leading folders. With a checksum, so is
// any other name, such as a path on Windows or a bundler's URL.
static bool try_ends_in(struct search *search, const char *directory, const char *path)
{
	if (*path != '/' && try_in(search, directory, path))
		return true;
	if (*path != '/' && !search->checksum)
		return false;
	path = strchr(path, '/');
	for (int depth = 0; path && depth < MAX_DEPTH; path = strchr(path + 1, '/'), depth++)
		if (try_in(search, directory, path + 1))
			return true;
	return false;
}

// Takes the copy that a script's source map holds.
static bool try_source_map(struct search *search, const char *path, const char *name)
{
	CLEANUP(input_file_deinit) struct input_file file = {0};
	CLEANUP(mapped_script_deinit) struct mapped_script script = {0};
	if (*path == '/' && source_file_open(&file, path))
		error_destroy(
			mapped_script_init(&script, path, (const char *)file.data, file.size));
	vec_each(source, &script.map.sources) {
		struct input_file copy = {.data = (const uint8_t *)source->text,
		                          .size = source->text_size};
		if (!copy.size || !source_file_matches(&copy, search->checksum))
			continue;
		*search->file = (struct input_file){
			xstrdup(name), memcpy(xmalloc(copy.size), copy.data, copy.size), copy.size};
		return true;
	}
	return false;
}

enum source_lookup source_lookup_open(const struct code *code, const char *name,
                                      struct input_file *file)
{
	const struct source_checksum *recorded = source_checksum_of(code, name);
	struct search search = {recorded ? recorded->checksum : NULL, file, SOURCE_MISSING};
	const char *path = source_file_path(name);
	if (*path == '/' && try_path(&search, path))
		return SOURCE_FOUND;
	vec_each(directory, &named_directories)
		if (try_ends_in(&search, *directory, path))
			return SOURCE_FOUND;
	// In the working directory, only a checksum can tell the file from another of its name.
	if ((search.checksum || *path != '/') && try_ends_in(&search, ".", path))
		return SOURCE_FOUND;
	if (recorded && recorded->script && try_source_map(&search, recorded->script, name))
		return SOURCE_FOUND;
	return search.outcome;
}
