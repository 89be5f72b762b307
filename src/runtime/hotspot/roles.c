// The patterns are those that C1 and C2 were seen to generate on JDK 17 and 25. For barriers, see
// cpu/x86/gc/g1/g1BarrierSetAssembler_x86.cpp and share/gc/shared/c2/cardTableBarrierSetC2.cpp. For
// allocation, see obj_allocate in share/gc/shared/c2/barrierSetC2.cpp, and for polls,
// safepoint_poll in cpu/x86/macroAssembler_x86.cpp.
#include "runtime/hotspot/roles.h"

#include "base/text.h"
#include "isa/isa.h"

#include <fnmatch.h>

enum {
	X86_RSI = REG_GENERAL + 6,
	X86_ZERO = REG_GENERAL + 12, // The heap's base, where that is 0.
	X86_THREAD = REG_GENERAL + 15,
	X86_ENTRY_BARRIER_SIZE = 8, // Its constant takes four bytes, however small it is.
	ARM64_X1 = REG_GENERAL + 1,
	ARM64_THREAD = REG_GENERAL + 28,

	CARD_SHIFT = 9,
	HEADER_CLASS_OFFSET = 8,
	STACK_PROBE_DISTANCE = 4096,
	MAX_STEPS = 8, // Along a chain of values or of blocks.
};

static const struct insn *insn_of(const struct disassembly *code, uint32_t instruction)
{
	return &code->instructions[instruction].insn;
}

static bool is_one_of(const struct insn *insn, const char *x86, const char *arm64)
{
	return !strcmp(insn->mnemonic, x86) || !strcmp(insn->mnemonic, arm64);
}

static uint32_t memory_operand(const struct insn *insn)
{
	for (uint32_t i = 0; i < insn->operand_count; i++)
		if (insn->operands[i].kind == OPERAND_MEMORY)
			return i;
	return NO_ID;
}

const struct operand *hotspot_thread_field(const struct disassembly *code, uint32_t instruction)
{
	uint32_t place = memory_operand(insn_of(code, instruction));
	if (place == NO_ID)
		return NULL;
	const struct operand *memory = &insn_of(code, instruction)->operands[place];
	uint8_t thread = code->arch == ARCH_ARM64 ? ARM64_THREAD : X86_THREAD;
	return memory->reg == thread && memory->index == REG_NONE ? memory : NULL;
}

uint32_t hotspot_entry_barrier(const struct disassembly *code)
{
	for (uint32_t i = 0; code->arch == ARCH_X86_64 && i < code->count; i++) {
		const struct insn *insn = insn_of(code, i);
		if (insn->size == X86_ENTRY_BARRIER_SIZE && !strcmp(insn->mnemonic, "cmp") &&
		    hotspot_thread_field(code, i) == insn->operands &&
		    insn->operands[0].size == 4 && insn->operands[0].value <= INT8_MAX)
			return i;
	}
	return NO_ID;
}

// The argument is ~(reason << 3 | action): see make_trap_request in
// share/runtime/deoptimization.hpp.
int hotspot_trap_reason(const struct flow_graph *graph, uint32_t call)
{
	const struct disassembly *code = graph->disassembly;
	uint8_t argument = code->arch == ARCH_ARM64 ? ARM64_X1 : X86_RSI;
	for (uint32_t i = call; i-- > graph->blocks[graph->block_of[call]].first;) {
		const struct insn *insn = insn_of(code, i);
		if (!(insn->writes & REG_BIT(argument)))
			continue;
		uint32_t request = ~(uint32_t)insn->operands[1].value;
		bool is_request = !strcmp(insn->mnemonic, "mov") &&
		                  insn->operands[1].kind == OPERAND_IMMEDIATE &&
		                  request <= UINT8_MAX;
		return is_request ? (int)request >> 3 : 0;
	}
	return 0;
}

static uint32_t last_in(const struct flow_graph *graph, uint32_t block)
{
	return graph->blocks[block].first + graph->blocks[block].count - 1;
}

// The only block that leads to this one, or NO_ID.
static uint32_t only_predecessor(const struct flow_graph *graph, uint32_t block)
{
	const struct block *at = &graph->blocks[block];
	return at->in_edge_count == 1 ? graph->edges[at->in_edges[0]].from : NO_ID;
}

