// A compiled frame has a fixed size, and ends in the caller's frame pointer and the return address.
// The frame pointer itself is an ordinary register to the compilers.
//
// The stack pointer is elsewhere in prologues, in epilogues, and where a collector's barrier saves
// registers around a call. C2's intrinsics, such as String.compareTo, also push values. So we
// follow the code until it returns, or until the stack pointer has come to rest, and work back from
// there.
#include "runtime/hotspot/frames/frames.h"

#include "unwind/code_rule.h"

enum {
	// After this many instructions that leave the stack alone, the frame is taken to be whole.
	QUIET_STEPS = 10,
	QUIET_STEPS_IN_INTRINSIC = 160,
	MAX_STEPS = 320,
	MAX_PROLOGUE_STEPS = 64,
	RECORD_SIZE = 2 * STACK_WORD,
	// The handlers for exceptions and deoptimisation end a method. They jump to the runtime
	// with the frame still there, which no other code does.
	HANDLERS_SIZE = 32,
	X86_MOVE_SIZE = 10,
};

static bool is_known(struct frame_value value)
{
	return value.base < FRAME_REGISTERS;
}

static struct frame_rule rule_from(enum arch arch, struct frame_value cfa,
                                   struct frame_value return_address, struct frame_value caller_fp)
{
	if (!is_known(cfa) || !is_known(return_address))
		return (struct frame_rule){.kind = FRAME_UNKNOWN};
	struct frame_rule rule = {
		.kind = FRAME_ORDINARY, .cfa = cfa, .return_address = return_address};
	if (is_known(caller_fp))
		frame_rule_restore(&rule, isa_abi(arch)->frame_pointer, caller_fp);
	return rule;
}

struct frame_rule rule_when_leaving(const struct machine *machine)
{
	const struct abi *abi = isa_abi(machine->arch);
	struct frame_value sp = machine->registers[abi->stack_pointer];
	struct frame_value fp = machine->registers[abi->frame_pointer];
	if (abi->link_register != REG_NONE)
		return rule_from(machine->arch, sp, machine->registers[abi->link_register], fp);
	return rule_from(machine->arch, register_plus(sp.base, sp.offset + STACK_WORD),
	                 machine_load(machine, sp, 0), fp);
}

struct frame_rule frameless_rule(enum arch arch)
{
	struct machine machine;
	machine_init(&machine, arch);
	return rule_when_leaving(&machine);
}

static struct frame_rule rule_in_body(const struct machine *machine, int64_t frame_size)
{
	struct frame_value sp = machine->registers[isa_abi(machine->arch)->stack_pointer];
	return rule_from(machine->arch, register_plus(sp.base, sp.offset + frame_size),
	                 machine_load(machine, sp, frame_size - STACK_WORD),
	                 machine_load(machine, sp, frame_size - RECORD_SIZE));
}

struct lookahead {
	const struct frame_site *site;
	const struct abi *abi;
	int64_t frame_size;
	struct machine machine;
	bool has_called;
	bool has_aligned; // It has rounded the stack pointer down, for a call of C code.
	struct machine at_call;
	size_t last_jump_back; // The offset of that jump, or 0.
	bool is_circling; // It has met the same jump back twice in a row.
};

// The stack grows in a prologue, but also where an intrinsic or a slow path saves registers. And
// what follows a call that never returns may be an OSR entry's prologue.
static struct frame_rule rule_at_rest(const struct lookahead *ahead)
{
	const struct machine *machine = &ahead->machine;
	unsigned sp = ahead->abi->stack_pointer;
	struct frame_value now = machine->registers[sp], then = ahead->at_call.registers[sp];
	if (ahead->has_called &&
	    (now.base == then.base ? now.offset <= then.offset : ahead->has_aligned)) {
		machine = &ahead->at_call;
		now = then;
	}
	int64_t left = ahead->frame_size + now.offset;
	int64_t pushed = ahead->abi->link_register == REG_NONE ? STACK_WORD : 0;
	bool is_prologue = left == pushed || left == RECORD_SIZE;
	if (now.base == sp ? now.offset >= 0 || is_prologue : !ahead->has_aligned)
		return rule_in_body(machine, ahead->frame_size);
	struct machine start;
	machine_init(&start, machine->arch);
	return rule_in_body(&start, ahead->frame_size);
}

