// The text of the screen that shows one compilation: its header, its summary and its code.
//
// In the code, a screen line's `item` is an instruction, and its `part` says which of that
// instruction's rows it is. In the summary, `part` is 0, or one more than the instruction that the
// line is about.
#pragma once

#include "tui/screen.h"
#include "tui/screens/source_pane.h"

struct annotation_screen {
	struct screen screen;
	struct profile *profile;
	struct annotation *annotation;
	struct inlined_focus focus; // The inlined function to mark; zeroed if there is none.
	struct source_pane pane; // Filled in while the screen has a pane.
	uint32_t followed; // The instruction that the pane last scrolled to.
	bool unfolded; // Whether the next compilation opens with its cold code shown.
	VEC(uint32_t) jumped_from;
};

struct annotation_row annotation_row_of(struct screen_line line);
// Appends all that is known about an instruction, in several lines.
void annotation_explain_instruction(struct buffer *out, const struct annotation *annotation,
                                    uint32_t index);

// For the screen's `struct screen_kind`.
void annotation_screen_lay_out(struct screen *screen);
void annotation_screen_describe(struct screen *screen, struct screen_line line, struct buffer *out);
