// Compares the operation and operands of each pair. data.c compares the values that they read, and
// control.c where they go next.
#include "diff/align/match.h"

#include "base/text.h"
#include "code/idioms.h"
#include "code/scan/constants.h"
#include "diff/idioms.h"
#include "diff/naming/callee_names.h"
#include "diff/naming/names.h"
#include "diff/pairs/pairing.h"
#include "diff/printouts.h"
#include "isa/isa.h"

enum {
	ROUND_NUMBER = 10000
};

struct pair {
	const struct align_side *sides;
	uint32_t at[SIDE_COUNT];
	const struct insn *insn[SIDE_COUNT];
};

static bool are_opposite(const struct insn *a, const struct insn *b)
{
	return a->flow == FLOW_BRANCH && b->flow == FLOW_BRANCH && a->condition != COND_NONE &&
	       (a->condition ^ 1) == b->condition && a->operand_count == b->operand_count;
}

// Registers of one class may stand in for each other.
static int register_class(const struct abi *abi, uint8_t reg)
{
	return reg >= REG_FLAGS || reg == abi->stack_pointer ? reg + 3 : reg / 32;
}

// Whether the operand names a place in the frame on both sides; data.c compares those.
static bool is_frame_place(const struct pair *pair, uint8_t number)
{
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct align_side *own = &pair->sides[side];
		const struct frame_reference *frame = &own->values.frame[pair->at[side]];
		const struct insn *insn = pair->insn[side];
		bool sizes_frame =
			insn->operands[0].kind == OPERAND_REGISTER &&
			insn->operands[0].reg == isa_abi(own->code->arch)->stack_pointer &&
			(insn->operands[0].access & ACCESS_WRITE);
		if (!frame->use || frame->operand != number || sizes_frame ||
		    operand_writes_back(&insn->operands[number]))
			return false;
	}
	return true;
}

static const struct instruction *instruction_in(const struct pair *pair, enum side side)
{
	return &pair->sides[side].code->instructions[pair->at[side]];
}

static const struct pointer_use *pointers_in(const struct pair *pair, enum side side)
{
	return &pair->sides[side].pointers[pair->at[side]];
}

static const char *constant_of(const struct pair *pair, enum side side)
{
	return instruction_in(pair, side)->constant;
}

static bool has_one_printout(const struct pair *pair)
{
	return code_is_printout(pair->sides[SIDE_BASE].code) !=
	       code_is_printout(pair->sides[SIDE_NEW].code);
}

// A runtime's own listing and a recording may have different names for the same thing.
static enum name_verdict compare_in(const struct pair *pair, const struct reference *a,
                                    const struct reference *b)
{
	enum name_verdict verdict = compare_references(a, b);
	return verdict == NAMES_DIFFER && has_one_printout(pair) ? compare_printed_reference(a, b)
	                                                         : verdict;
}

// Whether the operand is a pointer on both sides, so that its number means nothing.
static bool is_set_aside(const struct pair *pair, uint8_t number)
{
	const struct pointer_use *a = pointers_in(pair, SIDE_BASE),
				 *b = pointers_in(pair, SIDE_NEW);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (is_hidden_number(pair->sides[side].code, &pair->insn[side]->operands[number]))
			return true;
	// What a runtime said about either side overrules any guess.
	for (enum side side = 0; side < SIDE_COUNT && !pair->sides->uses_facts; side++) {
		const struct instruction *own = instruction_in(pair, side);
		if (own->insn.operands[number].kind != OPERAND_IMMEDIATE)
			continue;
		if (reference_for(own, number) || own->has_plain_number)
			return reference_for(own, number);
	}
	unsigned doubtful = (a->operands | b->operands) & (a->may_point && b->may_point) << 1;
	return ((a->operands & b->operands) | doubtful) >> number & 1;
}

static enum name_verdict compare_names_of(const struct pair *pair, uint8_t number)
{
	return compare_in(pair, reference_for(instruction_in(pair, SIDE_BASE), number),
	                  reference_for(instruction_in(pair, SIDE_NEW), number));
}

static bool have_literals(const struct pair *pair)
{
	return pointers_in(pair, SIDE_BASE)->has_literal &&
	       pointers_in(pair, SIDE_NEW)->has_literal;
}

// If both numbers are round they are constants, since two addresses would not both be round by
// chance.
static bool are_both_round(const struct pair *pair, uint8_t number)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct operand *operand = &pair->insn[side]->operands[number];
		if (operand->kind != OPERAND_IMMEDIATE || !operand->value ||
		    operand->value % ROUND_NUMBER || pointers_in(pair, side)->is_piece ||
		    reference_for(instruction_in(pair, side), number))
			return false;
	}
	return true;
}

