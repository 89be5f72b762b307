#include "tui/screens/source_pane.h"

#include "base/text.h"
#include "render/source.h"
#include "render/words/benchmark.h"

enum {
	MARGIN = 2 // Lines kept in sight on each side of the chosen one.
};

void source_pane_init(struct source_pane *pane, const struct annotation *annotation)
{
	*pane = (struct source_pane){.chosen = NO_ID};
	source_listing_init(&pane->listing, annotation);
}

void source_pane_deinit(struct source_pane *pane)
{
	source_listing_deinit(&pane->listing);
	*pane = (struct source_pane){0};
}

void source_pane_follow(struct source_pane *pane, uint32_t instruction)
{
	pane->chosen =
		instruction == NO_ID ? NO_ID : pane->listing.line_of_instruction[instruction];
}

static uint32_t hottest_instruction(const struct source_pane *pane)
{
	const struct instruction *all = pane->listing.annotation->disassembly.instructions;
	const struct listed_line *line = &pane->listing.lines.items[pane->chosen];
	uint32_t hottest = line->instructions.items[0];
	vec_each(index, &line->instructions)
		if (all[*index].percent > all[hottest].percent)
			hottest = *index;
	return hottest;
}

uint32_t source_pane_step(struct source_pane *pane, bool forwards)
{
	uint32_t step = forwards ? 1 : (uint32_t)-1;
	uint32_t at = pane->chosen == NO_ID ? (uint32_t)pane->top : pane->chosen + step;
	for (; at < pane->listing.lines.count; at += step)
		if (pane->listing.lines.items[at].instructions.count) {
			pane->chosen = at;
			return hottest_instruction(pane);
		}
	return NO_ID;
}

bool source_pane_lights(const struct source_pane *pane, uint32_t instruction)
{
	if (pane->chosen >= pane->listing.lines.count)
		return false;
	vec_each(index, &pane->listing.lines.items[pane->chosen].instructions)
		if (*index == instruction)
			return true;
	return false;
}

static void draw_line(struct buffer *out, const struct annotation *annotation,
                      const struct listed_line *line, const struct render_options *options)
{
	style_set(out, options, style_for_heat(line->percent));
	buffer_printf(out, "%6s ", line->self.weight > 0 ? format_percent(line->percent).text : "");
	if (annotation->ns_per_op > 0)
		buffer_printf(
			out, "%*s ",
			(int)MAX_OF(strlen(format_ns(annotation->ns_per_op).text),
		                    strlen("<0.001")),
			line->self.weight > 0
				? format_ns(annotation_ns_per_op(annotation, line->percent)).text
				: "");
	style_set(out, options, STYLE_DIM);
	buffer_printf(out, "%5u  ", line->number);
	style_text(out, options, line->instructions.count ? STYLE_PLAIN : STYLE_DIM,
	           line->text ?: "");
}

size_t source_pane_draw(struct source_pane *pane, struct buffer *out, size_t rows,
                        const struct render_options *options)
{
	const struct source_listing *listing = &pane->listing;
	size_t room = rows - 1, chosen = pane->chosen;
	if (!listing->lines.count || !room)
		return SIZE_MAX;
	// One file is in sight at a time.
	const struct listed_line *lines = listing->lines.items;
	const struct listed_file *file =
		&listing->files.items[lines[chosen == NO_ID ? pane->top : chosen].file];
	size_t end = file->first_line + file->line_count;
	if (chosen != NO_ID && (chosen < pane->top + MARGIN || chosen + MARGIN >= pane->top + room))
		pane->top = chosen - MIN_OF(chosen, room / 2);
	pane->top = MAX_OF(MIN_OF(pane->top, end - MIN_OF(end, room)), file->first_line);

	AUTO_BUFFER struct buffer heading = {0};
	source_describe_file(&heading, file);
	style_set(out, options, STYLE_DIM);
	append_shortened(out, heading.data, options->width);
	buffer_putc(out, '\n');
	for (size_t at = pane->top; at < MIN_OF(end, pane->top + room); at++) {
		draw_line(out, listing->annotation, &lines[at], options);
		buffer_putc(out, '\n');
	}
	return chosen == NO_ID ? SIZE_MAX : 1 + chosen - pane->top;
}
