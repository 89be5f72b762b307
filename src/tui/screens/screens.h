// This folder has one file for each kind of screen in the terminal UI. Each function here opens a
// screen on top of the current one, or else leaves a message that says why not.
#pragma once

#include "diff/diff.h"
#include "tui/screen.h"

// With the cursor on that function, unless it is NO_ID.
void open_functions(struct session *session, uint32_t function);
// At the instruction with that offset; with NO_ID, at the hottest.
void open_annotation(struct session *session, struct profile *profile, uint32_t compilation,
                     uint32_t offset);
// Opens a function's hottest code. If the function mostly ran inlined, that is the compilation that
// it was inlined into, with its instructions marked.
void open_written(struct session *session, struct written *written, uint32_t function);
// `function` is one of the profile's, or one as written that an earlier such screen listed.
void open_calls(struct session *session, struct profile *profile, uint32_t function);
// Borrows the diff. If a function is given for either side, goes on to its rows.
void open_diff_table(struct session *session, struct diff *diff,
                     const uint32_t function[SIDE_COUNT]);
void open_diff_rows(struct session *session, struct profile *const profiles[SIDE_COUNT],
                    const struct diff_choice *choice);

void open_help(struct session *session);
void open_warnings(struct session *session);
size_t count_warnings(const struct session *session);
// Shows untrusted lines, wrapped.
void open_text(struct session *session, const char *title, const char *text);

// For screen_kind.describe: one more line, with any newline in it spelled out.
PRINTF_LIKE(2, 3) void describe_line(struct buffer *out, const char *format, ...);
