// There are two ways to read a rule. Looking ahead from the instruction to a return, or to the end
// of a prologue, needs no symbol. Sweeping from the function's entry works where no return is near.
#include "unwind/code_rule.h"

#include "base/containers/vec.h"
#include "unwind/machine.h"

enum {
	MAX_PATHS = 6,
	STEPS_AHEAD = 48,
	STEPS_AHEAD_WITHOUT_ENTRY = 256,
	MAX_SWEPT = 8192, // Instructions.
};

struct reader {
	struct code_span code;
	size_t offset;
	struct code_habits habits;
	bool has_entry, is_interrupted;
	const struct abi *abi;
	bool may_be_tail_call; // Looking ahead met a jump that may leave the function.
};

struct path {
	size_t at;
	struct machine machine;
};

static struct frame_value stack_pointer(const struct reader *reader, const struct machine *machine)
{
	return machine->registers[reader->abi->stack_pointer];
}

static struct frame_value frame_pointer(const struct reader *reader, const struct machine *machine)
{
	return machine->registers[reader->abi->frame_pointer];
}

// Whether the frame pointer has been set to a place in the stack.
static bool has_frame(const struct reader *reader, const struct machine *machine)
{
	struct frame_value fp = frame_pointer(reader, machine);
	return fp.base == reader->abi->stack_pointer && !fp.is_saved;
}

static bool is_known(struct frame_value value)
{
	return value.base < FRAME_REGISTERS;
}

static bool stays_inside(const struct reader *reader, const struct insn *insn)
{
	return insn->has_target && insn->target - reader->code.address < reader->code.size;
}

// The rule, given the machine's state where the return address is at `top` or in the link register.
static bool rule_on_leaving(const struct reader *reader, const struct machine *machine,
                            struct frame_value top, struct frame_value caller_fp,
                            struct frame_rule *out)
{
	bool has_link = reader->abi->link_register != REG_NONE;
	*out = (struct frame_rule){
		.kind = FRAME_ORDINARY,
		.cfa = register_plus(top.base, top.offset + (has_link ? 0 : STACK_WORD)),
		.return_address = has_link ? machine->registers[reader->abi->link_register]
	                                   : machine_load(machine, top, 0)};
	if (is_known(caller_fp))
		frame_rule_restore(out, reader->abi->frame_pointer, caller_fp);
	return is_known(out->cfa) && is_known(out->return_address);
}

// HotSpot sets the frame pointer in two steps: mov rbp, rsp; add rbp, N.
static bool rule_in_prologue(const struct reader *reader, struct path *path,
                             struct frame_value caller_fp, struct frame_rule *out)
{
	struct insn next;
	if (code_decode(reader->code, path->at, &next) && !strcmp(next.mnemonic, "add"))
		machine_run(&path->machine, &next);
	struct frame_value top = frame_pointer(reader, &path->machine);
	bool is_arm64 = reader->code.arch == ARCH_ARM64;
	top.offset += is_arm64 ? 2 * STACK_WORD : STACK_WORD;
	bool is_found = rule_on_leaving(reader, &path->machine, top, caller_fp, out);
	out->cfa_is_inexact = is_arm64;
	return is_found;
}

static bool is_tail_call(const struct reader *reader, const struct insn *insn,
                         const struct machine *machine)
{
	if (insn->flow != FLOW_JUMP || stays_inside(reader, insn))
		return false;
	bool is_through_cell = insn->referenced;
	bool has_left_frame = frame_pointer(reader, machine).is_saved;
	return reader->habits.is_stub || has_left_frame || (is_through_cell && !reader->has_entry);
}

