// Tells the checks and bookkeeping that .NET's JIT adds from the program's own work. Helpers go by
// the JIT's names (coreclr/inc/jithelpers.h), or by those of the methods that implement them
// (coreclr/vm/corelib.h), in .NET 8 and 10.
#include "runtime/dotnet/dotnet.h"

#include "base/text.h"
#include "code/roles.h"
#include "runtime/dotnet/helpers.h"

#include <fnmatch.h>

enum {
	MAX_CALL_SETUP = 5,
	MAX_CONSTANT_DISTANCE = 6, // From the instruction that loads a class to its comparison.
};

static const struct callee_role {
	const char *pattern;
	enum instruction_role role;
} callee_roles[] = {
	{"CORINFO_HELP_RNGCHKFAIL", ROLE_BOUNDS_CHECK},
	{"JIT_RngChkFail", ROLE_BOUNDS_CHECK},
	{"*ThrowHelper*::ThrowIndexOutOfRangeException", ROLE_BOUNDS_CHECK},
	{"System.ThrowHelper::ThrowArgumentOutOfRange_Index*", ROLE_BOUNDS_CHECK},
	{"CORINFO_HELP_OVERFLOW", ROLE_OVERFLOW_CHECK},
	{"CORINFO_HELP_THROWDIVZERO", ROLE_OVERFLOW_CHECK},
	{"JIT_Overflow", ROLE_OVERFLOW_CHECK},
	{"CORINFO_HELP_THROWNULLREF", ROLE_NULL_CHECK},
	{"CORINFO_HELP_*ISINSTANCEOF*", ROLE_TYPE_CHECK},
	{"CORINFO_HELP_*CHKCAST*", ROLE_TYPE_CHECK},
	{"CORINFO_HELP_UNBOX*", ROLE_TYPE_CHECK},
	{"*.CastHelpers::IsInstance*", ROLE_TYPE_CHECK},
	{"*.CastHelpers::ChkCast*", ROLE_TYPE_CHECK},
	{"*.CastHelpers::Unbox*", ROLE_TYPE_CHECK},
	{"System.ThrowHelper::ThrowArrayTypeMismatchException", ROLE_TYPE_CHECK},
	{"*.CastHelpers::StelemRef", ROLE_WRITE_BARRIER},
	{"System.Buffer::BulkMoveWithWriteBarrier", ROLE_WRITE_BARRIER},
	{"CORINFO_HELP_POLL_GC", ROLE_SAFEPOINT},
	{"CORINFO_HELP_STOP_FOR_GC", ROLE_SAFEPOINT},
	{"System.Threading.Thread::PollGC*", ROLE_SAFEPOINT},
	{"CORINFO_HELP_NEW*", ROLE_ALLOCATION},
	{"CORINFO_HELP_READYTORUN_NEW*", ROLE_ALLOCATION},
	{"CORINFO_HELP_BOX*", ROLE_ALLOCATION},
	{"System.String::FastAllocateString", ROLE_ALLOCATION},
	{"CORINFO_HELP_FAIL_FAST", ROLE_FRAME}, // The stack cookie was overwritten.
	{"CORINFO_HELP_STACK_PROBE", ROLE_FRAME},
};

static enum instruction_role role_of_callee(const char *name)
{
	name = helper_display_name(name);
	for (size_t i = 0; i < COUNT_OF(callee_roles); i++)
		if (!fnmatch(callee_roles[i].pattern, name, 0))
			return callee_roles[i].role;
	return ROLE_WORK;
}

static const char *reference_of(const struct instruction *instruction, enum reference_kind kind)
{
	for (uint32_t i = 0; i < instruction->reference_count; i++)
		if (instruction->references[i].kind == kind)
			return instruction->references[i].name;
	return NULL;
}

static uint32_t first_in_block(const struct role_search *search, uint32_t instruction)
{
	return search->graph->blocks[search->graph->block_of[instruction]].first;
}

// Gives the role to the instructions just before a call that load the class for it.
static void mark_class_argument(const struct role_search *search, uint32_t call,
                                enum instruction_role role)
{
	for (uint32_t i = call; i-- > first_in_block(search, call) && call - i <= MAX_CALL_SETUP;) {
		const struct instruction *at = &search->code->instructions[i];
		if (at->insn.flow != FLOW_NEXT)
			return;
		if (reference_of(at, REFERENCE_CLASS))
			role_mark(search, i, role, NULL);
	}
}

// A poll's call is skipped unless a collection is waiting.
static void mark_poll_branches(const struct role_search *search, uint32_t call)
{
	const struct flow_graph *graph = search->graph;
	const struct block *block = &graph->blocks[graph->block_of[call]];
	for (uint32_t i = 0; i < block->in_edge_count && call - block->first <= MAX_CALL_SETUP;
	     i++) {
		const struct block *from = &graph->blocks[graph->edges[block->in_edges[i]].from];
		uint32_t branch = from->first + from->count - 1;
		if (search->code->instructions[branch].insn.flow == FLOW_BRANCH)
			role_mark(search, branch, ROLE_SAFEPOINT, NULL);
	}
}

