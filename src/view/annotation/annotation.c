#include "view/annotation/parts.h"

#include "code/scan/constants.h"
#include "model/benchmark/cost.h"

#include <ctype.h>
#include <string.h>

// From this share up, an instruction's probable cause is marked.
static const double HOT_PERCENT = 5;

struct annotation_sibling annotation_sibling_at(const struct annotation *annotation, uint32_t index)
{
	const struct function *function = annotation->function;
	struct annotation_sibling sibling = {.id = function->first_compilation + index};
	sibling.compilation = profile_compilation(annotation->profile, sibling.id);
	sibling.percent = percent_of(sibling.compilation->weight, function->weight);
	if (!isnan(sibling.percent) || isnan(sibling.compilation->run_percent))
		return sibling;
	double function_percent =
		profile_function_percent(annotation->profile, annotation->compilation->function);
	if (function_percent > 0)
		sibling.percent = 100 * sibling.compilation->run_percent / function_percent;
	return sibling;
}

// Where a jump or a nameless call leads within the compilation, or NO_ID.
static uint32_t destination_of(const struct disassembly *disassembly, uint32_t index)
{
	const struct instruction *from = &disassembly->instructions[index];
	if (from->insn.flow != FLOW_CALL)
		return from->jumps_inside ? NO_ID : from->jump;
	uint64_t offset = from->insn.target - disassembly->address;
	if (from->target || !from->insn.has_target || disassembly->is_listing ||
	    offset >= disassembly->size)
		return NO_ID;
	uint32_t to = disassembly_find(disassembly, (uint32_t)offset);
	return to != NO_ID && disassembly->instructions[to].offset == offset ? to : NO_ID;
}

static void add_labels(struct annotation *annotation)
{
	const struct flow_graph *graph = &annotation->graph;
	uint32_t labels = 0;
	for (uint32_t i = 0; i < graph->edge_count; i++)
		if (graph->edges[i].kind != EDGE_FALL_THROUGH)
			annotation->lines[graph->blocks[graph->edges[i].to].first].label = 1;
	for (uint32_t i = 0; i < annotation->disassembly.count; i++) {
		uint32_t to = destination_of(&annotation->disassembly, i);
		if (to != NO_ID)
			annotation->lines[to].label = 1;
	}
	for (uint32_t i = 0; i < annotation->disassembly.count; i++)
		if (annotation->lines[i].label)
			annotation->lines[i].label = ++labels;
}

// Where the operands begin: prefixes and the mnemonic may be several words.
static size_t operands_start(const struct instruction *instruction)
{
	const char *text = instruction->text;
	size_t length = strlen(text), start = length;
	for (size_t i = 0; i < instruction->insn.operand_count; i++)
		if (instruction->insn.operands[i].text_length)
			start = MIN_OF(start, instruction->insn.operands[i].text_start);
	if (start == length)
		start = strcspn(text, " \t");
	else
		while (start && !isspace((unsigned char)text[start - 1]))
			start--;
	return start + strspn(text + start, " \t");
}

// A destination is the last operand in every syntax.
static const char *with_destination(struct arena *arena, const struct insn *insn,
                                    const char *operands, const char *destination)
{
	const char *comma = insn->operand_count > 1 ? strrchr(operands, ',') : NULL;
	return comma ? arena_printf(arena, "%.*s, %s", (int)(comma - operands), operands,
	                            destination)
	             : destination;
}

static bool is_direct(const struct insn *insn)
{
	if (!insn->operand_count)
		return true;
	enum operand_kind last = insn->operands[insn->operand_count - 1].kind;
	return last != OPERAND_REGISTER && last != OPERAND_MEMORY;
}

static void spell_line(struct annotation *annotation, uint32_t index)
{
	struct arena *arena = &annotation->arena;
	const struct instruction *instruction = &annotation->disassembly.instructions[index];
	struct annotation_line *line = &annotation->lines[index];
	size_t start = operands_start(instruction), end = start;
	while (end && isspace((unsigned char)instruction->text[end - 1]))
		end--;
	line->mnemonic = arena_strndup(arena, instruction->text, end);
	line->operands = instruction->text + start;
	const char *destination = NULL;
	uint32_t to = destination_of(&annotation->disassembly, index);
	if (to != NO_ID) {
		destination = arena_printf(arena, "L%u", annotation->lines[to].label);
	} else if (line->target && is_direct(&instruction->insn)) {
		destination = line->target;
		line->target_in_operands = true;
	}
	if (destination)
		line->operands =
			with_destination(arena, &instruction->insn, line->operands, destination);
	else
		annotation_name_operands(annotation, index);
}

