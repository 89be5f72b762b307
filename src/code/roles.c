#include "code/roles.h"

#include "code/flow/values.h"
#include "code/idioms.h"
#include "isa/isa.h"

enum {
	MAX_FAILURE_BLOCKS = 8,
	MAX_SPREAD_PASSES = 4,
	// The state of a value that nothing reads. Any other has the role that its readers share.
	NO_READERS = INSTRUCTION_ROLE_COUNT,
};

void role_mark(const struct role_search *search, uint32_t instruction, enum instruction_role role,
               const char *reason)
{
	struct instruction *marked = &search->code->instructions[instruction];
	marked->role = marked->role ?: role;
	marked->guard_reason = marked->guard_reason ?: reason;
}

static uint32_t last_of(const struct block *block)
{
	return block->first + block->count - 1;
}

static const struct block *successor(const struct flow_graph *graph, const struct block *block,
                                     uint32_t way)
{
	return &graph->blocks[graph->edges[block->first_edge + way].to];
}

uint32_t guard_failure(const struct flow_graph *graph, uint32_t block)
{
	const struct block *guard = &graph->blocks[block], *at = NULL;
	if (!guard->is_guard)
		return NO_ID;
	for (uint32_t way = 0; way < guard->edge_count; way++)
		at = successor(graph, guard, way)->throws ? successor(graph, guard, way) : at;
	if (!at) // The branch itself leaves the code.
		return last_of(guard);
	for (int steps = 0; at->edge_count == 1 && steps < MAX_FAILURE_BLOCKS; steps++)
		at = successor(graph, at, 0);
	if (at->edge_count)
		return NO_ID;
	// A trap often follows the call, in case it should return.
	const struct instruction *instructions = graph->disassembly->instructions;
	uint32_t exit = last_of(at);
	while (exit > at->first && (instructions[exit].insn.flow == FLOW_TRAP ||
	                            instructions[exit].insn.traits & INSN_PADDING))
		exit--;
	return instructions[exit].insn.flow == FLOW_NEXT ? last_of(at) : exit;
}

static void take_from_failures(const struct role_search *search)
{
	for (uint32_t block = 0; block < search->graph->block_count; block++) {
		uint32_t failure = guard_failure(search->graph, block);
		if (failure != NO_ID)
			role_mark(search, last_of(&search->graph->blocks[block]),
			          search->code->instructions[failure].role,
			          search->code->instructions[failure].guard_reason);
	}
}

static void mark_barrier_calls(const struct role_search *search)
{
	for (uint32_t i = 0; i < search->code->count; i++) {
		struct function_name callee = {.name = search->code->instructions[i].target,
		                               .runtime = search->code->runtime};
		if (callee.name && function_role(&callee) == FUNCTION_BARRIER)
			role_mark(search, i, ROLE_WRITE_BARRIER, NULL);
	}
}

// Which results may be arguments or return values, by instruction. Calls that only fail take none,
// and no argument is taken to be prepared in one loop for a call outside it.
static bool *find_passed_on(const struct flow_graph *graph, struct arena *arena)
{
	const struct disassembly *code = graph->disassembly;
	const struct abi *abi = isa_abi(code->arch);
	bool *is_passed_on = arena_new(arena, bool, code->count);
	register_set *wanted_at = arena_new(arena, register_set, graph->block_count);
	for (uint32_t id = graph->block_count; id--;) {
		const struct block *block = &graph->blocks[id];
		register_set wanted = 0;
		for (uint32_t way = 0; way < block->edge_count; way++) {
			const struct block *next = successor(graph, block, way);
			if (!next->throws && next->loop == block->loop)
				wanted |= wanted_at[next - graph->blocks];
		}
		for (uint32_t i = block->first + block->count; i-- > block->first;) {
			const struct instruction *at = &code->instructions[i];
			is_passed_on[i] = at->insn.writes & wanted;
			wanted &= ~at->insn.writes;
			if (at->insn.flow == FLOW_RETURN)
				wanted = abi->results;
			else if (at->insn.flow == FLOW_CALL ||
			         (at->insn.flow == FLOW_JUMP && at->jump == NO_ID))
				wanted = abi->arguments;
		}
		wanted_at[id] = wanted;
	}
	return is_passed_on;
}

// A value that only checks read is not the program's own work, even if those checks are of several
// kinds.
static void add_reader(uint8_t *readers, enum instruction_role role)
{
	if (*readers == NO_READERS || !(role_is_check(role) && role_is_check(*readers)))
		*readers = *readers == NO_READERS || *readers == role ? role : ROLE_WORK;
}

static void find_readers(const struct disassembly *code, const struct values *values,
                         uint8_t *readers)
{
	memset(readers, NO_READERS, values->items.count);
	vec_each(value, &values->items)
		for (uint32_t i = 0;
		     value->kind == VALUE_MERGE && value->is_read && i < value->source_count; i++)
			readers[values->sources.items[value->first_source + i]] = ROLE_WORK;
	for (uint32_t i = 0; i < code->count; i++)
		each_input(input, values, i)
			add_reader(&readers[input->value], code->instructions[i].role);
}

