// The rows of an annotation as text: figures, offset, arrows, label, instruction, remarks.
#include "base/text.h"
#include "render/annotation.h"
#include "render/words/annotation.h"
#include "render/words/benchmark.h"
#include "render/words/events.h"

#include <stdio.h>

enum {
	SHARE_WIDTH = 6,
	MIN_OFFSET_WIDTH = 4,
	BAR_WIDTH = 6,
	MNEMONIC_WIDTH = 7,
	MAX_CODE_WIDTH = 48, // Remarks line up after this at the latest.
	WIDE_TERMINAL = 110, // From here there is room for sample counts and bars.
	MIN_REMARK_WIDTH = 5,
	OFFSETS_SHOWN = 40,
	MIN_WIDTH_BESIDE_EVENTS = 50,
};

// A width of 0 leaves the column out.
struct columns {
	size_t share, cost, samples, bar, block, executions, offset, label, code;
	struct event_shares events;
};

// Writes one line, cutting it at the terminal's edge.
struct pen {
	struct buffer *out;
	const struct render_options *options;
	size_t column;
	size_t blanks; // Held back, so that no line ends in spaces.
};

struct listing {
	struct pen pen;
	const struct annotation *annotation;
	struct columns columns;
	double hottest_percent;
};

static size_t room_left(const struct pen *pen)
{
	return pen->options->width - MIN_OF(pen->column, pen->options->width);
}

static void skip(struct pen *pen, size_t count)
{
	pen->blanks += count;
	pen->column += count;
}

static void skip_to(struct pen *pen, size_t column)
{
	skip(pen, column - MIN_OF(column, pen->column));
}

static void put(struct pen *pen, enum style style, const char *text)
{
	if (!*text || !room_left(pen))
		return;
	buffer_repeat(pen->out, " ", pen->blanks);
	pen->blanks = 0;
	if (style != STYLE_PLAIN)
		style_set(pen->out, pen->options, style);
	pen->column += text_append_clipped(pen->out, text, room_left(pen));
	if (style != STYLE_PLAIN)
		style_set(pen->out, pen->options, STYLE_PLAIN);
}

// Right-aligned, and followed by a space.
static void put_cell(struct pen *pen, size_t width, enum style style, const char *text)
{
	if (!width)
		return;
	skip(pen, width - MIN_OF(width, strlen(text)));
	put(pen, style, text);
	skip(pen, 1);
}

static void end_line(struct pen *pen)
{
	buffer_putc(pen->out, '\n');
	pen->column = pen->blanks = 0;
}

static struct short_text format_cost_of(const struct annotation *annotation, double percent)
{
	double ns = annotation_ns_per_op(annotation, percent);
	return ns > 0 ? format_ns(ns) : (struct short_text){""};
}

static void put_bar(struct listing *listing, double percent)
{
	static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	struct pen *pen = &listing->pen;
	if (!listing->columns.bar)
		return;
	size_t end = pen->column + listing->columns.bar + 1;
	double fraction = percent > 0 ? fmin(percent / listing->hottest_percent, 1) : 0;
	size_t length = (size_t)lround(fraction * BAR_WIDTH * 8);
	AUTO_BUFFER struct buffer bar = {0};
	buffer_repeat(&bar, pen->options->unicode ? "█" : "#", length / 8);
	buffer_puts(&bar, pen->options->unicode ? eighths[length % 8] : "");
	put(pen, style_for_heat(percent), buffer_text(&bar));
	skip_to(pen, end);
}

static struct short_text bare_place(const struct annotation *annotation, uint32_t index)
{
	struct short_text place = annotation_place(annotation, index);
	if (starts_with(place.text, "0x"))
		memmove(place.text, place.text + 2, sizeof(place.text) - 2);
	return place;
}

// Takes cells that end in a blank, and holds their blanks back as `skip` does.
static void put_cells(struct pen *pen, enum style style, struct buffer *cells)
{
	size_t blanks = 0;
	while (blanks < cells->size && cells->data[cells->size - 1 - blanks] == ' ')
		blanks++;
	buffer_truncate(cells, cells->size - blanks);
	put(pen, style, buffer_text(cells));
	skip(pen, blanks);
}

static void put_events(struct listing *listing, const struct event_shares *shares, enum style style)
{
	if (!listing->columns.events.count)
		return;
	AUTO_BUFFER struct buffer cells = {0};
	append_event_shares(&cells, &listing->columns.events, shares);
	put_cells(&listing->pen, style, &cells);
}

