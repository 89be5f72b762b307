// Inputs that are compressed with gzip, zstd, xz or bzip2.
#pragma once

#include "base/file/input_limits.h"

bool input_file_is_packed(const struct input_file *file);

// Replaces a compressed file's content with what it unpacks to, and leaves any other file alone.
// Unpacking stops, with an error, as soon as it passes the limit or fails `check`, which may be
// NULL.
MUST_CHECK struct error *input_file_unpack(struct input_file *file, size_t limit_mib,
                                           input_check *check);
