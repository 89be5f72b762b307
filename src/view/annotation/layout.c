// Decides which instructions are worth a row, and puts the rows in order.
#include "base/text.h"
#include "view/annotation/parts.h"

enum {
	SHORT_CODE = 32, // Instructions: shown whole.
	SHORT_LOOP = 100, // A hot loop up to this size is shown whole.
	CONTEXT = 2, // Instructions on each side of a warm one.
	MIN_FOLD = 6,
	CALLEES_SHOWN = 4,
};
static const double WARM_PERCENT = 0.5, MIN_CALLEE_PERCENT = 2;

static void keep_around(bool *kept, uint32_t count, uint32_t index, uint32_t context)
{
	for (uint32_t i = index - MIN_OF(index, context); i <= index + context && i < count; i++)
		kept[i] = true;
}

// When an inlined function is in focus, only its instructions count as warm. If none of them was
// sampled, all of them do.
static double heat_of(const struct annotation *annotation, const struct instruction *instruction)
{
	const struct annotation_line *line =
		&annotation->lines[instruction - annotation->disassembly.instructions];
	if (annotation->focus) {
		if (!line->is_marked)
			return 0;
		if (!annotation->marked.samples)
			return WARM_PERCENT;
	}
	double beneath =
		percent_of(instruction->weight_beneath, annotation->compilation->total_weight);
	return fmax(fmax(instruction->percent, beneath), event_shares_peak(line->events));
}

// False if nothing is warm.
static bool keep_warm(const struct annotation *annotation, bool *kept)
{
	const struct disassembly *disassembly = &annotation->disassembly;
	double most = 0;
	for (uint32_t i = 0; i < disassembly->count; i++)
		most = fmax(most, heat_of(annotation, &disassembly->instructions[i]));
	// Lower the threshold for a flat profile, so that its warmest parts still show.
	double warm = fmin(WARM_PERCENT, most / 4);
	for (uint32_t i = 0; i < disassembly->count; i++)
		if (heat_of(annotation, &disassembly->instructions[i]) >= warm ||
		    annotation->lines[i].blamed_for != NO_ID)
			keep_around(kept, disassembly->count, i, CONTEXT);
	return most > 0;
}

static void keep_hot_loops(const struct annotation *annotation, bool *kept)
{
	const struct flow_graph *graph = &annotation->graph;
	for (uint32_t id = 0; id < graph->block_count; id++) {
		const struct block *block = &graph->blocks[id];
		if (block->loop == NO_ID ||
		    !(annotation->loops[block->loop].own_percent >= HOT_LOOP_PERCENT))
			continue;
		// A slow path lies out of line, behind code that is not in the loop.
		bool in_line = block->first == annotation->loops[block->loop].first ||
		               block->percent > 0 ||
		               (kept[block->first - 1] &&
		                flow_graph_loop_contains(graph, block->loop, id - 1));
		if (in_line && graph->loops[block->loop].instructions <= SHORT_LOOP)
			memset(kept + block->first, true, block->count);
		kept[annotation->loops[block->loop].first] = true;
	}
}

static void add_fold(struct annotation *annotation, uint32_t first, uint32_t end, bool open)
{
	const struct flow_graph *graph = &annotation->graph;
	struct annotation_fold fold = {
		.first = first, .count = end - first, .throws = true, .open = open};
	bool any_throws = false;
	for (uint32_t i = first; i < end; i++) {
		const struct block *block = &graph->blocks[graph->block_of[i]];
		fold.percent += annotation->disassembly.instructions[i].percent;
		if (annotation->lines[i].events)
			event_shares_add(&fold.events, annotation->lines[i].events);
		fold.throws &= block->throws || block->is_padding;
		any_throws |= block->throws;
		for (uint32_t id = block->loop; id != NO_ID && annotation->loops[id].first == i;
		     id = graph->loops[id].parent)
			fold.loops++;
	}
	fold.throws &= any_throws;
	vec_push(&annotation->folds, fold);
}

void annotation_add_folds(struct annotation *annotation, bool open)
{
	uint32_t count = annotation->disassembly.count;
	AUTO_FREE bool *kept = xcalloc(count, sizeof(bool));
	if (count <= SHORT_CODE || !keep_warm(annotation, kept))
		return;
	keep_hot_loops(annotation, kept);
	for (uint32_t first = 0, end = 0; first < count; first = ++end) {
		while (end < count && !kept[end])
			end++;
		if (end - first >= MIN_FOLD)
			add_fold(annotation, first, end, open);
	}
}