enum instruction_role hotspot_trap_role(const struct flow_graph *graph, uint32_t call,
                                        const char *reason)
{
	// Such a branch is the program's own. Its other side had never run, and so was left out.
	if (starts_with(reason, "unstable_") || !strcmp(reason, "unreached") ||
	    !strcmp(reason, "unloaded"))
		return ROLE_WORK;
	if (strstr(reason, "null_"))
		return ROLE_NULL_CHECK;
	if (!strcmp(reason, "range_check"))
		return ROLE_BOUNDS_CHECK;
	if (strstr(reason, "class_check") || !strcmp(reason, "array_check") ||
	    !strcmp(reason, "bimorphic") || !strcmp(reason, "receiver_constraint"))
		return ROLE_TYPE_CHECK;
	uint32_t guard = only_predecessor(graph, graph->block_of[call]);
	bool overflows =
		guard != NO_ID &&
		insn_of(graph->disassembly, last_in(graph, guard))->condition <= COND_NO_OVERFLOW;
	return overflows ? ROLE_OVERFLOW_CHECK : ROLE_DEOPT_CHECK;
}

struct patterns {
	const struct role_search *search;
	const struct disassembly *code;
	const struct flow_graph *graph;
	const struct values *values;
};

static void mark(const struct patterns *p, uint32_t instruction, enum instruction_role role)
{
	if (instruction != NO_ID)
		role_mark(p->search, instruction, role, NULL);
}

static void mark_block(const struct patterns *p, uint32_t block, enum instruction_role role)
{
	for (uint32_t i = p->graph->blocks[block].first; i <= last_in(p->graph, block); i++)
		mark(p, i, role);
}

// An instruction, and the nearest of those that feed it.
struct slice {
	uint32_t items[2 * MAX_STEPS];
	uint32_t count;
};

typedef bool slice_end(const struct patterns *p, uint32_t instruction);

// Collects an instruction and those that feed it, but not what feeds one for which `is_end` holds.
// Returns such an instruction, or NO_ID if there is none.
static uint32_t take_slice(const struct patterns *p, uint32_t last, slice_end *is_end,
                           struct slice *slice)
{
	uint32_t end = NO_ID;
	*slice = (struct slice){{last}, 1};
	for (uint32_t next = 0; next < slice->count; next++) {
		uint32_t at = slice->items[next];
		if (is_end(p, at)) {
			end = at;
			continue;
		}
		if (next && insn_of(p->code, at)->traits & INSN_LOAD)
			continue;
		each_input(input, p->values, at) {
			uint32_t maker = p->values->items.items[input->value].instruction;
			if (maker != NO_ID && slice->count < COUNT_OF(slice->items))
				slice->items[slice->count++] = maker;
		}
	}
	return end;
}

static void mark_slice(const struct patterns *p, const struct slice *slice,
                       enum instruction_role role)
{
	for (uint32_t i = 0; i < slice->count; i++)
		mark(p, slice->items[i], role);
}

static bool reads_thread(const struct patterns *p, uint32_t instruction)
{
	return instruction != NO_ID && hotspot_thread_field(p->code, instruction) &&
	       insn_of(p->code, instruction)->traits & INSN_LOAD;
}

// Calls

// The first reasons have the same numbers in every version. The inspector knows the others.
static const char *const lasting_reasons[] = {
	NULL,          "null_check",  "null_assert", "range_check",
	"class_check", "array_check", "intrinsic",   "bimorphic",
};

// C1 has a routine for each kind of failure. The reasons are C2's words for the same checks.
static const struct routine {
	const char *pattern;
	enum instruction_role role;
	const char *reason;
} routines[] = {
	{"*throw_range_check_failed*", ROLE_BOUNDS_CHECK, "range_check"},
	{"*throw_index_exception*", ROLE_BOUNDS_CHECK, "range_check"},
	{"*throw_null_pointer_exception*", ROLE_NULL_CHECK, "null_check"},
	{"*throw_div0_exception*", ROLE_DEOPT_CHECK, "div0_check"},
	{"*throw_class_cast_exception*", ROLE_TYPE_CHECK, "class_check"},
	{"*throw_incompatible_class_change_error*", ROLE_TYPE_CHECK, "class_check"},
	{"*throw_array_store_exception*", ROLE_TYPE_CHECK, "array_check"},
	{"*predicate_failed_trap*", ROLE_DEOPT_CHECK, "predicate"},
	{"*ic_miss*", ROLE_TYPE_CHECK},
	{"*new_instance*", ROLE_ALLOCATION},
	{"*new_*array*", ROLE_ALLOCATION},
	{"*multianewarray*", ROLE_ALLOCATION},
	{"*SafepointBlob*", ROLE_SAFEPOINT},
};

static bool calls_g1_barrier(const struct patterns *p, uint32_t call)
{
	const char *name = p->code->instructions[call].target;
	return strstr(name, "write_ref_field_p") || strstr(name, "g1_pre_barrier") ||
	       strstr(name, "g1_post_barrier");
}

