#include "runtime/dotnet/assigned_numbers.h"

#include "base/text.h"
#include "runtime/dotnet/helpers.h"
#include "runtime/dotnet/inspect/trace.h"

enum {
	MAX_CALL_SETUP = 8,
};

static const struct instruction *instruction_in(const struct values *values, uint32_t at)
{
	return &values->strands->graph->disassembly->instructions[at];
}

// The operand through which it reads memory other than the frame, or NO_ID. Accepts NO_ID.
static uint32_t read_operand(const struct values *values, uint32_t at)
{
	const struct insn *insn = at == NO_ID ? NULL : &instruction_in(values, at)->insn;
	for (uint32_t i = 0; insn && insn->traits & INSN_LOAD && i < insn->operand_count; i++)
		if (insn->operands[i].kind == OPERAND_MEMORY && !values->frame[at].use)
			return i;
	return NO_ID;
}

static int64_t displacement(const struct values *values, struct operand_place place)
{
	return instruction_in(values, place.instruction)->insn.operands[place.operand].value;
}

// Code that is not optimised reads the slot again, once it has found it filled.
static void add_second_read(const struct values *values, const struct block *filled,
                            struct dictionary_slot *slot)
{
	struct operand_place last = {NO_ID};
	for (uint32_t i = filled->first; i < filled->first + filled->count; i++) {
		enum flow flow = instruction_in(values, i)->insn.flow;
		if (flow != FLOW_NEXT && flow != FLOW_JUMP)
			return;
		if (read_operand(values, i) != NO_ID)
			last = (struct operand_place){i, read_operand(values, i)};
	}
	if (filled->in_edge_count == 1 && last.instruction != NO_ID &&
	    displacement(values, last) == displacement(values, slot->reads[0]))
		slot->reads[slot->read_count++] = last;
}

static void read_test(const struct values *values, const struct flow_edge *edge,
                      struct dictionary_slot *slot)
{
	const struct flow_graph *graph = values->strands->graph;
	const struct block *from = &graph->blocks[edge->from];
	uint32_t branch = from->first + from->count - 1;
	const struct insn *insn = &instruction_in(values, branch)->insn;
	if (insn->flow != FLOW_BRANCH)
		return;
	// arm64's cbz needs no comparison.
	uint32_t test = insn->reads & REG_BIT(REG_FLAGS) ? values_maker(values, branch, ROLE_FLAGS)
	                                                 : branch;
	enum condition to_call = insn->condition ^ (edge->kind != EDGE_TAKEN);
	const struct insn *check = test == NO_ID ? NULL : &instruction_in(values, test)->insn;
	if (to_call == COND_LESS_OR_EQUAL && check && check->operands[1].kind == OPERAND_IMMEDIATE)
		slot->size_check = test;
	if (to_call != COND_EQUAL || test == NO_ID || slot->read_count)
		return;
	uint32_t read =
		read_operand(values, test) != NO_ID
			? test
			: values_maker(values, test, values->frame[test].use ? ROLE_SLOT : 0);
	if (read_operand(values, read) == NO_ID)
		return;
	slot->reads[slot->read_count++] = (struct operand_place){read, read_operand(values, read)};
	for (uint32_t i = from->first_edge; i < from->first_edge + from->edge_count; i++)
		if (graph->edges[i].to != edge->to && slot->read_count == 1)
			add_second_read(values, &graph->blocks[graph->edges[i].to], slot);
}

struct dictionary_slot find_dictionary_slot(const struct values *values, uint32_t call)
{
	const struct flow_graph *graph = values->strands->graph;
	const struct block *block = &graph->blocks[graph->block_of[call]];
	struct dictionary_slot slot = {.size_check = NO_ID};
	// Without a test, the call lies amid other work.
	for (uint32_t i = block->first; i < call; i++)
		if (call - i > MAX_CALL_SETUP || instruction_in(values, i)->insn.flow != FLOW_NEXT)
			return slot;
	for (uint32_t i = 0; i < block->in_edge_count; i++)
		read_test(values, &graph->edges[block->in_edges[i]], &slot);
	return slot;
}

static uint8_t immediates_of(const struct insn *insn)
{
	uint8_t operands = 0;
	for (uint32_t i = 0; i < insn->operand_count; i++)
		operands |= (insn->operands[i].kind == OPERAND_IMMEDIATE) << i;
	return operands;
}

static void mark_argument(const struct values *values, uint32_t call, unsigned index,
                          uint8_t *operands)
{
	const struct flow_graph *graph = values->strands->graph;
	uint8_t reg = argument_register(graph->disassembly->arch, index);
	for (uint32_t i = call; i-- > graph->blocks[graph->block_of[call]].first;) {
		const struct insn *insn = &instruction_in(values, i)->insn;
		if (insn->flow == FLOW_NEXT && !(insn->writes & REG_BIT(reg)))
			continue;
		if (!strcmp(insn->mnemonic, "mov"))
			operands[i] |= immediates_of(insn);
		return;
	}
}

// The thread's data holds a count and an array of bases. The class's number is compared with the
// one and indexes the other, or on .NET 10 may be added to the data's own address.
static uint8_t uses_of_thread_data(const struct values *values, const char *const *callees,
                                   uint32_t at)
{
	const struct insn *insn = &instruction_in(values, at)->insn;
	bool indexes = !strcmp(insn->mnemonic, "mov") && read_operand(values, at) == 1;
	uint32_t array = indexes ? values_maker(values, at, 2) : NO_ID, source = NO_ID;
	if (read_operand(values, array) == 1)
		source = values_maker(values, array, 2);
	else if (!strcmp(insn->mnemonic, "cmp") || !strcmp(insn->mnemonic, "add"))
		source = values_maker(values, at, 0);
	if (source == NO_ID || !same_text(callees[source], TLS_HELPER))
		return 0;
	return indexes ? 1 << 1 : immediates_of(insn);
}

void find_statics_numbers(const struct values *values, const char *const *callees,
                          uint8_t *operands)
{
	uint32_t count = values->strands->graph->disassembly->count;
	bool has_thread_data = false;
	for (uint32_t i = 0; i < count; i++) {
		has_thread_data |= same_text(callees[i], TLS_HELPER);
		if (callees[i] && is_statics_helper(callees[i]) &&
		    strcasestr(callees[i], "optimized"))
			mark_argument(values, i, 0, operands);
		if (callees[i] && ends_with(callees[i], "_DYNAMICCLASS"))
			mark_argument(values, i, 1, operands);
	}
	for (uint32_t i = 0; has_thread_data && i < count; i++)
		operands[i] |= uses_of_thread_data(values, callees, i);
}

uint32_t call_after_mismatch(const struct disassembly *code, uint32_t comparison,
                             uint32_t max_setup)
{
	if (comparison + 1 >= code->count)
		return NO_ID;
	const struct instruction *branch = &code->instructions[comparison + 1];
	uint32_t first = branch->insn.flow != FLOW_BRANCH           ? NO_ID
	                 : branch->insn.condition == COND_EQUAL     ? comparison + 2
	                 : branch->insn.condition == COND_NOT_EQUAL ? branch->jump
	                                                            : NO_ID;
	for (uint32_t i = first; i < code->count && i - first <= max_setup; i++)
		if (code->instructions[i].insn.flow != FLOW_NEXT)
			return code->instructions[i].insn.flow == FLOW_CALL ? i : NO_ID;
	return NO_ID;
}
