// The events beside the ranking one, in words and as columns of text. Without such events, these
// functions add nothing.
#pragma once

#include "render/words/figures.h"

// "; also about 40,960 page-faults (493 samples)". Untrusted.
void append_event_totals(struct buffer *out, const struct event_shares *shares);

// What the columns take, with a blank after each.
size_t event_columns_width(const struct event_shares *columns);
void append_event_headings(struct buffer *out, const struct event_shares *columns);
// For a table of functions: "12.3%". With NULL for `shares`, each cell is "-".
void append_event_percents(struct buffer *out, const struct event_shares *columns,
                           const struct event_shares *shares);
// For a listing: "12.34", or blanks where there is none. `shares` may be NULL.
void append_event_shares(struct buffer *out, const struct event_shares *columns,
                         const struct event_shares *shares);
// One cell of append_event_percents.
struct short_text format_event_percent(const struct event_shares *shares, uint32_t column);