// G1's barrier before a store asks whether the thread is marking. The one after it asks whether the
// object and the value are in different regions.
static bool opens_g1_barrier(const struct patterns *p, uint32_t instruction)
{
	const struct operand *field = hotspot_thread_field(p->code, instruction);
	const struct insn *insn = insn_of(p->code, instruction);
	return field ? field->size == 1
	             : is_one_of(insn, "xor", "eor") && insn->operands[0].size == 8;
}

// The last test of a barrier chooses between the call and adding to the thread's queue.
static void mark_enqueuing(const struct patterns *p, uint32_t test_block)
{
	const struct block *test = &p->graph->blocks[test_block];
	for (uint32_t way = 0; way < test->edge_count; way++) {
		uint32_t next = p->graph->edges[test->first_edge + way].to;
		if (only_predecessor(p->graph, next) == test_block)
			mark_block(p, next, ROLE_WRITE_BARRIER);
	}
}

// A barrier is a chain of tests, each of which can skip the rest, and which ends in this call.
static void mark_g1_barrier(const struct patterns *p, uint32_t call)
{
	uint32_t chain[MAX_STEPS], count = 0;
	struct slice opening;
	for (uint32_t block = p->graph->block_of[call]; count < MAX_STEPS;) {
		chain[count++] = block;
		block = only_predecessor(p->graph, block);
		if (block == NO_ID)
			break;
		uint32_t test = last_in(p->graph, block);
		if (insn_of(p->code, test)->flow != FLOW_BRANCH ||
		    take_slice(p, test, opens_g1_barrier, &opening) == NO_ID)
			continue;
		mark_slice(p, &opening, ROLE_WRITE_BARRIER);
		if (count > 2)
			mark_enqueuing(p, chain[1]);
		while (count)
			mark_block(p, chain[--count], ROLE_WRITE_BARRIER);
		break;
	}
	mark(p, call, ROLE_WRITE_BARRIER);
}

static void mark_call(const struct patterns *p, uint32_t call)
{
	const struct instruction *at = &p->code->instructions[call];
	if (strstr(at->target, "UncommonTrapBlob")) {
		size_t number = (size_t)hotspot_trap_reason(p->graph, call);
		const char *reason =
			number < COUNT_OF(lasting_reasons) ? lasting_reasons[number] : NULL;
		if (reason)
			role_mark(p->search, call, hotspot_trap_role(p->graph, call, reason),
			          reason);
	} else if (calls_g1_barrier(p, call)) {
		mark_g1_barrier(p, call);
	}
	for (size_t i = 0; i < COUNT_OF(routines); i++)
		if (!fnmatch(routines[i].pattern, at->target, 0))
			role_mark(p->search, call, routines[i].role, routines[i].reason);
}

// Card marks

static bool makes_card_index(const struct patterns *p, uint32_t instruction)
{
	const struct insn *insn = insn_of(p->code, instruction);
	return is_one_of(insn, "shr", "lsr") && insn->operands[0].size == 8 &&
	       insn->operands[insn->operand_count - 1].kind == OPERAND_IMMEDIATE &&
	       insn->operands[insn->operand_count - 1].value == CARD_SHIFT;
}

// The Serial and Parallel collectors store a zero at table + (address >> 9). An element of a Java
// array would have an offset for the header, and a 32-bit index.
static void mark_card(const struct patterns *p, uint32_t store, const struct operand *card)
{
	const struct insn *insn = insn_of(p->code, store);
	const struct operand *value = &insn->operands[p->code->arch == ARCH_X86_64];
	uint8_t zero = p->code->arch == ARCH_X86_64 ? X86_ZERO : REG_ZERO;
	bool is_zero = value->kind == OPERAND_IMMEDIATE ? !value->value : value->reg == zero;
	struct slice slice;
	if (is_zero && card->size == 1 && !card->value &&
	    take_slice(p, store, makes_card_index, &slice) != NO_ID)
		mark_slice(p, &slice, ROLE_WRITE_BARRIER);
}

// Allocation

// The branch that asks whether the thread's buffer has room, in the block before the store.
static uint32_t allocation_test(const struct patterns *p, uint32_t store, struct slice *slice)
{
	uint32_t block = only_predecessor(p->graph, p->graph->block_of[store]);
	if (block == NO_ID)
		return NO_ID;
	uint32_t test = last_in(p->graph, block);
	if (insn_of(p->code, test)->flow != FLOW_BRANCH ||
	    take_slice(p, test, reads_thread, slice) == NO_ID)
		return NO_ID;
	return test;
}

