#include "tui/screens/annotation_lines.h"

#include "base/text.h"
#include "render/annotation.h"
#include "render/text/wrap.h"
#include "render/words/annotation.h"
#include "render/words/annotation_summary.h"
#include "tui/screens/screens.h"
#include "view/select.h"

enum {
	ROW_KINDS = 8
};

static uint32_t part_of(const struct annotation_row *row)
{
	return row->kind + (row->index == NO_ID ? 0 : (row->index + 1) * ROW_KINDS);
}

struct annotation_row annotation_row_of(struct screen_line line)
{
	return (struct annotation_row){line.part % ROW_KINDS, line.item, line.part / ROW_KINDS - 1};
}

static void append_sibling(struct buffer *out, const struct annotation *annotation, uint32_t index)
{
	struct annotation_sibling sibling = annotation_sibling_at(annotation, index);
	bool is_shown = sibling.id == annotation->compilation_id;
	buffer_printf(out, "%c%u:", is_shown ? '[' : ' ', index + 1);
	if (sibling.compilation->tier)
		buffer_printf(out, " %s", sibling.compilation->tier);
	if (!isnan(sibling.percent))
		buffer_printf(out, " %s", format_percent(sibling.percent).text);
	buffer_puts(out, is_shown ? "] " : "  ");
}

// Lists the function's compilations on one line, leaving out the first ones if the current one
// would not fit. Returns true if the line says all there is to say about them.
static bool draw_siblings(struct screen *screen, const struct annotation *annotation)
{
	const struct render_options *options = &screen->session->options;
	uint32_t shown = annotation->compilation->index - 1, first = shown;
	uint32_t count = annotation->function->compilation_count;
	AUTO_BUFFER struct buffer text = {0};
	append_sibling(&text, annotation, shown);
	for (; first > 0; first--) {
		append_sibling(&text, annotation, first - 1);
		size_t marks =
			(first > 1) + (shown + 1 < count); // For what is left out at each end.
		if (text_width(buffer_text(&text)) + marks * strlen("...") > options->width)
			break;
	}
	size_t used = 0;
	bool is_whole = !first;
	for (uint32_t i = first; i < count; i++) {
		buffer_truncate(&text, 0);
		buffer_puts(&text, i == first && first ? "..." : "");
		append_sibling(&text, annotation, i);
		style_set(&screen->header, options, i == shown ? STYLE_BOLD : STYLE_DIM);
		is_whole &= used + text_width(text.data) <= options->width &&
		            (i == shown ||
		             !annotation_sibling_at(annotation, i).compilation->end_reason);
		used += text_append_clipped(&screen->header, text.data, options->width - used);
	}
	buffer_putc(&screen->header, '\n');
	return is_whole;
}

static void draw_header(struct screen *screen, const struct annotation *annotation)
{
	const struct render_options *options = &screen->session->options;
	const struct compilation *compilation = annotation->compilation;
	append_distinct_name(&screen->title, &annotation->function->id);
	if (compilation->tier)
		buffer_printf(&screen->subtitle, "%s, ", compilation->tier);
	buffer_printf(&screen->subtitle, "%u of %u", compilation->index,
	              annotation->function->compilation_count);

	AUTO_BUFFER struct buffer figures = {0};
	annotation_describe_figures(&figures, annotation);
	// The code's size, which comes last, is not worth another line.
	const char *size = annotation->disassembly.count ? strrchr(figures.data, ';') : NULL;
	if (size && text_width(figures.data) > options->width)
		buffer_truncate(&figures, (size_t)(size - figures.data));
	append_wrapped(&screen->header, options, STYLE_PLAIN, buffer_text(&figures), 0);
	// Keep warnings about the listing in the header. Skid is marked in the rows instead.
	for (uint32_t i = 0; i < annotation->note_count; i++) {
		const struct annotation_note *note = &annotation->notes[i];
		if (note->kind == NOTE_SKID || note->kind == NOTE_PATCHED)
			continue;
		style_set(&screen->header, options, STYLE_WARM);
		text_append_clipped(&screen->header, note->text, options->width);
		buffer_putc(&screen->header, '\n');
	}
}

