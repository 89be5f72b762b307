#include "model/source_file.h"

#include "base/file/input_limits.h"
#include "base/text.h"

#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

bool is_source_file_name(const char *path)
{
	// No configuration, data or shell scripts: those are where secrets are kept.
	static const char extensions[] =
		" c h cc cpp cxx c++ hh hpp hxx inc inl ipp tcc cu m mm s S asm rs go zig d swift "
		"nim"
		" f f90 ml hs cs fs vb java kt scala groovy clj js mjs cjs jsx ts mts cts tsx wat"
		" py pyx rb lua php pl jl erl ex dart tiny vue svelte razor cshtml ";
	const char *name = path_base_name(path), *dot = strrchr(name, '.');
	if (!dot || *name == '.' || strchr(dot, ' '))
		return false;
	AUTO_FREE char *word = xasprintf(" %s ", dot + 1);
	return strstr(extensions, word);
}

const char *source_file_path(const char *name)
{
	return name + (starts_with(name, "file://") ? strlen("file://") : 0);
}

bool source_file_is_too_large(const char *path)
{
	struct stat status;
	return !stat(path, &status) && status.st_size > MAX_SOURCE_MIB << 20;
}

bool source_file_open(struct input_file *file, const char *path)
{
	struct stat status;
	if (stat(path, &status) || !status.st_size || status.st_size > MAX_SOURCE_MIB << 20)
		return false;
	struct error *err = input_file_init_regular(file, path);
	bool is_open = !err;
	error_destroy(err);
	return is_open;
}

void source_file_checksum(const struct input_file *file, char out[SOURCE_CHECKSUM_SIZE])
{
	snprintf(out, SOURCE_CHECKSUM_SIZE, "%016" PRIx64,
	         (uint64_t)XXH3_64bits(file->data, file->size));
}

static bool has_hash(const struct input_file *file, const struct nettle_hash *hash, const char *hex)
{
	AUTO_FREE void *context = xmalloc(hash->context_size);
	uint8_t digest[SHA256_DIGEST_SIZE];
	char actual[2 * sizeof(digest) + 1] = "";
	hash->init(context);
	hash->update(context, file->size, file->data);
	hash->digest(context, hash->digest_size, digest);
	base16_encode_update(actual, hash->digest_size, digest);
	return !strcmp(actual, hex);
}

bool source_file_matches(const struct input_file *file, const char *checksum)
{
	if (starts_with(checksum, "sha1:"))
		return has_hash(file, &nettle_sha1, checksum + strlen("sha1:"));
	if (starts_with(checksum, "sha256:"))
		return has_hash(file, &nettle_sha256, checksum + strlen("sha256:"));
	char actual[SOURCE_CHECKSUM_SIZE];
	source_file_checksum(file, actual);
	return !strcmp(actual, checksum);
}

// The recorded process may be another user's, and can name any file in its line tables.
static const char *checksum_now(struct arena *arena, const char *name)
{
	const char *path = source_file_path(name);
	AUTO_FREE char *real = *path == '/' ? realpath(path, NULL) : NULL;
	CLEANUP(input_file_deinit) struct input_file file = {0};
	if (!real || !source_file_open(&file, real))
		return NULL;
	bool is_script = file.size > 2 && !memcmp(file.data, "#!", 2);
	if (!is_script && !is_source_file_name(real))
		return NULL;
	char checksum[SOURCE_CHECKSUM_SIZE];
	source_file_checksum(&file, checksum);
	return arena_strdup(arena, checksum);
}

static const char *cached_checksum(struct source_checksummer *checksummer, const char *name)
{
	uint32_t *slot = string_map_slot(&checksummer->index, name, strlen(name));
	if (*slot == NO_ID) {
		*slot = (uint32_t)checksummer->checksums.count;
		vec_push(&checksummer->checksums, checksum_now(&checksummer->arena, name));
	}
	return checksummer->checksums.items[*slot];
}

static const struct source_checksum *find_checksum(const struct source_checksum *items,
                                                   size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (same_text(items[i].file, name))
			return &items[i];
	return NULL;
}

void source_checksums_add(struct source_checksummer *checksummer, struct code *code)
{
	AUTO_VEC VEC(struct source_checksum) found = {0};
	for (size_t i = 0; i < code->source_checksum_count; i++)
		vec_push(&found, code->source_checksums[i]);
	const char *previous = NULL;
	for (size_t i = 0; i < code->position_count; i++) {
		const struct source_position *position = &code->positions[i];
		for (uint32_t depth = 0; depth < position->frame_count; depth++) {
			const char *name = position->frames[depth].file;
			if (!name || same_text(name, previous))
				continue;
			previous = name;
			const char *checksum = cached_checksum(checksummer, name);
			if (checksum && !find_checksum(found.items, found.count, name))
				vec_push(&found,
				         (struct source_checksum){
						 name, arena_strdup(&code->arena, checksum)});
		}
	}
	if (!found.count)
		return;
	code->source_checksums =
		arena_copy(&code->arena, found.items, found.count * sizeof(*found.items));
	code->source_checksum_count = found.count;
}

void source_checksummer_deinit(struct source_checksummer *checksummer)
{
	string_map_deinit(&checksummer->index);
	vec_deinit(&checksummer->checksums);
	arena_deinit(&checksummer->arena);
}

const struct source_checksum *source_checksum_of(const struct code *code, const char *name)
{
	return find_checksum(code->source_checksums, code->source_checksum_count, name);
}