static void put_figures(struct listing *listing, uint32_t index)
{
	const struct annotation *annotation = listing->annotation;
	const struct instruction *instruction = &annotation->disassembly.instructions[index];
	const struct block *block = &annotation->graph.blocks[annotation->graph.block_of[index]];
	const struct columns *columns = &listing->columns;
	struct pen *pen = &listing->pen;
	int64_t samples = count_add(instruction->samples, MAX_OF(instruction->samples_inside, 0));
	put_cell(pen, columns->samples, STYLE_DIM, samples > 0 ? format_count(samples).text : "");
	put_cell(pen, columns->share, style_for_heat(instruction->percent),
	         format_share(instruction->percent).text);
	put_cell(pen, columns->cost, STYLE_PLAIN,
	         format_cost_of(annotation, instruction->percent).text);
	put_bar(listing, instruction->percent);
	put_cell(pen, columns->block, STYLE_DIM,
	         index == block->first ? format_share(block->percent).text : "");
	put_events(listing, annotation->lines[index].events, STYLE_PLAIN);
	put_cell(pen, columns->executions, STYLE_PLAIN,
	         annotation_executions(&annotation->lines[index]).text);
	put_cell(pen, columns->offset, STYLE_DIM, bare_place(annotation, index).text);
}

static const char *cell_glyph(uint8_t cell, bool unicode)
{
	// By the sides touched: up 1, down 2, left 4, right 8.
	static const char *const drawn[] = {"",  "│", "│", "│", "─", "╯", "╮", "┤",
	                                    "─", "╰", "╭", "├", "─", "┴", "┬", "┼"};
	static const char *const plain[] = {"",  "|", "|", "|", "-", "'", ".", "|",
	                                    "-", "`", ",", "+", "-", "+", "+", "|"};
	return (unicode ? drawn : plain)[cell & CELL_SIDES];
}

static const char *arrow_tip(const struct listing *listing, const struct annotation_row *row)
{
	bool unicode = listing->pen.options->unicode;
	if (row->arrow_ends)
		return unicode ? "▸" : ">";
	if (row->arrow_starts)
		return unicode ? "─" : "-";
	uint32_t jump = listing->annotation->disassembly.instructions[row->instruction].jump;
	if (row->kind != ROW_OF_INSTRUCTION || jump == NO_ID)
		return "";
	const struct flow_graph *graph = &listing->annotation->graph;
	if (graph->blocks[graph->block_of[row->instruction]].is_guard &&
	    graph->blocks[graph->block_of[jump]].throws)
		return "";
	if (jump <= row->instruction)
		return unicode ? "↑" : "^";
	return unicode ? "↓" : "v";
}

static void put_arrows(struct listing *listing, const struct annotation_row *row)
{
	struct pen *pen = &listing->pen;
	bool tip_of_loop = false;
	for (uint32_t lane = listing->annotation->lane_count; lane-- > 0;) {
		uint8_t cell = row->cells[lane];
		size_t next = pen->column + 1;
		put(pen, cell & CELL_LOOP ? STYLE_ACCENT : STYLE_DIM,
		    cell_glyph(cell, pen->options->unicode));
		skip_to(pen, next);
		tip_of_loop |= cell & CELL_LOOP && cell & CELL_RIGHT;
	}
	size_t end = pen->column + 2;
	put(pen, tip_of_loop ? STYLE_ACCENT : STYLE_DIM, arrow_tip(listing, row));
	skip_to(pen, end);
}

static size_t code_width(const struct annotation_line *line)
{
	return MAX_OF(text_width(line->mnemonic) + 1, MNEMONIC_WIDTH) + text_width(line->operands);
}

static void put_remarks(struct listing *listing, const struct annotation_row *row, size_t column)
{
	struct pen *pen = &listing->pen;
	const struct annotation_line *line = &listing->annotation->lines[row->instruction];
	AUTO_BUFFER struct buffer remarks = {0};
	annotation_describe_instruction(&remarks, listing->annotation, row->instruction);
	if (row->new_position && line->position) {
		buffer_puts(&remarks, remarks.size ? "; " : "");
		annotation_describe_position(&remarks, line->position);
	}
	// A remark that would be cut moves left, out of line with the others, to gain room.
	size_t width = text_width(buffer_text(&remarks)), edge = pen->options->width;
	skip(pen, 2);
	skip_to(pen, MIN_OF(column, edge - MIN_OF(edge, width)));
	if (room_left(pen) >= MIN_OF(width, MIN_REMARK_WIDTH))
		put(pen, line->target && !line->target_in_operands ? STYLE_ACCENT : STYLE_DIM,
		    buffer_text(&remarks));
}