static void add_summary(struct screen *screen, const struct annotation *annotation,
                        bool without_siblings)
{
	CLEANUP(annotation_summary_deinit)
	annotation_summary points = annotation_summarise(annotation);
	size_t at = 0;
	vec_each(point, &points) {
		if (without_siblings && same_text(point->topic, "others"))
			continue;
		render_summary_point(&screen->text, point, &screen->session->options);
		while (at < screen->text.size)
			screen_add_line(screen, &at, NO_ID, point->instruction + 1);
	}
	buffer_repeat(&screen->text, "\n", at > 0);
	screen_add_prose(screen, at);
}

void annotation_screen_lay_out(struct screen *screen)
{
	struct annotation_screen *self = (struct annotation_screen *)screen;
	const struct annotation *annotation = self->annotation;
	struct session *session = screen->session;
	if (session->source_beside && !self->pane.listing.annotation) {
		source_pane_init(&self->pane, annotation);
		self->followed = NO_ID;
	}
	screen->has_pane = session->source_beside && self->pane.listing.lines.count;
	size_t pane = screen_pane_width(screen);
	bool shows_siblings =
		annotation->function->compilation_count > 1 && draw_siblings(screen, annotation);
	draw_header(screen, annotation);
	if (!screen->shift)
		session->options.width -= pane;
	add_summary(screen, annotation, shows_siblings);
	size_t at = screen->text.size;
	render_annotation_listing(&screen->text, annotation, &session->options);
	if (annotation->rows.count) {
		screen->headings = screen->lines.count;
		screen_add_line(screen, &at, NO_ID, 0);
	}
	vec_each(row, &annotation->rows) {
		screen_add_line(screen, &at, row->instruction, part_of(row));
		screen->lines.count -=
			row->kind == ROW_OF_SOURCE && (session->hides_source || pane);
	}
	screen_add_prose(screen, at);
}

void annotation_explain_instruction(struct buffer *out, const struct annotation *annotation,
                                    uint32_t index)
{
	const struct instruction *instruction = &annotation->disassembly.instructions[index];
	const struct annotation_line *line = &annotation->lines[index];
	AUTO_BUFFER struct buffer text = {0}, remarks = {0};
	buffer_puts(&text, annotation_place(annotation, index).text);
	if (instruction->samples > 0)
		buffer_printf(&text, ", %s sample%s", format_count(instruction->samples).text,
		              plural(instruction->samples));
	if (line->target_in_operands)
		buffer_printf(&text, "; %s", line->target);
	annotation_describe_instruction(&remarks, annotation, index);
	if (remarks.size)
		buffer_printf(&text, "; %s", remarks.data);
	if (line->position) {
		buffer_puts(&text, "; ");
		annotation_describe_position(&text, line->position);
	}
	describe_line(out, "%s", text.data);
	describe_line(out, "%s", instruction->text);
	if (line->source_line != NO_ID && annotation->source_lines.items[line->source_line].text)
		describe_line(out, "%s", annotation->source_lines.items[line->source_line].text);
	for (uint32_t i = 0; i < line->callee_count; i++)
		describe_line(out, "  %s beneath, in %s",
		              format_count(line->callees[i].samples).text, line->callees[i].name);
}

void annotation_screen_describe(struct screen *screen, struct screen_line line, struct buffer *out)
{
	const struct annotation *annotation = ((struct annotation_screen *)screen)->annotation;
	struct annotation_row row = annotation_row_of(line);
	if (row.kind == ROW_OF_INSTRUCTION) {
		annotation_explain_instruction(out, annotation, line.item);
		return;
	}
	// A listing's own source lines have their text only in the rows.
	if (row.kind == ROW_OF_SOURCE && row.index == NO_ID)
		return;
	if (row.kind == ROW_OF_SOURCE)
		row.text = annotation->source_lines.items[row.index].text;
	AUTO_BUFFER struct buffer text = {0};
	annotation_describe_row(&text, annotation, &row);
	describe_line(out, "%s", buffer_text(&text));
}
