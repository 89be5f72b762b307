// Compares the code of one function, and gathers its loops.
#include "base/text.h"
#include "code/calls.h"
#include "code/flow/counted_flow.h"
#include "code/scan/span.h"
#include "diff/idioms.h"
#include "diff/lazy_links.h"
#include "diff/lock_prefixes.h"
#include "diff/naming/names.h"
#include "diff/pairs/instantiations.h"
#include "diff/pairs/pairing.h"
#include "diff/parts.h"

static const char *const side_names[] = {"base", "new"};

static const char *why_incomparable(struct comparison *c)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct code *code = c->sides[side].code;
		if (!code->bytes && !code->row_count)
			return arena_printf(c->arena, "%s has no code for it%s%s", side_names[side],
			                    code->why_no_bytes ? ": " : "",
			                    code->why_no_bytes ? code->why_no_bytes : "");
	}
	enum arch base = c->function->sides[SIDE_BASE].compilation->arch;
	enum arch new_one = c->function->sides[SIDE_NEW].compilation->arch;
	if (!arch_name(base) || !arch_name(new_one))
		return "its architecture is neither x86-64 nor arm64";
	if (base != new_one)
		return arena_printf(c->arena, "base is %s and new is %s", arch_name(base),
		                    arch_name(new_one));
	return NULL;
}

// The same bytes with the same names, constants and switch tables, which needs no decoding.
static bool are_identical(const struct comparison *c)
{
	const struct code *a = c->sides[SIDE_BASE].code, *b = c->sides[SIDE_NEW].code;
	uint32_t size = c->function->sides[SIDE_BASE].compilation->size;
	if (!a->bytes || !b->bytes || size != c->function->sides[SIDE_NEW].compilation->size ||
	    a->target_count != b->target_count || a->constant_count != b->constant_count ||
	    a->case_count != b->case_count || memcmp(a->bytes, b->bytes, size) != 0 ||
	    !have_same_references(a, b))
		return false;
	if (a->case_count && memcmp(a->cases, b->cases, a->case_count * sizeof(*a->cases)) != 0)
		return false;
	for (size_t i = 0; i < a->target_count; i++)
		if (a->targets[i].offset != b->targets[i].offset ||
		    !same_text(a->targets[i].name, b->targets[i].name) ||
		    !same_text(a->targets[i].signature, b->targets[i].signature))
			return false;
	for (size_t i = 0; i < a->constant_count; i++)
		if (a->constants[i].offset != b->constants[i].offset ||
		    !same_text(a->constants[i].hex, b->constants[i].hex))
			return false;
	return true;
}

static void comparison_deinit(struct comparison *c)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		loop_profiles_deinit(&c->sides[side].profiles);
		flow_graph_deinit(&c->sides[side].graph);
		disassembly_deinit(&c->sides[side].disassembly);
	}
	alignment_deinit(&c->alignment);
	arena_deinit(&c->scratch);
	vec_deinit(&c->findings);
}

// A listing's text stays as it is, so bytes beside it are shown in its syntax.
static enum syntax shared_syntax(const struct comparison *c, enum syntax wanted)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct code *code = c->sides[side].code;
		for (size_t i = 0; i < code->row_count; i++)
			if (strchr(code->rows[i].text, '%'))
				return SYNTAX_ATT;
		wanted = code->row_count ? SYNTAX_INTEL : wanted;
	}
	return wanted;
}

// A function may refer to objects only by compressed references, which look like constants. The
// profile's other code shows where the heap is, and so which numbers those are.
static void realign_knowing_heap(struct diff *diff, struct comparison *c,
                                 struct align_input inputs[SIDE_COUNT])
{
	unsigned differences = 0;
	for (uint32_t i = 0; i < c->alignment.row_count; i++)
		differences |= c->alignment.rows[i].differences;
	if (!(differences & DIFFERS_CONSTANT) || c->function->has_facts ||
	    !pointers_need_heap(&c->sides[SIDE_BASE].disassembly))
		return;
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (!diff->knows_heaps)
			pointers_find_heap(&c->sides[side].disassembly, c->sides[side].profile,
			                   &diff->heaps[side]);
		inputs[side].clues.heap = &diff->heaps[side];
	}
	diff->knows_heaps = true;
	if (diff->heaps[SIDE_BASE].count || diff->heaps[SIDE_NEW].count) {
		alignment_deinit(&c->alignment);
		alignment_init(&c->alignment, inputs);
	}
}

