// Draws the top screen: its title, header, visible lines, status line and key hints. A terminal
// with few rows drops these parts one by one, and keeps the lines.
#pragma once

#include "tui/screen.h"
#include "tui/terminal.h"

// How many of the screen's lines are in sight at once. At least 1.
size_t frame_page_size(const struct terminal *terminal, const struct screen *screen);
// By how many columns the widest line in sight, as it is laid out now, is too long.
size_t frame_overhang(const struct terminal *terminal, struct screen *screen);
// Scrolls so that the cursor is in sight. While `is_typing`, the bottom line shows the pattern.
void frame_draw(const struct terminal *terminal, struct screen *screen, bool is_typing);
