// Colours and columns for text on a terminal.
#pragma once

#include "base/containers/buffer.h"

#include <stdbool.h>
#include <stdint.h>

struct render_options {
	bool color;
	bool unicode; // Otherwise draw with ASCII only.
	size_t width; // Terminal columns; SIZE_MAX for a file or pipe, where nothing is cut.
};

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_WARM,
	STYLE_HOT,
	STYLE_REMOVED,
	STYLE_ADDED,
	STYLE_CHANGED,
	STYLE_MOVED,
	STYLE_ACCENT,
};

// Holds until the next call; STYLE_PLAIN ends it. Writes nothing without colour.
void style_set(struct buffer *out, const struct render_options *options, enum style style);
// Appends untrusted text, made printable, in a style.
void style_text(struct buffer *out, const struct render_options *options, enum style style,
                const char *text);
enum style style_for_heat(double percent);
// Appends untrusted text cut or padded to exactly that many columns.
void append_column(struct buffer *out, const char *text, size_t width);
// The same, but cut in the middle, since long names and paths mostly differ at their end.
void append_shortened(struct buffer *out, const char *text, size_t width);
// Appends untrusted text as one bold line, cut at the terminal's edge.
void append_title(struct buffer *out, const struct render_options *options, const char *text);
// How many bytes of the text fit in that many columns. Counts whole characters, and at least one.
size_t bytes_that_fit(const char *text, size_t width);
