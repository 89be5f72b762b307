// This folder reads inputs within their limits, and writes outputs. An input is held whole, as
// bytes: mapped if it is a regular file, otherwise read into memory.
#pragma once

#include "base/error.h"

struct input_file {
	char *name; // For messages: the path, or "standard input".
	const uint8_t *data; // Not NUL-terminated.
	size_t size;
	bool mapped;
};

// "-" is standard input. Map only finished files: truncation by another process raises SIGBUS.
MUST_CHECK struct error *input_file_init(struct input_file *file, const char *path);
// For a path that another file named rather than the user: anything but a regular file is
// refused without blocking on it.
MUST_CHECK struct error *input_file_init_regular(struct input_file *file, const char *path);
// Gives a range's pages back to the kernel after a pass over it, to keep resident memory low.
// The bytes stay readable.
void input_file_release(const struct input_file *file, size_t start, size_t end);
void input_file_deinit(struct input_file *file);
