#include "runtime/hotspot/arm64_pointers.h"

enum {
	INLINE_CACHE_REGISTER = REG_GENERAL + 9,
	CLASS_OFFSET = 8,
	POINTER_PIECES = 3,
};

static bool begins_number(const struct insn *insn)
{
	return (is_named(insn, "mov") || is_named(insn, "movz") || is_named(insn, "movn")) &&
	       insn->operands[1].kind == OPERAND_IMMEDIATE;
}

// As in `movk x0, #0x7f, lsl #32`.
static int64_t shift_of(const struct insn *movk)
{
	return movk->operand_count > 2 ? movk->operands[2].value : 0;
}

// The instruction that computed a register operand, or NO_ID.
static uint32_t maker_of(const struct guess *guess, uint32_t instruction, uint8_t operand)
{
	const struct input *input = values_input(guess->values, instruction, 2 * operand);
	return input ? value_at(guess, input->value)->instruction : NO_ID;
}

// The load or store of an object's class word, if it has that register.
static bool moves_class_word(const struct insn *insn, uint8_t reg, unsigned direction)
{
	const struct operand *memory = &insn->operands[is_named(insn, "stp") ? 2 : 1];
	return insn->traits & direction && insn->operands[0].reg == reg &&
	       insn->operands[0].size == sizeof(uint32_t) && memory->kind == OPERAND_MEMORY &&
	       memory->index == REG_NONE && memory->value == CLASS_OFFSET;
}

// The classes' base is chosen at random. If it can be an `eor`'s immediate, that expands a class
// word and compresses it. Otherwise `movk` expands it and a 32-bit `mov` compresses it. See
// decode_klass_not_null and encode_klass_not_null.
bool hotspot_rebases_arm64_class(const struct guess *guess, uint32_t instruction)
{
	if (guess->code->arch != ARCH_ARM64)
		return false;
	const struct insn *insn = insn_at(guess, instruction);
	const struct operand *operands = insn->operands;
	bool flips_base = is_named(insn, "eor") && operands[2].kind == OPERAND_IMMEDIATE &&
	                  !(uint32_t)operands[2].value;
	bool inserts_base = is_named(insn, "movk") && shift_of(insn) == 32;
	bool cuts_base = is_named(insn, "mov") && operands[1].kind == OPERAND_REGISTER &&
	                 operands[0].size == sizeof(uint32_t);
	uint32_t maker = maker_of(guess, instruction, flips_base);
	if ((flips_base || inserts_base) && maker != NO_ID &&
	    moves_class_word(insn_at(guess, maker), operands[flips_base].reg, INSN_LOAD))
		return true;
	return (flips_base || cuts_base) && instruction + 1 < guess->code->count &&
	       moves_class_word(insn_at(guess, instruction + 1), operands[0].reg, INSN_STORE);
}

static bool has_zero_piece(const struct guess *guess, uint32_t first)
{
	for (uint32_t i = first; i < first + POINTER_PIECES; i++)
		if (!insn_at(guess, i)->operands[1].value)
			return true;
	return false;
}

// Marks the instructions that build a number, if `last` is the last of them.
static void mark_number(const struct guess *guess, uint32_t last)
{
	uint32_t first = last;
	while (first && is_named(insn_at(guess, first), "movk"))
		first--;
	for (uint32_t i = first; begins_number(insn_at(guess, first)) && i <= last; i++)
		guess->uses[i] = (struct pointer_use){1 << 1, .is_piece = true};
}

// A constant is built from its low end, and has no piece that is zero. What the collector may patch
// has a fixed form instead: a compressed reference begins with its high half (set_narrow_oop), and
// a full one has three pieces even if some are zero (movptr).
void hotspot_mark_arm64_pointers(const struct guess *guess)
{
	for (uint32_t first = 0; first < guess->code->count; first++) {
		const struct insn *insn = insn_at(guess, first);
		if (!begins_number(insn) || insn->operands[0].size != sizeof(uint64_t))
			continue;
		uint32_t count = count_pieces(guess, first), end = first + count;
		const struct insn *last = insn_at(guess, end - 1);
		bool is_compressed = count == 2 && !shift_of(last);
		bool is_full = count == POINTER_PIECES && insn->operands[1].value >= 0 &&
		               has_zero_piece(guess, first);
		bool is_inline_cache = count == POINTER_PIECES && end < guess->code->count &&
		                       insn->operands[0].reg == INLINE_CACHE_REGISTER &&
		                       insn_at(guess, end)->flow == FLOW_CALL;
		if (is_inline_cache)
			guess->uses[end].is_inline_cache = true;
		if (is_compressed || is_full || is_inline_cache)
			mark_number(guess, end - 1);
	}
	// The class of a new object is a pointer however round it is.
	for (uint32_t i = 0; i < guess->code->count; i++)
		if (hotspot_rebases_arm64_class(guess, i) && maker_of(guess, i, 1) != NO_ID)
			mark_number(guess, maker_of(guess, i, 1));
}