static void put_instruction(struct listing *listing, const struct annotation_row *row)
{
	const struct annotation *annotation = listing->annotation;
	const struct annotation_line *line = &annotation->lines[row->instruction];
	struct pen *pen = &listing->pen;
	put_figures(listing, row->instruction);
	put_arrows(listing, row);
	size_t start = pen->column + listing->columns.label;
	if (line->label) {
		char label[16];
		snprintf(label, sizeof(label), "L%u:", line->label);
		put(pen, STYLE_PLAIN, label);
	}
	skip_to(pen, start);
	if (annotation->focus) {
		put(pen, STYLE_ADDED, line->is_marked ? "+" : "");
		skip_to(pen, start += 2);
	}
	if (annotation->has_skid) {
		put(pen, STYLE_HOT, line->blamed_for != NO_ID ? "*" : "");
		skip_to(pen, start += 2);
	}
	double percent = annotation->disassembly.instructions[row->instruction].percent;
	enum style style = style_for_heat(percent);
	put(pen, style, line->mnemonic);
	skip(pen, 1);
	skip_to(pen, start + MNEMONIC_WIDTH);
	put(pen, line->target_in_operands ? STYLE_ACCENT : style, line->operands);
	put_remarks(listing, row, start + listing->columns.code + 2);
}

// The cells before those of the events.
static void put_leading_cells(struct listing *listing, const char *const *texts)
{
	const struct columns *columns = &listing->columns;
	const size_t widths[] = {columns->samples, columns->share, columns->cost, columns->bar,
	                         columns->block};
	for (size_t i = 0; i < COUNT_OF(widths); i++)
		put_cell(&listing->pen, widths[i], STYLE_DIM, texts[i]);
}

static void put_headings(struct listing *listing)
{
	put_leading_cells(listing, (const char *[]){"samples", "%", "ns/op", "", "block"});
	AUTO_BUFFER struct buffer events = {0};
	append_event_headings(&events, &listing->columns.events);
	put_cells(&listing->pen, STYLE_DIM, &events);
	put_cell(&listing->pen, listing->columns.executions, STYLE_DIM, "runs");
	put_cell(&listing->pen, listing->columns.offset, STYLE_DIM, "at");
}

static void put_other_row(struct listing *listing, const struct annotation_row *row)
{
	const struct annotation *annotation = listing->annotation;
	struct pen *pen = &listing->pen;
	bool is_fold = row->kind == ROW_OF_FOLD;
	double percent = is_fold ? annotation->folds.items[row->index].percent : 0;
	struct short_text share = format_share(percent), cost = format_cost_of(annotation, percent);
	put_leading_cells(listing, (const char *[]){"", share.text, cost.text, "", ""});
	put_events(listing, is_fold ? &annotation->folds.items[row->index].events : NULL,
	           STYLE_DIM);
	put_cell(pen, listing->columns.executions, STYLE_DIM, "");
	put_cell(pen, listing->columns.offset, STYLE_DIM, "");
	put_arrows(listing, row);
	if (row->kind == ROW_OF_CALLEE || row->kind == ROW_OF_DECISION)
		skip(pen, listing->columns.label + (annotation->has_skid ? 4 : 2) +
		                  (annotation->focus ? 2 : 0));
	AUTO_BUFFER struct buffer text = {0};
	if (is_fold || row->kind == ROW_OF_GAP)
		buffer_puts(&text, "... ");
	annotation_describe_row(&text, annotation, row);
	static const enum style styles[] = {
		[ROW_OF_FOLD] = STYLE_DIM,      [ROW_OF_LOOP] = STYLE_ACCENT,
		[ROW_OF_SOURCE] = STYLE_ADDED,  [ROW_OF_GAP] = STYLE_DIM,
		[ROW_OF_CALLEE] = STYLE_ACCENT, [ROW_OF_DECISION] = STYLE_MOVED,
	};
	put(pen, styles[row->kind], buffer_text(&text));
}