struct layout {
	struct annotation *annotation;
	const struct source_position *position; // Of the instruction shown last.
	// Source text is shown once in each stretch, and a loop's beginning starts a new one.
	uint32_t stretch, *shown_in_stretch;
};

static struct annotation_row *add_row(struct annotation *annotation, enum annotation_row_kind kind,
                                      uint32_t instruction, uint32_t index)
{
	vec_push(&annotation->rows,
	         (struct annotation_row){.kind = kind, .instruction = instruction, .index = index});
	return vec_last(&annotation->rows);
}

// Outermost first. The nesting's depth is limited, and with it this recursion.
static void add_loop_rows(struct layout *layout, uint32_t loop, uint32_t instruction)
{
	struct annotation *annotation = layout->annotation;
	if (loop == NO_ID || annotation->loops[loop].first != instruction)
		return;
	add_loop_rows(layout, annotation->graph.loops[loop].parent, instruction);
	add_row(annotation, ROW_OF_LOOP, instruction, loop);
	layout->stretch++;
}

static void add_source_rows(struct layout *layout, uint32_t instruction)
{
	struct annotation *annotation = layout->annotation;
	const struct annotation_line *line = &annotation->lines[instruction];
	for (const char *text = line->listing_source; text && *text; text += *text == '\n') {
		size_t length = strcspn(text, "\n");
		add_row(annotation, ROW_OF_SOURCE, instruction, NO_ID)->text =
			arena_strndup(&annotation->arena, text, length);
		text += length;
	}
	uint32_t id = line->source_line;
	bool is_padding =
		annotation->disassembly.instructions[instruction].insn.traits & INSN_PADDING;
	if (id == NO_ID || is_padding || !annotation->source_lines.items[id].text ||
	    layout->shown_in_stretch[id] == layout->stretch)
		return;
	layout->shown_in_stretch[id] = layout->stretch;
	add_row(annotation, ROW_OF_SOURCE, instruction, id)->text =
		annotation->source_lines.items[id].text;
}

static bool same_place(const struct source_position *a, const struct source_position *b)
{
	if (!a || !b || a->frame_count != b->frame_count)
		return a == b;
	for (uint32_t i = 0; a != b && i < a->frame_count; i++) {
		const struct source_frame *x = &a->frames[i], *y = &b->frames[i];
		if (x->line != y->line || (!x->line && x->bytecode != y->bytecode) ||
		    !same_text(x->file, y->file) || !same_text(x->function, y->function))
			return false;
	}
	return true;
}

static void add_instruction_rows(struct layout *layout, uint32_t index)
{
	struct annotation *annotation = layout->annotation;
	const struct annotation_line *line = &annotation->lines[index];
	if (annotation->disassembly.instructions[index].follows_gap)
		add_row(annotation, ROW_OF_GAP, index, NO_ID);
	add_loop_rows(layout, annotation->graph.blocks[annotation->graph.block_of[index]].loop,
	              index);
	add_source_rows(layout, index);
	annotation->row_of[index] = (uint32_t)annotation->rows.count;
	add_row(annotation, ROW_OF_INSTRUCTION, index, NO_ID)->new_position =
		!same_place(line->position, layout->position);
	layout->position = line->position;
	int64_t beneath = annotation->disassembly.instructions[index].weight_beneath;
	for (uint32_t i = 0; i < MIN_OF(line->callee_count, CALLEES_SHOWN); i++)
		if (!i || percent_of(line->callees[i].weight, beneath) >= MIN_CALLEE_PERCENT)
			add_row(annotation, ROW_OF_CALLEE, index, i);
	if (line->not_inlined)
		add_row(annotation, ROW_OF_DECISION, index, NO_ID);
}

void annotation_lay_out(struct annotation *annotation)
{
	AUTO_FREE uint32_t *shown = xcalloc(annotation->source_lines.count, sizeof(uint32_t));
	struct layout layout = {.annotation = annotation, .stretch = 1, .shown_in_stretch = shown};
	annotation->rows.count = 0;
	uint32_t index = 0;
	vec_each(fold, &annotation->folds) {
		if (fold->open)
			continue;
		while (index < fold->first)
			add_instruction_rows(&layout, index++);
		while (index < fold->first + fold->count)
			annotation->row_of[index++] = (uint32_t)annotation->rows.count;
		add_row(annotation, ROW_OF_FOLD, fold->first,
		        (uint32_t)(fold - annotation->folds.items));
		layout.position = NULL;
	}
	while (index < annotation->disassembly.count)
		add_instruction_rows(&layout, index++);
	annotation_add_arrows(annotation);
}
