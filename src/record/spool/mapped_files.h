// Holds on to the programs and libraries that recorded processes map, so that their symbols can be
// read although they lie in another mount namespace, or are deleted or replaced before the end.
#pragma once

#include "record/sampler/perf_records.h"
#include "record/spool/writer.h"

struct mapped_files {
	struct string_map held_by_identity;
	VEC(struct held_file) held;
	uint64_t copied_bytes;
};

// Returns a number for the file, or NO_ID if the mapping cannot be of an ELF file.
uint32_t mapped_files_note(struct mapped_files *files, const struct mmap2_record *mapping);
// That file, opened on first use and until mapped_files_deinit. NULL if it is not held.
struct native_file *mapped_files_native(struct mapped_files *files, uint32_t id);
// These drop their pages from memory, to be read again if they are needed. The second keeps the
// symbols.
void mapped_files_release(const struct mapped_files *files);
void mapped_files_release_code(const struct mapped_files *files);
// Tells the spool's reader about each mapping whose path no longer leads to the file it mapped.
void mapped_files_write_aliases(struct mapped_files *files, struct spool_writer *spool);
void mapped_files_deinit(struct mapped_files *files);
