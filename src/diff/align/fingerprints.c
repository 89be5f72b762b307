// Hashes each instruction by what it does, what it reads and what reads it.
#include "diff/align/match.h"

#include "diff/naming/names.h"
#include "isa/isa.h"

#include <string.h>

// By value: hashes of where it came from and of where it goes, one step and all the way.
struct lineage {
	uint64_t origin, ancestry, users, descent;
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return *text ? hash_mix(hash, hash_bytes(text, strlen(text))) : hash;
}

static uint64_t operand_shape(const struct align_side *side, uint32_t instruction, uint8_t number)
{
	const struct operand *operand = &side_insn(side, instruction)->operands[number];
	const struct frame_reference *frame = &side->values.frame[instruction];
	uint64_t hash = hash_text(operand->kind << 8 | operand->size, operand->modifier);
	bool in_own_frame = frame->use && frame->operand == number && !frame->in_caller;
	if (!in_own_frame && !(side->pointers[instruction].operands >> number & 1))
		hash = hash_mix(hash, (uint64_t)(frame->use && frame->operand == number
		                                         ? frame->place
		                                         : operand->value));
	return hash_mix(hash, operand->scale << 1 | (operand->reg == REG_ZERO));
}

static void take_own_prints(struct align_side *side, uint32_t instruction)
{
	const struct insn *insn = side_insn(side, instruction);
	struct fingerprint *print = &side->prints[instruction];
	bool can_invert = insn->flow == FLOW_BRANCH && insn->condition != COND_NONE;
	print->operation = can_invert ? hash_mix(insn->condition / 2, insn->operand_count)
	                              : hash_text(0, insn->mnemonic);
	print->shape = hash_mix(print->operation, insn->traits & INSN_ZEROING);
	if (!insn->operand_count && (insn->traits & INSN_UNKNOWN))
		print->shape = hash_text(print->shape, side->code->instructions[instruction].text);
	for (uint8_t i = 0; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		uint64_t shape = operand_shape(side, instruction, i);
		print->shape = hash_mix(print->shape, shape);
		print->registers = hash_mix(print->registers, operand->reg << 8 | operand->index);
		const struct reference *name =
			side->uses_facts ? reference_for(&side->code->instructions[instruction], i)
					 : NULL;
		if (name)
			print->spelling = hash_text(print->spelling + operand->size, name->name);
		else if (operand->kind != OPERAND_ADDRESS || insn->flow == FLOW_NEXT)
			print->spelling =
				hash_mix(print->spelling + operand->size, (uint64_t)operand->value);
		if (operand->kind == OPERAND_MEMORY)
			print->memory = shape;
	}
	print->spelling = hash_mix(print->spelling + print->registers, print->operation);
}

static uint64_t entry_origin(const struct align_side *side, uint32_t location)
{
	const struct abi *abi = isa_abi(side->code->arch);
	if (location >= REG_COUNT)
		return hash_mix(
			1,
			(uint64_t)MAX_OF(side->values.slot_places.items[location - REG_COUNT], -1));
	bool is_fixed = (abi->arguments & REG_BIT(location)) || location == abi->stack_pointer;
	return hash_mix(2, is_fixed ? location : REG_NONE);
}

// A merge (phi) is hashed from all the values in its web, so that the hash does not depend on the
// order of the blocks.
static void trace_origins(const struct align_side *side, struct lineage *lineage)
{
	const struct values *values = &side->values;
	AUTO_FREE uint64_t *web_origin = xcalloc(values->items.count, sizeof(*web_origin));
	for (uint32_t id = 0; id < values->items.count; id++) {
		const struct value *value = &values->items.items[id];
		if (value->kind == VALUE_MERGE)
			continue;
		lineage[id].origin =
			value->kind == VALUE_ENTRY
				? entry_origin(side, value->location)
				: hash_mix(side->prints[value->instruction].shape, value->role);
		web_origin[value->web] += lineage[id].origin;
	}
	for (uint32_t id = 0; id < values->items.count; id++) {
		if (values->items.items[id].kind == VALUE_MERGE)
			lineage[id].origin = web_origin[values->items.items[id].web];
		lineage[id].ancestry = lineage[id].origin;
	}
}

