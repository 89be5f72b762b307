// Keeps a spool's files open, because the recorded program may empty the temporary directory. A
// deleted file still grows through its descriptors, and is copied to a new directory for reading.
//
// We put nothing back where it was deleted, since the program may expect that place to stay empty.
// A runtime that starts later makes its own directories again (src/record/preload/spool.c).
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "base/error.h"

struct spool_files {
	VEC(struct held_file) held;
	struct string_map known; // The names in `held`.
	VEC(char *) copies; // Directories, oldest first.
};

// Where spools are made. To be freed; NULL if there is nowhere to write.
char *spool_parent_directory(void);
// A new, private and empty one. *out is to be freed.
MUST_CHECK struct error *spool_make_directory(char **out);
void spool_remove_directory(const char *directory);

// In all of these, `directory` is the spool's, and `name` is relative to it.

// Returns a descriptor for reading and writing, which the caller closes; or -1, with errno set.
// It works even if the directory is gone.
int spool_files_create(struct spool_files *files, const char *directory, const char *name);
// For a file that a runtime writes, or for a directory, which must come before what is in it.
void spool_files_hold(struct spool_files *files, const char *directory, const char *name);
// -1 if it is not held.
int spool_files_descriptor(const struct spool_files *files, const char *name);
bool spool_files_are_in_place(const struct spool_files *files, const char *directory);
// Gives a directory that has all the files: the spool's own, unless something was deleted from it.
MUST_CHECK struct error *spool_files_gather(struct spool_files *files, const char *directory,
                                            const char **out);
// Removes the copies, except `kept`, which may be NULL.
void spool_files_deinit(struct spool_files *files, const char *kept);