// Code may have been retired before its bytes were first read. Then only the other side shows what
// the patch replaced. Returns whether `code` has other bytes now.
static bool undo_retirement(struct comparison *c, enum side s, struct code *code)
{
	const struct disassembly *own = &c->sides[s].disassembly;
	const struct diff_idioms *idioms = runtime_table(own->runtime, diff);
	struct code_span other = {own->arch, c->sides[!s].code->bytes,
	                          c->function->sides[!s].compilation->size};
	if (!idioms->undo_retirement || !code->bytes || !other.bytes || other.size != own->size)
		return false;
	uint8_t *bytes = arena_copy(&c->scratch, code->bytes, other.size);
	idioms->undo_retirement(other, bytes);
	bool was_retired = memcmp(bytes, code->bytes, other.size) != 0;
	code->bytes = bytes;
	return was_retired;
}

// Decodes a side as it will be once the runtime has linked all of it.
static struct error *disassemble_linked(struct comparison *c, enum side s, enum syntax syntax,
                                        const bool **is_lazy)
{
	struct compared_side *side = &c->sides[s];
	const struct diff_side *chosen = &c->function->sides[s];
	TRY(disassembly_init(&side->disassembly, side->profile, chosen->compilation_id, syntax));
	struct code linked = *side->code;
	// A listing has no bytes to patch, so code that is compared with one is left unpatched too.
	*is_lazy = c->sides[!s].code->bytes
	                   ? complete_lazy_links(&side->disassembly, &linked, &c->scratch)
	                   : NULL;
	if (!undo_retirement(c, s, &linked) && !*is_lazy)
		return NULL;
	const struct runtime *runtime = side->disassembly.runtime;
	disassembly_deinit(&side->disassembly);
	return disassembly_init_code(&side->disassembly, chosen->compilation, runtime, &linked,
	                             syntax);
}

// Unlike jumps and padding, these are never mere layout.
static uint32_t count_branches_and_calls(const struct disassembly *code)
{
	uint32_t count = 0;
	for (uint32_t i = 0; i < code->count; i++)
		count += code->instructions[i].insn.flow == FLOW_BRANCH ||
		         code->instructions[i].insn.flow == FLOW_CALL;
	return count;
}

static struct error *align_code(struct diff *diff, struct comparison *c, enum syntax syntax,
                                bool needs_rows)
{
	struct profile *base = c->sides[SIDE_BASE].profile, *new_side = c->sides[SIDE_NEW].profile;
	const char *module =
		profile_function(base, c->function->sides[SIDE_BASE].compilation->function)
			->id.module;
	bool is_other_build = diff_runtimes_differ(base, new_side) ||
	                      match_builds(base, new_side, module) == BUILD_OTHER;
	bool may_be_other_instantiation =
		may_be_any_instantiation(&c->function->sides[SIDE_BASE]) ||
		may_be_any_instantiation(&c->function->sides[SIDE_NEW]);
	struct align_input inputs[SIDE_COUNT];
	for (int s = 0; s < SIDE_COUNT; s++) {
		struct compared_side *side = &c->sides[s];
		struct pointer_clues clues = {.uses_facts = c->function->has_facts};
		TRY(disassemble_linked(c, s, syntax, &clues.is_lazy));
		if (!side->disassembly.count) {
			c->function->why_not_compared = "its bytes are not instructions";
			return NULL;
		}
		if (side->disassembly.is_listing && c->sides[!s].code->bytes)
			listing_split_lock_prefixes(&side->disassembly);
		flow_graph_init(&side->graph, &side->disassembly);
		calls_name_from_stacks(&side->disassembly, side->profile, side->code);
		inputs[s] = (struct align_input){&side->graph, clues, is_other_build,
		                                 may_be_other_instantiation};
	}
	if (!needs_rows && count_branches_and_calls(&c->sides[SIDE_BASE].disassembly) !=
	                           count_branches_and_calls(&c->sides[SIDE_NEW].disassembly)) {
		c->function->code = CODE_CHANGED;
		return NULL;
	}
	alignment_init(&c->alignment, inputs);
	realign_knowing_heap(diff, c, inputs);
	c->function->unknown_operands = c->alignment.unknown_operands + c->alignment.unnamed_calls +
	                                c->alignment.unknown_constants;
	c->function->code = c->alignment.change_count ? CODE_CHANGED : CODE_SAME;
	memcpy(c->function->kind_counts, c->alignment.kind_counts,
	       sizeof(c->function->kind_counts));
	return NULL;
}