static void mark_call(const struct role_search *search, uint32_t call)
{
	enum instruction_role role = role_of_callee(search->code->instructions[call].target);
	role_mark(search, call, role, NULL);
	if (role == ROLE_ALLOCATION || role == ROLE_TYPE_CHECK)
		mark_class_argument(search, call, role);
	if (role == ROLE_SAFEPOINT)
		mark_poll_branches(search, call);
}

// The class of the exception that a block makes before it throws, or NULL.
static const char *exception_thrown(const struct role_search *search, uint32_t throw)
{
	for (uint32_t i = throw; i-- > first_in_block(search, throw);) {
		const char *class = reference_of(&search->code->instructions[i], REFERENCE_CLASS);
		if (class && ends_with(class, "Exception"))
			return class;
	}
	return NULL;
}

// A guard's reason is what it calls when it fails, or else what it throws.
static void mark_guard(const struct role_search *search, uint32_t block)
{
	const struct block *guard = &search->graph->blocks[block];
	uint32_t branch = guard->first + guard->count - 1,
		 failure = guard_failure(search->graph, block);
	enum condition condition = search->code->instructions[branch].insn.condition;
	const char *reason = failure == NO_ID ? NULL : search->code->instructions[failure].target;
	if (same_text(reason, "CORINFO_HELP_THROW"))
		reason = exception_thrown(search, failure) ?: reason;
	bool tests_overflow = condition == COND_OVERFLOW || condition == COND_NO_OVERFLOW;
	role_mark(search, branch, tests_overflow ? ROLE_OVERFLOW_CHECK : ROLE_WORK, reason);
}

// It is `cmp [rax], al` or `ldrsb wzr, [x0]`. See genCodeForNullCheck in
// coreclr/jit/codegenxarch.cpp and codegenarm64.cpp, .NET 8 and 10.
bool is_null_probe(const struct insn *insn)
{
	const struct operand *first = &insn->operands[0], *second = &insn->operands[1];
	if (insn->operand_count != 2 || !(insn->traits & INSN_LOAD))
		return false;
	if (first->kind == OPERAND_REGISTER)
		return first->reg == REG_ZERO;
	return !strcmp(insn->mnemonic, "cmp") && second->kind == OPERAND_REGISTER &&
	       second->reg == first->reg && first->index == REG_NONE && !first->value &&
	       second->size < sizeof(uint64_t);
}

// A cast, a type test and a guess at a call's receiver all compare with a class. A guess at a
// delegate's method compares with that method's code.
static bool compares_with_type(const struct role_search *search, uint32_t comparison)
{
	const struct instruction *instructions = search->code->instructions;
	register_set wanted = instructions[comparison].insn.reads;
	for (uint32_t i = comparison + 1;
	     i-- > first_in_block(search, comparison) && comparison - i <= MAX_CONSTANT_DISTANCE;) {
		const struct instruction *at = &instructions[i];
		if (at->insn.flow != FLOW_NEXT)
			return false;
		if ((i == comparison || at->insn.writes & wanted) &&
		    (reference_of(at, REFERENCE_CLASS) || reference_of(at, REFERENCE_METHOD)))
			return true;
		wanted &= ~at->insn.writes;
	}
	return false;
}

static void mark_type_test(const struct role_search *search, uint32_t branch)
{
	const struct instruction *instructions = search->code->instructions;
	enum condition condition = instructions[branch].insn.condition;
	if ((condition == COND_EQUAL || condition == COND_NOT_EQUAL) &&
	    branch > first_in_block(search, branch) &&
	    instructions[branch].insn.reads & REG_BIT(REG_FLAGS) &&
	    !strcmp(instructions[branch - 1].insn.mnemonic, "cmp") &&
	    compares_with_type(search, branch - 1))
		role_mark(search, branch, ROLE_TYPE_CHECK, NULL);
}

void dotnet_find_roles(const struct role_search *search)
{
	for (uint32_t i = 0; i < search->code->count; i++) {
		const struct instruction *at = &search->code->instructions[i];
		if (at->target)
			mark_call(search, i);
		else if (at->insn.flow == FLOW_BRANCH)
			mark_type_test(search, i);
		else if (is_null_probe(&at->insn))
			role_mark(search, i, ROLE_NULL_CHECK, NULL);
	}
	for (uint32_t block = 0; block < search->graph->block_count; block++)
		if (search->graph->blocks[block].is_guard)
			mark_guard(search, block);
}
