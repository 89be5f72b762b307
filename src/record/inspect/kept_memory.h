// Blocks of a running process's memory, kept for a moment. Inspectors read a word at a time, and a
// block costs little more than a word.
#pragma once

#include "base/attributes.h"

// Set `fd`, which is that of /proc/PID/mem, and zero the rest.
struct kept_memory {
	int fd;
	struct kept_block *blocks;
	// Time is counted in reads of the process.
	uint64_t now;
	uint64_t forgotten_at;
	uint64_t newest_given_at; // When the newest of the bytes that were given out were first
	                          // seen.
};

// Each of these is false unless all of it could be read.

bool kept_memory_read(struct kept_memory *memory, uint64_t address, void *out, size_t size);
// Gives bytes that were seen later than all that kept_memory_read has given. If they equal
// the earlier ones in each place, then there was a moment at which the process held them all.
bool kept_memory_recheck(struct kept_memory *memory, uint64_t address, void *out, size_t size);

void kept_memory_forget(struct kept_memory *memory);
void kept_memory_deinit(struct kept_memory *memory);
