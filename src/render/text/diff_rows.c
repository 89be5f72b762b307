// The rows of a diff as text: side by side, or unified.
#include "base/text.h"
#include "render/words/diff.h"
#include "render/words/events.h"

#include <stdio.h>

enum {
	SHARE_WIDTH = 6,
	KIND_WIDTH = 7,
	MIN_CODE_WIDTH = 8,
	MAX_CODE_WIDTH = 64,
	HANG = 2,
	MIN_WIDTH_BESIDE_EVENTS = 56,
};

struct table {
	struct buffer *out;
	const struct diff_function *function;
	const struct render_options *options;
	struct event_shares events; // The columns that follow each share.
	int offset_width; // 0 if no row has one.
	size_t code_width[SIDE_COUNT];
	bool omits_kinds; // On a narrow terminal. The + and - signs still show the change.
};

static const enum style kind_styles[ROW_KIND_COUNT] = {
	[ROW_SAME] = STYLE_DIM,        [ROW_RENAMED] = STYLE_DIM,     [ROW_MOVED] = STYLE_MOVED,
	[ROW_CHANGED] = STYLE_CHANGED, [ROW_REMOVED] = STYLE_REMOVED, [ROW_ADDED] = STYLE_ADDED,
};

static void end_line(const struct table *t)
{
	while (t->out->size && t->out->data[t->out->size - 1] == ' ')
		buffer_truncate(t->out, t->out->size - 1);
	buffer_putc(t->out, '\n');
}

static void put_share(const struct table *t, const struct diff_cell *cell)
{
	char text[24] = "";
	if (cell && cell->percent >= 0.005)
		snprintf(text, sizeof(text), "%.2f", fmin(cell->percent, 999));
	buffer_repeat(t->out, " ", SHARE_WIDTH - strlen(text));
	if (*text)
		style_text(t->out, t->options, style_for_heat(cell->percent), text);
	buffer_putc(t->out, ' ');
	append_event_shares(t->out, &t->events, cell ? cell->events : NULL);
}

// What put_share takes.
static size_t share_width(const struct table *t)
{
	return SHARE_WIDTH + 1 + event_columns_width(&t->events);
}

static void put_offset(const struct table *t, const struct diff_cell *cell)
{
	if (!t->offset_width)
		return;
	char text[24] = "";
	if (cell->offset != NO_ID)
		snprintf(text, sizeof(text), "%x%s", cell->offset, cell->is_label ? ":" : " ");
	buffer_repeat(t->out, " ", (size_t)t->offset_width + 2 - strlen(text));
	if (*text)
		style_text(t->out, t->options, cell->is_label ? STYLE_PLAIN : STYLE_DIM, text);
	buffer_putc(t->out, ' ');
}

static enum style style_of(const struct diff_row *row, enum side side, enum diff_mark mark)
{
	if (mark == MARK_CHANGED)
		return side == SIDE_BASE ? STYLE_REMOVED : STYLE_ADDED;
	if (mark == MARK_RENAMED)
		return STYLE_ACCENT;
	return row->kind >= ROW_REMOVED || row->kind == ROW_MOVED ? kind_styles[row->kind]
	                                                          : STYLE_PLAIN;
}

// Draws bytes `from` up to `to` of a cell's text. Returns the columns used.
static size_t put_span(const struct table *t, const struct diff_row *row, enum side side,
                       size_t from, size_t to)
{
	const struct diff_cell *cell = &row->cells[side];
	size_t used = 0;
	for (size_t start = from, end = from; start < to; start = end) {
		enum diff_mark mark = cell->marks ? cell->marks[start] : MARK_NONE;
		while (end < to && (!cell->marks || cell->marks[end] == mark))
			end++;
		AUTO_FREE char *part = xstrndup(cell->shown + start, end - start);
		enum style style = style_of(row, side, mark);
		if (style != STYLE_PLAIN)
			style_set(t->out, t->options, style);
		used += text_append_clipped(t->out, part, SIZE_MAX);
		if (style != STYLE_PLAIN)
			style_set(t->out, t->options, STYLE_PLAIN);
	}
	return used;
}

// Draws a cell's text from byte `from` on, cut short if need be. Returns the columns used.
static size_t put_code(const struct table *t, const struct diff_row *row, enum side side,
                       size_t from, size_t width)
{
	if (!row->cells[side].text)
		return 0;
	const char *rest = row->cells[side].shown + from;
	if (text_width(rest) <= width)
		return put_span(t, row, side, from, from + strlen(rest));
	size_t used = put_span(t, row, side, from, from + bytes_that_fit(rest, width - 3));
	buffer_puts(t->out, "...");
	return used + 3;
}

// Only a callee's name may be cut short, and only if that name is not what changed.
static bool may_be_cut(const struct diff_row *row, enum side side)
{
	return row->cells[side].target && !(row->differences & DIFFERS_CALLEE);
}