static void add_details(struct comparison *c, uint32_t context)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		roles_find(&c->sides[side].disassembly, &c->sides[side].graph);
		loop_profiles_init(&c->sides[side].profiles, &c->sides[side].graph);
		c->function->sides[side].profile = c->sides[side].profiles.whole;
	}
	diff_add_loops(c);
	diff_add_rows(c, context);
	diff_add_counts(c);
	diff_add_findings(c);
	c->function->has_details = true;
}

static void count_change(struct diff *diff, enum code_change code, int step)
{
	diff->changed_count += code == CODE_CHANGED ? step : 0;
	diff->same_count += code == CODE_SAME ? step : 0;
}

struct error *diff_compare_function(struct diff *diff, struct diff_function *function,
                                    bool if_changed, bool always)
{
	CLEANUP(comparison_deinit) struct comparison c = {&diff->arena, function};
	for (int side = 0; side < SIDE_COUNT; side++) {
		c.sides[side].profile = diff->profiles[side];
		c.sides[side].decisions = &diff->decisions[side];
		c.sides[side].code =
			profile_code(diff->profiles[side], function->sides[side].compilation_id);
	}
	count_change(diff, function->code, -1);
	function->code = CODE_NOT_COMPARED;
	function->why_not_compared = why_incomparable(&c);
	if (function->why_not_compared)
		return NULL;
	uint32_t counted = diff->options.counted_if_changed;
	bool needs_rows = always || if_changed || !counted || diff->changed_count < counted;
	function->has_facts =
		c.sides[SIDE_BASE].code->is_inspected && c.sides[SIDE_NEW].code->is_inspected;
	if (!always && are_identical(&c))
		function->code = CODE_SAME;
	else
		TRY(align_code(diff, &c, shared_syntax(&c, diff->options.syntax), needs_rows));
	count_change(diff, function->code, 1);
	if ((always && function->code == CODE_SAME) ||
	    ((always || if_changed) && function->code == CODE_CHANGED))
		add_details(&c, diff->options.context);
	return NULL;
}

struct ranked_loop {
	struct diff_loop loop;
	uint32_t id[SIDE_COUNT];
};

static struct diff_loop_side *describe_loops(const struct compared_side *side)
{
	const struct flow_graph *graph = &side->graph;
	struct diff_loop_side *loops = xcalloc(graph->loop_count, sizeof(*loops));
	AUTO_FREE struct role_counts *roles = xcalloc(graph->loop_count, sizeof(*roles));
	roles_count(graph, roles);
	for (uint32_t id = 0; id < graph->loop_count; id++) {
		const struct loop *loop = &graph->loops[id];
		loops[id] = (struct diff_loop_side){
			.exists = true,
			.is_innermost = true,
			.header = side->disassembly.instructions[graph->blocks[loop->header].first]
		                          .offset,
			.depth = loop->depth,
			.profile = side->profiles.loops[id],
			.roles = roles[id],
			.percent = loop->percent,
			.own_percent = isnan(loop->percent) ? NAN : 0,
			.executed_per_iteration = NAN,
		};
		if (loop->parent != NO_ID)
			loops[loop->parent].is_innermost = false;
	}
	for (uint32_t id = 0; id < graph->block_count; id++)
		if (graph->blocks[id].loop != NO_ID)
			loops[graph->blocks[id].loop].own_percent += graph->blocks[id].percent;
	return loops;
}

