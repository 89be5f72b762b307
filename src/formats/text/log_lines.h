// The lines of a log that may be huge, cleaned as pasted_text_clean does, a piece at a time.
//
//	CLEANUP(log_lines_deinit) struct log_lines lines = {file};
//	while (log_lines_next(&lines)) ...
#pragma once

#include "base/containers/buffer.h"
#include "formats/reading.h"

struct log_lines {
	const struct input_file *file;
	char *text; // The current line, without its end. It may be changed in place.
	size_t number; // From 1.
	bool is_unended; // The file stops within this line.
	size_t bad_line; // The first so far with bytes that are not text, or 0.

	size_t file_pos, piece_pos;
	struct buffer piece;
	struct file_pass pass;
};

bool log_lines_next(struct log_lines *lines);
void log_lines_deinit(struct log_lines *lines);

// What follows the first `marker` in the text, or NULL. NULL gives NULL.
char *text_after(const char *text, const char *marker);
// The same, but it also ends the text before the marker.
char *text_split(char *text, const char *marker);