static const char *kind_word(const struct diff_row *row)
{
	if (row->kind == ROW_SAME && (!row->cells[SIDE_BASE].text || !row->cells[SIDE_NEW].text ||
	                              (row->differences & DIFFERS_POLARITY)))
		return "layout";
	return row->kind == ROW_SAME ? "" : row_kind_name(row->kind);
}

static size_t margin_width(const struct table *t)
{
	return share_width(t) + (t->offset_width ? (size_t)t->offset_width + 3 : 0);
}

static void put_two_columns(const struct table *t, const struct diff_row *row)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		put_share(t, &row->cells[side]);
		put_offset(t, &row->cells[side]);
		bool may_run_on = side == SIDE_NEW && t->options->width == SIZE_MAX;
		size_t used =
			put_code(t, row, side, 0, may_run_on ? SIZE_MAX : t->code_width[side]);
		if (side == SIDE_NEW)
			break;
		const char *word = kind_word(row);
		buffer_repeat(t->out, " ", t->code_width[side] - used + 2);
		if (*word)
			style_text(t->out, t->options, kind_styles[row->kind], word);
		buffer_repeat(t->out, " ", KIND_WIDTH - strlen(word) + 1);
	}
	end_line(t);
}

static void put_sign(const struct table *t, const char *sign)
{
	style_text(t->out, t->options,
	           *sign == '-'   ? STYLE_REMOVED
	           : *sign == '+' ? STYLE_ADDED
	           : *sign == '!' ? STYLE_MOVED
	                          : STYLE_PLAIN,
	           sign);
}

// Continues a long instruction on further lines, breaking after an operand where it can. Returns
// the columns used in the last line.
static size_t put_wrapped_code(const struct table *t, const struct diff_row *row, enum side side,
                               const char *sign)
{
	const char *text = row->cells[side].shown;
	size_t from = 0,
	       width = t->options->width == SIZE_MAX ? SIZE_MAX : t->code_width[SIDE_BASE],
	       hang = 0;
	while (!may_be_cut(row, side) && text[from + bytes_that_fit(text + from, width - hang)]) {
		size_t length = bytes_that_fit(text + from, width - hang);
		const char *comma = memrchr(text + from, ',', length);
		size_t to = comma ? (size_t)(comma + 1 - text) : from + length;
		put_span(t, row, side, from, to);
		end_line(t);
		from = to + strspn(text + to, " ");
		hang = HANG;
		put_sign(t, sign);
		buffer_repeat(t->out, " ", margin_width(t) + share_width(t) + hang);
	}
	return hang + put_code(t, row, side, from, width - hang);
}

// `sign` is as in a patch. A line for both sides shows new's text and both shares.
static void put_unified_line(const struct table *t, const struct diff_row *row, const char *sign)
{
	enum side side = *sign == '-' || !row->cells[SIDE_NEW].text ? SIDE_BASE : SIDE_NEW;
	put_sign(t, sign);
	put_share(t, *sign == '+' ? NULL : &row->cells[SIDE_BASE]);
	put_share(t, *sign == '-' ? NULL : &row->cells[SIDE_NEW]);
	put_offset(t, &row->cells[side]);
	size_t width = t->code_width[SIDE_BASE];
	size_t used = put_wrapped_code(t, row, side, sign);
	const char *word = *sign == '-' && row->kind == ROW_CHANGED ? "" : kind_word(row);
	if (*word && !t->omits_kinds) {
		buffer_repeat(t->out, " ", width - MIN_OF(used, width) + 2);
		style_text(t->out, t->options, kind_styles[row->kind], word);
	}
	end_line(t);
}

static void put_unified(const struct table *t, const struct diff_row *row)
{
	if (row->kind == ROW_CHANGED || row->kind == ROW_REMOVED)
		put_unified_line(t, row, "-");
	if (row->kind == ROW_CHANGED || row->kind == ROW_ADDED)
		put_unified_line(t, row, "+");
	if (row->kind <= ROW_MOVED)
		put_unified_line(t, row, row->kind == ROW_MOVED ? "!" : " ");
}

static void put_dim_line(const struct table *t, size_t indent, const char *text)
{
	buffer_repeat(t->out, " ", indent);
	style_set(t->out, t->options, STYLE_DIM);
	text_append_clipped(t->out, text, t->options->width - indent);
	style_set(t->out, t->options, STYLE_PLAIN);
	buffer_putc(t->out, '\n');
}

static void put_fold(const struct table *t, const struct diff_fold *fold, bool unified)
{
	AUTO_BUFFER struct buffer line = {0};
	buffer_printf(&line, "... %s unchanged", format_count(fold->count).text);
	if (fold->renamed)
		buffer_printf(&line, " (%s renamed)", format_count(fold->renamed).text);
	if (larger_share(fold->percent[SIDE_BASE], fold->percent[SIDE_NEW]) > 0)
		buffer_printf(&line, ", %s -> %s", format_percent(fold->percent[SIDE_BASE]).text,
		              format_percent(fold->percent[SIDE_NEW]).text);
	size_t indent = margin_width(t) + (unified ? share_width(t) + 1 : 0);
	put_dim_line(t, MIN_OF(indent, t->options->width - MIN_OF(line.size, t->options->width)),
	             line.data);
}