// Arithmetic that is followed by a check is the program's own work, even if only the failing path
// uses its result.
static bool may_only_serve(const struct insn *insn, enum instruction_role role)
{
	bool only_compares = insn->writes == REG_BIT(REG_FLAGS);
	return insn->flow == FLOW_NEXT && !(insn->traits & INSN_STORE) &&
	       (role == ROLE_OVERFLOW_CHECK || role == ROLE_ALLOCATION || role == ROLE_WRITE_BARRIER
	                ? only_compares
	                : role != ROLE_WORK && role < ROLE_SPILL);
}

// An instruction whose results go only into a check belongs to that check.
static void spread_to_helpers(const struct role_search *search, const struct values *values,
                              struct arena *arena)
{
	struct disassembly *code = search->code;
	const bool *is_passed_on = find_passed_on(search->graph, arena);
	uint8_t *readers = arena_new(arena, uint8_t, values->items.count + 1);
	bool changed = true;
	for (int pass = 0; changed && pass < MAX_SPREAD_PASSES; pass++) {
		changed = false;
		find_readers(code, values, readers);
		for (uint32_t i = 0; i < code->count; i++) {
			struct instruction *at = &code->instructions[i];
			uint8_t role = NO_READERS;
			each_result(result, values, i)
				if (readers[result] != NO_READERS)
					add_reader(&role, readers[result]);
			if (!at->role && !is_passed_on[i] && may_only_serve(&at->insn, role)) {
				at->role = role;
				changed = true;
			}
		}
	}
}

static bool saves_callers_register(const struct values *values, uint32_t index)
{
	const struct disassembly *code = values->strands->graph->disassembly;
	const struct input *saved = values_input(values, index, 0);
	return code->instructions[index].insn.traits & INSN_STORE && saved &&
	       values->items.items[saved->value].kind == VALUE_ENTRY &&
	       !(isa_abi(code->arch)->arguments & REG_BIT(saved->location));
}

static bool manages_frame(const struct values *values, uint32_t index)
{
	const struct flow_graph *graph = values->strands->graph;
	const struct abi *abi = isa_abi(graph->disassembly->arch);
	const struct insn *insn = &graph->disassembly->instructions[index].insn;
	enum block_exit exit = graph->blocks[graph->block_of[index]].exit;
	if (insn->flow != FLOW_NEXT)
		return false;
	if (!(insn->writes & REG_BIT(abi->stack_pointer)))
		return insn->writes == REG_BIT(abi->frame_pointer) && !(insn->traits & INSN_LOAD) &&
		       insn->reads == REG_BIT(abi->stack_pointer);
	// Other pushes and pops may pass arguments.
	if (insn->traits & INSN_STORE)
		return saves_callers_register(values, index);
	return !(insn->traits & INSN_LOAD) || exit == EXIT_RETURN || exit == EXIT_TAIL_CALL;
}

// Unoptimised code keeps every variable in the frame, and any code keeps there those whose address
// it takes. Neither is a spill.
static void mark_frame_and_spills(const struct role_search *search, const struct values *values)
{
	const struct disassembly *code = search->code;
	int64_t lowest_variable[2] = {INT64_MAX, INT64_MAX}; // By is_inherited.
	for (uint32_t i = 0; i < code->count; i++) {
		const struct frame_reference *place = &values->frame[i];
		if (manages_frame(values, i))
			role_mark(search, i, ROLE_FRAME, NULL);
		else if (place->use == FRAME_ADDRESS && !code->instructions[i].role)
			lowest_variable[place->is_inherited] =
				MIN_OF(lowest_variable[place->is_inherited], place->place);
	}
	for (uint32_t i = 0; code->is_optimized && i < code->count; i++) {
		const struct frame_reference *place = &values->frame[i];
		if (place->use == FRAME_SLOT && place->operand != NO_OPERAND &&
		    (!place->in_caller || place->is_inherited) &&
		    place->place < lowest_variable[place->is_inherited] &&
		    code->instructions[i].insn.traits & INSN_COPY)
			role_mark(search, i, ROLE_SPILL, NULL);
	}
}

void roles_find(struct disassembly *disassembly, const struct flow_graph *graph)
{
	if (!disassembly->count || !isa_abi(disassembly->arch))
		return;
	struct role_search search = {disassembly, graph};
	take_from_failures(&search);
	if (code_idioms_of(disassembly)->find_roles)
		code_idioms_of(disassembly)->find_roles(&search);
	take_from_failures(&search);
	mark_barrier_calls(&search);

	CLEANUP(arena_deinit) struct arena arena = {0};
	struct strands strands;
	CLEANUP(values_deinit) struct values values;
	strands_init(&strands, graph, &arena);
	values_init(&values, &strands, &arena);
	mark_frame_and_spills(&search, &values);
	spread_to_helpers(&search, &values, &arena);
}

void roles_count(const struct flow_graph *graph, struct role_counts *loops)
{
	for (uint32_t i = 0; i < graph->disassembly->count; i++) {
		uint32_t loop = graph->blocks[graph->block_of[i]].loop;
		if (loop != NO_ID)
			loops[loop].of[graph->disassembly->instructions[i].role]++;
	}
	for (uint32_t loop = graph->loop_count; loop--;) {
		uint32_t parent = graph->loops[loop].parent;
		for (int role = 0; parent != NO_ID && role < INSTRUCTION_ROLE_COUNT; role++)
			loops[parent].of[role] += loops[loop].of[role];
	}
}