// Code takes an object from the top of the thread's buffer, stores the new top, prefetches beyond
// it and fills in the header.
static void mark_allocation(const struct patterns *p, uint32_t store)
{
	struct slice top, room;
	uint32_t load = take_slice(p, store, reads_thread, &top);
	if (load == NO_ID || load == store ||
	    hotspot_thread_field(p->code, load)->value !=
	            hotspot_thread_field(p->code, store)->value ||
	    hotspot_thread_field(p->code, load)->size != sizeof(uint64_t))
		return;
	uint32_t test = allocation_test(p, store, &room);
	// G1 also counts down an index in the thread, but tests it for zero.
	if (test == NO_ID || (insn_of(p->code, test)->condition | 1) == COND_NOT_EQUAL)
		return;
	// An array's size may come from far away, and be the program's work.
	for (uint32_t i = MIN_OF(load, test); i <= test; i++)
		for (uint32_t j = 0; j < COUNT_OF(top.items); j++)
			if ((j < top.count && top.items[j] == i) ||
			    (j < room.count && room.items[j] == i))
				mark(p, i, ROLE_ALLOCATION);
	for (uint32_t i = store; i <= last_in(p->graph, p->graph->block_of[store]); i++) {
		const struct insn *insn = insn_of(p->code, i);
		uint32_t place = memory_operand(insn);
		bool fills_header = insn->traits & INSN_STORE && place != NO_ID &&
		                    insn->operands[place].value <= HEADER_CLASS_OFFSET &&
		                    values_maker(p->values, i, 2 * place) == load;
		if (i == store || fills_header || starts_with(insn->mnemonic, "prefetch") ||
		    !strcmp(insn->mnemonic, "prfm"))
			mark(p, i, ROLE_ALLOCATION);
	}
}

// Safepoints and frames

// A loop polls by reading from a page whose address is in the thread.
static void mark_loop_poll(const struct patterns *p, uint32_t instruction, uint32_t place)
{
	const struct insn *insn = insn_of(p->code, instruction);
	bool only_reads = !strcmp(insn->mnemonic, "test") ||
	                  (insn->traits & INSN_LOAD && insn->operands[0].reg == REG_ZERO);
	uint32_t page = only_reads ? values_maker(p->values, instruction, 2 * place) : NO_ID;
	if (insn->operands[place].value || !reads_thread(p, page))
		return;
	mark(p, page, ROLE_SAFEPOINT);
	mark(p, instruction, ROLE_SAFEPOINT);
}

// A return polls by comparing the stack pointer with a word in the thread.
static void mark_return_poll(const struct patterns *p, uint32_t compare)
{
	const struct insn *insn = insn_of(p->code, compare);
	if (strcmp(insn->mnemonic, "cmp") != 0 || insn->operands[0].kind != OPERAND_REGISTER ||
	    insn->operands[0].reg != isa_abi(p->code->arch)->stack_pointer ||
	    compare + 1 == p->code->count)
		return;
	uint32_t load = reads_thread(p, compare) ? compare : values_maker(p->values, compare, 2);
	if (!reads_thread(p, load))
		return;
	mark(p, load, ROLE_SAFEPOINT);
	mark(p, compare, ROLE_SAFEPOINT);
	mark(p, compare + 1, ROLE_SAFEPOINT);
}

static void mark_memory_access(const struct patterns *p, uint32_t instruction, uint32_t place)
{
	const struct insn *insn = insn_of(p->code, instruction);
	const struct operand *memory = &insn->operands[place];
	if (!(insn->traits & INSN_STORE))
		mark_loop_poll(p, instruction, place);
	else if (hotspot_thread_field(p->code, instruction))
		mark_allocation(p, instruction);
	else if (memory->reg != isa_abi(p->code->arch)->stack_pointer)
		mark_card(p, instruction, memory);
	else if (memory->value <= -STACK_PROBE_DISTANCE)
		mark(p, instruction, ROLE_FRAME);
}

void hotspot_find_roles(const struct role_search *search)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	CLEANUP(values_deinit) struct values values = {0};
	struct strands strands;
	strands_init(&strands, search->graph, &arena);
	values_init(&values, &strands, &arena);
	struct patterns p = {search, search->code, search->graph, &values};
	for (uint32_t i = 0; i < p.code->count; i++) {
		const struct instruction *at = &p.code->instructions[i];
		uint32_t place = memory_operand(&at->insn);
		// Only Java methods have a dot in their names.
		if (at->target && !strchr(at->target, '.'))
			mark_call(&p, i);
		else if (place != NO_ID)
			mark_memory_access(&p, i, place);
		mark_return_poll(&p, i);
	}
	uint32_t barrier = hotspot_entry_barrier(p.code);
	if (barrier != NO_ID && barrier + 1 < p.code->count) {
		mark(&p, barrier, ROLE_FRAME);
		mark(&p, barrier + 1, ROLE_FRAME);
	}
}
