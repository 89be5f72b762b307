// Decides which source files may be shown. Every view and export reads source files through here.
//
// A profile or a jitdump may come from a stranger and name any path, and our output is often
// shared. So a file is shown only if it matches a checksum in the recording, or if it is a source
// file under the working directory or a directory that the user named. Links are resolved first.
#pragma once

#include "base/file/input_file.h"
#include "model/code.h"

enum source_lookup {
	SOURCE_FOUND,
	SOURCE_MISSING,
	SOURCE_NOT_ALLOWED, // It is a source file, but lies elsewhere.
	SOURCE_TOO_LARGE,
	SOURCE_CHANGED, // Its checksum differs from the recording's.
};

// As the working directory does, this holds for the whole process.
MUST_CHECK struct error *source_lookup_add_directory(const char *directory);

// `name` is a file of the code's line table. Opens `file` only with SOURCE_FOUND.
enum source_lookup source_lookup_open(const struct code *code, const char *name,
                                      struct input_file *file);
