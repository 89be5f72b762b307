#include "code/flow/stack_frame.h"

#include "base/text.h"
#include "code/idioms.h"
#include "isa/isa.h"

#define NOT_IN_FRAME INT64_MIN
// Where places are counted from once the stack has been realigned. No displacement can reach a real
// place from there.
#define REALIGNED (-((int64_t)1 << 40))
#define SIDE_ENTRY (-((int64_t)2 << 40))
#define INHERITED_FRAME ((int64_t)1 << 40)

struct pointers {
	int64_t stack, frame;
};

static int64_t place_of(const struct abi *abi, const struct pointers *at, uint8_t reg,
                        int64_t displacement)
{
	int64_t base = reg == abi->stack_pointer   ? at->stack
	               : reg == abi->frame_pointer ? at->frame
	                                           : NOT_IN_FRAME;
	bool is_near = displacement >= INT32_MIN && displacement <= INT32_MAX;
	return base == NOT_IN_FRAME || !is_near ? NOT_IN_FRAME : base + displacement;
}

bool operand_writes_back(const struct operand *operand)
{
	return operand->kind == OPERAND_MEMORY &&
	       (starts_with(operand->modifier, "pre") || starts_with(operand->modifier, "post"));
}

static bool is_named(const struct insn *insn, const char *mnemonic)
{
	return !strcmp(insn->mnemonic, mnemonic);
}

// For an add or sub of a constant, the operand with that constant; else NO_OPERAND.
static uint8_t constant_step(const struct insn *insn, int64_t *step)
{
	if (!is_named(insn, "add") && !is_named(insn, "sub"))
		return NO_OPERAND;
	for (uint8_t i = 1; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		if (operand->kind != OPERAND_IMMEDIATE || operand[-1].kind != OPERAND_REGISTER ||
		    operand->value < INT32_MIN || operand->value > INT32_MAX)
			continue;
		bool shifted = *operand->modifier || i + 1 < insn->operand_count;
		*step = operand->value * (shifted ? 4096 : 1) * (is_named(insn, "sub") ? -1 : 1);
		return i;
	}
	return NO_OPERAND;
}

static struct frame_reference reference_to(enum frame_use use, uint8_t operand,
                                           uint8_t base_operand, int64_t place)
{
	if (place == NOT_IN_FRAME)
		return (struct frame_reference){.operand = NO_OPERAND, .base_operand = NO_OPERAND};
	bool is_inherited = place > INHERITED_FRAME / 2 && place < INHERITED_FRAME;
	return (struct frame_reference){use,        operand,      base_operand,
	                                place >= 0, is_inherited, place};
}

static struct frame_reference find_reference(const struct abi *abi, const struct pointers *at,
                                             const struct insn *insn)
{
	for (uint8_t i = 0; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		if (operand->kind != OPERAND_MEMORY)
			continue;
		int64_t displacement = starts_with(operand->modifier, "post") ? 0 : operand->value;
		int64_t place = place_of(abi, at, operand->reg, displacement);
		bool is_slot = operand->access && operand->index == REG_NONE;
		if (place != NOT_IN_FRAME)
			return reference_to(is_slot ? FRAME_SLOT : FRAME_ADDRESS, i, i, place);
	}
	if (is_named(insn, "push") || is_named(insn, "pop"))
		return reference_to(FRAME_SLOT, NO_OPERAND, NO_OPERAND,
		                    at->stack - (is_named(insn, "push") ? 8 : 0));
	int64_t step = 0;
	uint8_t constant = constant_step(insn, &step);
	if (constant != NO_OPERAND)
		return reference_to(FRAME_ADDRESS, constant, constant - 1,
		                    place_of(abi, at, insn->operands[constant - 1].reg, step));
	bool copies = is_named(insn, "mov") && insn->operands[0].kind == OPERAND_REGISTER &&
	              insn->operands[1].kind == OPERAND_REGISTER;
	return reference_to(FRAME_ADDRESS, NO_OPERAND, 1,
	                    copies ? place_of(abi, at, insn->operands[1].reg, 0) : NOT_IN_FRAME);
}

// What the instruction leaves in the stack or frame pointer, which it writes.
static int64_t place_written(const struct abi *abi, const struct pointers *at,
                             const struct insn *insn, const struct frame_reference *reference,
                             uint8_t reg)
{
	const struct operand *operands = insn->operands;
	if (insn->operand_count && operands[0].kind == OPERAND_REGISTER && operands[0].reg == reg &&
	    (operands[0].access & ACCESS_WRITE)) {
		bool computes = reference->use == FRAME_ADDRESS &&
		                (operands[1].kind != OPERAND_MEMORY ||
		                 (!operands[1].access && operands[1].index == REG_NONE));
		return computes ? reference->place : NOT_IN_FRAME;
	}
	for (uint8_t i = 0; i < insn->operand_count; i++)
		if (operand_writes_back(&operands[i]) && operands[i].reg == reg)
			return place_of(abi, at, reg, operands[i].value);
	if (reg != abi->stack_pointer)
		return NOT_IN_FRAME;
	if (is_named(insn, "leave"))
		return place_of(abi, at, abi->frame_pointer, 8);
	return at->stack + (starts_with(insn->mnemonic, "push")  ? -8
	                    : starts_with(insn->mnemonic, "pop") ? 8
	                                                         : 0);
}

static void advance(const struct abi *abi, struct pointers *at, const struct insn *insn,
                    const struct frame_reference *reference)
{
	struct pointers before = *at;
	if (insn->writes & REG_BIT(abi->stack_pointer)) {
		int64_t place = place_written(abi, &before, insn, reference, abi->stack_pointer);
		at->stack = place == NOT_IN_FRAME ? REALIGNED : place;
	}
	if (insn->writes & REG_BIT(abi->frame_pointer))
		at->frame = place_written(abi, &before, insn, reference, abi->frame_pointer);
}

struct frame_reference *stack_frame_references(const struct strands *strands, struct arena *arena)
{
	const struct disassembly *code = strands->graph->disassembly;
	struct frame_reference *references = arena_new(arena, struct frame_reference, code->count);
	const struct abi *abi = isa_abi(code->arch);
	bool inherits = code_idioms_of(code)->frame_is_inherited;
	AUTO_FREE struct pointers *on_entry = xcalloc(strands->count, sizeof(*on_entry));
	AUTO_FREE bool *known = xcalloc(strands->count, sizeof(*known));
	for (uint32_t i = 0; i < strands->count; i++) {
		uint32_t s = strands->order[i];
		const struct strand *strand = &strands->items[s];
		struct pointers at = on_entry[s];
		if (!known[s])
			at = (struct pointers){s == strands->entry ? 0 : SIDE_ENTRY,
			                       inherits ? INHERITED_FRAME : NOT_IN_FRAME};
		for (uint32_t m = 0; m < strand->count; m++) {
			const struct insn *insn = &code->instructions[strand->members[m]].insn;
			struct frame_reference *reference = &references[strand->members[m]];
			*reference = find_reference(abi, &at, insn);
			advance(abi, &at, insn, reference);
		}
		for (uint32_t way = 0; way < strand->successor_count; way++) {
			uint32_t to = strand->successors[way];
			if (to != NO_ID && !known[to]) {
				known[to] = true;
				on_entry[to] = at;
			}
		}
	}
	return references;
}
