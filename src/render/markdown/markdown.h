// This folder writes results as Markdown, in GitHub's dialect. This header has the pieces that they
// are all made of.
#pragma once

#include "render/words/annotation_summary.h"

// Untrusted text as Markdown that shows as itself, also in a table cell.
void markdown_text(struct buffer *out, const char *text);
// The same as a code span.
void markdown_code(struct buffer *out, const char *text);
// Printable lines as a fenced block that nothing in them can close.
void markdown_fenced(struct buffer *out, const char *language, const char *lines);
// Writes a heading line with an untrusted name as code. `subtitle` may be NULL.
void markdown_title(struct buffer *out, const char *name, const char *subtitle);
// Writes a list with one item for each topic.
void markdown_points(struct buffer *out, const annotation_summary *points);

enum markdown_content {
	MARKDOWN_TEXT,
	MARKDOWN_FIGURE, // Aligned to the right.
	MARKDOWN_CODE,
};

struct markdown_column {
	const char *title; // NULL leaves the column out, with its cell in every row.
	enum markdown_content content;
};

struct markdown_cell {
	const char *text; // Untrusted. NULL is an empty cell.
	bool is_bold;
};

struct markdown_table {
	struct buffer *out;
	const struct markdown_column *columns; // Borrowed.
	size_t column_count;
};

// Writes the table's headings.
struct markdown_table markdown_table_begin(struct buffer *out,
                                           const struct markdown_column *columns, size_t count);
// `cells` has one for each column, even for those that are left out.
void markdown_row(const struct markdown_table *table, const struct markdown_cell *cells);