// A call of an interpreted method goes through such a stub: mov rbx, METHOD; jmp ADAPTER.
static bool ends_call_stub(struct code_span code, size_t at)
{
	return code.arch == ARCH_X86_64 && at >= X86_MOVE_SIZE &&
	       code_has_at(code, at - X86_MOVE_SIZE, "\x48\xbb");
}

static struct frame_rule rule_at_jump_out(const struct lookahead *ahead, const struct insn *jump,
                                          size_t at)
{
	const struct machine *machine = &ahead->machine;
	struct frame_value sp = machine->registers[ahead->abi->stack_pointer];
	bool has_left_frame = machine->registers[ahead->abi->frame_pointer].is_saved &&
	                      (sp.base != ahead->abi->stack_pointer || sp.offset > 0);
	if (ahead->has_called)
		return has_left_frame && jump->has_target ? rule_when_leaving(machine)
		                                          : rule_at_rest(ahead);
	// A switch. On arm64, a far jump goes through x8, which the compilers keep as scratch.
	if (!jump->has_target && !(machine->arch == ARCH_ARM64 && jump->operands[0].reg == 8))
		return rule_at_rest(ahead);
	if (!has_left_frame && at + HANDLERS_SIZE >= ahead->site->code.size &&
	    !ends_call_stub(ahead->site->code, at))
		return (struct frame_rule){.kind = FRAME_UNKNOWN};
	return rule_when_leaving(machine);
}

static bool moves_data_on_stack(const struct insn *insn, const struct abi *abi)
{
	return insn->traits & (INSN_LOAD | INSN_STORE) && insn->reads & REG_BIT(abi->stack_pointer);
}

// String.indexOf may copy its text to the stack, and ends with `pop rsp`.
static struct frame_value popped_stack_pointer(const struct lookahead *ahead,
                                               const struct insn *insn)
{
	unsigned sp = ahead->abi->stack_pointer;
	if (ahead->has_called || strcmp(insn->mnemonic, "pop") != 0 ||
	    insn->operands[0].kind != OPERAND_REGISTER || insn->operands[0].reg != sp)
		return (struct frame_value){.base = BASE_UNKNOWN};
	return machine_load(&ahead->machine, ahead->machine.registers[sp], 0);
}

static struct frame_rule rule_from_saved_stack_pointer(const struct lookahead *ahead,
                                                       struct frame_value saved)
{
	struct frame_rule rule = {.kind = saved.offset >= 0 ? FRAME_ORDINARY : FRAME_UNKNOWN,
	                          .cfa = saved,
	                          .cfa_addend = (int32_t)ahead->frame_size,
	                          .return_address = saved_at(BASE_CFA, -STACK_WORD)};
	frame_rule_restore(&rule, ahead->abi->frame_pointer, saved_at(BASE_CFA, -RECORD_SIZE));
	return rule;
}

// Jumps are followed and most branches are not. A loop that ends in a jump, as in String.compareTo,
// is left by its next forward branch.
static size_t next_offset(struct lookahead *ahead, const struct insn *insn, size_t at)
{
	size_t target = insn->target - ahead->site->code.address;
	if (insn->flow == FLOW_JUMP) {
		if (target <= at) {
			ahead->is_circling = ahead->last_jump_back == at;
			ahead->last_jump_back = at;
		}
		return target;
	}
	bool leads_on = insn->flow == FLOW_BRANCH && insn->has_target && target > at &&
	                target < ahead->site->code.size;
	// After an epilogue, a branch if below passes the call for @ReservedStackAccess.
	if (!leads_on || !(ahead->is_circling || insn->condition == COND_BELOW))
		return at + insn->size;
	ahead->is_circling = false;
	return target;
}

