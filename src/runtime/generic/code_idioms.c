// Recognises the side exits of LuaJIT's traces, which are its guards.
#include "code/idioms.h"
#include "isa/isa.h"
#include "runtime/generic/generic.h"

// On arm64 a trace is followed by `str lr, [sp]; bl lj_vm_exit_handler; mov w0, #trace`, and then
// by one call of that sequence for each side exit (asm_exitstub_setup in src/lj_asm_arm64.h,
// LuaJIT 2.1). If the handler is out of reach of `bl`, it is called with `ldr lr, ...; blr lr`.
static bool starts_exit_sequence(const struct disassembly *code, uint32_t index)
{
	if (index == NO_ID || index + 2 >= code->count)
		return false;
	const struct abi *abi = isa_abi(code->arch);
	const struct insn *save = &code->instructions[index].insn;
	const struct operand *slot = &save->operands[1];
	const struct insn *next = &code->instructions[index + 1].insn;
	if (!strcmp(next->mnemonic, "ldr") && next->operands[0].reg == abi->link_register)
		next = &code->instructions[index + 2].insn;
	return !strcmp(save->mnemonic, "str") && save->operands[0].reg == abi->link_register &&
	       slot->reg == abi->stack_pointer && !slot->value && slot->index == REG_NONE &&
	       next->flow == FLOW_CALL;
}

static bool is_side_exit(const struct stop_search *search, uint32_t call, uint32_t next)
{
	const struct disassembly *code = search->code;
	const struct insn *insn = &code->instructions[call].insn;
	uint64_t offset = insn->target - code->address;
	return code->arch == ARCH_ARM64 && insn->has_target && offset < code->size &&
	       offset < code->instructions[call].offset &&
	       starts_exit_sequence(code, disassembly_find(code, (uint32_t)offset));
}

const struct code_idioms generic_code_idioms = {
	.call_deoptimizes = is_side_exit,
};
