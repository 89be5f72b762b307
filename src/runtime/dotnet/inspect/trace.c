#include "runtime/dotnet/inspect/trace.h"

void trace_init(struct trace *trace, const struct disassembly *code)
{
	*trace = (struct trace){.code = code};
	flow_graph_init(&trace->graph, code);
	strands_init(&trace->strands, &trace->graph, &trace->arena);
	values_init(&trace->values, &trace->strands, &trace->arena);
}

void trace_deinit(struct trace *trace)
{
	values_deinit(&trace->values);
	flow_graph_deinit(&trace->graph);
	arena_deinit(&trace->arena);
}

static const struct insn *insn_at(const struct trace *trace, uint32_t instruction)
{
	return &trace->code->instructions[instruction].insn;
}

static bool is(const struct insn *insn, const char *mnemonic)
{
	return !strcmp(insn->mnemonic, mnemonic);
}

uint32_t trace_maker(const struct trace *trace, uint32_t value)
{
	value = values_original(&trace->values, value);
	return value == NO_ID ? NO_ID : trace->values.items.items[value].instruction;
}

uint32_t trace_operand(const struct trace *trace, uint32_t instruction, uint32_t operand)
{
	const struct input *input =
		values_input(&trace->values, instruction, (uint8_t)(2 * operand));
	return input ? input->value : NO_ID;
}

uint32_t trace_result(const struct trace *trace, uint32_t instruction)
{
	return values_result(&trace->values, instruction, 0);
}

uint32_t trace_argument(const struct trace *trace, uint32_t call, uint8_t reg)
{
	uint32_t strand = trace->strands.strand_of[call];
	for (uint32_t place = strand == NO_ID ? 0 : trace->strands.place[call]; place-- > 0;) {
		uint32_t at = trace->strands.items[strand].members[place];
		if (insn_at(trace, at)->flow == FLOW_CALL)
			break;
		each_result(result, &trace->values, at)
			if (trace->values.items.items[result].location == reg)
				return result;
	}
	return NO_ID;
}

uint8_t argument_register(enum arch arch, unsigned index)
{
	static const uint8_t x86_64[] = {7, 6, 2, 1, 8, 9}; // rdi, rsi, rdx, rcx, r8 and r9
	if (arch == ARCH_ARM64)
		return index < MAX_ARGUMENT_REGISTERS ? (uint8_t)(REG_GENERAL + index) : REG_NONE;
	return index < COUNT_OF(x86_64) ? REG_GENERAL + x86_64[index] : REG_NONE;
}

uint32_t trace_nth_argument(const struct trace *trace, uint32_t call, unsigned index)
{
	return trace_argument(trace, call, argument_register(trace->code->arch, index));
}

static bool add_piece(struct constant *constant, uint32_t instruction, uint32_t operand)
{
	if (constant->piece_count == MAX_PIECES)
		return false;
	constant->pieces[constant->piece_count++] = (struct piece){instruction, operand};
	return true;
}

static bool evaluate(const struct trace *trace, uint32_t value, struct constant *out,
                     unsigned depth)
{
	uint32_t at = trace_maker(trace, value);
	if (at == NO_ID || depth == MAX_PIECES || insn_at(trace, at)->operand_count < 2)
		return false;
	const struct insn *insn = insn_at(trace, at);
	const struct operand *source = &insn->operands[1], *third = &insn->operands[2];
	bool is_offset = (is(insn, "add") || is(insn, "sub")) && insn->operand_count == 3 &&
	                 third->kind == OPERAND_IMMEDIATE;
	if (is_offset) {
		if (!evaluate(trace, trace_operand(trace, at, 1), out, depth + 1))
			return false;
		out->number += is(insn, "add") ? (uint64_t)third->value : -(uint64_t)third->value;
	} else if (is(insn, "movk")) {
		if (!evaluate(trace, trace_operand(trace, at, 0), out, depth + 1))
			return false;
		unsigned shift = insn->operand_count > 2 ? (unsigned)third->value & 63 : 0;
		out->number = (out->number & ~(0xffffULL << shift)) | (uint64_t)source->value
		                                                              << shift;
	} else if (is(insn, "lea") && source->reg == REG_PC) {
		out->number = insn->referenced;
	} else if ((is(insn, "mov") && source->kind == OPERAND_IMMEDIATE) || is(insn, "adr") ||
	           is(insn, "adrp")) {
		out->number = (uint64_t)source->value;
	} else {
		return false;
	}
	if (insn->operands[0].size == sizeof(uint32_t))
		out->number = (uint32_t)out->number;
	return add_piece(out, at, is_offset ? 2 : 1);
}

bool trace_constant(const struct trace *trace, uint32_t value, struct constant *out)
{
	*out = (struct constant){0};
	return evaluate(trace, value, out, 0);
}

bool trace_place(const struct trace *trace, uint32_t instruction, struct place *out)
{
	const struct insn *insn = insn_at(trace, instruction);
	for (uint32_t i = 0; i < insn->operand_count; i++) {
		const struct operand *operand = &insn->operands[i];
		if (operand->kind != OPERAND_MEMORY || operand->index != REG_NONE)
			continue;
		*out = (struct place){i, NO_ID, operand->value};
		if (operand->reg == REG_PC) {
			out->is_fixed = true;
			out->address.number = insn->referenced;
			return true;
		}
		out->base = values_original(&trace->values, trace_operand(trace, instruction, i));
		out->is_fixed = trace_constant(trace, out->base, &out->address);
		out->address.number += (uint64_t)operand->value;
		return true;
	}
	return false;
}

bool trace_load(const struct trace *trace, uint32_t value, struct place *out)
{
	uint32_t at = trace_maker(trace, value);
	if (at == NO_ID || !(insn_at(trace, at)->traits & INSN_LOAD))
		return false;
	const struct insn *insn = insn_at(trace, at);
	if (!(is(insn, "mov") || is(insn, "ldr") || is(insn, "ldp")) ||
	    !trace_place(trace, at, out))
		return false;
	if (is(insn, "ldp") && values_original(&trace->values, value) != trace_result(trace, at)) {
		out->offset += (int64_t)sizeof(uint64_t);
		out->address.number += sizeof(uint64_t);
	}
	return true;
}

bool trace_destination_cell(const struct trace *trace, uint32_t call, struct place *out)
{
	return trace_place(trace, call, out) ||
	       trace_load(trace, trace_operand(trace, call, 0), out);
}
