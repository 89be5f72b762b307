// The habits of V8's compilers in machine code. The files named here are those of V8 11.6.
#include "code/idioms.h"
#include "isa/isa.h"
#include "runtime/v8/registers.h"
#include "runtime/v8/roles.h"
#include "runtime/v8/v8.h"

enum {
	MAX_PROLOGUE = 40, // Instructions.
	ARM64_INSN_SIZE = 4,
};

static const char *const never_return[] = {
	"*DeoptimizationEntry_*",
	"Builtin:Abort",
	"Builtins_Abort",
	"Builtin:Throw*",
	"Builtins_Throw*",
	"*ThrowWasmTrap*",
	"Runtime::Throw*",
	"Runtime::ReThrow*",
	"Runtime::Abort",
	"V8_Fatal",
	"node::Abort",
	"node::Assert",
	NULL,
};

static bool may_be_deopt_exit(const struct disassembly *code, uint32_t index)
{
	const struct insn *call = &code->instructions[index].insn;
	if (code->arch == ARCH_ARM64)
		return !strcmp(call->mnemonic, "bl");
	return call->operands[0].kind == OPERAND_MEMORY && call->operands[0].reg == V8_X86_ROOT;
}

// A compilation ends with a row of calls, one for each place where it can deoptimise
// (AssembleDeoptimizerCall in src/compiler/backend/code-generator.cc, and CallForDeoptimization in
// src/codegen/ARCH/macro-assembler-ARCH.cc).
static bool call_deoptimizes(const struct stop_search *search, uint32_t call, uint32_t next)
{
	return search->stops[next] && may_be_deopt_exit(search->code, next) &&
	       may_be_deopt_exit(search->code, call);
}

// The slow path of the stack check in the prologue, or NO_ID.
static uint32_t find_stack_check_path(const struct disassembly *code)
{
	register_set stack_pointer = REG_BIT(isa_abi(code->arch)->stack_pointer);
	for (uint32_t i = 1; i < MIN_OF(code->count, MAX_PROLOGUE); i++) {
		const struct instruction *branch = &code->instructions[i];
		const struct insn *compare = &branch[-1].insn;
		if (branch->insn.flow == FLOW_BRANCH && !strcmp(compare->mnemonic, "cmp") &&
		    compare->reads & stack_pointer)
			return branch->insn.condition == COND_BELOW_OR_EQUAL ? branch->jump : NO_ID;
	}
	return NO_ID;
}

// After a call that throws, older TurboFan goes on to an empty last block, whose address is that of
// the first slow path. That leads back to the start, and would make a loop of the whole function.
static void find_throws(const struct stop_search *search)
{
	uint32_t path = find_stack_check_path(search->code);
	for (uint32_t i = 1; path != NO_ID && i < search->code->count; i++) {
		const struct instruction *next = &search->code->instructions[i];
		bool jumps_there =
			next->insn.flow == FLOW_JUMP && next->jump == path && !search->is_target[i];
		if (next[-1].insn.flow == FLOW_CALL && (i == path || jumps_there))
			search->stops[i - 1] = true;
	}
}

// On arm64 a constant pool opens with a load into xzr, whose distance is the pool's size
// (ConstantPool::EmitPrologue in src/codegen/arm64/assembler-arm64.cc).
static uint64_t constant_pool_size(const struct code_gap *gap)
{
	const struct insn *marker = gap->first;
	if (!marker || strcmp(marker->mnemonic, "ldr") != 0 ||
	    marker->operands[0].reg != REG_ZERO || marker->operands[1].kind != OPERAND_ADDRESS)
		return 0;
	uint64_t size = (uint64_t)marker->operands[1].value - (gap->code->address + gap->offset);
	return size < gap->code->size ? size + ARM64_INSN_SIZE : 0;
}

const struct code_idioms v8_code_idioms = {
	.never_return = never_return,
	.call_deoptimizes = call_deoptimizes,
	.find_throws = find_throws,
	.find_roles = v8_find_roles,
	.data_size = constant_pool_size,
	.constructor_stub = "JSConstructStubGeneric",
	.tables_follow_code = true,
	.frame_is_inherited = true,
	// A known function is called through its object. Calls that vary go through built-ins.
	.register_calls_are_fixed = true,
	.inlined_lines_lose_file = true, // Observed in Node 20's jitdump.
};
