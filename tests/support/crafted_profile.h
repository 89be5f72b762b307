// Makes the files that someone who knows the format could: any rows, with valid checksums.
#pragma once

#include "base/containers/buffer.h"
#include "base/error.h"

// Runs the SQL on the database in `file`, then repairs the checksums of whatever rows it can.
// False if the SQL failed.
bool craft_profile(struct buffer *file, const char *sql);
// Opens a copy of the bytes and writes out all of the profile, as profile_describe does.
MUST_CHECK struct error *describe_file(const void *data, size_t size, struct buffer *out);