static void add_lines(struct annotation *annotation, struct decision_index *decisions)
{
	const struct disassembly *disassembly = &annotation->disassembly;
	annotation->lines =
		arena_new(&annotation->arena, struct annotation_line, disassembly->count);
	double most = 0;
	for (uint32_t i = 0; i < disassembly->count; i++) {
		annotation->lines[i] = (struct annotation_line){
			.target = disassembly->instructions[i].target,
			.constant = constant_text(&annotation->arena, disassembly,
		                                  &disassembly->instructions[i]),
			.cause = {SKID_UNKNOWN, NO_ID},
			.blamed_for = NO_ID,
			.source_line = NO_ID,
			.executions = UNKNOWN_COUNT,
			.taken_percent = NAN,
		};
		if (disassembly->instructions[i].percent > most) {
			most = disassembly->instructions[i].percent;
			annotation->hottest_instruction = i;
		}
	}
	add_labels(annotation);
	annotation_add_calls(annotation, decisions);
	for (uint32_t i = 0; i < disassembly->count; i++)
		spell_line(annotation, i);
}

static void add_causes(struct annotation *annotation)
{
	const struct instruction *instructions = annotation->disassembly.instructions;
	for (uint32_t i = 0; i < annotation->disassembly.count; i++) {
		bool is_hot = instructions[i].percent >= HOT_PERCENT ||
		              i == annotation->hottest_instruction;
		// Samples inside an instruction show that this is not the code that ran.
		if (!is_hot || instructions[i].samples_inside > 0)
			continue;
		struct skid_cause cause = skid_find_cause(&annotation->graph, i);
		annotation->lines[i].cause = cause;
		if (cause.instruction == NO_ID)
			continue;
		struct annotation_line *blamed = &annotation->lines[cause.instruction];
		if (blamed->blamed_for == NO_ID ||
		    instructions[i].percent > instructions[blamed->blamed_for].percent)
			blamed->blamed_for = i;
	}
}

static void add_loops(struct annotation *annotation)
{
	const struct flow_graph *graph = &annotation->graph;
	annotation->loops =
		arena_new(&annotation->arena, struct annotation_loop, graph->loop_count);
	for (uint32_t i = 0; i < graph->loop_count; i++)
		annotation->loops[i] = (struct annotation_loop){.first = NO_ID,
		                                                .iterations = UNKNOWN_COUNT,
		                                                .trips = NAN,
		                                                .ns_per_iteration = NAN};
	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count;
	     block++) {
		if (block->loop != NO_ID)
			annotation->loops[block->loop].own_percent += block->percent;
		for (uint32_t id = block->loop; id != NO_ID; id = graph->loops[id].parent) {
			annotation->loops[id].first =
				MIN_OF(annotation->loops[id].first, block->first);
			annotation->loops[id].last = block->first + block->count - 1;
		}
	}
	annotation->loop_roles =
		arena_new(&annotation->arena, struct role_counts, graph->loop_count);
	roles_count(graph, annotation->loop_roles);
	double most = 0;
	for (uint32_t i = 0; i < graph->loop_count; i++) {
		if (annotation->loops[i].own_percent > most) {
			most = annotation->loops[i].own_percent;
			annotation->hottest_loop = i;
		}
	}
}

static const struct event_shares *events_at(struct annotation *annotation, uint32_t offset,
                                            uint32_t size)
{
	struct event_shares shares =
		code_event_shares(annotation->profile, annotation->compilation_id, offset, size);
	return shares.count ? arena_copy(&annotation->arena, &shares, sizeof(shares)) : NULL;
}

