// The template interpreter keeps a frame pointer. It extends its caller's frame by the method's
// local variables, so the caller's own stack pointer, the "sender sp", is saved just below the
// frame record. See frame_x86.hpp, generate_fixed_frame in templateInterpreterGenerator_x86.cpp,
// and remove_activation in interp_masm_x86.cpp, all under cpu/x86.
//
// Each of the interpreter's routines, which HotSpot calls codelets, has a symbol of its own, except
// in an import whose JVM ran without our agent.
#include "base/text.h"
#include "runtime/hotspot/frames/frames.h"
#include "unwind/code_rule.h"

enum {
	MAX_LEAVING_STEPS = 16,
	X86_SENDER_SP = 13,
	// How far the start of a method's entry lies before the frame is made, and the last
	// instruction of a return after the frame is gone.
	X86_ENTRY_REACH = 256,
	X86_RETURN_REACH = 48,
	ARM64_STOP_DATA = 8, // MacroAssembler::stop is `dcps1`, and then the address of a message.
};

struct position {
	enum interpreter_phase phase;
	bool has_record; // While entering: the frame pointer has been set.
	uint8_t sender_sp; // While entering: the register that holds it, or REG_NONE.
};

bool is_interpreter_name(const char *name)
{
	return name && (!strcmp(name, "Interpreter") || starts_with(name, "Interpreter: "));
}

// `push r13` on x86-64; `stp xzr, REGISTER, [sp, ...]` on arm64.
static uint8_t saved_sender_sp(const struct insn *insn)
{
	if (!strcmp(insn->mnemonic, "push"))
		return insn->operands[0].reg;
	return !strcmp(insn->mnemonic, "stp") && insn->operands[0].reg == REG_ZERO
	               ? insn->operands[1].reg
	               : REG_NONE;
}

// Whether it loads the frame pointer from the stack, as opposed to pointing it at a new frame.
static bool restores_frame_pointer(const struct insn *insn)
{
	return insn->traits & INSN_LOAD || !strcmp(insn->mnemonic, "leave");
}

// Reads the codelet from its start. The entries of intrinsics, such as Math.sqrt, make no frame.
static struct position position_in_codelet(const struct frame_site *site)
{
	const struct abi *abi = isa_abi(site->code.arch);
	bool is_entry = strstr(site->symbol, "method entry point");
	struct position now = {is_entry ? PHASE_ENTERING : PHASE_RUNNING, false, REG_NONE};
	struct position found = {.phase = PHASE_UNKNOWN};
	size_t offset = site->pc - site->code.address;
	struct insn insn;
	for (size_t at = 0; at <= offset || now.phase == PHASE_ENTERING; at += insn.size) {
		found = at == offset ? now : found;
		if (!code_decode(site->code, at, &insn))
			break;
		if (!strcmp(insn.mnemonic, "dcps1"))
			at += ARM64_STOP_DATA;
		bool sets_fp = insn.flow == FLOW_NEXT && insn.writes & REG_BIT(abi->frame_pointer);
		if (now.phase == PHASE_ENTERING) {
			if (now.has_record && saved_sender_sp(&insn) != REG_NONE) {
				now.phase = PHASE_RUNNING;
				found.sender_sp = saved_sender_sp(&insn);
			}
			now.has_record |= sets_fp;
		} else if (sets_fp && restores_frame_pointer(&insn)) {
			now.phase = PHASE_LEAVING;
		} else if (insn.flow == FLOW_RETURN ||
		           (insn.flow == FLOW_JUMP && !insn.has_target)) {
			now.phase = PHASE_RUNNING;
		}
	}
	return found;
}

static bool has_bytes_near(const struct frame_site *site, size_t before, size_t after,
                           const char *pattern)
{
	size_t offset = site->pc - site->code.address, start = offset - MIN_OF(offset, before);
	size_t end = MIN_OF(offset + after, site->code.size);
	return start < end &&
	       memmem(site->code.bytes + start, end - start, pattern, strlen(pattern));
}

// Without the codelets' bounds, the frame's state cannot be told near an entry or a return.
static bool is_surely_running(const struct frame_site *site)
{
	// push rbp; mov rbp, rsp; push r13. Then leave, and a pop of the return address.
	return site->code.arch == ARCH_X86_64 &&
	       !has_bytes_near(site, 5, X86_ENTRY_REACH, "\x55\x48\x8b\xec\x41\x55") &&
	       !has_bytes_near(site, X86_RETURN_REACH, 2, "\xc9\x41\x5d") &&
	       !has_bytes_near(site, X86_RETURN_REACH, 1, "\xc9\x5f");
}

