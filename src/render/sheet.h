// A result that is a few plain tables under a title. It is worded once, and drawn from that as
// text, Markdown or HTML. All its texts are untrusted.
#pragma once

#include "model/event_columns.h"
#include "render/render.h"

enum sheet_content {
	SHEET_FIGURE,
	SHEET_NAME, // Where the width is short, it is cut in the middle, and after the remarks.
	SHEET_REMARK,
	SHEET_SOURCE, // Keeps its indentation.
};

enum {
	MAX_SHEET_COLUMNS = 6 + MAX_EVENT_COLUMNS
};

struct sheet_column {
	const char *title; // NULL leaves the column out, with its cell in every row.
	enum sheet_content content;
	bool is_optional; // A narrow terminal leaves it out.
};

struct sheet_row {
	const char *cells[MAX_SHEET_COLUMNS]; // None is NULL.
	double percent; // Colours the first cell.
};

struct sheet_table {
	const char *heading; // Or NULL.
	struct sheet_column columns[MAX_SHEET_COLUMNS];
	VEC(struct sheet_row) rows;
};

// A zeroed sheet is empty.
struct sheet {
	struct arena arena;
	struct buffer title, summary;
	VEC(struct sheet_table) tables;
	VEC(const char *) notes; // Sentences that follow the tables.
};

// Adds to the last table, and copies the texts. NULL is an empty cell.
void sheet_add_row(struct sheet *sheet, struct sheet_row row);
#define sheet_add_note(sheet, ...) \
	vec_push(&(sheet)->notes, arena_printf(&(sheet)->arena, __VA_ARGS__))
void sheet_deinit(struct sheet *sheet);

void render_sheet_text(struct buffer *out, const struct sheet *sheet,
                       const struct render_options *options);
void render_sheet_markdown(struct buffer *out, const struct sheet *sheet);
void render_sheet_html(struct buffer *out, const struct sheet *sheet);
// One table's headings and rows, as text.
void render_sheet_table(struct buffer *out, const struct sheet_table *table,
                        const struct render_options *options);
