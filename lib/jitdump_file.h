// The file behind a jitdump writer: whole records only, and mapped so that profilers find it.
// Functions that return false leave the cause in errno. Not thread-safe.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

struct dump_file {
	void *marker; // NULL while there is no file.
	int fd;
	dev_t device;
	ino_t inode;
	uint64_t length, length_limit;
};

// Creates jit-PID.dump, with its header. `directory` is a canonical path.
bool jitscope_dump_file_create(struct dump_file *file, const char *directory, pid_t pid);
// Writes all of the parts or none. Changes `parts`.
bool jitscope_dump_file_append(struct dump_file *file, struct iovec *parts, int count);
void jitscope_dump_file_close(struct dump_file *file);

uint64_t jitscope_monotonic_ns(void);
