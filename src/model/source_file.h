// Source files on this machine, and the checksums that tie them to a recording.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "base/file/input_file.h"
#include "model/code.h"

enum {
	SOURCE_CHECKSUM_SIZE = 17 // The 64-bit XXH3 in hex, and a NUL.
};

// Whether the file's extension is that of a programming language.
bool is_source_file_name(const char *path);
// A line table's name for a file, without the "file://" that V8 gives to modules.
const char *source_file_path(const char *name);
bool source_file_is_too_large(const char *path);
// False unless it is a regular file that is neither empty nor too large.
bool source_file_open(struct input_file *file, const char *path);
void source_file_checksum(const struct input_file *file, char out[SOURCE_CHECKSUM_SIZE]);
// Besides one of ours, it takes a compiler's: "sha1:" or "sha256:", and the hash in hex.
bool source_file_matches(const struct input_file *file, const char *checksum);

// Remembers each file's checksum, so that it is read once. Zero it to begin.
struct source_checksummer {
	struct string_map index; // By name, into `checksums`.
	VEC(const char *) checksums; // NULL for what is not a source file.
	struct arena arena;
};

// Completes code->source_checksums from the files as they are now. A matching checksum lets a
// file's text be shown, so this is only for code that we have just recorded, never for an import.
void source_checksums_add(struct source_checksummer *checksummer, struct code *code);
void source_checksummer_deinit(struct source_checksummer *checksummer);
// NULL if the recording has none for that name.
const struct source_checksum *source_checksum_of(const struct code *code, const char *name);