static void add_events(struct annotation *annotation)
{
	const struct flow_graph *graph = &annotation->graph;
	for (uint32_t i = 0; i < annotation->disassembly.count; i++) {
		const struct instruction *instruction = &annotation->disassembly.instructions[i];
		annotation->lines[i].events =
			events_at(annotation, instruction->offset, instruction->insn.size);
		for (uint32_t id = graph->blocks[graph->block_of[i]].loop; id != NO_ID;
		     id = graph->loops[id].parent)
			event_shares_add(&annotation->loops[id].events,
			                 annotation->lines[i].events);
	}
}

static void add_if_bare(struct annotation *annotation, struct id_map *seen, struct hit hit)
{
	if (hit.offset == NO_ID ||
	    disassembly_find(&annotation->disassembly, hit.offset) != NO_ID ||
	    id_map_get(seen, hit.offset) != NO_ID)
		return;
	*id_map_slot(seen, hit.offset) = 0;
	vec_push(&annotation->bare_offsets,
	         (struct bare_offset){hit.offset, hit.samples,
	                              percent_of(hit.weight, annotation->compilation->weight),
	                              events_at(annotation, hit.offset, 1)});
}

int bare_offset_compare(const void *a, const void *b)
{
	return COMPARE(((const struct bare_offset *)a)->offset,
	               ((const struct bare_offset *)b)->offset);
}

static void add_bare_offsets(struct annotation *annotation)
{
	CLEANUP(id_map_deinit) struct id_map seen = {0};
	for (size_t i = 0; i < annotation->code->hit_count; i++)
		add_if_bare(annotation, &seen, annotation->code->hits[i]);
	vec_each(column, &annotation->profile->columns) {
		size_t count;
		const struct event_hit *hits =
			event_hits_in(column, annotation->compilation_id, &count);
		for (size_t i = 0; i < count; i++)
			add_if_bare(annotation, &seen, (struct hit){hits[i].offset});
	}
	vec_sort(&annotation->bare_offsets, bare_offset_compare);
}

struct error *annotation_init(struct annotation *annotation, struct profile *profile,
                              uint32_t compilation, const struct annotation_options *options)
{
	const struct compilation *row = profile_compilation(profile, compilation);
	*annotation = (struct annotation){
		.profile = profile,
		.compilation_id = compilation,
		.function = profile_function(profile, row->function),
		.compilation = row,
		.code = profile_code(profile, compilation),
		.run_percent = profile_compilation_percent(profile, compilation),
		.events = compilation_event_shares(profile, compilation),
		.ns_per_op = compilation_ns_per_op(profile, compilation),
		.hottest_instruction = NO_ID,
		.hottest_loop = NO_ID,
	};
	TRY(profile_check(profile));
	TRY(disassembly_init(&annotation->disassembly, profile, compilation, options->syntax));
	flow_graph_init(&annotation->graph, &annotation->disassembly);
	roles_find(&annotation->disassembly, &annotation->graph);
	annotation->is_one_of_all = options->is_one_of_all;
	if (annotation->disassembly.count) {
		add_lines(annotation, options->decisions);
		add_loops(annotation);
		if (profile->columns.count)
			add_events(annotation);
		annotation->has_skid =
			annotation->hottest_instruction != NO_ID && profile_has_skid(profile);
		if (annotation->has_skid)
			add_causes(annotation);
		annotation_add_source(annotation, !options->no_source);
		annotation_add_counts(annotation);
	}
	add_bare_offsets(annotation);
	if (options->focus)
		annotation_add_marks(annotation, options->focus);
	annotation_add_notes(annotation);
	annotation_add_folds(annotation, options->unfolded);
	annotation->row_of = arena_new(&annotation->arena, uint32_t, annotation->disassembly.count);
	annotation_lay_out(annotation);
	return NULL;
}

void annotation_deinit(struct annotation *annotation)
{
	vec_deinit(&annotation->source_lines);
	vec_deinit(&annotation->bare_offsets);
	vec_deinit(&annotation->folds);
	vec_deinit(&annotation->rows);
	flow_graph_deinit(&annotation->graph);
	disassembly_deinit(&annotation->disassembly);
	arena_deinit(&annotation->arena);
	*annotation = (struct annotation){0};
}
