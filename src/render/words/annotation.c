#include "render/words/annotation.h"

#include "base/text.h"
#include "render/words/benchmark.h"
#include "render/words/report.h"

#include <inttypes.h>
#include <stdio.h>

struct short_text annotation_place(const struct annotation *annotation, uint32_t instruction)
{
	struct short_text place = {""};
	uint32_t offset = annotation->disassembly.instructions[instruction].offset;
	if (offset == NO_ID)
		snprintf(place.text, sizeof(place.text), "#%u", instruction + 1);
	else
		snprintf(place.text, sizeof(place.text), "0x%x", offset);
	return place;
}

struct short_text annotation_executions(const struct annotation_line *line)
{
	struct short_text result;
	snprintf(result.text, sizeof(result.text), "%s%.30s",
	         line->executions >= 0 && line->executions_error > 0 ? "~" : "",
	         format_count(line->executions).text);
	return result;
}

static const char *estimate_mark(const struct annotation *annotation)
{
	return annotation->code->counts && !annotation->code->counts->exact ? "~" : "";
}

static void append_duration(struct buffer *out, double ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;
	for (; ns >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		ns /= 1000;
	buffer_printf(out, "%.3g %s", ns, units[unit]);
}

void annotation_describe_trips(struct buffer *out, const struct annotation *annotation,
                               uint32_t loop)
{
	const struct annotation_loop *counted = &annotation->loops[loop];
	if (!isnan(counted->trips))
		buffer_printf(out, "; %s%.1f trips",
		              counted->trips_error ? "~" : estimate_mark(annotation),
		              counted->trips);
	if (!isnan(counted->trips) && counted->trips_error >= 0.05)
		buffer_printf(out, " +-%.1f", counted->trips_error);
	if (!isnan(counted->ns_per_iteration)) {
		buffer_puts(out, isnan(counted->trips) ? "; ~" : ", ~");
		append_duration(out, counted->ns_per_iteration);
		buffer_puts(out, " per iteration");
	}
}

// "1 bounds check" or "4 bounds checks", but "3 of allocation": only checks and spills are counted.
static void describe_role_count(struct buffer *out, enum instruction_role role, uint32_t count)
{
	bool is_countable = role_is_check(role) || role == ROLE_SPILL;
	buffer_printf(out, "%s %s%s%s", format_count(count).text, is_countable ? "" : "of ",
	              role_words(role), is_countable ? plural(count) : "");
}

// The work comes first, and then the commonest role.
static void describe_roles(struct buffer *out, struct role_counts counts)
{
	for (enum instruction_role role = ROLE_WORK; role == ROLE_WORK || counts.of[role];) {
		buffer_puts(out, role == ROLE_WORK ? ": " : ", ");
		describe_role_count(out, role, counts.of[role]);
		counts.of[role] = 0;
		role = ROLE_WORK + 1;
		for (enum instruction_role other = role; other < INSTRUCTION_ROLE_COUNT; other++)
			role = counts.of[other] > counts.of[role] ? other : role;
	}
}

void annotation_describe_loop(struct buffer *out, const struct annotation *annotation,
                              uint32_t loop)
{
	const struct loop *shape = &annotation->graph.loops[loop];
	if (!isnan(shape->percent))
		buffer_printf(out, "%s, ", format_percent(shape->percent).text);
	if (!isnan(annotation_ns_per_op(annotation, shape->percent)))
		buffer_printf(out, "%s ns/op, ",
		              format_ns(annotation_ns_per_op(annotation, shape->percent)).text);
	buffer_printf(out, "%s instruction%s", format_count(shape->instructions).text,
	              plural(shape->instructions));
	bool has_roles = annotation->loop_roles[loop].of[ROLE_WORK] < shape->instructions;
	if (has_roles)
		describe_roles(out, annotation->loop_roles[loop]);
	if (shape->guards)
		buffer_printf(out, "%s %u guard%s", has_roles ? ";" : ",", shape->guards,
		              plural(shape->guards));
	annotation_describe_trips(out, annotation, loop);
}

void annotation_describe_position(struct buffer *out, const struct source_position *position)
{
	for (uint32_t i = 0; i < position->frame_count; i++) {
		const struct source_frame *frame = &position->frames[i];
		buffer_puts(out, i ? " < " : "");
		if (frame->function && (i + 1 < position->frame_count || !frame->file))
			buffer_printf(out, "%s ", frame->function);
		if (frame->file)
			buffer_puts(out, path_base_name(frame->file));
		if (frame->line)
			buffer_printf(out, frame->file ? ":%u" : "line %u", frame->line);
		else if (frame->bytecode >= 0)
			buffer_printf(
				out, frame->function || frame->file ? "@%" PRId64 : "IL_%04" PRIx64,
				frame->bytecode);
	}
}

static struct buffer *next_phrase(struct buffer *out, size_t start)
{
	buffer_puts(out, out->size > start ? "; " : "");
	return out;
}

static void describe_callee(struct buffer *out, const struct annotation *annotation,
                            const struct annotation_line *line, uint32_t index)
{
	const struct callee_total *callee = &line->callees[index];
	// The name comes early, since a narrow terminal cuts the line's end.
	if (!same_text(callee->name, line->target))
		buffer_printf(out, "%s: ", callee->name);
	buffer_printf(out, "%s of the run (%s sample%s) beneath",
	              format_percent(percent_of(callee->weight, annotation->profile->weight)).text,
	              format_count(callee->samples).text, plural(callee->samples));
}

static const char *flow_remark(const struct annotation *annotation, uint32_t index)
{
	const struct block *block = &annotation->graph.blocks[annotation->graph.block_of[index]];
	const struct instruction *instruction = &annotation->disassembly.instructions[index];
	bool is_last = index + 1 == block->first + block->count;
	if (instruction->insn.flow == FLOW_CALL && block->exit == EXIT_THROW &&
	    (is_last || instruction[1].insn.flow == FLOW_TRAP))
		return "does not return";
	if (!is_last)
		return NULL;
	if (block->is_guard)
		return instruction->role || instruction->guard_reason ? NULL : "guard";
	if (block->exit == EXIT_UNKNOWN && instruction->insn.flow != FLOW_NEXT &&
	    instruction->insn.flow != FLOW_CALL)
		return "destination unknown";
	return NULL;
}

// A check is named once, at its branch. Frame setup and teardown are obvious, and get no remark.
static void describe_role(struct buffer *out, size_t start, const struct annotation *annotation,
                          uint32_t index)
{
	const struct instruction *instruction = &annotation->disassembly.instructions[index];
	enum instruction_role role = instruction->role;
	if (instruction->guard_reason)
		buffer_printf(next_phrase(out, start), "%s: %s", role ? role_words(role) : "guard",
		              instruction->guard_reason);
	else if (role && role != ROLE_FRAME &&
	         (!role_is_check(role) || instruction->insn.flow != FLOW_NEXT))
		buffer_puts(next_phrase(out, start), role_words(role));
}

static void describe_references(struct buffer *out, size_t start,
                                const struct instruction *instruction,
                                const struct annotation_line *line)
{
	for (uint32_t i = 0; i < instruction->reference_count; i++) {
		const struct reference *reference = &instruction->references[i];
		bool is_shown = line->reference_in_operands && line->reference_in_operands[i];
		if (!is_shown && !same_text(reference->name, line->target))
			reference_append(next_phrase(out, start), reference);
	}
}

static void describe_skid(struct buffer *out, size_t start, const struct annotation *annotation,
                          uint32_t index)
{
	const struct annotation_line *line = &annotation->lines[index];
	if (line->cause.kind == SKID_CALLER)
		buffer_puts(next_phrase(out, start), "probably the caller's call");
	if (line->blamed_for == NO_ID)
		return;
	struct skid_cause cause = annotation->lines[line->blamed_for].cause;
	if (cause.kind == SKID_PREVIOUS)
		return;
	double percent = annotation->disassembly.instructions[line->blamed_for].percent;
	buffer_printf(next_phrase(out, start), "%s the %s ",
	              cause.ambiguous ? "perhaps" : "probably", format_percent(percent).text);
	if (cause.kind == SKID_CALL)
		buffer_puts(out, "below");
	else
		buffer_printf(out, "at %s", annotation_place(annotation, line->blamed_for).text);
}

void annotation_describe_instruction(struct buffer *out, const struct annotation *annotation,
                                     uint32_t index)
{
	const struct instruction *instruction = &annotation->disassembly.instructions[index];
	const struct annotation_line *line = &annotation->lines[index];
	size_t start = out->size;
	if (line->target && !line->target_in_operands)
		buffer_puts(out, line->target);
	if (line->target_from_stacks)
		buffer_puts(out, out->size > start ? " (from stacks)" : "named from stacks");
	describe_references(out, start, instruction, line);
	if (line->constant && !instruction->reference_count)
		buffer_printf(next_phrase(out, start), "= %s", line->constant);
	if (instruction->samples_inside > 0)
		buffer_printf(next_phrase(out, start), "%s inside it",
		              format_count(instruction->samples_inside).text);
	if (instruction->table)
		buffer_printf(next_phrase(out, start), "table of %u", instruction->table_size);
	describe_role(out, start, annotation, index);
	const char *flow = flow_remark(annotation, index);
	if (flow)
		buffer_puts(next_phrase(out, start), flow);
	if (!isnan(line->taken_percent))
		buffer_printf(next_phrase(out, start), "taken %s%s", estimate_mark(annotation),
		              format_percent(line->taken_percent).text);
	describe_skid(out, start, annotation, index);
}

static void describe_fold(struct buffer *out, const struct annotation_fold *fold)
{
	buffer_printf(out, "%s cold instructions", format_count(fold->count).text);
	if (fold->throws)
		buffer_puts(out, " that can only throw");
	else if (fold->loops)
		buffer_printf(out, ", where %u loop%s", fold->loops,
		              fold->loops == 1 ? " begins" : "s begin");
}

static void describe_gap(struct buffer *out, const struct disassembly *disassembly, uint32_t index)
{
	if (disassembly->is_listing) {
		buffer_puts(out, "instructions are missing here");
		return;
	}
	const struct instruction *after = &disassembly->instructions[index];
	uint32_t size = after->offset - (index ? after[-1].offset + after[-1].insn.size : 0);
	buffer_printf(out, "%s byte%s of data", format_count(size).text, plural(size));
}

void annotation_describe_row(struct buffer *out, const struct annotation *annotation,
                             const struct annotation_row *row)
{
	const struct annotation_line *line = &annotation->lines[row->instruction];
	switch (row->kind) {
	case ROW_OF_INSTRUCTION:
		break;
	case ROW_OF_FOLD:
		describe_fold(out, &annotation->folds.items[row->index]);
		break;
	case ROW_OF_LOOP:
		buffer_printf(out, "loop %u", row->index + 1);
		if (annotation->graph.loops[row->index].parent != NO_ID)
			buffer_printf(out, " in %u",
			              annotation->graph.loops[row->index].parent + 1);
		buffer_puts(out, ": ");
		annotation_describe_loop(out, annotation, row->index);
		break;
	case ROW_OF_SOURCE:
		if (row->index != NO_ID)
			buffer_printf(out, "%u: ", annotation->source_lines.items[row->index].line);
		buffer_puts(out, row->text);
		break;
	case ROW_OF_GAP:
		describe_gap(out, &annotation->disassembly, row->instruction);
		break;
	case ROW_OF_CALLEE:
		describe_callee(out, annotation, line, row->index);
		break;
	case ROW_OF_DECISION:
		buffer_printf(out, "not inlined: %s",
		              line->not_inlined->reason ? line->not_inlined->reason
		                                        : "no reason given");
		if (line->not_inlined->doubt)
			buffer_printf(out, " (%s)", line->not_inlined->doubt);
		break;
	}
}

const char *annotation_why_no_code(const struct annotation *annotation)
{
	if (annotation->code->why_no_bytes)
		return annotation->code->why_no_bytes;
	return annotation->code->bytes
	               ? "none of its bytes read as instructions"
	               : "the input holds none of its bytes; `jitscope record` reads them from the "
	                 "running process";
}

void annotation_describe_compilation(struct buffer *out, const struct annotation *annotation)
{
	const struct compilation *compilation = annotation->compilation;
	if (compilation->tier)
		buffer_printf(out, "%s, ", compilation->tier);
	if (compilation->level)
		buffer_printf(out, "level %u, ", compilation->level);
	buffer_printf(out, "compilation %u of %u", compilation->index,
	              annotation->function->compilation_count);
	report_append_process(out, annotation->profile, compilation);
}

void annotation_describe_focus(struct buffer *out, const struct annotation *annotation)
{
	struct function_name id =
		written_name(annotation->focus->written, annotation->focus->function);
	annotation_describe_name(out, &id);
	buffer_puts(out, " is inlined here");
	if (annotation->compilation->weight > 0)
		buffer_printf(out, ", with %s of this compilation and %s of the run",
		              format_percent(percent_of(annotation->marked.weight,
		                                        annotation->compilation->weight))
		                      .text,
		              format_percent(percent_of(annotation->marked.weight,
		                                        annotation->profile->weight))
		                      .text);
}

void annotation_describe_name(struct buffer *out, const struct function_name *id)
{
	buffer_printf(out, "%s%s", id->name, id->signature ? id->signature : "");
}
