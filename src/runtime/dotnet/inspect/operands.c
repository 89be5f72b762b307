// Finds the numbers in one compilation, and reports each as a reference or as a plain constant.
#include "runtime/dotnet/inspect/inspection.h"

#include "base/text.h"
#include "runtime/dotnet/assigned_numbers.h"

enum {
	MIN_ADDRESS = 0x10000, // Linux maps nothing lower by default.
	MAX_CALL_SETUP = 5,
};

static const struct instruction *instruction_at(const struct inspection *inspection, uint32_t index)
{
	return &inspection->code->disassembly->instructions[index];
}

void report_meaning(struct inspection *inspection, uint32_t instruction, uint32_t operand,
                    struct meaning meaning)
{
	uint32_t offset = instruction_at(inspection, instruction)->offset;
	inspection->is_named[instruction] = true;
	if (meaning.kind != REFERENCE_STRING)
		facts_add_reference(inspection->facts,
		                    (struct reference){offset, meaning.kind, operand, meaning.name,
		                                       meaning.noun});
	else if (meaning.literal.data)
		facts_add_string(inspection->facts, offset, operand, meaning.literal.data,
		                 meaning.literal.size / 2, 2);
}

void report_constant(struct inspection *inspection, const struct constant *constant,
                     struct meaning meaning)
{
	for (const struct piece *piece = constant->pieces;
	     piece < constant->pieces + constant->piece_count; piece++)
		if (!inspection->is_named[piece->instruction])
			report_meaning(inspection, piece->instruction, piece->operand, meaning);
}

// The constant that an instruction has as an immediate, or completes in a register.
static bool constant_in(const struct inspection *inspection, uint32_t at, struct constant *out)
{
	const struct insn *insn = &instruction_at(inspection, at)->insn;
	if (trace_constant(&inspection->trace, trace_result(&inspection->trace, at), out))
		return out->pieces[out->piece_count - 1].instruction == at;
	for (uint32_t i = 0; i < insn->operand_count; i++) {
		if (insn->operands[i].kind == OPERAND_IMMEDIATE) {
			*out = (struct constant){(uint64_t)insn->operands[i].value, {{at, i}}, 1};
			return true;
		}
	}
	return false;
}

// Whether a comparison that is not equal leads straight to a call of that helper.
static bool guards_call(const struct inspection *inspection, uint32_t comparison,
                        const char *helper)
{
	uint32_t call =
		call_after_mismatch(inspection->code->disassembly, comparison, MAX_CALL_SETUP);
	return call != NO_ID && same_text(inspection->callees[call], helper);
}

// A frame that has a buffer is guarded by a number that is drawn once per process
// (coreclr/jit/gschecks.cpp, .NET 8 and 10). Gives 0 if this one is not.
static uint64_t find_stack_cookie(const struct inspection *inspection)
{
	const struct trace *trace = &inspection->trace;
	for (uint32_t i = 0; i < trace->code->count; i++) {
		const struct insn *insn = &instruction_at(inspection, i)->insn;
		if (strcmp(insn->mnemonic, "cmp") != 0 ||
		    !guards_call(inspection, i, "CORINFO_HELP_FAIL_FAST"))
			continue;
		struct constant cookie;
		if (constant_in(inspection, i, &cookie) ||
		    trace_constant(trace, trace_operand(trace, i, 1), &cookie) ||
		    trace_constant(trace, trace_operand(trace, i, 0), &cookie))
			return cookie.number;
	}
	return 0;
}

// False too if the process has ended, when nothing is mapped any more.
static bool points_nowhere(const struct inspection *inspection, uint64_t number)
{
	uint8_t byte;
	return !target_read(inspection->clr->target, number, &byte, 1) &&
	       target_read(inspection->clr->target, inspection->code->address, &byte, 1);
}

static bool is_own_code(const struct inspection *inspection, uint64_t address)
{
	return address - inspection->code->address < inspection->code->size;
}

static void name_constant(struct inspection *inspection, const struct constant *constant,
                          uint64_t cookie)
{
	struct meaning meaning;
	if (cookie && constant->number == cookie) {
		report_constant(inspection, constant,
		                (struct meaning){REFERENCE_RUNTIME, "stack cookie"});
	} else if (constant->number < MIN_ADDRESS || is_own_code(inspection, constant->number)) {
		return;
	} else if (points_nowhere(inspection, constant->number)) {
		for (uint32_t i = 0; i < constant->piece_count; i++) {
			uint32_t piece = constant->pieces[i].instruction;
			if (!inspection->is_named[piece])
				facts_add_plain_number(inspection->facts,
				                       instruction_at(inspection, piece)->offset);
			inspection->is_named[piece] = true;
		}
	} else if (meaning_of(inspection, constant->number, &meaning)) {
		report_constant(inspection, constant, meaning);
	} else {
		// The first pieces alone would pass for a plain number.
		for (uint32_t i = 0; i < constant->piece_count; i++)
			inspection->is_named[constant->pieces[i].instruction] = true;
	}
}

static void name_place(struct inspection *inspection, uint32_t at)
{
	struct place place;
	struct meaning meaning;
	if (!trace_place(&inspection->trace, at, &place) || !place.is_fixed ||
	    is_own_code(inspection, place.address.number))
		return;
	bool is_relative = !place.address.piece_count;
	if (is_relative && (guards_call(inspection, at, "CORINFO_HELP_POLL_GC") ||
	                    guards_call(inspection, at, "CORINFO_HELP_STOP_FOR_GC"))) {
		report_meaning(inspection, at, place.operand,
		               (struct meaning){REFERENCE_RUNTIME, "GC trap flag"});
		return;
	}
	if ((!is_relative && !place.offset) ||
	    !meaning_of(inspection, place.address.number, &meaning))
		return;
	if (is_relative)
		report_meaning(inspection, at, place.operand, meaning);
	else if (meaning.kind == REFERENCE_STATIC)
		report_meaning(inspection, at, BESIDE_OPERANDS, meaning);
}

void inspect_operands(struct inspection *inspection)
{
	uint64_t cookie = find_stack_cookie(inspection);
	// Backwards, so that a constant is met at its last piece.
	for (uint32_t i = inspection->code->disassembly->count; i-- > 0;) {
		struct constant constant;
		if (inspection->is_named[i])
			continue;
		name_place(inspection, i);
		if (constant_in(inspection, i, &constant))
			name_constant(inspection, &constant, cookie);
	}
}