static struct columns measure(const struct annotation *annotation, size_t width)
{
	struct columns columns = {.offset = MIN_OFFSET_WIDTH, .events = annotation->events};
	while (columns.events.count &&
	       event_columns_width(&columns.events) + MIN_WIDTH_BESIDE_EVENTS > width)
		columns.events.count--;
	if (annotation->hottest_instruction != NO_ID) {
		columns.share = SHARE_WIDTH;
		if (annotation->ns_per_op > 0)
			columns.cost =
				MAX_OF(SHARE_WIDTH, strlen(format_ns(annotation->ns_per_op).text));
		columns.block = annotation->graph.block_count > 1 ? SHARE_WIDTH : 0;
		columns.bar = width >= WIDE_TERMINAL ? BAR_WIDTH : 0;
		if (width >= WIDE_TERMINAL && annotation->compilation->samples > 0 &&
		    annotation->disassembly.instructions->samples >= 0)
			columns.samples =
				MAX_OF(strlen("samples"),
			               strlen(format_count(annotation->compilation->samples).text));
	}
	vec_each(row, &annotation->rows) {
		if (row->kind != ROW_OF_INSTRUCTION)
			continue;
		const struct annotation_line *line = &annotation->lines[row->instruction];
		struct short_text place = bare_place(annotation, row->instruction);
		columns.offset = MAX_OF(columns.offset, strlen(place.text));
		if (line->label)
			columns.label = (size_t)snprintf(NULL, 0, "L%u: ", line->label);
		if (annotation->code->counts)
			columns.executions = MAX_OF(MAX_OF(columns.executions, strlen("runs")),
			                            strlen(annotation_executions(line).text));
		if (code_width(line) <= MAX_CODE_WIDTH)
			columns.code = MAX_OF(columns.code, code_width(line));
	}
	return columns;
}

static double heat_of(const struct bare_offset *bare)
{
	return fmax(bare->percent, event_shares_peak(bare->events));
}

static int hottest_first(const void *a, const void *b)
{
	return COMPARE(heat_of(b), heat_of(a)) ?: bare_offset_compare(a, b);
}

// The hottest of the samples that belong to no instruction.
static void put_bare_offsets(struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	AUTO_VEC VEC(struct bare_offset) hits = {0};
	listing->hottest_percent = 0;
	vec_each(bare, &annotation->bare_offsets) {
		vec_push(&hits, *bare);
		listing->hottest_percent = fmax(listing->hottest_percent, bare->percent);
	}
	if (!hits.count)
		return;
	struct pen *pen = &listing->pen;
	if (annotation->disassembly.count) {
		end_line(pen);
		put(pen, STYLE_PLAIN, "Samples on bytes that read as no instruction:");
		end_line(pen);
	}
	vec_sort(&hits, hottest_first);
	size_t all = hits.count;
	hits.count = MIN_OF(all, OFFSETS_SHOWN);
	vec_sort(&hits, bare_offset_compare);
	listing->columns.bar = BAR_WIDTH;
	AUTO_BUFFER struct buffer headings = {0};
	buffer_puts(&headings, "   samples      %        ");
	append_event_headings(&headings, &listing->columns.events);
	buffer_puts(&headings, "  offset");
	put(pen, STYLE_DIM, headings.data);
	end_line(pen);
	vec_each(hit, &hits) {
		double percent = hit->percent;
		char offset[16];
		snprintf(offset, sizeof(offset), "%x", hit->offset);
		put_cell(pen, 10, STYLE_DIM, format_count(hit->samples).text);
		put_cell(pen, SHARE_WIDTH, style_for_heat(percent), format_share(percent).text);
		put_bar(listing, percent);
		put_events(listing, hit->events, STYLE_PLAIN);
		put_cell(pen, 8, STYLE_PLAIN, offset);
		end_line(pen);
	}
	if (all > hits.count) {
		AUTO_FREE char *more = xasprintf("... %zu colder offsets; --format json lists all",
		                                 all - hits.count);
		put(pen, STYLE_DIM, more);
		end_line(pen);
	}
}

void render_annotation_listing(struct buffer *out, const struct annotation *annotation,
                               const struct render_options *options)
{
	struct listing listing = {.pen = {out, options},
	                          .annotation = annotation,
	                          .columns = measure(annotation, options->width)};
	if (annotation->hottest_instruction != NO_ID)
		listing.hottest_percent =
			annotation->disassembly.instructions[annotation->hottest_instruction]
				.percent;
	if (annotation->rows.count) {
		put_headings(&listing);
		if (annotation->has_skid) {
			skip(&listing.pen, annotation->lane_count + (annotation->focus ? 4 : 2) +
			                           listing.columns.label);
			put(&listing.pen, STYLE_DIM, "* = probable cause of a hot sample");
		}
		end_line(&listing.pen);
	}
	vec_each(row, &annotation->rows) {
		if (row->kind == ROW_OF_INSTRUCTION)
			put_instruction(&listing, row);
		else
			put_other_row(&listing, row);
		end_line(&listing.pen);
	}
	put_bare_offsets(&listing);
}
