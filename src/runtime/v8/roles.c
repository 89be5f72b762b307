#include "runtime/v8/roles.h"

#include "isa/isa.h"

#include <fnmatch.h>

enum {
	MAX_SLOW_PATH_BLOCKS = 4
};

struct rule {
	const char *pattern;
	enum instruction_role role;
};

// The reasons are in src/deoptimizer/deoptimize-reason.h (V8 11.3 and 14.6). The first match wins.
static const struct rule reasons[] = {
	{"out of bounds", ROLE_BOUNDS_CHECK},
	{"overflow", ROLE_OVERFLOW_CHECK},
	{"BigInt too big", ROLE_OVERFLOW_CHECK},
	{"not AdditiveSafeInteger", ROLE_OVERFLOW_CHECK},
	{"wrong map", ROLE_TYPE_CHECK},
	{"wrong instance type", ROLE_TYPE_CHECK},
	{"Smi", ROLE_TYPE_CHECK},
	{"not a *", ROLE_TYPE_CHECK},
	{"missing map", ROLE_TYPE_CHECK},
	{"deprecated map", ROLE_TYPE_CHECK},
	{"instance migration failed", ROLE_TYPE_CHECK},
	{"map changed during operation", ROLE_TYPE_CHECK},
	{"*", ROLE_DEOPT_CHECK},
	{NULL},
};

// The routines that slow paths call, from src/builtins/builtins-definitions.h and
// src/runtime/runtime.h (V8 11.6), and from the code of Node 26.
static const struct rule callees[] = {
	{"Builtin*[:_]RecordWrite*", ROLE_WRITE_BARRIER},
	{"Builtin*[:_]EphemeronKeyBarrier*", ROLE_WRITE_BARRIER},
	{"Builtin*[:_]Allocate*Generation", ROLE_ALLOCATION},
	{"Builtin*[:_]MaglevFunctionEntryStackCheck*", ROLE_SAFEPOINT},
	{"Runtime::StackGuard*", ROLE_SAFEPOINT},
	{"Runtime::HandleNoHeapWritesInterrupts", ROLE_SAFEPOINT},
	{"Runtime::BytecodeBudgetInterrupt*", ROLE_SAFEPOINT},
	{NULL},
};

// The isolate's fields that fast paths use, as src/codegen/external-reference.h names them.
static const struct rule fields[] = {
	{"StackGuard::*", ROLE_SAFEPOINT},
	{"Heap::*SpaceAllocation*Address*", ROLE_ALLOCATION},
	{"IsolateData::*_allocation_info*", ROLE_ALLOCATION},
	{NULL},
};

static enum instruction_role match(const struct rule *rules, const char *name)
{
	for (; name && rules->pattern; rules++)
		if (!fnmatch(rules->pattern, name, 0))
			return rules->role;
	return ROLE_WORK;
}

enum instruction_role v8_role_of_reason(const char *reason)
{
	return match(reasons, reason);
}

static uint32_t last_of(const struct block *block)
{
	return block->first + block->count - 1;
}

static bool has_store_to_heap(const struct role_search *search, const struct block *block)
{
	register_set stack_pointer = REG_BIT(isa_abi(search->code->arch)->stack_pointer);
	for (uint32_t i = block->first; i <= last_of(block); i++) {
		const struct insn *insn = &search->code->instructions[i].insn;
		if (insn->traits & INSN_STORE && !(insn->reads & stack_pointer))
			return true;
	}
	return false;
}

// Whether every way out of the block leads to one of the two.
static bool only_leads_to(const struct flow_graph *graph, const struct block *block, uint32_t one,
                          uint32_t other)
{
	for (uint32_t i = 0; i < block->edge_count; i++) {
		uint32_t to = graph->edges[block->first_edge + i].to;
		if (to != one && to != other)
			return false;
	}
	return true;
}

static void mark_block(const struct role_search *search, const struct block *block,
                       enum instruction_role role)
{
	for (uint32_t i = block->first; i <= last_of(block); i++)
		role_mark(search, i, role, NULL);
}

// A slow path lies after the function's body and jumps back into it. This marks the path, any
// further tests in front of it, and the branch in the body that leads there.
static void mark_slow_path(const struct role_search *search, uint32_t call,
                           enum instruction_role role)
{
	const struct flow_graph *graph = search->graph;
	role_mark(search, call, role, NULL);
	uint32_t at = graph->block_of[call];
	if (graph->blocks[at].edge_count != 1)
		return;
	uint32_t rejoin = graph->edges[graph->blocks[at].first_edge].to;
	if (rejoin > at)
		return;
	for (int steps = 0; steps < MAX_SLOW_PATH_BLOCKS; steps++) {
		const struct block *block = &graph->blocks[at];
		if (block->in_edge_count != 1)
			return;
		// A path that the program's own branch leads to may also do the program's work.
		if (role == ROLE_WRITE_BARRIER && has_store_to_heap(search, block))
			break;
		mark_block(search, block, role);
		uint32_t from = graph->edges[block->in_edges[0]].from;
		if (!only_leads_to(graph, &graph->blocks[from], at, rejoin))
			return;
		at = from;
		if (graph->blocks[at].edge_count == 2)
			role_mark(search, last_of(&graph->blocks[at]), role, NULL);
		if (at < rejoin || role != ROLE_WRITE_BARRIER)
			return;
	}
}

// Gives the role to a comparison and to the branch that follows it.
static void mark_test(const struct role_search *search, uint32_t index, enum instruction_role role)
{
	const struct instruction *at = &search->code->instructions[index];
	role_mark(search, index, role, NULL);
	if (index + 1 < search->code->count && at->insn.writes & REG_BIT(REG_FLAGS) &&
	    at[1].insn.flow == FLOW_BRANCH)
		role_mark(search, index + 1, role, NULL);
}

// V8 asks for an interrupt by changing the stack's limit (kInterruptLimit in
// src/execution/stack-guard.cc, V8 11.6), so each stack check is a safepoint.
static bool is_stack_check(const struct disassembly *code, const struct insn *insn)
{
	return !strcmp(insn->mnemonic, "cmp") && insn->operands[0].kind == OPERAND_REGISTER &&
	       insn->operands[0].reg == isa_abi(code->arch)->stack_pointer;
}

void v8_find_roles(const struct role_search *search)
{
	for (uint32_t i = 0; i < search->code->count; i++) {
		const struct instruction *at = &search->code->instructions[i];
		enum instruction_role role =
			is_stack_check(search->code, &at->insn) ? ROLE_SAFEPOINT : ROLE_WORK;
		if (at->reference_count && at->references[0].kind == REFERENCE_RUNTIME)
			role = match(fields, at->references[0].name);
		if (role)
			mark_test(search, i, role);
		role = at->insn.flow == FLOW_CALL ? match(callees, at->target) : ROLE_WORK;
		if (role)
			mark_slow_path(search, i, role);
	}
}
