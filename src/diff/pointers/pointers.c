#include "diff/pointers/pointers.h"

#include "base/text.h"
#include "code/scan/constants.h"
#include "diff/idioms.h"
#include "diff/pointers/guess.h"

#include <ctype.h>

static bool spells_text(uint64_t number)
{
	if (number % 8 == 0)
		return false;
	for (; number; number >>= 8)
		if (!isalnum((int)(number & 0xff)) &&
		    (!(number & 0xff) || !strchr(" _-./:", (int)(number & 0xff))))
			return false;
	return true;
}

bool looks_made_up(uint64_t number)
{
	uint64_t filled = number | (number - 1);
	return !(filled & (filled + 1)) || __builtin_popcountll(number) <= 3 ||
	       number % 1000000 == 0 || (uint32_t)number <= UINT16_MAX ||
	       (uint32_t)number >= UINT32_MAX - UINT8_MAX;
}

// Where Linux puts executables, mappings and stacks.
static bool in_mapped_zone(enum arch arch, uint64_t number)
{
	if (arch == ARCH_ARM64)
		return number >= 0xaaaa00000000 || (number >= 0x5500000000 && number < 1ULL << 39);
	return number >= 0x550000000000;
}

static unsigned address_bits(enum arch arch)
{
	return arch == ARCH_ARM64 ? 48 : 47;
}

static bool is_wide_pointer(const struct guess *guess, uint64_t number, uint8_t evidence)
{
	if (number >> address_bits(guess->code->arch))
		return false;
	if (evidence & USED_IN_ADDRESS)
		return true;
	bool is_mapped = in_mapped_zone(guess->code->arch, number);
	if ((evidence & USED_IN_ARITHMETIC) ||
	    ((evidence & USED_IN_LOGIC) &&
	     !(is_mapped && number % 8 == 0 && !looks_made_up(number))))
		return false;
	if (guess->idioms->is_address && guess->idioms->is_address(number, is_mapped))
		return true;
	return !looks_made_up(number) && !spells_text(number) &&
	       (is_mapped || (number >> 42 && number % 4 == 0));
}

static bool is_pointer(const struct guess *guess, uint64_t number, unsigned size, uint8_t evidence)
{
	if (guess->idioms->is_base && guess->idioms->is_base(number, evidence))
		return true;
	if (size == 4)
		number = (uint32_t)number;
	if (number > UINT32_MAX)
		return is_wide_pointer(guess, number, evidence);
	if (evidence & MEETS_CLASS_WORD)
		return number >= 0x400;
	return number >= LOWEST_ADDRESS && number < UINT32_MAX - UINT16_MAX &&
	       (evidence & (USED_AS_ADDRESS | IS_COMPRESSED));
}

static bool immediate_is_pointer(const struct guess *guess, uint32_t instruction, uint64_t number)
{
	const struct insn *insn = insn_at(guess, instruction);
	const struct operand *destination = &insn->operands[0];
	bool moves = is_named(insn, "mov");
	if (!moves && !is_named(insn, "cmp"))
		return false;
	uint8_t evidence = evidence_from_company(guess, instruction);
	if (moves && destination->kind == OPERAND_REGISTER)
		evidence |= evidence_from_result(guess, instruction);
	bool is_patchable = guess->idioms->lowest_patchable &&
	                    number >= guess->idioms->lowest_patchable && number <= UINT32_MAX &&
	                    (insn->size == X86_MOVABS_SIZE ||
	                     strstr(guess->code->instructions[instruction].text, "movabs"));
	if (is_patchable && number % 8 == 0 && !looks_made_up(number) &&
	    !(evidence & USED_AS_NUMBER))
		evidence |= USED_AS_ADDRESS;
	return is_pointer(guess, number, destination->size, evidence);
}

// Some addresses look like constants because they are round, by chance or by alignment.
static bool may_be_round_address(const struct guess *guess, uint32_t instruction)
{
	const struct insn *insn = insn_at(guess, instruction);
	uint64_t number = (uint64_t)insn->operands[1].value;
	if (!is_named(insn, "mov") || insn->operands[1].kind != OPERAND_IMMEDIATE || number % 8 ||
	    (evidence_from_result(guess, instruction) & USED_AS_NUMBER))
		return false;
	return (in_mapped_zone(guess->code->arch, number) && !(number >> 47)) ||
	       (guess->idioms->may_be_round_address && insn->size == X86_MOVABS_SIZE &&
	        guess->idioms->may_be_round_address(number));
}

// The instruction that built the part of the number which this movk keeps, or NO_ID.
static uint32_t piece_before(const struct guess *guess, uint32_t instruction)
{
	const struct input *input = values_input(guess->values, instruction, 0);
	return input && is_named(insn_at(guess, instruction), "movk")
	               ? value_at(guess, input->value)->instruction
	               : NO_ID;
}

