// The patterns in HotSpot's machine code that flow analysis must know: calls that never return, and
// the stubs and filler around a method.
#include "code/idioms.h"
#include "code/scan/throws.h"
#include "isa/isa.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/roles.h"

enum {
	X86_RBX = REG_GENERAL + 3,
	X86_RSI = REG_GENERAL + 6,
	X86_JMP = 0xe9,
	X86_JMP_SIZE = 5,
	X86_MOVABS_SIZE = 10,
	X86_HLT = 0xf4,
	ARM64_X1 = REG_GENERAL + 1,
	ARM64_INSN_SIZE = 4,
	ARM64_STUB_SIZE = 8 * ARM64_INSN_SIZE,
	ARM64_TRAMPOLINE_SIZE = 2 * ARM64_INSN_SIZE + 8,
	MAX_ENTRY_OFFSET = 128,
};

static const char *const never_return[] = {
	"*UncommonTrapBlob*",
	"*uncommon_trap*",
	"*DeoptimizationBlob*",
	"*ExceptionBlob*",
	"*_rethrow_Java*",
	"C2 Runtime rethrow*",
	"C2 Runtime athrow*",
	"_athrow_Java",
	"C1 Runtime throw_*",
	"C1 Runtime unwind_exception*",
	"C1 Runtime handle_exception*",
	"C1 Runtime predicate_failed_trap*",
	"C1 Runtime deoptimize*",
	"Shared Runtime throw_*",
	"throw_*_exception*",
	"*throw_range_check_failed*",
	"throw_incompatible_class_change_error*",
	"unwind_exception*",
	"handle_exception*",
	"predicate_failed_trap*",
	"deoptimize Runtime1 stub",
	"*forward exception*",
	"*forward_exception*",
	"MacroAssembler::debug64",
	NULL,
};

// An uncommon trap is passed its reason and action as a small negative number (make_trap_request in
// share/runtime/deoptimization.hpp, JDK 17).
static bool is_uncommon_trap(const struct stop_search *search, uint32_t call, uint32_t next)
{
	const struct disassembly *code = search->code;
	if (!call_is_nameless(&code->instructions[call]))
		return false;
	uint8_t argument = code->arch == ARCH_ARM64 ? ARM64_X1 : X86_RSI;
	for (uint32_t i = call; i > 0 && !search->is_target[i]; i--) {
		const struct insn *insn = &code->instructions[i - 1].insn;
		if (insn->flow != FLOW_NEXT)
			break;
		if (!(insn->writes & REG_BIT(argument)))
			continue;
		const struct operand *value = &insn->operands[1];
		return !strcmp(insn->mnemonic, "mov") && value->kind == OPERAND_IMMEDIATE &&
		       value->value <= -8 && value->value > -1024;
	}
	return false;
}

// A method ends with a stub for each static call, which is patched while the callee is interpreted:
// a move of the callee's Method to rbx, and a jump that leads to itself until then
// (emit_to_interp_stub in cpu/x86/compiledIC_x86.cpp, JDK 17 and 25).
static bool is_call_stub(const struct disassembly *code, const struct block *block)
{
	if (code->arch != ARCH_X86_64 || block->count > 2 || block->first + 1 == code->count)
		return false;
	const struct instruction *move = &code->instructions[block->first], *jump = move + 1;
	return !strcmp(move->insn.mnemonic, "mov") &&
	       move->insn.operands[0].kind == OPERAND_REGISTER &&
	       move->insn.operands[0].reg == X86_RBX &&
	       move->insn.operands[1].kind == OPERAND_IMMEDIATE && jump->insn.flow == FLOW_JUMP &&
	       (jump->jump == NO_ID || jump->jump == block->first + 1);
}

// The size of such a stub in bytes not yet decoded, or 0. On arm64 it begins with isb.
static uint32_t call_stub_size(const struct code_gap *gap)
{
	const struct insn *first = gap->first;
	if (gap->code->arch == ARCH_X86_64) {
		bool is_stub = first->size == X86_MOVABS_SIZE &&
		               first->operands[0].reg == X86_RBX &&
		               gap->size >= X86_MOVABS_SIZE + X86_JMP_SIZE &&
		               gap->bytes[X86_MOVABS_SIZE] == X86_JMP;
		return is_stub ? X86_MOVABS_SIZE + X86_JMP_SIZE : 0;
	}
	struct insn last;
	bool is_stub = !strcmp(first->mnemonic, "isb") && gap->size >= ARM64_STUB_SIZE &&
	               isa_decode(ARCH_ARM64, gap->bytes + ARM64_STUB_SIZE - ARM64_INSN_SIZE,
	                          ARM64_INSN_SIZE, 0, SYNTAX_INTEL, &last, NULL) &&
	               last.flow == FLOW_JUMP;
	return is_stub ? ARM64_STUB_SIZE : 0;
}

// On arm64 a call whose callee may be out of reach has a trampoline after the method's code: two
// instructions and the callee's address (emit_trampoline_stub in
// cpu/aarch64/macroAssembler_aarch64.cpp, JDK 17).
static bool is_trampoline(const struct code_gap *gap)
{
	static const uint8_t load_and_jump[] = {0x48, 0x00, 0x00, 0x58, // ldr x8, .+8
	                                        0x00, 0x01, 0x1f, 0xd6}; // br x8
	return gap->code->arch == ARCH_ARM64 && gap->size >= ARM64_TRAMPOLINE_SIZE &&
	       !memcmp(gap->bytes, load_and_jump, sizeof(load_and_jump));
}

// HotSpot retires a method by writing a five-byte jump over its first instruction. That instruction
// was a seven-byte stack probe or subtraction, so the last two bytes of its constant remain.
static bool is_rest_of_overwritten_entry(const struct code_gap *gap)
{
	if (!gap->before || gap->before->size != X86_JMP_SIZE || gap->offset > MAX_ENTRY_OFFSET ||
	    gap->code->size - gap->offset < 2)
		return false;
	const uint8_t *rest = gap->bytes;
	bool follows_jump = rest[-X86_JMP_SIZE] == X86_JMP &&
	                    (gap->code->address + gap->offset - X86_JMP_SIZE) % 8 == 0;
	return follows_jump && ((rest[0] >= 0xfc && rest[1] == 0xff) || (!rest[0] && !rest[1]));
}

static uint64_t data_size(const struct code_gap *gap)
{
	if (gap->code->arch == ARCH_X86_64 && is_rest_of_overwritten_entry(gap))
		return 2;
	// hlt is filler, except after a call, where it shows that the call does not return.
	if (gap->code->arch == ARCH_X86_64 && *gap->bytes == X86_HLT)
		return !gap->before || gap->before->flow != FLOW_CALL;
	// MacroAssembler::stop follows its trap with the address of a message (JDK 17, arm64).
	if (gap->before && !strcmp(gap->before->mnemonic, "dcps1"))
		return sizeof(uint64_t);
	if (is_trampoline(gap))
		return ARM64_TRAMPOLINE_SIZE;
	return gap->first ? call_stub_size(gap) : 0;
}

const struct code_idioms hotspot_code_idioms = {
	.never_return = never_return,
	.call_deoptimizes = is_uncommon_trap,
	.find_roles = hotspot_find_roles,
	.data_size = data_size,
	.is_call_stub = is_call_stub,
	.has_unverified_entry = true,
};
