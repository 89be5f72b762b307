// A screen is a list of lines that the text renderers drew, with a cursor on one of them. Each line
// records what it shows. A screen uses that to act on the selection, and to keep the cursor in
// place when the lines are redrawn. Screens form a stack: opening something pushes a new one.
#pragma once

#include "diff/align/align.h"
#include "isa/insn.h"
#include "tui/keys.h"
#include "view/source/calls.h"

struct screen_line {
	size_t start; // In screen.text.
	// Each kind of screen defines these. A line of plain text has item NO_ID.
	uint32_t item, part;
};

struct screen;

struct session {
	struct profile *profiles[SIDE_COUNT]; // The new side's is NULL outside a diff.
	struct call_graph graphs[SIDE_COUNT]; // Zeroed until one is needed.
	struct render_options options; // Its width is that of the last screen to be laid out.
	size_t width; // The terminal's, or the least that the renderers need.
	enum syntax syntax;
	bool hides_source, source_beside, unified;
	VEC(struct screen *) stack;
	VEC(const char *) diff_warnings; // Borrowed from the first screen.
	struct buffer message; // Shown until the next key.
};

// Only lay_out is required.
struct screen_kind {
	const char *hints; // For the bottom line, the most useful first.
	// Fills the emptied title, header and lines.
	void (*lay_out)(struct screen *screen);
	// False if the action means nothing here.
	bool (*act)(struct screen *screen, enum action action);
	// For lines that are drawn only when in sight.
	void (*draw_line)(struct screen *screen, struct screen_line line, struct buffer *out);
	// Appends untrusted lines about the selection. The first is shown below the list.
	void (*describe)(struct screen *screen, struct screen_line line, struct buffer *out);
	// Makes sure of that many lines, where they are fetched on demand.
	void (*need_lines)(struct screen *screen, size_t count);
	// Unfolds whatever hides a match for the pattern.
	void (*reveal)(struct screen *screen);
	// For a screen with a pane beside its lines. Appends the pane's lines, at most `rows`, and
	// returns the selected one's row or SIZE_MAX.
	size_t (*draw_pane)(struct screen *screen, size_t rows, struct buffer *out);
	// Whether a line belongs to the pane's selection.
	bool (*is_lit)(struct screen *screen, struct screen_line line);
	void (*deinit)(struct screen *screen);
	bool filters; // The pattern selects lines in lay_out, instead of being searched for.
	bool is_prose; // It scrolls, and has no cursor.
};

// The first member of each kind's own struct.
struct screen {
	const struct screen_kind *kind;
	struct session *session;
	struct buffer title, subtitle; // Untrusted. The subtitle stands at the right.
	struct buffer header; // Drawn lines that do not scroll.
	struct buffer text;
	VEC(struct screen_line) lines;
	size_t headings; // The line of column headings, which stays in sight; or SIZE_MAX.
	size_t cursor, top;
	size_t shift; // Columns scrolled out at the left. While there are any, no line is cut.
	bool has_pane;
	bool wants_centring;
	struct buffer pattern;
};

// Allocates a zeroed struct of that size, and puts it on top.
void *screen_push(struct session *session, const struct screen_kind *kind, size_t size);
void screen_pop(struct session *session);
// Makes the lines anew, keeping the cursor on the same thing or as near as can be.
void screen_refresh(struct screen *screen);

// The columns of the pane at the right, with its divider; 0 if it has none or there is no room.
size_t screen_pane_width(const struct screen *screen);

// Makes one line of the drawn text at *at, and moves past it.
void screen_add_line(struct screen *screen, size_t *at, uint32_t item, uint32_t part);
// Makes lines of all the drawn text that is left.
void screen_add_prose(struct screen *screen, size_t at);
// The line under the cursor. If the screen has no lines, its item is NO_ID.
struct screen_line screen_selection(const struct screen *screen);
// Moves the cursor to that line, or else to the item's first line, or else to the last line of an
// earlier item.
void screen_select(struct screen *screen, uint32_t item, uint32_t part);
void screen_draw_line(struct screen *screen, size_t index, struct buffer *out);
// Whether the text, which may be NULL, holds the pattern.
bool screen_matches(const struct screen *screen, const char *text);
// Goes to the next line that holds the pattern, around the end if need be.
void screen_search(struct screen *screen, bool backwards);

PRINTF_LIKE(2, 3) void session_say(struct session *session, const char *format, ...);
// Shows and destroys the error, if there is one.
bool session_failed(struct session *session, struct error *err);
// Switches to the other syntax. False, saying why, where that would change nothing.
bool session_switch_syntax(struct session *session, const struct profile *profile,
                           const struct compilation *compilation);