static bool look_ahead(struct reader *reader, struct frame_rule *out)
{
	struct path paths[MAX_PATHS];
	paths[0].at = reader->offset;
	machine_init(&paths[0].machine, reader->code.arch);
	size_t count = 1;
	int steps = reader->has_entry ? STEPS_AHEAD : STEPS_AHEAD_WITHOUT_ENTRY;
	for (struct insn insn; count && steps > 0; steps--) {
		struct path *path = &paths[count - 1];
		struct machine *machine = &path->machine;
		// A call may not return, and then another function's code follows it.
		if (!code_decode(reader->code, path->at, &insn) || insn.flow == FLOW_TRAP ||
		    insn.flow == FLOW_CALL) {
			count--;
			continue;
		}
		struct frame_value fp = frame_pointer(reader, machine);
		if (insn.flow == FLOW_RETURN || is_tail_call(reader, &insn, machine))
			return rule_on_leaving(reader, machine, stack_pointer(reader, machine), fp,
			                       out);
		machine_run(machine, &insn);
		path->at += insn.size;
		if (has_frame(reader, machine))
			return rule_in_prologue(reader, path, fp, out);
		size_t target = insn.target - reader->code.address;
		if (insn.flow == FLOW_JUMP && stays_inside(reader, &insn)) {
			path->at = target;
		} else if (insn.flow == FLOW_JUMP) {
			reader->may_be_tail_call = true;
			count--;
		} else if (insn.flow == FLOW_BRANCH && stays_inside(reader, &insn) &&
		           target > path->at && count < MAX_PATHS) {
			// The way out of a loop is forwards, so that side is tried first.
			paths[count++] = (struct path){target, *machine};
		}
	}
	return false;
}

// Where a value from the function's entry is now, relative to the register `anchor`.
static bool find_value(const struct reader *reader, const struct machine *machine, unsigned anchor,
                       struct frame_value wanted, struct frame_value *out)
{
	struct frame_value base = machine->registers[anchor];
	bool is_below_sp = anchor == reader->abi->stack_pointer;
	for (unsigned number = FRAME_REGISTERS; is_below_sp && number--;) {
		*out = register_plus(number, 0);
		if (frame_values_equal(machine->registers[number], wanted))
			return true;
	}
	for (size_t i = 0; i <= machine->slot_count; i++) {
		// A saved value may still be where it was at the entry.
		struct frame_value address = i < machine->slot_count
		                                     ? machine->slots[i].address
		                                     : register_plus(wanted.base, wanted.offset);
		*out = saved_at(anchor, (int64_t)address.offset - base.offset);
		if (address.base == base.base && (!is_below_sp || out->offset >= 0) &&
		    frame_values_equal(machine_load(machine, address, 0), wanted))
			return true;
	}
	return false;
}

// The rule, given the machine's state after running from the function's entry.
static bool rule_since_entry(const struct reader *reader, const struct machine *machine,
                             struct frame_rule *out)
{
	const struct abi *abi = reader->abi;
	bool has_link = abi->link_register != REG_NONE;
	unsigned anchor = has_frame(reader, machine) ? abi->frame_pointer : abi->stack_pointer;
	struct frame_value base = machine->registers[anchor], caller_fp;
	int64_t distance = (has_link ? 0 : STACK_WORD) - (int64_t)base.offset;
	bool is_exact = base.base == abi->stack_pointer && distance >= 0;
	*out = (struct frame_rule){.kind = FRAME_ORDINARY,
	                           .cfa = register_plus(anchor, is_exact ? distance : 0),
	                           .cfa_is_inexact = !is_exact};
	if (!find_value(reader, machine, anchor, register_plus(abi->frame_pointer, 0), &caller_fp))
		return false;
	frame_rule_restore(out, abi->frame_pointer, caller_fp);
	return find_value(reader, machine, anchor,
	                  has_link ? register_plus(abi->link_register, 0)
	                           : saved_at(abi->stack_pointer, 0),
	                  &out->return_address);
}

// A pass over a function's instructions in the order of their addresses.
struct sweep {
	struct path now;
	// For code that no branch so far leads to, such as the cases of a switch.
	struct machine body;
	VEC(struct path) branches; // Their destinations, where those are still ahead.
};

static void sweep_deinit(struct sweep *sweep)
{
	vec_deinit(&sweep->branches);
}

static void sweep_init(struct sweep *sweep, enum arch arch)
{
	*sweep = (struct sweep){0};
	machine_init(&sweep->now.machine, arch);
	sweep->body = sweep->now.machine;
}

// Code after a call that never returns is also reached by a branch, whose state is the true one.
static void take_branches_here(struct sweep *sweep)
{
	for (size_t i = sweep->branches.count; i--;) {
		struct path *branch = &sweep->branches.items[i];
		if (branch->at == sweep->now.at)
			sweep->now = *branch;
		if (branch->at <= sweep->now.at)
			*branch = sweep->branches.items[--sweep->branches.count];
	}
}