static unsigned compare_numbers(const struct pair *pair, uint8_t number)
{
	const struct operand *x = &pair->insn[SIDE_BASE]->operands[number];
	const struct operand *y = &pair->insn[SIDE_NEW]->operands[number];
	bool is_named = compare_names_of(pair, number) != NAMES_UNKNOWN;
	bool set_aside = is_named || is_set_aside(pair, number);
	if (set_aside && !is_named && have_literals(pair) &&
	    !same_text(constant_of(pair, SIDE_BASE), constant_of(pair, SIDE_NEW)))
		return DIFFERS_CONSTANT;
	if (x->value == y->value)
		return 0;
	if (!set_aside || are_both_round(pair, number))
		return DIFFERS_CONSTANT;
	return x->kind == OPERAND_ADDRESS || x->reg == REG_PC ? 0 : DIFFERS_POINTER;
}

static bool allows_misprint(const struct pair *pair)
{
	return has_one_printout(pair) &&
	       may_be_misprint(pair->sides->code->runtime, pair->insn[SIDE_BASE],
	                       pair->insn[SIDE_NEW]);
}

static unsigned compare_operands(const struct pair *pair, uint8_t number, bool *renamed)
{
	const struct abi *abi = isa_abi(pair->sides->code->arch);
	const struct operand *x = &pair->insn[SIDE_BASE]->operands[number];
	const struct operand *y = &pair->insn[SIDE_NEW]->operands[number];
	bool in_frame = is_frame_place(pair, number);
	*renamed = x->reg != y->reg || x->index != y->index || (in_frame && x->value != y->value);
	if (x->kind != y->kind || (x->size != y->size && !allows_misprint(pair)) ||
	    x->scale != y->scale || strcmp(x->modifier, y->modifier) != 0 ||
	    register_class(abi, x->index) != register_class(abi, y->index))
		return DIFFERS_OPERAND;
	if (in_frame)
		return 0;
	if (register_class(abi, x->reg) != register_class(abi, y->reg))
		return DIFFERS_OPERAND;
	return compare_numbers(pair, number);
}

// A call or jump to one fixed place, as opposed to one that an object or a table chooses.
static bool has_fixed_callee(const struct align_side *side, uint32_t at)
{
	if (code_idioms_of(side->code)->register_calls_are_fixed &&
	    side_insn(side, at)->flow == FLOW_CALL &&
	    side_insn(side, at)->operands[0].kind == OPERAND_REGISTER)
		return true;
	for (int step = 0; step < 4 && at != NO_ID; step++) {
		if (side->pointers[at].operands)
			return true;
		uint32_t from = NO_ID;
		each_input(input, &side->values, at)
			if (input->role < ROLE_SLOT)
				from = side->values.items.items[input->value].instruction;
		at = from;
		if (at != NO_ID && side_insn(side, at)->flow != FLOW_NEXT)
			return false;
	}
	return false;
}

static bool names_callee(const struct align_side *side, const char *target)
{
	const struct diff_idioms *idioms = runtime_table(side->code->runtime, diff);
	const struct function_name callee = {.name = target, .runtime = side->code->runtime};
	return target && function_role(&callee) != FUNCTION_STUB &&
	       !(idioms->links_calls && idioms->links_calls(target)) &&
	       !(side->is_other_build && is_offset_name(target));
}

static bool is_made_up_name(const char *target)
{
	return is_offset_name(target) || starts_with(target, UNNAMED_CODE_PREFIX);
}

static bool have_comparable_callees(const struct pair *pair)
{
	const char *a = instruction_in(pair, SIDE_BASE)->target;
	const char *b = instruction_in(pair, SIDE_NEW)->target;
	return names_callee(&pair->sides[SIDE_BASE], a) &&
	       names_callee(&pair->sides[SIDE_NEW], b) && is_made_up_name(a) == is_made_up_name(b);
}

// A call with an inline cache leads to the method of whichever class it met first.
static bool are_one_virtual_method(const struct pair *pair)
{
	const char *methods[SIDE_COUNT], *signatures[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct align_side *own = &pair->sides[side];
		methods[side] = strrchr(own->code->instructions[pair->at[side]].target, '.');
		signatures[side] = own->code->instructions[pair->at[side]].target_signature;
		if (!own->pointers[pair->at[side]].is_inline_cache || !methods[side])
			return false;
	}
	return !strcmp(methods[SIDE_BASE], methods[SIDE_NEW]) &&
	       (!signatures[SIDE_BASE] || !signatures[SIDE_NEW] ||
	        same_but_for_counters(signatures[SIDE_BASE], signatures[SIDE_NEW]));
}

