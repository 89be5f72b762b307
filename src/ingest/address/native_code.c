#include "ingest/address/native_code.h"

#include "ingest/bodies.h"
#include "model/names/mapping_path.h"
#include "symbols/elf_image.h"
#include "symbols/native_file.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum {
	MAX_FILES_NAMED = 3,
	HINT_REACH = 128,
};

struct path_facts *native_path_facts(struct ingest *ingest, const char *path)
{
	uint32_t *slot = string_map_slot(&ingest->facts_by_path, path, strlen(path));
	if (*slot == NO_ID) {
		*slot = (uint32_t)ingest->paths.count;
		vec_push(&ingest->paths, (struct path_facts){0});
	}
	return &ingest->paths.items[*slot];
}

static enum file_kind kind_of(const char *path)
{
	if (mapping_is_anonymous(path))
		return FILE_ANONYMOUS;
	return strcmp(path, "[vdso]") != 0 ? FILE_ON_DISK : FILE_VDSO;
}

static uint32_t file_id(struct ingest *ingest, struct mapped_file file)
{
	AUTO_BUFFER struct buffer key = {0};
	buffer_append(&key, file.path, strlen(file.path) + 1);
	if (file.alias)
		buffer_append(&key, file.alias, strlen(file.alias) + 1);
	buffer_append(&key, file.build_id.bytes, file.build_id.size);
	uint32_t *slot = string_map_slot(&ingest->file_by_identity, key.data, key.size);
	if (*slot == NO_ID) {
		*slot = (uint32_t)ingest->files.count;
		file.path = arena_strdup(&ingest->arena, file.path);
		file.unknown_body = NO_ID;
		file.owner = *slot;
		vec_push(&ingest->files, file);
	}
	return *slot;
}

uint32_t native_file_id(struct ingest *ingest, const struct mapping_event *mapping)
{
	return file_id(ingest,
	               (struct mapped_file){.path = mapping->path,
	                                    .build_id = mapping->build_id,
	                                    .kind = kind_of(mapping->path),
	                                    .first_mapping = (uint32_t)ingest->mappings.count});
}

void native_apply_aliases(struct ingest *ingest)
{
	for (uint32_t id = 0; ingest->is_local && id < ingest->mappings.count; id++) {
		struct mapping *mapping = &ingest->mappings.items[id];
		struct mapping_key key =
			mapping_key(mapping->pid, mapping->time_ns, mapping->address);
		uint32_t facts = string_map_get(&ingest->facts_by_path, key.text, strlen(key.text));
		const char *alias = facts == NO_ID ? NULL : ingest->paths.items[facts].alias;
		if (!alias)
			continue;
		const struct mapped_file *file = &ingest->files.items[mapping->file];
		size_t suffix =
			ends_with(file->path, MAPPING_DELETED) ? strlen(MAPPING_DELETED) : 0;
		AUTO_FREE char *path = xstrndup(file->path, strlen(file->path) - suffix);
		mapping->file = file_id(ingest, (struct mapped_file){.path = path,
		                                                     .alias = alias,
		                                                     .build_id = file->build_id,
		                                                     .kind = FILE_ON_DISK,
		                                                     .first_mapping = id});
	}
}

bool native_is_library(const struct ingest *ingest, uint32_t id)
{
	const struct mapped_file *file = &ingest->files.items[id];
	const char *name = path_base_name(file->path);
	return file->kind == FILE_ON_DISK && !starts_with(name, "jitted-") &&
	       (file->build_id.size || ends_with(name, ".so") || strstr(name, ".so."));
}

