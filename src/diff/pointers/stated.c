// Tells pointers from constants by what the runtime said, without any guessing.
#include "diff/naming/names.h"
#include "diff/pointers/guess.h"

// An inspector says nothing of smaller numbers, as they cannot be addresses.
static bool is_large(int64_t number)
{
	return number >= LOWEST_ADDRESS || number < -LOWEST_ADDRESS;
}

// Inspectors call every large number either a reference or plain. One that is neither is a pointer
// for which they found no name.
static bool is_unnamed_pointer(const struct instruction *instruction, int64_t number)
{
	const struct insn *insn = &instruction->insn;
	bool can_hold_pointer = is_named(insn, "mov") || is_named(insn, "cmp");
	return can_hold_pointer && is_large(number) && !instruction->has_plain_number &&
	       !(instruction->reference_count && insn->operands[0].kind == OPERAND_MEMORY);
}

static bool operand_points(const struct instruction *instruction, uint8_t number)
{
	const struct operand *operand = &instruction->insn.operands[number];
	if (operand->kind == OPERAND_IMMEDIATE)
		return reference_for(instruction, number) ||
		       is_unnamed_pointer(instruction, operand->value);
	return is_fixed_address(operand) ||
	       (reference_for(instruction, number) && is_large(operand->value));
}

uint32_t count_pieces(const struct guess *guess, uint32_t first)
{
	uint32_t end = first + 1;
	while (end < guess->code->count && is_named(insn_at(guess, end), "movk") &&
	       insn_at(guess, end)->operands[0].reg == insn_at(guess, first)->operands[0].reg)
		end++;
	return end - first;
}

// arm64 builds a number with a move and the movk instructions after it. An inspector says the same
// about all of them.
static void mark_pieces(const struct guess *guess, uint32_t first)
{
	const struct instruction *instructions = guess->code->instructions;
	uint32_t end = first + count_pieces(guess, first);
	if (end == first + 1 || instructions[end - 1].has_plain_number)
		return;
	for (uint32_t i = first; i < end; i++)
		guess->uses[i] = (struct pointer_use){1 << 1, .is_piece = true};
}

void pointers_take_from_facts(const struct guess *guess)
{
	for (uint32_t i = 0; i < guess->code->count; i++) {
		const struct instruction *instruction = &guess->code->instructions[i];
		for (uint8_t k = 0; k < instruction->insn.operand_count; k++)
			guess->uses[i].operands |= operand_points(instruction, k) << k;
		guess->uses[i].has_literal =
			instruction->constant && instruction->insn.flow == FLOW_NEXT &&
			(instruction->has_plain_number || instruction->insn.vector_bytes ||
		         !holds_address(guess->code, instruction->constant));
	}
	for (uint32_t i = 0; guess->code->arch == ARCH_ARM64 && i < guess->code->count; i++)
		if (is_named(insn_at(guess, i), "mov") || is_named(insn_at(guess, i), "movz") ||
		    is_named(insn_at(guess, i), "movn"))
			mark_pieces(guess, i);
}