// As in HotSpot's deoptimisation handler, which learns its own address that way.
static bool calls_next_instruction(const struct disassembly *code, const struct instruction *call)
{
	return !code->is_listing && call->insn.has_target &&
	       call->insn.target == code->address + call->offset + call->insn.size;
}

// A declared method's name leaves out its parameters, but any method that it is linked to has them.
static bool are_other_overloads(const struct instruction *a, const struct instruction *b)
{
	return a->target_signature && b->target_signature && same_text(a->target, b->target) &&
	       !same_but_for_counters(a->target_signature, b->target_signature);
}

static unsigned compare_callees(struct match *match, const struct pair *pair)
{
	const struct instruction *a = instruction_in(pair, SIDE_BASE);
	const struct instruction *b = instruction_in(pair, SIDE_NEW);
	enum name_verdict declared = compare_references(declared_callee(a), declared_callee(b));
	if (declared != NAMES_UNKNOWN)
		return declared == NAMES_DIFFER || are_other_overloads(a, b) ? DIFFERS_CALLEE : 0;
	const struct disassembly *base = pair->sides[SIDE_BASE].code;
	if (have_comparable_callees(pair) && has_one_printout(pair) &&
	    base->runtime != &native_runtime) {
		enum name_verdict printed = compare_printed_callee(base->runtime, a, b);
		if (printed != NAMES_UNKNOWN)
			return printed == NAMES_DIFFER ? DIFFERS_CALLEE : 0;
	} else if (have_comparable_callees(pair)) {
		if (name_same_callee(base->runtime, a, b) || are_one_virtual_method(pair))
			return 0;
		bool names_may_vary =
			base->is_inspected != pair->sides[SIDE_NEW].code->is_inspected ||
			pair->sides->may_be_other_instantiation;
		if (!names_may_vary || !may_differ_by_inspection(base->runtime, a, b))
			return DIFFERS_CALLEE;
	}
	bool calls = a->insn.flow == FLOW_CALL || (a->insn.flow == FLOW_JUMP && !a->table);
	if (calls && !calls_next_instruction(pair->sides[SIDE_BASE].code, a) &&
	    (a->jump == NO_ID || b->jump == NO_ID) &&
	    (a->target || b->target ||
	     has_fixed_callee(&pair->sides[SIDE_BASE], pair->at[SIDE_BASE])))
		match->unnamed_calls++;
	return 0;
}

static unsigned compare_mnemonics(const struct pair *pair)
{
	const struct insn *a = pair->insn[SIDE_BASE], *b = pair->insn[SIDE_NEW];
	if (are_opposite(a, b))
		return DIFFERS_POLARITY;
	if (allows_misprint(pair))
		return 0;
	if (strcmp(a->mnemonic, b->mnemonic) != 0)
		return DIFFERS_OPERATION;
	if ((a->traits & INSN_UNKNOWN) && !a->operand_count &&
	    pair->sides[SIDE_BASE].prints[pair->at[SIDE_BASE]].shape !=
	            pair->sides[SIDE_NEW].prints[pair->at[SIDE_NEW]].shape)
		return DIFFERS_OPERAND;
	return a->operand_count != b->operand_count ? DIFFERS_OPERAND : 0;
}

// Floating-point and vector constants are loaded from memory, which a listing or a dump lacks.
static bool has_unknown_constant(const struct pair *pair)
{
	struct constant_place place;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (!pair->insn[side]->vector_bytes || !constant_place_of(pair->insn[side], &place))
			return false;
	return !constant_of(pair, SIDE_BASE) || !constant_of(pair, SIDE_NEW);
}

static void compare_names(const struct pair *pair, struct judgement *judged)
{
	const struct instruction *base = instruction_in(pair, SIDE_BASE);
	for (uint32_t i = 0; i < base->reference_count; i++) {
		const struct reference *a = &base->references[i];
		const struct reference *b = counterpart_in(instruction_in(pair, SIDE_NEW), a);
		if (a == declared_callee(base) || compare_in(pair, a, b) != NAMES_DIFFER)
			continue;
		judged->differences |= DIFFERS_REFERENCE;
		if (a->operand < MAX_OPERANDS)
			judged->changed_operands |= 1 << a->operand;
	}
}

