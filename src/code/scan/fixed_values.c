#include "code/scan/fixed_values.h"

#include "base/containers/map.h"
#include "code/scan/throws.h"
#include "isa/isa.h"

enum {
	MAX_PIECES = 6, // Instructions that build one value: four for 64 bits, and some copies.
	STEPS_PER_INSTRUCTION = 256,
	PIECE_MASK = 0xffff,
};

typedef VEC(uint32_t) index_list;

struct link {
	uint32_t from, to;
};

static void index_jumps(struct fixed_values *values)
{
	const struct disassembly *code = values->code;
	AUTO_VEC VEC(struct link) links = {0};
	for (uint32_t i = 0; i < code->count; i++) {
		const struct instruction *from = &code->instructions[i];
		for (uint32_t k = 0; k < from->table_size; k++)
			vec_push(&links, (struct link){i, from->table[k]});
		if (from->jump != NO_ID)
			vec_push(&links, (struct link){i, from->jump});
		else if (from->insn.flow == FLOW_JUMP && !from->insn.has_target && !from->table)
			vec_push(&links, (struct link){i, code->count});
	}
	values->first_jump = xcalloc((size_t)code->count + 2, sizeof(*values->first_jump));
	values->jumps = xcalloc(links.count + 1, sizeof(*values->jumps));
	vec_each(link, &links)
		values->first_jump[link->to]++;
	for (uint32_t i = 0; i <= code->count; i++)
		values->first_jump[i + 1] += values->first_jump[i];
	vec_each(link, &links)
		values->jumps[--values->first_jump[link->to]] = link->from;
}

static bool is_fallen_into(const struct disassembly *code, uint32_t index)
{
	if (!index || code->instructions[index].follows_gap)
		return false;
	const struct instruction *before = &code->instructions[index - 1];
	return before->insn.flow == FLOW_NEXT || before->insn.flow == FLOW_BRANCH ||
	       (before->insn.flow == FLOW_CALL && !name_never_returns(before->target));
}

static void add_jumps_to(const struct fixed_values *values, uint32_t index, index_list *list)
{
	for (uint32_t i = values->first_jump[index]; i < values->first_jump[index + 1]; i++)
		vec_push(list, values->jumps[i]);
}

// Adds the instructions that can run just before this one. False if control comes from outside.
static bool add_predecessors(struct fixed_values *values, uint32_t index, index_list *list)
{
	const struct disassembly *code = values->code;
	const struct instruction *at = &code->instructions[index];
	if (!index || at->is_way_back)
		return false;
	size_t before = list->count;
	add_jumps_to(values, index, list);
	if (is_fallen_into(code, index))
		vec_push(list, index - 1);
	// An instruction that nothing leads to is a case of a switch whose table is unknown, or
	// else a handler.
	if (list->count == before && !(at->insn.traits & INSN_PADDING))
		add_jumps_to(values, code->count, list);
	values->steps += list->count - before;
	return list->count > before || at->insn.traits & INSN_PADDING;
}

static bool value_before(struct fixed_values *values, uint32_t index, uint8_t reg, unsigned pieces,
                         uint64_t *out);

// The immediate that is this operand, with the "lsl" that may follow it in *shift.
static bool shifted_immediate(const struct insn *insn, uint8_t operand, uint64_t *out,
                              unsigned *shift)
{
	if (operand >= insn->operand_count || insn->operands[operand].kind != OPERAND_IMMEDIATE)
		return false;
	*shift = operand + 1 < insn->operand_count ? insn->operands[operand + 1].value & 63 : 0;
	*out = (uint64_t)insn->operands[operand].value << *shift;
	return true;
}

static bool compute(struct fixed_values *values, uint32_t index, unsigned pieces, uint64_t *out)
{
	const struct insn *insn = &values->code->instructions[index].insn;
	const struct operand *source = &insn->operands[1];
	const char *name = insn->mnemonic;
	uint64_t number, old;
	unsigned shift;
	if (!strcmp(name, "adr") || !strcmp(name, "adrp")) {
		*out = (uint64_t)source->value;
		return true;
	}
	if (!strcmp(name, "mov") && source->kind == OPERAND_REGISTER)
		return value_before(values, index, source->reg, pieces, out);
	if (!strcmp(name, "mov") || !strcmp(name, "movz"))
		return shifted_immediate(insn, 1, out, &shift);
	if (!strcmp(name, "movk") && shifted_immediate(insn, 1, &number, &shift) &&
	    value_before(values, index, insn->operands[0].reg, pieces, &old)) {
		*out = (old & ~((uint64_t)PIECE_MASK << shift)) | number;
		return true;
	}
	if (!strcmp(name, "add") && shifted_immediate(insn, 2, &number, &shift) &&
	    value_before(values, index, source->reg, pieces, &old)) {
		*out = old + number;
		return true;
	}
	return false;
}

static bool value_written(struct fixed_values *values, uint32_t index, uint8_t reg, unsigned pieces,
                          uint64_t *out)
{
	const struct insn *insn = &values->code->instructions[index].insn;
	if (insn->operand_count < 2 || insn->operands[0].reg != reg ||
	    !compute(values, index, pieces, out))
		return false;
	if (insn->operands[0].size == sizeof(uint32_t))
		*out = (uint32_t)*out;
	return true;
}

static bool value_before(struct fixed_values *values, uint32_t index, uint8_t reg, unsigned pieces,
                         uint64_t *out)
{
	const struct disassembly *code = values->code;
	AUTO_VEC index_list pending = {0};
	if (reg >= REG_VECTOR || !pieces || !add_predecessors(values, index, &pending))
		return false;
	CLEANUP(id_map_deinit) struct id_map seen = {0};
	bool found = false;
	while (pending.count) {
		if (values->steps > (uint64_t)STEPS_PER_INSTRUCTION * code->count)
			return false;
		uint32_t at = pending.items[--pending.count], *visit = id_map_slot(&seen, at);
		if (*visit != NO_ID)
			continue;
		*visit = at;
		const struct insn *insn = &code->instructions[at].insn;
		// After a call, code reads only its results and what it is known to preserve.
		register_set results = insn->flow == FLOW_CALL ? isa_abi(code->arch)->results : 0;
		uint64_t value;
		if (!((insn->writes | results) & REG_BIT(reg))) {
			if (!add_predecessors(values, at, &pending))
				return false;
		} else if (value_written(values, at, reg, pieces - 1, &value) &&
		           (!found || value == *out)) {
			*out = value;
			found = true;
		} else {
			return false;
		}
	}
	return found;
}

bool fixed_value_before(struct fixed_values *values, uint32_t instruction, uint8_t reg,
                        uint64_t *out)
{
	if (values->code->arch != ARCH_ARM64)
		return false;
	if (!values->first_jump)
		index_jumps(values);
	return value_before(values, instruction, reg, MAX_PIECES, out);
}

uint32_t only_jump_to(struct fixed_values *values, uint32_t instruction)
{
	if (!values->first_jump)
		index_jumps(values);
	const uint32_t *first = &values->first_jump[instruction];
	return instruction && first[1] - first[0] == 1 && !is_fallen_into(values->code, instruction)
	               ? values->jumps[*first]
	               : NO_ID;
}

void fixed_values_deinit(struct fixed_values *values)
{
	free(values->first_jump);
	free(values->jumps);
}