static struct position position_of(const struct frame_site *site)
{
	bool is_codelet = site->symbol && site->code.size <= MAX_CODELET_SIZE;
	// Every call of a Java method returns to one of the codelets that have this name.
	bool is_return_entry = is_codelet && (!strcmp(site->symbol, "Interpreter") ||
	                                      ends_with(site->symbol, " entry points"));
	if (is_return_entry || (!is_codelet && !site->is_interrupted))
		return (struct position){PHASE_RUNNING};
	if (!site->code.bytes || !code_can_decode(site->code.arch))
		return (struct position){PHASE_UNKNOWN};
	if (is_codelet)
		return position_in_codelet(site);
	return (struct position){site->symbol && is_surely_running(site) ? PHASE_RUNNING
	                                                                 : PHASE_UNKNOWN};
}

enum interpreter_phase interpreter_phase_at(const struct frame_site *site)
{
	return position_of(site).phase;
}

static struct frame_rule rule_when_entering(const struct frame_site *site, struct position position)
{
	enum arch arch = site->code.arch;
	bool is_intrinsic = position.sender_sp == REG_NONE;
	struct frame_rule rule;
	if (position.has_record && !is_intrinsic)
		rule = frame_rule_for_record(arch, isa_abi(arch)->frame_pointer, 0);
	else if (arch == ARCH_ARM64 && !is_intrinsic)
		rule = frameless_rule(arch);
	else
		rule = code_rule_at(site, (struct code_habits){.lacks_frame_pointer = true});
	if (site->is_interrupted && (!is_intrinsic || arch == ARCH_X86_64)) {
		rule.cfa = register_plus(is_intrinsic ? X86_SENDER_SP : position.sender_sp, 0);
		rule.cfa_is_inexact = false;
	}
	return rule;
}

// A return pops the return address into a register, restores the sender sp, and jumps.
static struct frame_rule rule_when_returning(const struct frame_site *site)
{
	struct machine machine;
	machine_init(&machine, site->code.arch);
	size_t at = site->pc - site->code.address;
	struct insn insn;
	for (int steps = 0; site->is_interrupted && steps < MAX_LEAVING_STEPS &&
	                    code_decode(site->code, at, &insn) && insn.flow != FLOW_CALL;
	     steps++, at += insn.size) {
		if (insn.flow == FLOW_RETURN)
			return rule_when_leaving(&machine);
		if (insn.flow == FLOW_JUMP) {
			const struct operand *to = &insn.operands[0];
			// The jump to an exception's handler goes through rbx, and is no return.
			if (to->kind != OPERAND_REGISTER || to->reg == 3 ||
			    machine.arch != ARCH_X86_64)
				break;
			struct frame_rule rule = rule_when_leaving(&machine);
			rule.cfa.offset -= STACK_WORD;
			rule.return_address = machine.registers[to->reg];
			return rule;
		}
		// arm64 aligns the sender sp as it restores it, which changes nothing for a
		// compiled caller. An interpreted one is found by its frame pointer.
		if (machine.arch == ARCH_ARM64 && !strcmp(insn.mnemonic, "and")) {
			strcpy(insn.mnemonic, "mov");
			insn.operand_count = 2;
		}
		machine_run(&machine, &insn);
	}
	return (struct frame_rule){.kind = FRAME_UNKNOWN};
}

struct frame_rule interpreter_frame_rule(const struct frame_site *site)
{
	struct position position = position_of(site);
	unsigned fp = isa_abi(site->code.arch)->frame_pointer;
	struct frame_rule rule = {.kind = FRAME_UNKNOWN};
	if (position.phase == PHASE_ENTERING) {
		rule = rule_when_entering(site, position);
	} else if (position.phase == PHASE_LEAVING) {
		rule = rule_when_returning(site);
	} else if (position.phase == PHASE_RUNNING) {
		rule = frame_rule_for_record(site->code.arch, fp, 0);
		rule.cfa = saved_at(fp, -STACK_WORD);
		rule.cfa_is_inexact = false;
	}
	return rule;
}
