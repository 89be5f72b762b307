// Judges what each pair reads and where it leaves its results.
#include "diff/align/values.h"

#include "isa/isa.h"

struct judge {
	struct match *match;
	struct value_match values;
	struct id_map confirmed; // Pairs of webs that some pair of instructions reads.
	bool *is_ordering; // By the base's webs: flags that are tested for more than equality.
};

static const struct values *values_of(const struct judge *j, enum side side)
{
	return &j->match->sides[side].values;
}

static bool is_judged(const struct match *match, uint32_t base)
{
	return match->partner[SIDE_BASE][base] != NO_ID &&
	       !side_is_layout(&match->sides[SIDE_BASE], base);
}

static void note_operand(struct match *match, enum side side, uint32_t instruction, uint8_t role)
{
	uint8_t operand = role < ROLE_SLOT    ? role / 2
	                  : role < ROLE_FLAGS ? match->sides[side].values.frame[instruction].operand
	                                      : NO_OPERAND;
	match_note(match, side, instruction, DIFFERS_DATA_FLOW);
	if (operand == NO_OPERAND)
		return;
	match->judged[side][instruction].changed_operands |= 1 << operand;
	match->judged[!side][match->partner[side][instruction]].changed_operands |= 1 << operand;
}

static uint64_t web_pair(const struct judge *j, uint32_t base_value, uint32_t new_value)
{
	return id_pair(values_of(j, SIDE_BASE)->items.items[base_value].web,
	               values_of(j, SIDE_NEW)->items.items[new_value].web);
}

// Whether both instructions address the frame with the same register and displacement.
static bool spells_frame_alike(const struct judge *j, uint32_t base)
{
	uint8_t operand = values_of(j, SIDE_BASE)->frame[base].operand;
	return operand == NO_OPERAND ||
	       !(j->match->judged[SIDE_BASE][base].renamed_operands >> operand & 1);
}

static bool in_same_location(const struct judge *j, uint32_t base, uint32_t a, uint32_t b)
{
	return a < REG_COUNT || b < REG_COUNT ? a == b : spells_frame_alike(j, base);
}

static bool changed_register(const struct judge *j, enum side side, uint32_t value)
{
	uint32_t partner = j->values.partner[side][value];
	uint32_t location = values_of(j, side)->items.items[value].location;
	return partner != NO_ID && location < REG_COUNT &&
	       location != values_of(j, !side)->items.items[partner].location;
}

// Records which webs are read by the same operand of a pair. It also marks a web as abandoned if
// its reader's partner reads the same location, and the value there was not moved to another
// register.
static void confirm_reads(struct judge *j, bool *abandoned[SIDE_COUNT])
{
	for (uint32_t i = 0; i < j->match->sides[SIDE_BASE].code->count; i++) {
		if (!is_judged(j->match, i))
			continue;
		each_input(input, values_of(j, SIDE_BASE), i) {
			const struct input *other =
				values_input(values_of(j, SIDE_NEW),
			                     j->match->partner[SIDE_BASE][i], input->role);
			if (!other)
				continue;
			uint64_t webs = web_pair(j, input->value, other->value);
			*id_map_slot(&j->confirmed, webs) = 0;
			if (!in_same_location(j, i, input->location, other->location))
				continue;
			abandoned[SIDE_BASE][webs >> 32] |=
				!changed_register(j, SIDE_NEW, other->value);
			abandoned[SIDE_NEW][(uint32_t)webs] |=
				!changed_register(j, SIDE_BASE, input->value);
		}
	}
}

static bool slot_is_accounted_for(const struct judge *j, uint32_t base)
{
	const struct frame_reference *a = &values_of(j, SIDE_BASE)->frame[base];
	const struct frame_reference *b =
		&values_of(j, SIDE_NEW)->frame[j->match->partner[SIDE_BASE][base]];
	return spells_frame_alike(j, base) || a->place == b->place ||
	       slot_was_renamed(&j->values, a->place, b->place);
}

