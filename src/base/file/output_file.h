// A file that appears whole or not at all: written under a temporary name beside its destination,
// synced, then renamed. A destination that is a pipe or a device is written directly.
#pragma once

#include "base/error.h"

#define OLD_FILE_SUFFIX ".old"

struct output_file {
	char *name; // As the user gave it.
	char *destination; // With symbolic links followed.
	char *temporary; // NULL when writing directly. Private to the user until committed.
	char *old; // Where the file that it replaces goes, or NULL.
	bool is_private; // Set it to have the committed file readable by its owner alone.
	int fd;
};

// NULL or "-" is standard output. A file that this process has read is refused.
MUST_CHECK struct error *output_file_init(struct output_file *file, const char *path);
// Makes the commit keep the file that it replaces, as PATH.old.
MUST_CHECK struct error *output_file_keep_old(struct output_file *file);
MUST_CHECK struct error *output_file_write(struct output_file *file, const void *data, size_t size);
// Starts writing to disk what has been written so far, so that the commit waits less.
void output_file_start_sync(const struct output_file *file);
MUST_CHECK struct error *output_file_commit(struct output_file *file);
// Removes the temporary file unless it was committed. Accepts a zeroed struct.
void output_file_deinit(struct output_file *file);

// Opens, writes and commits a file in one step.
MUST_CHECK struct error *output_file_save(const char *path, const void *data, size_t size);
// Fails if output_file_init would, but creates nothing. Call it before long work.
MUST_CHECK struct error *output_file_check(const char *path);

// Whether it would be written directly, as standard output, a pipe or a device is.
bool output_file_is_stream(const char *path);

// Retries short and interrupted writes. False leaves errno set.
MUST_CHECK bool write_all(int fd, const void *data, size_t size);
