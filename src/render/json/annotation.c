#include "render/annotation.h"
#include "render/json/facts.h"
#include "render/words/annotation.h"

enum {
	PERCENT_DECIMALS = 4,
	// How many other compilations are listed on each side of this one. `--compilation all`
	// shows them all anyway, and repeats such lists for each.
	REACH = 100,
	REACH_AMONG_ALL = 8,
};

static uint32_t offset_of(const struct annotation *annotation, uint32_t instruction)
{
	return instruction == NO_ID ? NO_ID
	                            : annotation->disassembly.instructions[instruction].offset;
}

static void write_identity(struct json *json, const struct compilation *compilation)
{
	json_string(json, "tier", compilation->tier);
	json_id(json, "level", compilation->level ?: NO_ID);
	json_count(json, "code_index", compilation->code_index);
	json_count(json, "samples", compilation->samples);
	json_string(json, "end_reason", compilation->end_reason);
	json_string(json, "end_place", compilation->end_place);
}

static const char *code_source_name(const struct annotation *annotation)
{
	static const char *const names[] = {
		[BYTES_JITDUMP] = "jitdump", [BYTES_FILE] = "file", [BYTES_LIVE] = "live"};
	return annotation->disassembly.is_listing ? "listing" : names[annotation->code->source];
}