struct frame_rule compiled_frame_rule(const struct frame_site *site, int64_t frame_size)
{
	struct code_span code = site->code;
	if (frame_size < RECORD_SIZE || (site->is_interrupted && !code.bytes) ||
	    !code_can_decode(code.arch))
		return (struct frame_rule){.kind = FRAME_UNKNOWN};
	struct lookahead ahead = {site, isa_abi(code.arch), frame_size,
	                          .has_called = !site->is_interrupted};
	machine_init(&ahead.machine, code.arch);
	ahead.at_call = ahead.machine;
	size_t at = site->pc - code.address;
	struct insn insn;
	// One of C2's intrinsics may pop much later, so look further ahead there. C1's intrinsics
	// push nothing, and code that makes a call is not inside one.
	int patience = strstr(site->symbol, "[C1") ? QUIET_STEPS : QUIET_STEPS_IN_INTRINSIC;
	for (int steps = 0, quiet = 0; quiet < (ahead.has_called ? QUIET_STEPS : patience);
	     steps++) {
		if (!code.bytes || !code_decode(code, at, &insn) || insn.flow == FLOW_TRAP ||
		    (insn.flow == FLOW_CALL && ahead.has_called))
			break;
		if (insn.flow == FLOW_RETURN)
			return rule_when_leaving(&ahead.machine);
		struct frame_value popped = popped_stack_pointer(&ahead, &insn);
		if (popped.is_saved)
			return rule_from_saved_stack_pointer(&ahead, popped);
		bool is_inside = insn.has_target && insn.target - code.address < code.size;
		if (insn.flow == FLOW_JUMP && !is_inside)
			return rule_at_jump_out(&ahead, &insn, at);
		if (insn.flow == FLOW_CALL) {
			ahead.has_called = true;
			ahead.at_call = ahead.machine;
			quiet = 0;
		}
		machine_run(&ahead.machine, &insn);
		ahead.has_aligned |= !strcmp(insn.mnemonic, "and") &&
		                     insn.writes & REG_BIT(ahead.abi->stack_pointer);
		at = next_offset(&ahead, &insn, at);
		if (steps >= 2 * MAX_STEPS)
			return (struct frame_rule){.kind = FRAME_UNKNOWN};
		if (insn.flow == FLOW_NEXT && insn.writes & REG_BIT(ahead.abi->stack_pointer))
			quiet = 0;
		else if (steps >= MAX_STEPS ||
		         !(insn.traits & INSN_PADDING || moves_data_on_stack(&insn, ahead.abi)))
			quiet++;
	}
	return rule_at_rest(&ahead);
}

bool returns_to_deopt_handler(const struct frame_site *site)
{
	struct code_span before = site->code;
	before.size = site->pc - site->code.address;
	return !site->is_interrupted && before.bytes && before.size <= site->code.size &&
	       before.size + HANDLERS_SIZE >= site->code.size && !code_ends_in_call(before);
}

// See verified_entry and build_frame in the macro assemblers under cpu/x86 and cpu/aarch64. The
// checks that precede the prologue leave the stack alone.
int64_t compiled_frame_size(struct code_span code)
{
	if (!code.bytes || !code_can_decode(code.arch))
		return 0;
	const struct abi *abi = isa_abi(code.arch);
	int64_t pushed = abi->link_register == REG_NONE ? STACK_WORD : 0;
	struct frame_value caller_fp = register_plus(abi->frame_pointer, 0);
	struct frame_value entry = register_plus(abi->stack_pointer, 0);
	struct machine machine;
	machine_init(&machine, code.arch);
	struct insn insn;
	size_t at = 0;
	for (int steps = 0; steps < MAX_PROLOGUE_STEPS && code_decode(code, at, &insn); steps++) {
		at += insn.size;
		struct frame_value sp = machine.registers[abi->stack_pointer];
		bool has_record = frame_values_equal(
			machine_load(&machine, entry, pushed - RECORD_SIZE), caller_fp);
		// The room may be made after the record is pushed, and the frame pointer set.
		if (has_record && (pushed - sp.offset > RECORD_SIZE ||
		                   !((insn.reads | insn.writes) & REG_BIT(abi->stack_pointer))))
			return sp.base == abi->stack_pointer && (pushed || -sp.offset > RECORD_SIZE)
			               ? pushed - sp.offset
			               : 0;
		machine_run(&machine, &insn);
	}
	return 0;
}