// A result that goes to another location is only renamed if its readers follow it there. If they
// still read the old location, or a call or return expects it there, this instruction changed.
static bool went_astray(const struct judge *j, uint32_t result, bool *const abandoned[SIDE_COUNT])
{
	uint32_t partner = j->values.partner[SIDE_BASE][result];
	if (partner == NO_ID)
		return false;
	const struct value *a = &values_of(j, SIDE_BASE)->items.items[result];
	const struct value *b = &values_of(j, SIDE_NEW)->items.items[partner];
	if (in_same_location(j, a->instruction, a->location, b->location) ||
	    id_map_get(&j->confirmed, web_pair(j, result, partner)) != NO_ID)
		return false;
	bool was_left = abandoned[SIDE_BASE][a->web] || abandoned[SIDE_NEW][b->web];
	if (a->location >= REG_COUNT)
		return (!a->is_read || !b->is_read || was_left) &&
		       !slot_is_accounted_for(j, a->instruction);
	if (!a->is_read && !b->is_read)
		return a->is_passed_on || b->is_passed_on;
	bool edited = j->match->judged[SIDE_BASE][a->instruction].differences >= DIFFERS_OPERATION;
	return !edited && was_left;
}

static void judge_results(struct judge *j)
{
	struct match *match = j->match;
	bool *abandoned[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++)
		abandoned[side] = arena_new(match->arena, bool, values_of(j, side)->items.count);
	confirm_reads(j, abandoned);
	for (uint32_t i = 0; i < match->sides[SIDE_BASE].code->count; i++) {
		each_result(result, values_of(j, SIDE_BASE), i) {
			if (!went_astray(j, result, abandoned))
				continue;
			note_operand(match, SIDE_BASE, i,
			             values_of(j, SIDE_BASE)->items.items[result].role);
			value_match_part(&j->values, result);
		}
	}
}

// Two roles that may change places, or the same role twice.
struct swap {
	uint8_t one, other;
};

static bool tests_only_equality(const struct insn *insn)
{
	static const char *const names[] = {"sete", "setne", "cmove", "cmovne"};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(insn->mnemonic, names[i]))
			return true;
	return insn->flow == FLOW_BRANCH && (insn->condition | 1) == COND_NOT_EQUAL;
}

static void find_orderings(struct judge *j)
{
	const struct values *values = values_of(j, SIDE_BASE);
	const struct align_side *side = &j->match->sides[SIDE_BASE];
	j->is_ordering = arena_new(j->match->arena, bool, values->items.count);
	for (uint32_t i = 0; i < side->code->count; i++)
		each_input(input, values, i)
			if (input->location == REG_FLAGS &&
			    !tests_only_equality(side_insn(side, i)))
				j->is_ordering[values->items.items[input->value].web] = true;
}

static bool compares_for_equality(const struct judge *j, uint32_t base)
{
	const struct values *values = values_of(j, SIDE_BASE);
	const struct insn *insn = side_insn(&j->match->sides[SIDE_BASE], base);
	if (strcmp(insn->mnemonic, "cmp") != 0 || insn->operand_count != 2 ||
	    *insn->operands[0].modifier || *insn->operands[1].modifier)
		return false;
	uint32_t flags = values_result(values, base, ROLE_FLAGS);
	return flags != NO_ID && values->items.items[flags].is_read &&
	       !j->is_ordering[values->items.items[flags].web];
}

static struct swap possible_swap(const struct judge *j, uint32_t base)
{
	const struct insn *insn = side_insn(&j->match->sides[SIDE_BASE], base);
	uint8_t sources[MAX_OPERANDS], count = 0;
	for (uint8_t i = 0; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		if (operand->kind == OPERAND_MEMORY && operand->index != REG_NONE &&
		    operand->scale <= 1 && !*operand->modifier)
			return (struct swap){2 * i, 2 * i + 1};
		if (operand->kind == OPERAND_REGISTER && (operand->access & ACCESS_READ))
			sources[count++] = 2 * i;
	}
	if (count == 2 && ((insn->traits & INSN_COMMUTES) || compares_for_equality(j, base)))
		return (struct swap){sources[0], sources[1]};
	return (struct swap){0, 0};
}

static bool input_is_explained(struct judge *j, uint32_t base, const struct input *input,
                               const struct input *other)
{
	bool is_slot = input->role == ROLE_SLOT || input->role == ROLE_SECOND_SLOT;
	if (!other)
		return is_slot;
	const struct frame_reference *a = &values_of(j, SIDE_BASE)->frame[base];
	const struct frame_reference *b =
		&values_of(j, SIDE_NEW)->frame[j->match->partner[SIDE_BASE][base]];
	if (a->use && b->use && input->role == 2 * a->base_operand &&
	    a->operand == a->base_operand && a->operand == b->operand)
		return true;
	if (is_slot && j->values.frame_differs && spells_frame_alike(j, base))
		return true;
	return inputs_agree(&j->values, input, other,
	                    in_same_location(j, base, input->location, other->location));
}

