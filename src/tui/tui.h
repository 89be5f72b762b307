// The terminal UI, which `jitscope view` runs. It shows the text renderers' own lines, and adds a
// cursor, search, and keys that lead from one result to another.
//
// tui.c is the main loop, and screen.h defines a screen, of which screens/ has one kind for each
// result. frame.c draws the top screen, and only terminal.c calls curses.
#pragma once

#include "diff/diff.h"
#include "tui/terminal.h"

struct tui_start {
	struct profile *profiles[SIDE_COUNT]; // With a new side, the first screen is a diff.
	const char *function; // A pattern for the function to open at once, or NULL.
	enum syntax syntax;
};

// Starts the terminal, and returns when the user quits or a profile turns out to be damaged.
MUST_CHECK struct error *tui_run(struct terminal *terminal, const struct tui_start *start);
