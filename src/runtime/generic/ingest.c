// Recognises the traces of LuaJIT, which by default announces no code. On x86-64 a trace begins by
// storing its number in the VM's state (emit_setvmstate in src/lj_emit_x86.h, and RID_DISPATCH in
// src/lj_target_x86.h, LuaJIT 2.1).
#include "ingest/rules.h"
#include "runtime/generic/generic.h"

#include <inttypes.h>

// The number that the instruction stores, or 0.
static uint32_t trace_stored_by(const struct insn *insn)
{
	// mov dword [DISPATCH + vmstate], number
	const struct operand *to = &insn->operands[0], *from = &insn->operands[1];
	bool is_store = !strcmp(insn->mnemonic, "mov") && to->kind == OPERAND_MEMORY &&
	                to->size == 4 && to->reg == REG_GENERAL + 14 && to->value < 0 &&
	                to->index == REG_NONE;
	return is_store && from->kind == OPERAND_IMMEDIATE && from->value > 0 &&
	                       from->value <= UINT16_MAX
	               ? (uint32_t)from->value
	               : 0;
}

static bool starts_trace(const struct insn *insn)
{
	return trace_stored_by(insn);
}

static struct function_name name_trace(const struct found_routine *routine, struct arena *arena)
{
	struct function_name name = {.module = routine->program, .runtime = &generic_runtime};
	struct insn insn;
	// A side trace may first restore some registers.
	for (size_t at = 0, count = 0; !routine->block_owner && !name.name && count < 8 &&
	                               code_decode(routine->code, at, &insn);
	     at += insn.size, count++)
		if (starts_trace(&insn))
			name.name = arena_printf(arena, "TRACE_%" PRIu32, trace_stored_by(&insn));
	return name;
}

const struct ingest_rules generic_ingest_rules = {
	.starts_routine = starts_trace,
	.name_routine = name_trace,
};