static uint64_t role_salt(const struct insn *insn, const struct input *input)
{
	return insn->traits & INSN_COMMUTES ? 0 : input->role;
}

static void take_input_prints(struct align_side *side, uint32_t instruction,
                              struct lineage *lineage)
{
	const struct values *values = &side->values;
	const struct insn *insn = side_insn(side, instruction);
	const struct frame_reference *frame = &values->frame[instruction];
	struct fingerprint *print = &side->prints[instruction];
	uint64_t ancestry = 0;
	each_input(input, values, instruction) {
		if (frame->use && input->role == 2 * frame->base_operand)
			continue;
		const struct lineage *from = &lineage[input->value];
		print->inputs += hash_mix(from->origin, role_salt(insn, input));
		ancestry += hash_mix(from->ancestry, role_salt(insn, input));
		if (input->role < ROLE_SLOT &&
		    insn->operands[input->role / 2].kind == OPERAND_MEMORY)
			print->memory += hash_mix(from->origin, input->role % 2);
	}
	print->ancestry = hash_mix(print->shape, ancestry);
	each_result(result, values, instruction) {
		uint32_t source = values_copied(values, result);
		if (source != NO_ID)
			lineage[result] = lineage[source];
		else
			lineage[result].ancestry =
				hash_mix(print->ancestry, values->items.items[result].role);
	}
}

static void take_user_prints(struct align_side *side, uint32_t instruction, struct lineage *lineage,
                             const uint64_t *web_users)
{
	const struct values *values = &side->values;
	struct fingerprint *print = &side->prints[instruction];
	each_result(result, values, instruction) {
		const struct value *value = &values->items.items[result];
		uint64_t beyond = web_users[value->web];
		if (value->is_passed_on && !value->is_read)
			beyond += hash_mix(3, value->location);
		print->users += lineage[result].users + beyond;
		print->descent += lineage[result].descent + beyond;
	}
	each_input(input, values, instruction) {
		if (values->items.items[input->value].kind == VALUE_MERGE)
			continue;
		uint64_t salt = role_salt(side_insn(side, instruction), input);
		lineage[input->value].users += hash_mix(print->shape, salt);
		lineage[input->value].descent +=
			hash_mix(hash_mix(print->ancestry, salt), print->descent);
	}
}

void align_take_fingerprints(struct align_side *side, struct arena *arena)
{
	const struct strands *strands = &side->strands;
	const struct values *values = &side->values;
	side->prints = arena_new(arena, struct fingerprint, side->code->count);
	for (uint32_t i = 0; i < side->code->count; i++)
		take_own_prints(side, i);

	AUTO_FREE struct lineage *lineage = xcalloc(values->items.count, sizeof(*lineage));
	trace_origins(side, lineage);
	for (uint32_t i = 0; i < strands->count; i++) {
		const struct strand *strand = &strands->items[strands->order[i]];
		for (uint32_t m = 0; m < strand->count; m++)
			take_input_prints(side, strand->members[m], lineage);
	}

	AUTO_FREE uint64_t *web_users = xcalloc(values->items.count, sizeof(*web_users));
	for (uint32_t i = 0; i < side->code->count; i++) {
		each_input(input, values, i) {
			const struct value *value = &values->items.items[input->value];
			if (value->kind == VALUE_MERGE)
				web_users[value->web] +=
					hash_mix(side->prints[i].shape,
				                 role_salt(side_insn(side, i), input));
		}
	}
	for (uint32_t i = strands->count; i--;) {
		const struct strand *strand = &strands->items[strands->order[i]];
		for (uint32_t m = strand->count; m--;)
			take_user_prints(side, strand->members[m], lineage, web_users);
	}
}