static void sweep_over(const struct reader *reader, struct sweep *sweep, const struct insn *insn)
{
	struct machine *machine = &sweep->now.machine;
	if (insn->flow == FLOW_CALL && reader->habits.calls_have_frames &&
	    !has_frame(reader, machine))
		machine->registers[reader->abi->frame_pointer] =
			register_plus(reader->abi->stack_pointer, 0);
	machine_run(machine, insn);
	sweep->now.at += insn->size;
	size_t target = insn->target - reader->code.address;
	bool is_inside = stays_inside(reader, insn);
	if (insn->flow != FLOW_CALL && is_inside && target >= sweep->now.at &&
	    target <= reader->offset && !has_frame(reader, machine))
		vec_push(&sweep->branches, (struct path){target, *machine});
	bool leaves = insn->flow == FLOW_RETURN || insn->flow == FLOW_TRAP ||
	              (insn->flow == FLOW_JUMP && !is_inside);
	bool is_in_body =
		!leaves && insn->flow != FLOW_NEXT && (insn->flow == FLOW_CALL || is_inside);
	if (has_frame(reader, &sweep->body) ? is_in_body && has_frame(reader, machine)
	                                    : is_in_body || has_frame(reader, machine))
		sweep->body = *machine;
	if (leaves)
		*machine = sweep->body;
	take_branches_here(sweep);
}

static bool sweep_to_instruction(const struct reader *reader, struct frame_rule *out)
{
	CLEANUP(sweep_deinit) struct sweep sweep;
	sweep_init(&sweep, reader->code.arch);
	struct insn insn;
	for (int steps = 0; sweep.now.at < reader->offset && steps < MAX_SWEPT &&
	                    code_decode(reader->code, sweep.now.at, &insn);
	     steps++) {
		// At a return address, the state is that of the call, whatever else leads there.
		if (!reader->is_interrupted && sweep.now.at + insn.size == reader->offset)
			sweep.branches.count = 0;
		sweep_over(reader, &sweep, &insn);
		// A frame stays until an epilogue, which looking ahead would have found.
		if (insn.flow != FLOW_NEXT && has_frame(reader, &sweep.now.machine) &&
		    !sweep.branches.count && !reader->may_be_tail_call)
			break;
	}
	const struct machine *machine = &sweep.now.machine;
	return (sweep.now.at == reader->offset || has_frame(reader, machine)) &&
	       rule_since_entry(reader, machine, out);
}

// The first epilogue shows how far above the frame pointer the true frame record is.
static bool measure_inherited_frame(const struct reader *reader, struct frame_rule *out)
{
	CLEANUP(sweep_deinit) struct sweep sweep;
	sweep_init(&sweep, reader->code.arch);
	struct insn insn;
	for (int steps = 0; steps < MAX_SWEPT && code_decode(reader->code, sweep.now.at, &insn);
	     steps++) {
		struct frame_value restored = frame_pointer(reader, &sweep.now.machine);
		struct frame_value own = frame_pointer(reader, &sweep.body);
		if (sweep.now.at == reader->offset && !has_frame(reader, &sweep.body))
			return false;
		if (insn.flow == FLOW_RETURN) {
			*out = frame_rule_for_record(reader->code.arch, reader->abi->frame_pointer,
			                             (int64_t)restored.offset - own.offset);
			return restored.is_saved && restored.base == own.base;
		}
		sweep_over(reader, &sweep, &insn);
	}
	return false;
}

static bool read_rule(struct reader *reader, struct frame_rule *out)
{
	if (!reader->code.bytes || reader->offset > reader->code.size ||
	    !code_can_decode(reader->code.arch))
		return false;
	if ((reader->is_interrupted || !reader->has_entry) && look_ahead(reader, out))
		return true;
	if (reader->habits.inherits_frame)
		return measure_inherited_frame(reader, out);
	return reader->has_entry && !reader->habits.starts_in_frame &&
	       sweep_to_instruction(reader, out);
}

struct frame_rule code_rule_at(const struct frame_site *site, struct code_habits habits)
{
	struct reader reader = {.code = site->code,
	                        .offset = site->pc - site->code.address,
	                        .habits = habits,
	                        .has_entry = site->symbol && !habits.is_stub,
	                        .is_interrupted = site->is_interrupted,
	                        .abi = isa_abi(site->code.arch)};
	struct frame_rule rule;
	if ((site->is_interrupted || !habits.calls_have_frames) && read_rule(&reader, &rule))
		return rule;
	if (habits.lacks_frame_pointer)
		return (struct frame_rule){.kind = FRAME_UNKNOWN};
	return frame_rule_for_record(site->code.arch, reader.abi->frame_pointer, 0);
}
