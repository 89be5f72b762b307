// Turns aligned instructions into rows to show, with their highlights and folds.
#include "base/text.h"
#include "code/scan/constants.h"
#include "diff/naming/names.h"
#include "diff/parts.h"

#include <inttypes.h>

enum {
	MNEMONIC_COLUMN = 7,
	MIN_FOLD = 2,
};
// An unchanged instruction stays in sight if its share moved by this many points.
static const double NOTABLE_SHIFT = 10;
static const double HOT_PERCENT = 1;

struct cell_writer {
	struct buffer text, marks;
	bool has_marks;
};

static void write_part(struct cell_writer *writer, const char *text, size_t length,
                       enum diff_mark mark)
{
	if (!length)
		return;
	buffer_append(&writer->text, text, length);
	memset(buffer_extend(&writer->marks, length), mark, length);
	writer->has_marks |= mark != MARK_NONE;
}

// The operand that starts first at or after `from`, or NULL. AT&T lists them backwards.
static const struct operand *next_operand(const struct instruction *instruction, size_t from)
{
	const struct operand *next = NULL;
	size_t length = strlen(instruction->text);
	for (uint8_t i = 0; i < instruction->insn.operand_count; i++) {
		const struct operand *operand = &instruction->insn.operands[i];
		if (operand->text_length && operand->text_start >= from &&
		    (size_t)operand->text_start + operand->text_length <= length &&
		    (!next || operand->text_start < next->text_start))
			next = operand;
	}
	return next;
}

// What to show in place of an address that means nothing to a reader, or NULL.
static const char *better_name(const struct disassembly *code,
                               const struct instruction *instruction, const struct operand *operand,
                               struct buffer *scratch)
{
	if (instruction->insn.flow == FLOW_NEXT) {
		if (!instruction->constant ||
		    (operand->kind != OPERAND_MEMORY && operand->kind != OPERAND_ADDRESS))
			return NULL;
		buffer_puts(scratch, "[= ");
		constant_describe(scratch, code, instruction);
		buffer_puts(scratch, "]");
		return scratch->data;
	}
	if (operand->kind == OPERAND_MEMORY && operand->reg == REG_PC && instruction->target) {
		buffer_printf(scratch, "[%s]", instruction->target);
		return scratch->data;
	}
	if (operand->kind != OPERAND_ADDRESS)
		return NULL;
	if (instruction->jump == NO_ID || code->instructions[instruction->jump].offset == NO_ID)
		return instruction->target;
	buffer_printf(scratch, "%" PRIx32, code->instructions[instruction->jump].offset);
	return scratch->data;
}

// Leaves out blanks, and the "PTR" after an operand's size, so that printers look alike.
static void write_operand(struct cell_writer *writer, const char *text, size_t length,
                          enum diff_mark mark)
{
	size_t size_end = strcspn(text, " ");
	if (size_end + 5 <= length && !strncasecmp(text + size_end, " ptr ", 5)) {
		for (size_t i = 0; i < size_end; i++)
			write_part(writer, &(char){(char)(text[i] | 0x20)}, 1, mark);
		text += size_end + 4;
		length -= size_end + 4;
	}
	write_part(writer, text, length, mark);
}

// Whether the name can take the operand's place without hiding a register.
static bool replaces_operand(const struct instruction *instruction,
                             const struct reference *reference)
{
	if (reference->operand >= instruction->insn.operand_count ||
	    reference != reference_for(instruction, reference->operand))
		return false;
	const struct operand *operand = &instruction->insn.operands[reference->operand];
	return operand->text_length && operand->kind != OPERAND_REGISTER &&
	       (operand->kind != OPERAND_MEMORY || operand->index == REG_NONE);
}

static void write_reference(struct cell_writer *writer, const struct reference *reference,
                            bool is_memory, enum diff_mark mark)
{
	AUTO_BUFFER struct buffer name = {0};
	buffer_puts(&name, is_memory ? "[<" : "<");
	reference_append(&name, reference);
	buffer_puts(&name, is_memory ? ">]" : ">");
	write_part(writer, name.data, name.size, mark);
}

// As in "dword ", for an operand whose address is replaced by a name.
static void write_operand_size(struct cell_writer *writer, const char *text, size_t length,
                               enum diff_mark mark)
{
	const char *open = memchr(text, '[', length);
	if (open && open > text)
		write_operand(writer, text, (size_t)(open - text), mark);
}

static void write_other_references(struct cell_writer *writer,
                                   const struct instruction *instruction,
                                   const struct instruction *partner)
{
	for (uint32_t i = 0; i < instruction->reference_count; i++) {
		const struct reference *reference = &instruction->references[i];
		if (replaces_operand(instruction, reference) ||
		    same_text(reference->name, instruction->target))
			continue;
		bool differs = partner &&
		               compare_references(reference, counterpart_in(partner, reference)) ==
		                       NAMES_DIFFER;
		write_part(writer, " ; ", 3, MARK_NONE);
		write_reference(writer, reference, false, differs ? MARK_CHANGED : MARK_NONE);
	}
}