// A mask of the roles whose values differ.
static uint32_t compare_inputs(struct judge *j, uint32_t base, struct swap swap)
{
	uint32_t partner = j->match->partner[SIDE_BASE][base], differing = 0, roles = 0;
	each_input(input, values_of(j, SIDE_BASE), base) {
		uint8_t role = input->role == swap.one     ? swap.other
		               : input->role == swap.other ? swap.one
		                                           : input->role;
		roles |= 1U << MIN_OF(role, ROLE_IMPLICIT);
		if (!input_is_explained(j, base, input,
		                        values_input(values_of(j, SIDE_NEW), partner, role)))
			differing |= 1U << MIN_OF(input->role, ROLE_IMPLICIT);
	}
	roles |= 1U << ROLE_SLOT | 1U << ROLE_SECOND_SLOT;
	each_input(input, values_of(j, SIDE_NEW), partner)
		differing |= 1U << MIN_OF(input->role, ROLE_IMPLICIT) & ~roles;
	return differing;
}

static void judge_inputs(struct judge *j, uint32_t base)
{
	struct match *match = j->match;
	if (match->judged[SIDE_BASE][base].differences & (DIFFERS_OPERATION | DIFFERS_OPERAND))
		return; // Its operands no longer line up.
	uint32_t differing = compare_inputs(j, base, (struct swap){0, 0});
	struct swap swap = possible_swap(j, base);
	if (differing && swap.one != swap.other && !compare_inputs(j, base, swap))
		differing = 0;
	for (uint8_t role = 0; differing >> role; role++)
		if (differing >> role & 1)
			note_operand(match, SIDE_BASE, base, role);

	const struct frame_reference *a = &values_of(j, SIDE_BASE)->frame[base];
	const struct frame_reference *b =
		&values_of(j, SIDE_NEW)->frame[match->partner[SIDE_BASE][base]];
	if (a->use == FRAME_ADDRESS && b->use == FRAME_ADDRESS && !slot_is_accounted_for(j, base))
		note_operand(match, SIDE_BASE, base, ROLE_SLOT);
}

// Whether the pop restores the register's value on entry, which a push had saved.
static bool restores_register(const struct values *values, uint32_t pop, uint32_t reg)
{
	const struct input *slot = values_input(values, pop, ROLE_SLOT);
	uint32_t push = slot ? values->items.items[slot->value].instruction : NO_ID;
	const struct input *saved = push == NO_ID ? NULL : values_input(values, push, 0);
	return saved && saved->location == reg &&
	       values->items.items[saved->value].kind == VALUE_ENTRY;
}

// Checks that a pop restores the same register on both sides. No later instruction reads such a
// register, so nothing else would notice a mix-up.
static void judge_pop(struct judge *j, uint32_t base)
{
	const struct abi *abi = isa_abi(j->match->sides->code->arch);
	uint32_t at[SIDE_COUNT] = {base, j->match->partner[SIDE_BASE][base]};
	uint32_t registers[SIDE_COUNT];
	bool restores[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct values *values = values_of(j, side);
		uint32_t result = values_result(values, at[side], 0);
		if (strcmp(side_insn(&j->match->sides[side], at[side])->mnemonic, "pop") != 0 ||
		    result == NO_ID || values->items.items[result].is_read ||
		    values->items.items[result].location >= REG_COUNT)
			return;
		registers[side] = values->items.items[result].location;
		restores[side] = restores_register(values, at[side], registers[side]);
	}
	if (registers[SIDE_BASE] == registers[SIDE_NEW] ||
	    (restores[SIDE_BASE] && restores[SIDE_NEW]))
		return;
	// OSR code pops registers that other code pushed. There a different register is a change,
	// unless it was renamed throughout.
	register_set kept = j->values.renames[registers[SIDE_BASE]] & REG_BIT(registers[SIDE_BASE]);
	if (restores[SIDE_BASE] || restores[SIDE_NEW] || (kept & ~(abi->arguments | abi->results)))
		note_operand(j->match, SIDE_BASE, base, 0);
}

void align_judge_data(struct match *match)
{
	struct judge j = {.match = match};
	value_match_init(&j.values, match);
	find_orderings(&j);
	judge_results(&j);
	for (uint32_t i = 0; i < match->sides[SIDE_BASE].code->count; i++) {
		if (!is_judged(match, i))
			continue;
		judge_inputs(&j, i);
		judge_pop(&j, i);
	}
	value_match_deinit(&j.values);
	id_map_deinit(&j.confirmed);
}
