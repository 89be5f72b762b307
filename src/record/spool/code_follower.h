// Keeps a code_map up to date from a jitdump or perf map that is still being written.
#pragma once

#include "record/spool/code_map.h"

#include <sys/types.h>

// Starts out zeroed.
struct code_follower {
	off_t consumed; // Up to the end of the last whole entry.
	off_t seen; // The file's size when it was last read.
};

// Adds the entries that the file has gained. `fd` must stay open for code_map_read.
void code_follower_read(struct code_follower *follower, int fd, bool is_jitdump,
                        struct code_map *map);
