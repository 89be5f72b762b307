// The terminal: keys in, styled lines out. Nothing else knows of curses.
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdio.h>

// What terminal_read gives, besides the bytes typed.
enum {
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_BACKSPACE = 127,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_F1,
	PRESS_OTHER,
	TERMINAL_RESIZED,
	TERMINAL_GONE, // It hung up, or a signal asked us to end.
};

#define CONTROL(letter) ((letter)&0x1f)

struct terminal {
	FILE *keys;
	void *curses;
	int signals; // A signalfd, while `curses` is set.
	sigset_t old_mask;
	int ending_signal;
	bool color, unicode;
	size_t width, height;
};

// Fails unless there is a terminal to draw on. Changes nothing on it, so call it before slow work.
MUST_CHECK struct error *terminal_init(struct terminal *terminal);
// Takes over the screen.
MUST_CHECK struct error *terminal_start(struct terminal *terminal);
// Restores the terminal. If a signal ended the session, raises that signal again.
void terminal_deinit(struct terminal *terminal);

// Waits for a key.
int terminal_read(struct terminal *terminal);

// `line` is a renderer's: printable text and style codes, up to a newline. It is cut at the edge.
// Wherever `marked` (which may be NULL) occurs in it is underlined.
void terminal_draw(const struct terminal *terminal, size_t row, const char *line, bool inverted,
                   const char *marked);
// A part of a row, and how many of a line's first columns are left out to draw it there.
struct span {
	size_t first, count, skipped;
};

// As terminal_draw, but leaves the rest of the row alone.
void terminal_draw_in(const struct terminal *terminal, size_t row, struct span span,
                      const char *line, bool inverted, const char *marked);
// Shows what was drawn; the caret stands after the last text.
void terminal_show(bool with_caret);
// The next terminal_show paints everything anew.
void terminal_forget(void);

// Appends a renderer's line without its style codes.
struct buffer;
void append_unstyled(struct buffer *out, const char *line);
