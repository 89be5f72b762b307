// The code that HotSpot generates besides methods and the interpreter. See
// sharedRuntime_x86_64.cpp, stubGenerator_x86_64.cpp and their counterparts for arm64.
#include "base/text.h"
#include "model/names/symbol_name.h"
#include "runtime/hotspot/frames/frames.h"
#include "unwind/code_rule.h"

enum {
	MAX_STEPS = 256,
	X86_SENDER_SP = 13,
	FIRST_WITH_SENDER_SP_IN_X19 = 20, // On arm64. Before that it is in x13, as on x86-64.
};

static const struct frame_rule unknown = {.kind = FRAME_UNKNOWN};

static bool is_dispatch_stub(const char *name)
{
	static const char *const prefixes[] = {"vtable stub", "itable stub", "vtable chunks",
	                                       "InlineCacheBuffer", NULL};
	return after_any_prefix(name, prefixes);
}

static bool is_deoptimizer(const char *name)
{
	return !strcmp(name, "DeoptimizationBlob") || !strcmp(name, "UncommonTrapBlob");
}

// These stubs are entered with no return address on the stack, or swap the stack's frames.
static bool changes_frames(const char *name)
{
	return is_deoptimizer(name) || !strcmp(name, "SafepointBlob") ||
	       strstr(name, "ExceptionBlob") || strstr(name, "unwind_exception") ||
	       strstr(name, "forward_exception") || strstr(name, "forward exception") ||
	       starts_with(name, "Cont ") || starts_with(name, "cont_");
}

bool is_stub_name(const char *name)
{
	static const char *const prefixes[] = {"I2C/C2I adapters", "_linkTo", "_invokeBasic", NULL};
	return is_dispatch_stub(name) || is_deoptimizer(name) || !strcmp(name, "SafepointBlob") ||
	       !strcmp(name, "ExceptionBlob") || after_any_prefix(name, prefixes);
}

// The adapter for calls from the interpreter comes first, and ends at the first indirect jump.
static bool is_in_i2c_adapter(const struct frame_site *site)
{
	struct insn insn;
	for (size_t at = 0; at < site->pc - site->code.address; at += insn.size)
		if (!code_decode(site->code, at, &insn) ||
		    (insn.flow == FLOW_JUMP && !insn.has_target))
			return false;
	return true;
}

// Follows the code to the jump by which it ends. Each forward branch passes a slow path.
static bool run_to_last_jump(const struct frame_site *site, struct machine *machine,
                             struct insn *jump)
{
	machine_init(machine, site->code.arch);
	size_t at = site->pc - site->code.address;
	for (int steps = 0; steps < MAX_STEPS && code_decode(site->code, at, jump); steps++) {
		size_t target = jump->target - site->code.address;
		bool goes_ahead = jump->has_target && target > at && target < site->code.size;
		if (jump->flow == FLOW_JUMP && !goes_ahead)
			return true;
		if (jump->flow != FLOW_NEXT && jump->flow != FLOW_BRANCH && jump->flow != FLOW_JUMP)
			return false;
		machine_run(machine, jump);
		at = goes_ahead ? target : at + jump->size;
	}
	return false;
}

// An adapter moves the arguments, and the return address with them.
static struct frame_rule adapter_rule(const struct jvm_frames *jvm, const struct frame_site *site)
{
	enum arch arch = site->code.arch;
	const struct abi *abi = isa_abi(arch);
	struct machine machine;
	struct insn jump;
	if (!site->is_interrupted) {
		// It calls the runtime to relink its caller: see patch_callers_callsite.
		if (arch == ARCH_ARM64)
			return frame_rule_for_record(arch, abi->frame_pointer, 0);
		machine_init(&machine, arch);
		machine.registers[abi->stack_pointer] = register_plus(X86_SENDER_SP, 0);
		return rule_when_leaving(&machine);
	}
	if (!site->symbol || !run_to_last_jump(site, &machine, &jump))
		return unknown;
	if (jump.has_target)
		return rule_when_leaving(&machine);
	struct frame_value top = machine.registers[abi->stack_pointer];
	struct frame_rule rule = frameless_rule(arch);
	rule.return_address = arch == ARCH_ARM64 ? machine.registers[abi->link_register]
	                                         : machine_load(&machine, top, 0);
	if (is_in_i2c_adapter(site)) // An interpreted caller is found by its frame pointer alone.
		rule.cfa = register_plus(abi->stack_pointer, 0);
	else if (arch == ARCH_X86_64 || (jvm && jvm->vm.version < FIRST_WITH_SENDER_SP_IN_X19))
		rule.cfa = machine.registers[X86_SENDER_SP];
	else if (jvm)
		rule.cfa = machine.registers[19];
	else
		return unknown;
	return rule;
}

// A deoptimiser's last call fills in interpreter frames, which hold stale words until then.
static bool is_at_last_call(const struct frame_site *site)
{
	struct insn insn;
	size_t at = site->pc - site->code.address;
	for (; code_decode(site->code, at, &insn) && insn.flow != FLOW_RETURN; at += insn.size)
		if (insn.flow == FLOW_CALL || insn.flow == FLOW_BRANCH)
			return false;
	return true;
}

struct frame_rule stub_frame_rule(const struct jvm_frames *jvm, const struct frame_site *site,
                                  const char *name, const struct code_blob *blob)
{
	enum arch arch = site->code.arch;
	if (is_dispatch_stub(name))
		return site->is_interrupted ? frameless_rule(arch) : unknown;
	// A virtual thread's older frames stay in the heap, behind a return to the stub that
	// follows this one. See generate_cont_returnBarrier in cpu/x86/stubGenerator_x86_64.cpp,
	// JDK 25.
	if (!site->is_interrupted && changes_frames(name) &&
	    site->pc == site->code.address + site->code.size)
		return (struct frame_rule){FRAME_DIVERTED, .return_address.base = BASE_UNKNOWN};
	if (!site->code.bytes || !code_can_decode(arch))
		return unknown;
	if (starts_with(name, "I2C/C2I adapters"))
		return adapter_rule(jvm, site);
	if (site->is_interrupted ? changes_frames(name)
	                         : is_deoptimizer(name) && is_at_last_call(site))
		return unknown;
	// This is how the JVM itself steps over a stub that has called it.
	if (!site->is_interrupted && blob && blob->frame_size > 0) {
		struct frame_rule rule = frame_rule_for_record(arch, isa_abi(arch)->stack_pointer,
		                                               blob->frame_size - 2L * STACK_WORD);
		rule.cfa_is_inexact = false;
		return rule;
	}
	if (!strcmp(name, "SafepointBlob") || !strcmp(name, "DeoptimizationBlob"))
		return frame_rule_for_record(arch, isa_abi(arch)->frame_pointer, 0);
	if (changes_frames(name) && !is_deoptimizer(name))
		return unknown;
	// The entries for method handles take an argument off the stack, and jump on.
	bool only_jumps = starts_with(name, "_linkTo") || !strcmp(name, "_invokeBasic");
	return code_rule_at(
		site, (struct code_habits){.is_stub = only_jumps, .lacks_frame_pointer = true});
}