static void write_instruction(struct cell_writer *writer, const struct disassembly *code,
                              const struct aligned_row *row, enum side side)
{
	const struct instruction *instruction = &code->instructions[row->instruction[side]];
	const char *text = instruction->text;
	const struct operand *operand = next_operand(instruction, 0);
	size_t at = operand ? operand->text_start : strlen(text), end = at;
	while (end && strchr(" \t*", text[end - 1]))
		end--;
	write_part(writer, text, end,
	           row->differences & DIFFERS_OPERATION  ? MARK_CHANGED
	           : row->differences & DIFFERS_POLARITY ? MARK_RENAMED
	                                                 : MARK_NONE);
	if (operand)
		write_part(writer, "        ", end < MNEMONIC_COLUMN ? MNEMONIC_COLUMN - end : 1,
		           MARK_NONE);
	if (at && text[at - 1] == '*')
		write_part(writer, "*", 1, MARK_NONE);
	bool names_target = false;
	for (; operand; operand = next_operand(instruction, at)) {
		unsigned number = (unsigned)(operand - instruction->insn.operands),
			 bit = 1U << number;
		enum diff_mark mark = row->changed_operands[side] & bit   ? MARK_CHANGED
		                      : row->renamed_operands[side] & bit ? MARK_RENAMED
		                                                          : MARK_NONE;
		write_part(writer, text + at, operand->text_start - at, MARK_NONE);
		if (operand->text_start > at && text[operand->text_start - 1] == ',')
			write_part(writer, " ", 1, MARK_NONE);
		AUTO_BUFFER struct buffer scratch = {0};
		const struct reference *reference = reference_for(instruction, number);
		bool is_replaced = reference && replaces_operand(instruction, reference) &&
		                   !same_text(reference->name, instruction->target);
		const char *name =
			is_replaced ? NULL : better_name(code, instruction, operand, &scratch);
		names_target |= name != NULL;
		if (name) {
			write_part(writer, name, strlen(name), mark);
		} else if (is_replaced) {
			write_operand_size(writer, text + operand->text_start, operand->text_length,
			                   mark);
			write_reference(writer, reference, operand->kind == OPERAND_MEMORY, mark);
		} else {
			write_operand(writer, text + operand->text_start, operand->text_length,
			              mark);
		}
		at = (size_t)operand->text_start + operand->text_length;
	}
	write_part(writer, text + at, strlen(text + at), MARK_NONE);
	if (instruction->target && !names_target) {
		write_part(writer, " ; ", 3, MARK_NONE);
		write_part(writer, instruction->target, strlen(instruction->target),
		           row->differences & DIFFERS_CALLEE ? MARK_CHANGED : MARK_NONE);
	}
}

static bool is_label(const struct flow_graph *graph, uint32_t index)
{
	const struct block *block = &graph->blocks[graph->block_of[index]];
	for (uint32_t i = 0; block->first == index && i < block->in_edge_count; i++)
		if (graph->edges[block->in_edges[i]].kind != EDGE_FALL_THROUGH)
			return true;
	return false;
}

// The profile may forget a compilation's code while the diff is still shown.
static const struct reference *copy_references(struct arena *arena,
                                               const struct instruction *instruction)
{
	if (!instruction->reference_count)
		return NULL;
	struct reference *copies = arena_copy(arena, instruction->references,
	                                      instruction->reference_count * sizeof(*copies));
	for (uint32_t i = 0; i < instruction->reference_count; i++) {
		copies[i].name = arena_strdup(arena, copies[i].name);
		copies[i].noun = arena_strdup(arena, copies[i].noun);
	}
	return copies;
}

static const struct event_shares *events_at(struct comparison *c, enum side s,
                                            const struct instruction *instruction)
{
	if (!c->function->sides[s].events)
		return NULL;
	struct event_shares shares =
		code_event_shares(c->sides[s].profile, c->function->sides[s].compilation_id,
	                          instruction->offset, instruction->insn.size);
	return arena_copy(c->arena, &shares, sizeof(shares));
}

