// Judges the order of instructions within a strand. A new order is no change, except across a call
// or fence, among pushed arguments, and between a store and an access that may overlap it.
#include "diff/align/match.h"

#include "base/text.h"
#include "diff/naming/names.h"

enum {
	// How many others a moved access is checked against, to keep the time linear.
	MAX_ACCESSES_PASSED = 256
};

// A load or store outside the frame.
struct access {
	uint32_t instruction;
	bool stores;
	uint64_t base; // A hash of the values that the displacement is added to.
	int64_t displacement, size;
	const struct reference *name; // Of the field or variable, or NULL.
};

static bool is_barrier(const struct insn *insn)
{
	static const char *const stems[] = {"lock",  "mfence", "sfence", "lfence", "dmb",
	                                    "dsb",   "ldar",   "ldapr",  "ldaxr",  "stlr",
	                                    "stlxr", "cas",    "swp",    "ldadd"};
	for (size_t i = 0; i < COUNT_OF(stems); i++)
		if (insn->mnemonic[0] == stems[i][0] && starts_with(insn->mnemonic, stems[i]))
			return true;
	return insn->flow == FLOW_CALL;
}

static const struct reference *name_of_place(const struct instruction *instruction, uint8_t operand)
{
	for (uint32_t i = 0; i < instruction->reference_count; i++)
		if (instruction->references[i].kind == REFERENCE_FIELD)
			return &instruction->references[i];
	return reference_for(instruction, operand);
}

static bool find_access(const struct align_side *side, uint32_t at, struct access *out)
{
	const struct instruction *instruction = &side->code->instructions[at];
	const struct insn *insn = &instruction->insn;
	if (!(insn->traits & (INSN_LOAD | INSN_STORE)) || side->values.frame[at].use)
		return false;
	uint8_t number = 0;
	while (number < insn->operand_count && insn->operands[number].kind != OPERAND_MEMORY)
		number++;
	if (number == insn->operand_count)
		return false;
	const struct operand *place = &insn->operands[number];
	// Nothing writes to the constants beside the code.
	if (place->reg == REG_PC && (instruction->constant || side->code->is_listing) &&
	    !(insn->traits & INSN_STORE))
		return false;
	// On arm64, the registers before the address give the size.
	int64_t size = place->size ?: MAX_OF(number * insn->operands[0].size, 1);
	*out = (struct access){
		at,           insn->traits & INSN_STORE,
		place->scale, place->reg == REG_PC ? (int64_t)insn->referenced : place->value,
		size,         name_of_place(instruction, number)};
	each_input(input, &side->values, at)
		if (input->role / 2 == number)
			out->base = hash_mix(out->base, input->value + 1);
	return true;
}

static bool may_conflict(const struct access *a, const struct access *b)
{
	if (!a->stores && !b->stores)
		return false;
	if (a->base == b->base)
		return (uint64_t)a->displacement - (uint64_t)b->displacement < (uint64_t)b->size ||
		       (uint64_t)b->displacement - (uint64_t)a->displacement < (uint64_t)a->size;
	return compare_references(a->name, b->name) != NAMES_DIFFER;
}

static bool changed_places(const struct match *match, enum side side, uint32_t first,
                           uint32_t second)
{
	const struct strands *across = &match->sides[!side].strands;
	uint32_t a = match->partner[side][first], b = match->partner[side][second];
	return across->strand_of[a] == across->strand_of[b] && across->place[a] > across->place[b];
}

static void require_order(struct match *match, enum side side, uint32_t first, uint32_t second)
{
	if (first != NO_ID && changed_places(match, side, first, second))
		match_note(match, side,
		           is_barrier(side_insn(&match->sides[side], second)) ? first : second,
		           DIFFERS_ORDER);
}

// A push that nothing here reads back is an argument, and its place says which.
static bool pushes_argument(const struct align_side *side, uint32_t instruction)
{
	uint32_t slot = values_result(&side->values, instruction, ROLE_SLOT);
	return side->values.frame[instruction].operand == NO_OPERAND && slot != NO_ID &&
	       !side->values.items.items[slot].is_read;
}

// Compares the last of the accesses with those before it. Of two that conflict, the one that was
// paired out of order is taken to have moved.
static void judge_last_access(struct match *match, const struct access *accesses, size_t count)
{
	const struct access *last = &accesses[count - 1];
	for (size_t i = count - MIN_OF(count, MAX_ACCESSES_PASSED); i + 1 < count; i++) {
		uint32_t earlier = accesses[i].instruction;
		if (changed_places(match, SIDE_BASE, earlier, last->instruction) &&
		    may_conflict(&accesses[i], last))
			match_note(match, SIDE_BASE,
			           match->judged[SIDE_BASE][earlier].is_displaced
			                   ? earlier
			                   : last->instruction,
			           DIFFERS_ORDER);
	}
}

static void judge_strand(struct match *match, enum side side, const struct strand *strand)
{
	const struct align_side *own = &match->sides[side];
	AUTO_VEC VEC(struct access) accesses = {0};
	uint32_t barrier = NO_ID, argument = NO_ID;
	for (uint32_t m = 0; m < strand->count; m++) {
		uint32_t at = strand->members[m];
		if (match->partner[side][at] == NO_ID)
			continue;
		if (pushes_argument(own, at)) {
			require_order(match, side, argument, at);
			argument = at;
		}
		struct access access = {0};
		bool is_access = find_access(own, at, &access);
		if (is_access || is_barrier(side_insn(own, at)))
			require_order(match, side, barrier, at);
		if (is_barrier(side_insn(own, at))) {
			barrier = at;
		} else if (is_access && side == SIDE_BASE) {
			vec_push(&accesses, access);
			judge_last_access(match, accesses.items, accesses.count);
		}
	}
}

void align_judge_order(struct match *match)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (uint32_t s = 0; s < match->sides[side].strands.count; s++)
			judge_strand(match, side, &match->sides[side].strands.items[s]);
}
