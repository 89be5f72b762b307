// A mapped file that another process is still appending to.
#pragma once

#include "base/file/input_file.h"

// Starts out zeroed, but for the name.
struct growing_file {
	struct input_file view; // The bytes so far. It owns nothing, and must not be deinitialised.
	size_t room; // The size of the mapping, which reaches past the file's end.
};

// Brings the view up to date. If the file has outgrown its mapping, a new one is put in
// `*mapping`, and otherwise that is zeroed. The caller owns each mapping, and keeps it for as long
// as it has pointers from the views into it.
MUST_CHECK struct error *growing_file_update(struct growing_file *file, const char *kind,
                                             size_t max_mib, struct input_file *mapping);