static struct diff_cell make_cell(struct comparison *c, const struct aligned_row *row, enum side s,
                                  struct cell_writer *writer)
{
	const struct compared_side *side = &c->sides[s];
	uint32_t index = row->instruction[s];
	if (index == NO_ID)
		return (struct diff_cell){.offset = NO_ID,
		                          .loop = NO_ID,
		                          .samples = UNKNOWN_COUNT,
		                          .executions = UNKNOWN_COUNT,
		                          .percent = NAN};
	const struct instruction *instruction = &side->disassembly.instructions[index];
	uint32_t loop = side->graph.blocks[side->graph.block_of[index]].loop;
	buffer_truncate(&writer->text, 0);
	buffer_truncate(&writer->marks, 0);
	writer->has_marks = false;
	write_instruction(writer, &side->disassembly, row, s);
	uint32_t partner = row->instruction[!s];
	write_other_references(writer, instruction,
	                       partner == NO_ID ? NULL
	                                        : &c->sides[!s].disassembly.instructions[partner]);
	return (struct diff_cell){
		.text = arena_strdup(c->arena, instruction->text),
		.shown = arena_strdup(c->arena, buffer_text(&writer->text)),
		.marks = writer->has_marks
	                         ? arena_copy(c->arena, writer->marks.data, writer->marks.size)
	                         : NULL,
		.target = arena_strdup(c->arena, instruction->target),
		.constant = constant_text(c->arena, &side->disassembly, instruction),
		.references = copy_references(c->arena, instruction),
		.reference_count = instruction->reference_count,
		.role = instruction->role,
		.guard_reason = arena_strdup(c->arena, instruction->guard_reason),
		.offset = instruction->offset,
		.loop = loop == NO_ID ? NO_ID : side->view_loop[loop],
		.is_label = is_label(&side->graph, index),
		.samples = instruction->samples,
		.executions = UNKNOWN_COUNT,
		.percent = instruction->percent,
		.events = events_at(c, s, instruction),
	};
}

// Whether the row's share moved notably and, where sample counts are known, by more than chance.
static bool share_shifted(const struct diff_row *row)
{
	const struct diff_cell *a = &row->cells[SIDE_BASE], *b = &row->cells[SIDE_NEW];
	return fabs(a->percent - b->percent) >= NOTABLE_SHIFT &&
	       (a->samples < 0 || b->samples < 0 || MAX_OF(a->samples, b->samples) >= 50);
}

bool diff_row_is_hot(const struct diff_row *row)
{
	return larger_share(row->cells[SIDE_BASE].percent, row->cells[SIDE_NEW].percent) >=
	       HOT_PERCENT;
}

static bool has_notable_event(const struct diff_row *row)
{
	return fmax(event_shares_peak(row->cells[SIDE_BASE].events),
	            event_shares_peak(row->cells[SIDE_NEW].events)) >= NOTABLE_EVENT_PERCENT;
}

static bool *rows_in_sight(const struct diff_function *function, uint32_t context)
{
	bool *in_sight = xcalloc(function->row_count, sizeof(*in_sight));
	for (int backwards = 0; backwards < 2; backwards++) {
		uint64_t left = 0;
		for (uint32_t n = 0; n < function->row_count; n++) {
			uint32_t i = backwards ? function->row_count - 1 - n : n;
			if (function->rows[i].kind >= ROW_MOVED)
				left = (uint64_t)context + 1;
			in_sight[i] |= left || share_shifted(&function->rows[i]) ||
			               has_notable_event(&function->rows[i]) ||
			               (function->benchmark && diff_row_is_hot(&function->rows[i]));
			left -= left > 0;
		}
	}
	return in_sight;
}

static void add_folds(struct comparison *c, uint32_t context)
{
	struct diff_function *function = c->function;
	AUTO_FREE bool *in_sight = rows_in_sight(function, context);
	AUTO_VEC VEC(struct diff_fold) folds = {0};
	for (uint32_t i = 0; i < function->row_count; i++) {
		struct diff_fold fold = {.first = i};
		for (; i < function->row_count && !in_sight[i]; i++, fold.count++) {
			fold.renamed += function->rows[i].kind == ROW_RENAMED;
			for (int side = 0; side < SIDE_COUNT; side++)
				if (function->rows[i].cells[side].text)
					fold.percent[side] += function->rows[i].cells[side].percent;
		}
		if (fold.count >= MIN_FOLD)
			vec_push(&folds, fold);
	}
	function->fold_count = (uint32_t)folds.count;
	function->folds = arena_copy(c->arena, folds.items, folds.count * sizeof(*folds.items));
}

void diff_add_rows(struct comparison *c, uint32_t context)
{
	struct diff_function *function = c->function;
	function->row_count = c->alignment.row_count;
	function->rows = arena_new(c->arena, struct diff_row, function->row_count);
	struct cell_writer writer = {0};
	for (uint32_t i = 0; i < function->row_count; i++) {
		const struct aligned_row *row = &c->alignment.rows[i];
		function->rows[i] = (struct diff_row){row->kind, row->is_layout, row->differences};
		for (enum side side = 0; side < SIDE_COUNT; side++)
			function->rows[i].cells[side] = make_cell(c, row, side, &writer);
	}
	buffer_deinit(&writer.text);
	buffer_deinit(&writer.marks);
	if (context != NO_ID)
		add_folds(c, context);
}
