// The options that the user gave this Node.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct command_line {
	char words[8192]; // Separated by NULs, with one after the last.
	size_t size;
};

void command_line_read(struct command_line *line);
// Whether an argument or a word of NODE_OPTIONS starts with `prefix`. V8 takes '_' for '-'. The
// argument may also be one of the script's own.
bool node_has_option(const struct command_line *line, const char *prefix);
