// Holds on to the programs and libraries that recorded processes map, so that their symbols can
// be read although they lie in another mount namespace or are deleted before the end.
#pragma once

#include "record/perf_records.h"
#include "record/spool_writer.h"

struct mapped_files {
	struct string_map seen;
	VEC(struct held_file) held;
};

void mapped_files_note(struct mapped_files *files, const struct mmap2_record *mapping);
// Tells the spool's reader about each one that its path no longer leads to.
void mapped_files_write_aliases(struct mapped_files *files, struct spool_writer *spool);
void mapped_files_deinit(struct mapped_files *files);