static bool points_into_own_code(const struct pair *pair, uint8_t number)
{
	const struct insn *insn = pair->insn[SIDE_BASE];
	const struct disassembly *code = pair->sides[SIDE_BASE].code;
	uint64_t address = insn->operands[number].reg == REG_PC
	                           ? insn->referenced
	                           : (uint64_t)insn->operands[number].value;
	return !code->is_listing && address - code->address <= code->size;
}

// Whether the operand could refer to different things on the two sides without our noticing.
// Callees and floating-point constants have counts of their own, and a pointer that is built in
// pieces counts once.
static bool is_unknown_operand(const struct pair *pair, uint8_t number)
{
	const struct instruction *a = instruction_in(pair, SIDE_BASE);
	const struct instruction *b = instruction_in(pair, SIDE_NEW);
	if (!is_set_aside(pair, number) || a->insn.flow != FLOW_NEXT || have_literals(pair) ||
	    has_unknown_constant(pair) || points_into_own_code(pair, number) ||
	    !strcmp(a->insn.mnemonic, "movk"))
		return false;
	// A file's code names its own data by the same numbers in every run.
	const struct runtime *runtime = pair->sides->code->runtime;
	if ((runtime == &native_runtime || runtime == &kernel_runtime) &&
	    !pair->sides->is_other_build &&
	    a->insn.operands[number].value == b->insn.operands[number].value)
		return false;
	const struct reference *name = reference_for(a, number) ?: a->references;
	return !name || compare_in(pair, name, counterpart_in(b, name)) == NAMES_UNKNOWN;
}

// Whether one side calls directly what the other calls through a cell, only because of when it was
// compiled. With another build of the runtime, which a listing may be of, it can be a real change.
static bool is_linked_otherwise(const struct pair *pair)
{
	const struct runtime *runtime = pair->sides->code->runtime;
	const struct instruction *a = instruction_in(pair, SIDE_BASE),
				 *b = instruction_in(pair, SIDE_NEW);
	const struct insn *through = a->insn.has_target ? &b->insn : &a->insn;
	return runtime_table(runtime, diff)->calls_directly_once_compiled &&
	       !pair->sides->is_other_build && !pair->sides[SIDE_BASE].code->is_listing &&
	       !pair->sides[SIDE_NEW].code->is_listing && a->insn.flow == FLOW_CALL &&
	       b->insn.flow == FLOW_CALL && a->insn.has_target != b->insn.has_target &&
	       through->operands[0].reg == REG_PC && have_comparable_callees(pair) &&
	       name_same_callee(runtime, a, b);
}

static void judge_pair(struct match *match, const struct pair *pair)
{
	struct judgement judged = match->judged[SIDE_BASE][pair->at[SIDE_BASE]];
	uint8_t counts[] = {pair->insn[SIDE_BASE]->operand_count,
	                    pair->insn[SIDE_NEW]->operand_count};
	uint8_t shared = MIN_OF(counts[0], counts[1]), most = MAX_OF(counts[0], counts[1]);
	judged.differences = compare_mnemonics(pair) | compare_callees(match, pair);
	match->unknown_constants += has_unknown_constant(pair);
	if (most > shared && allows_misprint(pair))
		match->unknown_operands++;
	else
		judged.changed_operands = (1 << most) - (1 << shared);
	if ((judged.differences & DIFFERS_CALLEE) && most)
		judged.changed_operands |= 1 << (most - 1);
	for (uint8_t i = is_linked_otherwise(pair); i < shared; i++) {
		bool renamed;
		unsigned differences = compare_operands(pair, i, &renamed);
		judged.differences |= differences;
		judged.changed_operands |= (differences >= DIFFERS_OPERATION) << i;
		judged.renamed_operands |= renamed << i;
		match->unknown_operands +=
			differences < DIFFERS_OPERATION && is_unknown_operand(pair, i);
	}
	compare_names(pair, &judged);
	for (int side = 0; side < SIDE_COUNT; side++)
		match->judged[side][pair->at[side]] = judged;
}

void align_judge_operations(struct match *match)
{
	const struct align_side *sides = match->sides;
	for (uint32_t i = 0; i < sides[SIDE_BASE].code->count; i++) {
		uint32_t partner = match->partner[SIDE_BASE][i];
		if (partner == NO_ID || side_is_layout(&sides[SIDE_BASE], i))
			continue;
		struct pair pair = {
			sides,
			{i, partner},
			{side_insn(&sides[SIDE_BASE], i), side_insn(&sides[SIDE_NEW], partner)}};
		judge_pair(match, &pair);
	}
}