static unsigned piece_shift(const struct insn *insn)
{
	const char *modifier = insn->operands[insn->operand_count - 1].modifier;
	return (unsigned)strtoul(modifier + strcspn(modifier, "0123456789"), NULL, 10) & 48;
}

// Marks the arm64 instructions that build a pointer 16 bits at a time. It is called on every movk,
// and the last call wins: only there are the whole number and its uses known.
static void mark_pieces(struct guess *guess, uint32_t last)
{
	uint32_t pieces[4], count = 0;
	for (uint32_t at = last; at != NO_ID && count < COUNT_OF(pieces);
	     at = piece_before(guess, at)) {
		const struct insn *insn = insn_at(guess, at);
		if (insn->operand_count < 2 || insn->operands[1].kind != OPERAND_IMMEDIATE)
			return;
		pieces[count++] = at;
	}
	if (!count)
		return;
	const struct insn *first = insn_at(guess, pieces[count - 1]);
	if (!starts_with(first->mnemonic, "mov") || is_named(first, "movk"))
		return;
	uint64_t number = 0;
	for (uint32_t i = count; i--;) {
		const struct insn *insn = insn_at(guess, pieces[i]);
		unsigned shift = piece_shift(insn);
		number &= ~(0xffffULL << shift);
		number |= (uint64_t)insn->operands[1].value << shift;
		if (is_named(insn, "movn"))
			number = ~number;
	}
	bool points = is_pointer(guess, number, insn_at(guess, last)->operands[0].size,
	                         evidence_from_result(guess, last));
	for (uint32_t i = 0; i < count; i++)
		guess->uses[pieces[i]] =
			(struct pointer_use){points ? 1 << 1 : 0, .is_piece = points};
}

static bool comes_from_page(const struct guess *guess, uint32_t id)
{
	for (int step = 0; step < 8 && id != NO_ID; step++) {
		const struct value *value = value_at(guess, id);
		if (value->kind == VALUE_RESULT &&
		    is_named(insn_at(guess, value->instruction), "adrp"))
			return true;
		id = values_copied(guess->values, id);
	}
	return false;
}

// The low twelve bits of an address whose page came from adrp.
static void mark_page_offsets(struct guess *guess)
{
	const struct values *values = guess->values;
	AUTO_FREE bool *is_page = xcalloc(values->items.count, sizeof(*is_page));
	for (uint32_t id = 0; id < values->items.count; id++)
		is_page[value_at(guess, id)->web] |= comes_from_page(guess, id);
	for (uint32_t i = 0; i < guess->code->count; i++) {
		const struct insn *insn = insn_at(guess, i);
		each_input(input, values, i) {
			const struct value *value = value_at(guess, input->value);
			if (input->role >= ROLE_SLOT || !is_page[value->web] ||
			    (value->kind == VALUE_RESULT && !comes_from_page(guess, input->value)))
				continue;
			unsigned operand = input->role / 2;
			if (insn->operands[operand].kind == OPERAND_MEMORY)
				guess->uses[i].operands |= 1 << operand;
			else if (is_named(insn, "add") &&
			         insn->operands[2].kind == OPERAND_IMMEDIATE)
				guess->uses[i].operands |= 1 << 2;
		}
	}
}

// Whether what it loads from a fixed place is known, and no pointer.
static bool loads_literal(const struct guess *guess, uint32_t instruction)
{
	const char *hex = guess->code->instructions[instruction].constant;
	uint8_t bytes[MAX_CONSTANT_SIZE];
	uint64_t word;
	if (!hex || constant_decode(hex, bytes) != sizeof(word))
		return hex;
	memcpy(&word, bytes, sizeof(word));
	const struct insn *insn = insn_at(guess, instruction);
	uint8_t evidence = insn->flow != FLOW_NEXT ? USED_AS_ADDRESS | USED_IN_ADDRESS
	                   : insn->vector_bytes || evidence_from_operation(guess, instruction)
	                           ? USED_IN_ARITHMETIC
	                           : evidence_from_result(guess, instruction);
	return !is_pointer(guess, word, sizeof(word), evidence);
}

bool holds_address(const struct disassembly *code, const char *constant)
{
	uint8_t bytes[MAX_CONSTANT_SIZE];
	uint64_t word;
	if (constant_decode(constant, bytes) != sizeof(word))
		return false;
	memcpy(&word, bytes, sizeof(word));
	return word >= LOWEST_ADDRESS && !(word >> address_bits(code->arch));
}

