// Reads what a process has written to a file but glibc still holds in its buffer.
//
// V8 never flushes its dump, so the newest compilations, often the hottest, reach the file only at
// a clean exit: not after Ctrl-C, and not while the program runs on.
#pragma once

#include "base/containers/buffer.h"

#include <sys/types.h>

struct stdio_tail {
	pid_t pid;
	int their_fd;
	uint64_t stream; // The address of their FILE; 0 if there is none.
	uint64_t offset; // Where in the file `bytes` will go.
	struct buffer bytes;
};

// Looks for a stream of that process that writes to its descriptor.
void stdio_tail_find(struct stdio_tail *tail, pid_t pid, int their_fd);
// `fd` is ours for the same file. Keeps the previous reading unless the new one is consistent.
void stdio_tail_update(struct stdio_tail *tail, int fd);
void stdio_tail_deinit(struct stdio_tail *tail);
