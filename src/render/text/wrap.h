// This folder writes results as text for a terminal, with one file for each kind. This header
// breaks text into lines at its spaces, for results, the terminal UI and the help.
#pragma once

#include "render/style.h"

enum {
	PROSE_WIDTH = 100 // Longer lines are hard to read, however wide the terminal is.
};

struct wrapping {
	size_t width; // The column that lines end by, or SIZE_MAX for no wrapping.
	size_t indent; // The column that lines begin at. The caller has indented the first line.
	size_t hang; // How much further the lines after the first are indented.
	// A word that is too long for the terminal goes on in the next line, instead of being cut.
	bool splits_long_words;
};

// Appends untrusted text as whole lines.
void append_wrapped_as(struct buffer *out, const struct render_options *options, enum style style,
                       const char *text, struct wrapping wrapping);
// The usual case: lines of at most PROSE_WIDTH on a terminal, and one line in a file or pipe.
void append_wrapped(struct buffer *out, const struct render_options *options, enum style style,
                    const char *text, size_t indent);