static bool is_this_host(const struct ingest *ingest)
{
	struct utsname here;
	const char *kernel = profile_setting(ingest->profile, "kernel");
	return !uname(&here) &&
	       same_text(profile_setting(ingest->profile, "host"), here.nodename) &&
	       (!kernel || strstr(kernel, here.release));
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

// Without a build id, a file is the recorded one if it is on the same host and has not changed.
static bool is_unchanged_here(const struct ingest *ingest, const char *path)
{
	struct stat input, file;
	if (!ingest->is_local && !is_this_host(ingest))
		return false;
	if (stat(path, &file))
		return ingest->is_local;
	if (stat(ingest->profile->name, &input))
		return true;
	if (!ingest->is_local)
		return !is_later(file.st_ctim, input.st_mtim);
	// The recorder has checked up to its end, but a recovered spool can be read much later. A
	// time in the future comes from another machine's clock.
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return !is_later(file.st_mtim, input.st_mtim) || is_later(file.st_mtim, now);
}

// Only some mappings of a file may come with its build id: those that the kernel reported, and not
// those listed from /proc.
static void find_owner(struct ingest *ingest, struct mapped_file *file)
{
	vec_each(other, &ingest->files)
		if (other != file && other->native && !strcmp(other->path, file->path) &&
		    build_id_matches(native_file_build_id(other->native),
		                     native_file_build_id(file->native)))
			file->owner = other->owner;
}

static void open_file(struct ingest *ingest, struct mapped_file *file)
{
	file->was_opened = true;
	if (file->kind == FILE_ANONYMOUS)
		return;
	if (file->kind == FILE_VDSO && (ingest->is_local || is_this_host(ingest))) {
		file->native = native_file_open_vdso();
		return;
	}
	const struct path_facts *facts = native_path_facts(ingest, file->path);
	struct native_request request = {
		.path = file->path,
		.alias = file->alias && *file->alias ? file->alias : NULL,
		.symfs = ingest->options.symfs,
		.build_id = file->build_id.size ? file->build_id : facts->build_id,
		.trust_path = !file->alias && is_unchanged_here(ingest, file->path),
	};
	if (file->alias && !request.alias && !request.build_id.size) {
		file->problem = arena_printf(&ingest->arena,
		                             "%s: unreadable, or replaced before it could be read",
		                             file->path);
		return;
	}
	struct error *err = native_file_open(&request, &file->native);
	if (err) {
		file->native = NULL;
		file->problem = arena_strdup(&ingest->arena, error_message(err));
		error_destroy(err);
		return;
	}
	find_owner(ingest, file);
}

struct native_file *native_address(struct ingest *ingest, const struct mapping *mapping,
                                   uint64_t address, uint64_t *file_address)
{
	struct mapped_file *file = &ingest->files.items[mapping->file];
	if (!file->was_opened)
		open_file(ingest, file);
	file = &ingest->files.items[file->owner];
	uint64_t offset = address - mapping->address + mapping->file_offset;
	return file->native && native_file_address_of(file->native, offset, file_address)
	               ? file->native
	               : NULL;
}

struct body native_symbol_body(struct ingest *ingest, enum body_kind kind,
                               const struct native_symbol *symbol)
{
	struct body body = body_blank(ingest, kind);
	body.address = symbol->address;
	body.size = (uint32_t)MIN_OF(symbol->size, UINT32_MAX);
	body.symbol = symbol->raw_name;
	return body;
}

static uint32_t find_body(struct ingest *ingest, const struct mapping *mapping, uint64_t address,
                          uint32_t *offset)
{
	uint64_t file_address;
	struct native_symbol symbol;
	struct native_file *native = native_address(ingest, mapping, address, &file_address);
	if (!native || !native_file_symbol_at(native, file_address, &symbol))
		return NO_ID;
	*offset = (uint32_t)(file_address - symbol.address);
	uint32_t owner = ingest->files.items[mapping->file].owner;
	struct mapped_file *file = &ingest->files.items[owner];
	uint32_t *slot = id_map_slot(&file->body_by_address, symbol.address);
	if (*slot != NO_ID)
		return *slot;

	struct body body = native_symbol_body(ingest, BODY_NATIVE, &symbol);
	body.arch = native_file_arch(native);
	body.file = owner;
	body.space = mapping->space;
	body.seen_at = address - *offset;
	if (!body.symbol)
		body.symbol = inspected_routine(&ingest->inspected, mapping->pid, body.seen_at);
	body.has_made_up_symbol = !body.symbol;
	if (!body.symbol)
		body.symbol = arena_printf(&ingest->arena, "%s!sub_%" PRIx64,
		                           path_base_name(file->path), symbol.address);
	return *slot = body_add(ingest, &body);
}

uint32_t native_body(struct ingest *ingest, const struct mapping *mapping, uint64_t address,
                     uint32_t *offset)
{
	uint64_t at = address - mapping->address + mapping->file_offset;
	struct native_hint *hint = &ingest->native_hints[at / HINT_REACH % NATIVE_HINTS];
	if (hint->file == mapping->file && at - hint->file_offset < hint->size) {
		*offset = (uint32_t)(at - hint->file_offset);
		return hint->body;
	}
	uint32_t id = find_body(ingest, mapping, address, offset);
	if (id != NO_ID)
		*hint = (struct native_hint){at - *offset, body_at(ingest, id)->size, mapping->file,
		                             id};
	return id;
}

uint32_t native_unknown_body(struct ingest *ingest, uint32_t id)
{
	struct mapped_file *file = &ingest->files.items[id];
	if (file->unknown_body == NO_ID) {
		struct body body = body_blank(ingest, BODY_UNKNOWN);
		body.file = id;
		struct function_name name = {
			.name = arena_printf(&ingest->arena, "[unknown in %s]",
		                             path_base_name(file->path)),
			.module = file->path,
		};
		file->unknown_body = body_add_named(ingest, body, (struct symbol_name){name});
	}
	return file->unknown_body;
}

void native_note_builds(struct ingest *ingest)
{
	AUTO_FREE bool *is_sampled = xcalloc(ingest->files.count, sizeof(bool));
	vec_each(body, &ingest->bodies)
		if (body->file != NO_ID && body->compilation != NO_ID)
			is_sampled[body->file] = true;
	vec_each(file, &ingest->files) {
		if (!is_sampled[file - ingest->files.items] || !file->native ||
		    !native_file_build_id(file->native)->size)
			continue;
		AUTO_FREE char *key = xasprintf(SETTING_BUILD_ID "%s", path_base_name(file->path));
		profile_add_setting(ingest->profile, key,
		                    build_id_format(native_file_build_id(file->native)).hex);
	}
}

struct unusable_file {
	const struct mapped_file *file;
	int64_t samples;
};

static int compare_unusable(const void *left, const void *right)
{
	const struct unusable_file *a = left, *b = right;
	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
	                                : COMPARE(a->file, b->file);
}

void native_warn(struct ingest *ingest)
{
	AUTO_VEC VEC(struct unusable_file) unusable = {0};
	int64_t total = 0;
	vec_each(file, &ingest->files) {
		if (!file->problem || file->unknown_body == NO_ID ||
		    mapping_is_precompiled(file->path))
			continue;
		uint32_t compilation = body_at(ingest, file->unknown_body)->compilation;
		int64_t samples = compilation == NO_ID
		                          ? 0
		                          : ingest->builder.compilations.items[compilation].samples;
		if (samples)
			vec_push(&unusable, (struct unusable_file){file, samples});
		total += samples;
	}
	if (!unusable.count)
		return;
	vec_sort(&unusable, compare_unusable);
	AUTO_BUFFER struct buffer others = {0};
	for (size_t i = 1; i < MIN_OF(unusable.count, MAX_FILES_NAMED); i++)
		buffer_printf(&others, "%s%s", i == 1 ? " (also unusable: " : ", ",
		              path_base_name(unusable.items[i].file->path));
	if (unusable.count > MAX_FILES_NAMED)
		buffer_printf(&others, " and %zu more", unusable.count - MAX_FILES_NAMED);
	profile_warn(ingest->profile, "no names for %" PRId64 " sample%s in native code: %s%s%s",
	             total, plural(total), unusable.items[0].file->problem, buffer_text(&others),
	             others.size ? ")" : "");
}

void native_deinit(struct ingest *ingest)
{
	vec_each(file, &ingest->files) {
		native_file_destroy(file->native);
		id_map_deinit(&file->body_by_address);
	}
	vec_deinit(&ingest->files);
	vec_deinit(&ingest->paths);
	string_map_deinit(&ingest->file_by_identity);
	string_map_deinit(&ingest->facts_by_path);
}
