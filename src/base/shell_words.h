// Splits and quotes command lines as a POSIX shell does, without expanding anything.
#pragma once

#include "base/containers/buffer.h"

// Zero it and set `next` to begin. The spans point into the text.
struct shell_reader {
	const char *next;
	const char *start, *end; // The token as written. Only blanks come before it.
	enum shell_token {
		SHELL_WORD,
		SHELL_SEPARATOR, // Such as ; && | ( or a newline: a new command follows.
		SHELL_REDIRECTION, // Such as > or 2>&: a file name or a descriptor follows.
		SHELL_COMMENT,
		SHELL_UNREAD, // All that follows an open quote or the start of a here-document.
	} token;
	struct buffer word; // Without its quotes. Substitutions such as $(...) stay as written.
};

// False at the end of the text.
bool shell_next(struct shell_reader *reader);
void shell_reader_deinit(struct shell_reader *reader);

// Appends the word, quoted if a shell would change it.
void shell_append_quoted(struct buffer *out, const char *word);
// The same, after a blank unless the line is empty.
void shell_add_word(struct buffer *line, const char *word);