static void write_compilation(struct json *json, const struct annotation *annotation)
{
	const struct compilation *compilation = annotation->compilation;
	json_begin_object(json, "compilation");
	json_int(json, "index", compilation->index);
	json_int(json, "of", annotation->function->compilation_count);
	write_identity(json, compilation);
	json_count(json, "total_samples", compilation->total_samples);
	json_number(json, "run_percent", annotation->run_percent, PERCENT_DECIMALS);
	json_event_shares(json, &annotation->events);
	json_number(json, "ns_per_op", annotation->ns_per_op, NS_DECIMALS);
	json_string(json, "symbol", compilation->symbol);
	if (compilation->address && !annotation->disassembly.is_listing)
		json_address(json, "address", compilation->address);
	else
		json_null(json, "address");
	json_id(json, "size", compilation->size ? compilation->size : NO_ID);
	json_string(json, "code_from", code_source_name(annotation));
	json_bool(json, "inspected", annotation->code->is_inspected);
	json_end_object(json);

	json_begin_array(json, "other_compilations");
	uint32_t reach = annotation->is_one_of_all ? REACH_AMONG_ALL : REACH;
	uint32_t own = annotation->compilation->index - 1;
	for (uint32_t i = own - MIN_OF(own, reach);
	     i < annotation->function->compilation_count && i <= own + reach; i++) {
		struct annotation_sibling other = annotation_sibling_at(annotation, i);
		if (other.id == annotation->compilation_id)
			continue;
		json_begin_object(json, NULL);
		json_int(json, "index", other.compilation->index);
		write_identity(json, other.compilation);
		json_number(json, "percent", other.percent, PERCENT_DECIMALS);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_position(struct json *json, const struct source_position *position)
{
	json_begin_array(json, "source");
	for (uint32_t i = 0; i < position->frame_count; i++) {
		const struct source_frame *frame = &position->frames[i];
		json_begin_object(json, NULL);
		json_string(json, "function", frame->function);
		json_string(json, "file", frame->file);
		json_id(json, "line", frame->line ? frame->line : NO_ID);
		json_count(json, "bytecode", frame->bytecode);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_call(struct json *json, const struct annotation_line *line)
{
	if (line->target_from_stacks)
		json_bool(json, "target_from_stacks", true);
	if (line->not_inlined)
		json_string(json, "not_inlined", line->not_inlined->reason);
	if (!line->callee_count)
		return;
	json_begin_array(json, "callees");
	for (uint32_t i = 0; i < line->callee_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", line->callees[i].name);
		json_count(json, "samples", line->callees[i].samples);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_cause(struct json *json, const struct annotation *annotation,
                        struct skid_cause cause)
{
	static const char *const kinds[] = {[SKID_PREVIOUS] = "previous",
	                                    [SKID_BRANCH] = "branch",
	                                    [SKID_CALL] = "call",
	                                    [SKID_CALLER] = "caller"};
	json_begin_object(json, "probable_cause");
	json_string(json, "kind", kinds[cause.kind]);
	json_id(json, "offset", offset_of(annotation, cause.instruction));
	json_id(json, "instruction", cause.instruction);
	json_bool(json, "ambiguous", cause.ambiguous);
	json_end_object(json);
}

static void write_facts(struct json *json, const struct instruction *instruction)
{
	json_references(json, instruction->references, instruction->reference_count);
	json_string(json, "role", role_name(instruction->role));
	json_string(json, "guard_reason", instruction->guard_reason);
}

// Members that few instructions have are left out of the others.
static void write_instruction(struct json *json, const struct annotation *annotation,
                              uint32_t index)
{
	const struct instruction *instruction = &annotation->disassembly.instructions[index];
	const struct annotation_line *line = &annotation->lines[index];
	json_begin_object(json, NULL);
	json_id(json, "offset", instruction->offset);
	json_string(json, "text", instruction->text);
	json_count(json, "samples", instruction->samples);
	json_number(json, "percent", instruction->percent, PERCENT_DECIMALS);
	json_number(json, "ns_per_op", annotation_ns_per_op(annotation, instruction->percent),
	            NS_DECIMALS);
	json_string(json, "target", line->target);
	json_count(json, "executions", line->executions);
	json_count(json, "samples_inside", instruction->samples_inside);
	json_count(json, "samples_beneath", instruction->samples_beneath);
	json_id(json, "size", instruction->insn.size ? instruction->insn.size : NO_ID);
	json_int(json, "block", annotation->graph.block_of[index]);
	write_facts(json, instruction);
	json_event_shares(json, line->events);
	if (line->label)
		json_int(json, "label", line->label);
	if (instruction->jump != NO_ID) {
		json_id(json, "jump_offset", offset_of(annotation, instruction->jump));
		json_int(json, "jump_instruction", instruction->jump);
	}
	if (line->constant)
		json_string(json, "constant", line->constant);
	if (line->executions_error > 0)
		json_number(json, "executions_error", line->executions_error, 1);
	if (!isnan(line->taken_percent))
		json_number(json, "taken_percent", line->taken_percent, PERCENT_DECIMALS);
	if (line->cause.kind != SKID_UNKNOWN)
		write_cause(json, annotation, line->cause);
	write_call(json, line);
	if (line->position)
		write_position(json, line->position);
	if (line->is_marked)
		json_bool(json, "marked", true);
	if (line->listing_source)
		json_string(json, "listing_source", line->listing_source);
	json_end_object(json);
}

static void write_loop(struct json *json, const struct annotation *annotation, uint32_t id)
{
	const struct loop *loop = &annotation->graph.loops[id];
	const struct annotation_loop *counted = &annotation->loops[id];
	json_begin_object(json, NULL);
	json_id(json, "header",
	        offset_of(annotation, annotation->graph.blocks[loop->header].first));
	json_int(json, "depth", loop->depth);
	json_int(json, "instructions", loop->instructions);
	json_int(json, "guards", loop->guards);
	json_role_counts(json, &annotation->loop_roles[id]);
	json_number(json, "percent", loop->percent, PERCENT_DECIMALS);
	json_number(json, "ns_per_op", annotation_ns_per_op(annotation, loop->percent),
	            NS_DECIMALS);
	json_count(json, "samples", loop->samples);
	json_event_shares(json, &counted->events);
	json_number(json, "own_percent", counted->own_percent, PERCENT_DECIMALS);
	json_id(json, "parent", loop->parent);
	json_int(json, "header_block", loop->header);
	json_count(json, "iterations", counted->iterations);
	json_number(json, "trips", counted->trips, 4);
	json_number(json, "ns_per_iteration", counted->ns_per_iteration, 4);
	json_end_object(json);
}

static void write_block(struct json *json, const struct annotation *annotation,
                        const struct block *block)
{
	static const char *const exits[] = {[EXIT_RETURN] = "return",
	                                    [EXIT_TAIL_CALL] = "tail-call",
	                                    [EXIT_THROW] = "throw",
	                                    [EXIT_UNKNOWN] = "unknown"};
	json_begin_object(json, NULL);
	json_id(json, "offset", offset_of(annotation, block->first));
	json_int(json, "first_instruction", block->first);
	json_int(json, "instructions", block->count);
	json_count(json, "samples", block->samples);
	json_number(json, "percent", block->percent, PERCENT_DECIMALS);
	json_id(json, "loop", block->loop);
	json_bool(json, "throws", block->throws);
	json_bool(json, "guard", block->is_guard);
	json_string(json, "exit", exits[block->exit]);
	json_begin_array(json, "successors");
	for (uint32_t i = 0; i < block->edge_count; i++)
		json_int(json, NULL, annotation->graph.edges[block->first_edge + i].to);
	json_end_array(json);
	json_end_object(json);
}

static void write_notes(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "notes");
	for (uint32_t i = 0; i < annotation->note_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "kind", note_kind_name(annotation->notes[i].kind));
		json_string(json, "text", annotation->notes[i].text);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_source_lines(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "source_lines");
	vec_each(line, &annotation->source_lines) {
		json_begin_object(json, NULL);
		json_string(json, "file", line->file);
		json_int(json, "line", line->line);
		json_string(json, "text", line->text);
		json_number(json, "percent", line->percent, PERCENT_DECIMALS);
		json_number(json, "ns_per_op", annotation_ns_per_op(annotation, line->percent),
		            NS_DECIMALS);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_bare_offsets(struct json *json, const struct annotation *annotation)
{
	json_begin_array(json, "samples_without_code");
	vec_each(bare, &annotation->bare_offsets) {
		json_begin_object(json, NULL);
		json_id(json, "offset", bare->offset);
		json_count(json, "samples", bare->samples);
		json_number(json, "percent", bare->percent, PERCENT_DECIMALS);
		json_event_shares(json, bare->events);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_counts(struct json *json, const struct execution_counts *counts)
{
	if (!counts) {
		json_null(json, "counts");
		return;
	}
	json_begin_object(json, "counts");
	json_string(json, "mode", counts->minimal ? "minimal" : "full");
	json_bool(json, "exact", counts->exact);
	json_count(json, "entries", counts->entries);
	json_string(json, "caveat", counts->caveat);
	json_end_object(json);
}

static void write_focus(struct json *json, const struct annotation *annotation)
{
	const struct inlined_focus *focus = annotation->focus;
	struct profile *profile = annotation->profile;
	struct function_name id = written_name(focus->written, focus->function);
	json_begin_object(json, "inlined");
	json_string(json, "function", id.name);
	json_string(json, "signature", id.signature);
	json_count(json, "samples", annotation->marked.samples);
	json_number(json, "percent",
	            percent_of(annotation->marked.weight, annotation->compilation->weight),
	            PERCENT_DECIMALS);
	json_begin_array(json, "holders");
	vec_each(holder, &focus->holders) {
		if (annotation->is_one_of_all && holder == focus->holders.items + REACH_AMONG_ALL)
			break;
		const struct compilation *compilation =
			profile_compilation(profile, holder->compilation);
		json_begin_object(json, NULL);
		json_string(json, "function",
		            profile_function(profile, compilation->function)->id.name);
		json_int(json, "index", compilation->index);
		json_string(json, "tier", compilation->tier);
		json_count(json, "samples", holder->amount.samples);
		json_number(json, "run_percent", percent_of(holder->amount.weight, profile->weight),
		            PERCENT_DECIMALS);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void render_annotation_json(struct json *json, const struct annotation *annotation)
{
	const struct flow_graph *graph = &annotation->graph;
	bool has_code = annotation->disassembly.count > 0;
	json_string(json, "function", annotation->function->id.name);
	json_string(json, "signature", annotation->function->id.signature);
	json_string(json, "module", annotation->function->id.module);
	json_string(json, "arch", arch_name(annotation->compilation->arch));
	write_compilation(json, annotation);
	if (annotation->focus)
		write_focus(json, annotation);
	json_begin_array(json, "instructions");
	for (uint32_t i = 0; i < annotation->disassembly.count; i++)
		write_instruction(json, annotation, i);
	json_end_array(json);
	json_begin_array(json, "loops");
	for (uint32_t i = 0; i < graph->loop_count; i++)
		write_loop(json, annotation, i);
	json_end_array(json);
	write_notes(json, annotation);
	json_begin_array(json, "blocks");
	for (uint32_t i = 0; i < graph->block_count; i++)
		write_block(json, annotation, &graph->blocks[i]);
	json_end_array(json);
	json_string(json, "incomplete", graph->incomplete);
	write_source_lines(json, annotation);
	write_counts(json, annotation->code->counts);
	json_string(json, "why_no_code", has_code ? NULL : annotation_why_no_code(annotation));
	write_bare_offsets(json, annotation);
}
