// The table of functions, a line at a time. Where the width is short, names come first: the last
// column gives way, then the sample counts, and only then is a name cut, in its middle.
#pragma once

#include "render/render.h"
#include "view/report.h"

struct report_table {
	const struct report *report; // Borrowed.
	struct render_options options;
	bool can_unfold; // Names get a + or -, and any compilation may be shown.
	struct string_map name_counts;
	struct event_shares events; // The columns of other events that there is room for.
	size_t cost_width, count_width, name_width, tier_width,
		rest_width; // 0 leaves a column out.
};

void report_table_init(struct report_table *table, const struct report *report,
                       const struct render_options *options, bool can_unfold);
// Accepts a zeroed struct, and leaves one.
void report_table_deinit(struct report_table *table);

// Whether a table that cannot be unfolded should list the function's compilations.
bool report_row_has_details(const struct report_row *row);

void report_table_headings(struct buffer *out, const struct report_table *table);
// `expanded` tells that its compilations follow.
void report_table_function(struct buffer *out, const struct report_table *table,
                           const struct report_row *row, bool expanded);
// `index` counts from 0.
void report_table_compilation(struct buffer *out, const struct report_table *table,
                              const struct report_row *row, uint32_t index);