static int compare_loops(const void *left, const void *right)
{
	const struct ranked_loop *a = left, *b = right;
	const struct diff_loop_side *x = a->loop.sides, *y = b->loop.sides;
	int by_heat = COMPARE(larger_share(y[0].own_percent, y[1].own_percent),
	                      larger_share(x[0].own_percent, x[1].own_percent));
	int by_depth = COMPARE(MAX_OF(y[0].depth, y[1].depth), MAX_OF(x[0].depth, x[1].depth));
	int by_base = COMPARE(a->id[0], b->id[0]);
	return by_heat    ? by_heat
	       : by_depth ? by_depth
	       : by_base  ? by_base
	                  : COMPARE(a->id[1], b->id[1]);
}

void diff_add_loops(struct comparison *c)
{
	static const struct diff_loop_side absent = {
		.header = NO_ID, .percent = NAN, .own_percent = NAN, .executed_per_iteration = NAN};
	AUTO_FREE struct diff_loop_side *base = describe_loops(&c->sides[SIDE_BASE]);
	AUTO_FREE struct diff_loop_side *new_side = describe_loops(&c->sides[SIDE_NEW]);
	AUTO_VEC VEC(struct ranked_loop) ranked = {0};
	for (uint32_t id = 0; id < c->sides[SIDE_BASE].graph.loop_count; id++) {
		uint32_t mate = c->alignment.loop_mate[SIDE_BASE][id];
		vec_push(&ranked,
		         (struct ranked_loop){{{base[id], mate == NO_ID ? absent : new_side[mate]}},
		                              {id, mate}});
	}
	for (uint32_t id = 0; id < c->sides[SIDE_NEW].graph.loop_count; id++)
		if (c->alignment.loop_mate[SIDE_NEW][id] == NO_ID)
			vec_push(&ranked,
			         (struct ranked_loop){{{absent, new_side[id]}}, {NO_ID, id}});
	vec_sort(&ranked, compare_loops);

	c->function->loop_count = (uint32_t)ranked.count;
	c->function->loops = arena_new(c->arena, struct diff_loop, ranked.count);
	for (int side = 0; side < SIDE_COUNT; side++)
		c->sides[side].view_loop =
			arena_new(&c->alignment.arena, uint32_t, c->sides[side].graph.loop_count);
	for (uint32_t i = 0; i < ranked.count; i++) {
		c->function->loops[i] = ranked.items[i].loop;
		for (int side = 0; side < SIDE_COUNT; side++)
			if (ranked.items[i].id[side] != NO_ID)
				c->sides[side].view_loop[ranked.items[i].id[side]] = i;
	}
}

static void add_side_counts(struct comparison *c, enum side s)
{
	const struct compared_side *side = &c->sides[s];
	const struct flow_graph *graph = &side->graph;
	if (!side->code->counts)
		return;
	CLEANUP(counted_flow_deinit) struct counted_flow flow;
	counted_flow_init(&flow, graph, side->code->counts);
	for (uint32_t i = 0; i < c->function->row_count; i++)
		if (c->alignment.rows[i].instruction[s] != NO_ID)
			c->function->rows[i].cells[s].executions =
				flow.blocks[graph->block_of[c->alignment.rows[i].instruction[s]]]
					.count;
	c->function->sides[s].executed_per_call = flow.instructions_per_entry;
	c->function->sides[s].executed_is_estimate = !side->code->counts->exact;
	for (uint32_t loop = 0; loop < graph->loop_count; loop++)
		c->function->loops[side->view_loop[loop]].sides[s].executed_per_iteration =
			flow.loops[loop].instructions_per_iteration;
}

void diff_add_counts(struct comparison *c)
{
	add_side_counts(c, SIDE_BASE);
	add_side_counts(c, SIDE_NEW);
}
