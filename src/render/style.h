// What the text and Markdown renderers share.
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "model/profile.h"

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

// A short text by value, so that it can be a printf argument: format_count(n).text.
struct short_text {
	char text[32];
};

// "12,345", or "?" if unknown.
struct short_text format_count(int64_t count);
// "12.3%", "<0.1%", or "?" if unknown.
struct short_text format_percent(double percent);

// "; only thread main, from 2 s on", if the profile was narrowed. Untrusted.
void append_narrowing(struct buffer *out, const struct profile *profile);

// Untrusted text as Markdown that shows as itself, also in a table cell.
void markdown_text(struct buffer *out, const char *text);
// The same as a code span.
void markdown_code(struct buffer *out, const char *text);
// Printable lines as a fenced block that nothing in them can close.
void markdown_fenced(struct buffer *out, const char *language, const char *lines);

// Opens a result's top-level object, with its "version".
struct json json_begin_result(struct buffer *out);
// Writes the profile's warnings as an array under that key.
void json_warnings(struct json *json, const char *key, const struct profile *profile);