static void put_heading(const struct table *t, bool unified)
{
	AUTO_BUFFER struct buffer line = {0};
	buffer_puts(&line, unified ? " base % " : "base % ");
	append_event_headings(&line, &t->events);
	if (!unified)
		buffer_repeat(&line, " ",
		              margin_width(t) - share_width(t) + t->code_width[SIDE_BASE] +
		                      KIND_WIDTH + 3);
	buffer_puts(&line, " new % ");
	append_event_headings(&line, &t->events);
	buffer_truncate(&line, line.size - 1);
	put_dim_line(t, 0, line.data);
}

// Steps over folds: returns the fold that starts at *row, or NULL for a row in sight.
static const struct diff_fold *fold_at(const struct diff_function *function, uint32_t *next_fold,
                                       uint32_t *row)
{
	if (*next_fold == function->fold_count || function->folds[*next_fold].first != *row)
		return NULL;
	*row += function->folds[*next_fold].count - 1;
	return &function->folds[(*next_fold)++];
}

// `needed` leaves out the names of callees, which may be cut.
static void measure(struct table *t, size_t needed[SIDE_COUNT])
{
	for (uint32_t i = 0, next_fold = 0; i < t->function->row_count; i++) {
		if (fold_at(t->function, &next_fold, &i))
			continue;
		for (int side = 0; side < SIDE_COUNT; side++) {
			const struct diff_cell *cell = &t->function->rows[i].cells[side];
			size_t width = cell->text ? text_width(cell->shown) : 0;
			t->code_width[side] = MAX_OF(t->code_width[side], width);
			needed[side] = MAX_OF(needed[side], may_be_cut(&t->function->rows[i], side)
			                                            ? MIN_OF(width, 24)
			                                            : width);
			if (cell->offset != NO_ID)
				t->offset_width = MAX_OF(t->offset_width,
				                         snprintf(NULL, 0, "%x", cell->offset));
		}
	}
}

// False if two columns do not fit.
static bool fit_two_columns(struct table *t, const size_t needed[SIDE_COUNT])
{
	size_t frame = 2 * margin_width(t) + KIND_WIDTH + 3, width = t->options->width;
	if (width == SIZE_MAX)
		return t->code_width[SIDE_BASE] <= 2 * (size_t)MAX_CODE_WIDTH;
	if (frame + needed[SIDE_BASE] + needed[SIDE_NEW] > width)
		return false;
	size_t spare = width - frame - needed[SIDE_BASE] - needed[SIDE_NEW];
	t->code_width[SIDE_BASE] = MIN_OF(t->code_width[SIDE_BASE], needed[SIDE_BASE] + spare / 2);
	t->code_width[SIDE_NEW] = width - frame - t->code_width[SIDE_BASE];
	return true;
}

static void fit_one_column(struct table *t, const size_t needed[SIDE_COUNT])
{
	size_t frame = margin_width(t) + share_width(t) + 1, width = t->options->width;
	t->omits_kinds =
		frame + MIN_OF(MAX_OF(needed[SIDE_BASE], needed[SIDE_NEW]), MAX_CODE_WIDTH) +
			KIND_WIDTH + 2 >
		width;
	frame += t->omits_kinds ? 0 : KIND_WIDTH + 2;
	size_t room =
		width == SIZE_MAX ? MAX_CODE_WIDTH : MAX_OF(width, frame + MIN_CODE_WIDTH) - frame;
	size_t widest = MAX_OF(t->code_width[SIDE_BASE], t->code_width[SIDE_NEW]);
	t->code_width[SIDE_BASE] = MIN_OF(widest, room);
}

void render_diff_rows(struct buffer *out, const struct diff_function *function, bool unified,
                      const struct render_options *options)
{
	struct table t = {out, function, options};
	if (function->sides[SIDE_BASE].events)
		t.events = *function->sides[SIDE_BASE].events;
	while (t.events.count &&
	       2 * event_columns_width(&t.events) + MIN_WIDTH_BESIDE_EVENTS > options->width)
		t.events.count--;
	size_t needed[SIDE_COUNT] = {0};
	measure(&t, needed);
	unified = unified || !fit_two_columns(&t, needed);
	if (unified)
		fit_one_column(&t, needed);
	put_heading(&t, unified);
	for (uint32_t i = 0, next_fold = 0; i < function->row_count; i++) {
		const struct diff_fold *fold = fold_at(function, &next_fold, &i);
		if (fold)
			put_fold(&t, fold, unified);
		else if (unified)
			put_unified(&t, &function->rows[i]);
		else
			put_two_columns(&t, &function->rows[i]);
	}
}