bool is_fixed_address(const struct operand *operand)
{
	if (operand->kind != OPERAND_MEMORY)
		return operand->kind == OPERAND_ADDRESS;
	// With an index and no access it is arithmetic; with a segment, a thread's field.
	return operand->reg == REG_PC || (operand->reg == REG_NONE && !*operand->modifier &&
	                                  operand->value >= LOWEST_ADDRESS &&
	                                  (operand->access || operand->index == REG_NONE));
}

static bool operand_is_pointer(const struct guess *guess, uint32_t instruction,
                               const struct operand *operand)
{
	return operand->kind == OPERAND_IMMEDIATE
	               ? immediate_is_pointer(guess, instruction, (uint64_t)operand->value)
	               : is_fixed_address(operand);
}

static const struct pointer_idioms *idioms_of(const struct disassembly *code)
{
	static const struct pointer_idioms none;
	const struct pointer_idioms *idioms = runtime_table(code->runtime, diff)->pointers;
	return idioms ? idioms : &none;
}

bool pointers_need_heap(const struct disassembly *code)
{
	return idioms_of(code)->find_heap;
}

void pointers_find_heap(const struct disassembly *code, struct profile *profile,
                        struct id_map *heap)
{
	if (pointers_need_heap(code))
		idioms_of(code)->find_heap(profile, code->arch, heap);
}

// The number that a 64-bit move loads, or 0.
static uint64_t wide_number(const struct insn *insn)
{
	const struct operand *source = &insn->operands[1];
	bool is_wide = is_named(insn, "mov") && source->kind == OPERAND_IMMEDIATE &&
	               source->value > UINT32_MAX;
	return is_wide ? (uint64_t)source->value : 0;
}

// A number that is a pointer in one place is not a constant in another by chance.
static void mark_repeated_pointers(const struct guess *guess)
{
	CLEANUP(id_map_deinit) struct id_map pointers = {0};
	for (uint32_t i = 0; i < guess->code->count; i++)
		if (guess->uses[i].operands & 1 << 1 && wide_number(insn_at(guess, i)))
			*id_map_slot(&pointers, wide_number(insn_at(guess, i))) = i;
	for (uint32_t i = 0; i < guess->code->count; i++)
		if (id_map_get(&pointers, wide_number(insn_at(guess, i))) != NO_ID)
			guess->uses[i].operands |= 1 << 1;
}

static void guess_pointers(struct guess guess)
{
	AUTO_FREE uint8_t *evidence = xcalloc(guess.values->items.count, 1);
	AUTO_FREE uint8_t *direct = xcalloc(guess.values->items.count, 1);
	guess.evidence = evidence;
	guess.direct = direct;
	evidence_gather(&guess);
	for (uint32_t i = 0; i < guess.code->count; i++) {
		const struct insn *insn = insn_at(&guess, i);
		for (uint8_t k = 0; k < insn->operand_count; k++)
			if (operand_is_pointer(&guess, i, &insn->operands[k]))
				guess.uses[i].operands |= 1 << k;
		guess.uses[i].may_point = may_be_round_address(&guess, i);
		guess.uses[i].has_literal = loads_literal(&guess, i);
		if (is_named(insn, "movk"))
			mark_pieces(&guess, i);
	}
	mark_repeated_pointers(&guess);
	if (guess.idioms->mark_sequences)
		guess.idioms->mark_sequences(&guess);
}

// The number that the runtime patches in later is the displacement, if there is one, and otherwise
// the immediate.
static void mark_lazy_number(const struct insn *insn, struct pointer_use *use)
{
	use->operands |= 1 << (insn->operand_count && insn->operands[0].kind != OPERAND_MEMORY
	                               ? insn->operand_count - 1
	                               : 0);
}

struct pointer_use *pointers_find(const struct values *values, const struct pointer_clues *clues,
                                  struct arena *arena)
{
	const struct disassembly *code = values->strands->graph->disassembly;
	struct guess guess = {values, code, idioms_of(code), clues->heap,
	                      .uses = arena_new(arena, struct pointer_use, code->count)};
	if (clues->uses_facts)
		pointers_take_from_facts(&guess);
	else
		guess_pointers(guess);
	if (guess.idioms->mark_assigned_numbers)
		guess.idioms->mark_assigned_numbers(&guess);
	if (code->arch == ARCH_ARM64)
		mark_page_offsets(&guess);
	for (uint32_t i = 0; guess.idioms->rebases && i < code->count; i++)
		guess.uses[i].rebases = guess.idioms->rebases(&guess, i);
	for (uint32_t i = 0; clues->is_lazy && i < code->count; i++)
		if (clues->is_lazy[code->instructions[i].offset])
			mark_lazy_number(insn_at(&guess, i), &guess.uses[i]);
	return guess.uses;
}
