// How large each kind of input may be. docs/reference/inputs.md lists these for users.
//
// A reader's memory grows with the number of things that it finds more than with the bytes, so a
// format that can pack many into few bytes has a limit on both.
#pragma once

#include "base/containers/buffer.h"
#include "base/file/input_file.h"

enum {
	MAX_PERF_DATA_MIB = 64 << 10,
	MAX_PROFILE_MIB = 16 << 10,
	MAX_JITDUMP_MIB = 8 << 10,
	MAX_PERF_SCRIPT_MIB = 4 << 10,
	MAX_STREAM_MIB = 4 << 10,
	MAX_UNPACKED_MIB = 1 << 10,
	MAX_FOLDED_MIB = 1 << 10,
	MAX_LOG_MIB = 1 << 10,
	MAX_PERF_MAP_MIB = 1 << 10,
	MAX_PDB_MIB = 512,
	MAX_PASTE_MIB = 256, // A listing, or a perf map that is given alone.
	MAX_SOURCE_MAP_MIB = 128,
	MAX_SOURCE_MIB = 64,

	MAX_CODE_ENTRIES = 5 * 1000 * 1000, // In one jitdump or perf map.
	MAX_LOG_LINES = 10 * 1000 * 1000,
	MAX_NAMED_FRAMES = 10 * 1000 * 1000, // Distinct ones, in stacks that another tool named.
};

// `kind` is what users call such a file, as in "jitdump".
MUST_CHECK struct error *input_check_size(const char *name, uint64_t size, const char *kind,
                                          size_t max_mib);
MUST_CHECK struct error *input_check_lines(const struct input_file *file, const char *kind,
                                           size_t max_lines);
// As input_file_init_regular, for a file that may not pass that size.
MUST_CHECK struct error *input_file_init_within(struct input_file *file, const char *path,
                                                const char *kind, size_t max_mib);

// Judges an input by its first bytes and its size, before all of it takes up memory. For a pipe
// the size is that so far, and the check is repeated as it grows.
typedef struct error *input_check(const struct input_file *head, uint64_t size);
MUST_CHECK struct error *input_file_init_checked(struct input_file *file, const char *path,
                                                 input_check *check);
// For filling a buffer with an input piece by piece. It had `before` bytes without the last piece.
// `check` may be NULL.
MUST_CHECK struct error *input_check_growth(const struct input_file *file,
                                            const struct buffer *content, size_t before,
                                            input_check *check);
