// Wording that a diff's text and Markdown share.
#pragma once

#include "render/diff.h"

// The name, with a position if it has no better one, and the new name if that differs.
void diff_append_name(struct buffer *out, const struct diff_function *function);
// "OptimizedTier1OSR, compilation 2 of 2, 73 instructions, 253 bytes, 399,507 samples".
void diff_append_side(struct buffer *out, const struct diff_function *function, enum side side);
// "665", "665 -> 253", or "" where neither size is known.
void diff_append_sizes(struct buffer *out, const struct diff_function *function);
// "appeared", "same code", "code changed (3 rows)" and so on.
void diff_append_status(struct buffer *out, const struct diff_function *function);
// "412 functions: code changed in 2, the same in 390; ..."
void diff_append_totals(struct buffer *out, const struct diff *diff);
// With its reason, and how the sides were narrowed.
void diff_append_verdict(struct buffer *out, const struct diff *diff);

struct diff_shares {
	struct short_text share[SIDE_COUNT], samples[SIDE_COUNT], change;
	bool is_notable; // More than sampling alone would explain.
};

struct diff_shares diff_shares_of(const struct diff *diff, const struct diff_function *function);

// Whether the table lists it: the hottest functions, as many again of those whose code changed, and
// those with a notable share of another event. Call for each in order, with *changed starting at 0.
bool diff_is_listed(const struct diff *diff, uint32_t index, uint32_t rows, uint32_t *changed);
// Whether there is any row to show, once folded.
bool diff_has_rows_in_sight(const struct diff_function *function);
