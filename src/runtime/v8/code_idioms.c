// The patterns in V8's machine code that flow analysis must know: deoptimisation exits, constant
// pools and small integers. The files named here are those of V8 11.6.
#include "base/text.h"
#include "code/idioms.h"
#include "code/scan/constants.h"
#include "isa/isa.h"
#include "runtime/v8/registers.h"
#include "runtime/v8/roles.h"
#include "runtime/v8/v8.h"

enum {
	MAX_PROLOGUE = 40, // Instructions.
	ARM64_INSN_SIZE = 4,
	MAX_STEPS_TO_USE = 16,
	// The upper half of a double that lies within this limit stands for less than 1e-150.
	SMI_LIMIT = 1 << 29,
	MINUS_INFINITY = -(1 << 20),
	MINUS_NAN = -(1 << 19),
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

// Whether the loaded register is first stored, compared or passed on, rather than computed with.
static bool is_used_whole(const struct disassembly *code, const struct instruction *load)
{
	static const char *const uses[] = {"mov", "cmov", "push", "cmp", "st", "csel", NULL};
	const struct instruction *end = code->instructions + code->count;
	for (const struct instruction *at = load + 1; at < end && at < load + MAX_STEPS_TO_USE;
	     at++) {
		const struct insn *insn = &at->insn;
		if (insn->flow != FLOW_NEXT && insn->flow != FLOW_BRANCH)
			break;
		if (insn->reads & load->insn.writes)
			return !insn->vector_bytes && strcmp(insn->mnemonic, "movk") != 0 &&
			       after_any_prefix(insn->mnemonic, uses);
	}
	return true;
}

// A small integer, or Smi, is in the upper half of its word (SmiTagging<8> in
// include/v8-internal.h, V8 11.3 to 14.6). Only code that the inspector has read is sure to be
// JavaScript's, in a build without pointer compression.
static bool small_integer(const struct disassembly *code, const struct instruction *load,
                          int64_t *number)
{
	static const char *const loads[] = {"mov", "ldr", NULL};
	if (!load->has_plain_number)
		return false;
	const struct operand *source = &load->insn.operands[1];
	int64_t word = source->kind == OPERAND_IMMEDIATE ? source->value : 0;
	uint8_t bytes[MAX_CONSTANT_SIZE];
	if (load->constant && constant_decode(load->constant, bytes) == sizeof word)
		memcpy(&word, bytes, sizeof word);
	int64_t upper = word >> 32;
	if (!upper || (uint32_t)word || load->insn.vector_bytes ||
	    !after_any_prefix(load->insn.mnemonic, loads) || llabs(upper) >= SMI_LIMIT ||
	    upper == MINUS_INFINITY || upper == MINUS_NAN || !is_used_whole(code, load))
		return false;
	*number = upper;
	return true;
}

const struct code_idioms v8_code_idioms = {
	.tagged_integer = small_integer,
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
