#include "unwind/unwinder.h"

#include "model/stack_marks.h"
#include "unwind/sites.h"

#include <assert.h>

// The bits above these may hold a pointer authentication code.
#define ARM64_ADDRESS_MASK ((1ULL << 48) - 1)
#define NOT_IN_CHAIN SIZE_MAX

enum {
	MAX_START_FRAMES = 3,
	MAX_THREAD_STARTS = 256,
};

// The frame of a function that starts threads, and then its callers.
struct thread_start {
	size_t count;
	uint64_t frames[MAX_START_FRAMES];
	uint64_t identities[MAX_START_FRAMES]; // Of their code.
};

struct unwinder {
	struct sites sites;
	const struct abi *abi;
	struct unwound_stack leaf; // Scratch.
	VEC(struct thread_start) thread_starts;
};

struct walk {
	struct unwinder *unwinder;
	struct unwind_process *process;
	const struct unwind_sample *sample;
	struct unwound_stack *out;
	struct stack_frame_state frame;
	struct site *site; // The frame's.
	bool sp_is_inexact;
	size_t chain_at; // Past the copied stack: the next entry of the kernel's chain.
	bool follows_handler; // The frame before this one was an INTERPRETER_HANDLER...
	struct stack_frame_state handler; // ...in this state.
};

enum step_result {
	STEP_TAKEN,
	STEP_WHOLE,
	STEP_CUT,
};

struct unwinder *unwinder_create(enum arch arch)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
	sites_init(&unwinder->sites, arch);
	unwinder->abi = isa_abi(arch);
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	sites_deinit(&unwinder->sites);
	vec_deinit(&unwinder->leaf.frames);
	vec_deinit(&unwinder->thread_starts);
	free(unwinder);
}

struct unwind_sample unwind_sample_of(enum arch arch, const struct user_state *user,
                                      uint64_t time_ns)
{
	struct unwind_sample sample = {.time_ns = time_ns,
	                               .pc = user->pc,
	                               .registers.known = user->known_registers,
	                               .stack = {user->registers[isa_abi(arch)->stack_pointer],
	                                         user->stack, user->stack_size}};
	static_assert(sizeof(sample.registers.values) == sizeof(user->registers), "same registers");
	memcpy(sample.registers.values, user->registers, sizeof(user->registers));
	return sample;
}

static uint64_t code_address(const struct unwinder *unwinder, uint64_t value)
{
	return unwinder->sites.arch == ARCH_ARM64 ? value & ARM64_ADDRESS_MASK : value;
}

static bool evaluate(const struct walk *walk, struct frame_value value, uint64_t cfa, uint64_t *out)
{
	uint64_t base = cfa;
	if (value.base != BASE_CFA && !registers_get(&walk->frame.registers, value.base, &base))
		return false;
	*out = base + (uint64_t)(int64_t)value.offset;
	return !value.is_saved || stack_read(&walk->sample->stack, *out, out);
}

// Where the rule has the frame record, if it has the caller's frame pointer just below the return
// address.
static bool find_record(const struct walk *walk, const struct frame_rule *rule,
                        struct frame_value *out)
{
	for (size_t i = 0; i < rule->restored_count; i++) {
		*out = rule->restored[i].value;
		if (rule->restored[i].number == walk->unwinder->abi->frame_pointer)
			return out->is_saved && rule->return_address.is_saved &&
			       out->base == rule->return_address.base &&
			       (int64_t)out->offset + STACK_WORD == rule->return_address.offset;
	}
	return false;
}

// Whether the rule says that the frame pointer points at the frame record.
static bool keeps_frame_pointer(const struct walk *walk, const struct frame_rule *rule)
{
	struct frame_value record;
	if (rule->kind != FRAME_ORDINARY || !find_record(walk, rule, &record))
		return false;
	unsigned fp = walk->unwinder->abi->frame_pointer;
	if (record.base != BASE_CFA)
		return record.base == fp && !record.offset;
	// On arm64 GCC points it at every record, though its CFI goes by the stack pointer.
	if (walk->unwinder->sites.arch == ARCH_ARM64 &&
	    rule->cfa.base == walk->unwinder->abi->stack_pointer)
		return true;
	return rule->cfa.base == fp && !rule->cfa.is_saved &&
	       (int64_t)rule->cfa.offset + record.offset == 0;
}

static bool find_cfa(const struct walk *walk, const struct frame_rule *rule, uint64_t *out)
{
	const struct abi *abi = walk->unwinder->abi;
	if (!walk->sp_is_inexact || rule->cfa.base != abi->stack_pointer) {
		if (!evaluate(walk, rule->cfa, 0, out))
			return false;
		*out += (uint64_t)(int64_t)rule->cfa_addend;
		return true;
	}
	// GCC's CFI for arm64 goes by the stack pointer even in a function that has a frame record.
	struct frame_value record;
	return find_record(walk, rule, &record) && record.base == BASE_CFA &&
	       evaluate(walk, register_plus(abi->frame_pointer, -(int64_t)record.offset), 0, out);
}

// CFI goes on saying where a register was saved after an epilogue has popped it.
static bool was_popped(const struct walk *walk, struct frame_value value, uint64_t cfa)
{
	uint64_t sp = walk->frame.registers.values[walk->unwinder->abi->stack_pointer];
	return walk->frame.is_interrupted && value.base == BASE_CFA && value.is_saved &&
	       cfa + (uint64_t)(int64_t)value.offset < sp;
}

// An interpreter may build a frame in room that its caller has reserved and is not using. The
// caller's stack pointer is then the lower one, and only the frame pointer shows progress.
static bool overlaps_caller(const struct walk *walk, const struct frame_rule *rule,
                            const struct stack_frame_state *caller)
{
	unsigned fp = walk->unwinder->abi->frame_pointer;
	uint64_t callers_fp;
	return rule->cfa.is_saved && rule->cfa.base == fp &&
	       registers_get(&caller->registers, fp, &callers_fp) &&
	       callers_fp > walk->frame.registers.values[fp];
}

static bool apply_rule(const struct walk *walk, const struct frame_rule *rule,
                       struct stack_frame_state *caller)
{
	const struct registers *registers = &walk->frame.registers;
	unsigned sp = walk->unwinder->abi->stack_pointer;
	uint64_t cfa, value;
	if (!find_cfa(walk, rule, &cfa) || !evaluate(walk, rule->return_address, cfa, &value))
		return false;
	caller->pc = code_address(walk->unwinder, value);
	caller->is_interrupted = rule->kind == FRAME_SIGNAL;
	caller->registers = *registers;
	caller->registers.known &= rule->kept;
	for (size_t i = 0; i < rule->restored_count; i++) {
		const struct restored_register *restored = &rule->restored[i];
		if (was_popped(walk, restored->value, cfa))
			caller->registers.known |= registers->known & 1U << restored->number;
		else if (evaluate(walk, restored->value, cfa, &value))
			registers_set(&caller->registers, restored->number, value);
	}
	registers_set(&caller->registers, sp, cfa);
	// Every frame that waits for a call takes room, so the walk cannot go in circles. A signal
	// handler may have a stack of its own.
	return caller->is_interrupted || cfa > registers->values[sp] ||
	       overlaps_caller(walk, rule, caller) ||
	       (cfa == registers->values[sp] && walk->frame.is_interrupted);
}

// The entry of the kernel's chain that came from the record at the frame pointer. The kernel began
// at the sampled frame pointer, so the copy shows how many records it had passed by then.
static size_t find_in_chain(const struct walk *walk)
{
	const struct unwind_sample *sample = walk->sample;
	unsigned fp = walk->unwinder->abi->frame_pointer;
	uint64_t record, wanted, return_address;
	if (!registers_get(&sample->registers, fp, &record) ||
	    !registers_get(&walk->frame.registers, fp, &wanted) ||
	    wanted < walk->frame.registers.values[walk->unwinder->abi->stack_pointer])
		return NOT_IN_CHAIN;
	for (size_t i = 0; i < sample->chain_length; i++) {
		if (record == wanted)
			return i;
		if (!stack_read(&sample->stack, record + STACK_WORD, &return_address) ||
		    code_address(walk->unwinder, return_address) != sample->chain[i] ||
		    !stack_read(&sample->stack, record, &record))
			break;
	}
	return NOT_IN_CHAIN;
}

static bool follow_chain(struct walk *walk, const struct frame_rule *rule,
                         struct stack_frame_state *caller)
{
	if (!keeps_frame_pointer(walk, rule))
		return false;
	if (walk->chain_at == NOT_IN_CHAIN)
		walk->chain_at = find_in_chain(walk);
	if (walk->chain_at >= walk->sample->chain_length)
		return false;
	*caller = (struct stack_frame_state){.pc = walk->sample->chain[walk->chain_at++]};
	return true;
}

static bool find_site(struct walk *walk)
{
	walk->site = sites_find(&walk->unwinder->sites, walk->process, walk->frame.pc,
	                        walk->frame.is_interrupted);
	walk->out->met_unnamed_code |=
		!walk->site || (!walk->site->file && !walk->site->where.symbol);
	return walk->site;
}

static bool undo_diversion(struct walk *walk)
{
	const struct frame_rule *rule =
		sites_rule(&walk->unwinder->sites, walk->process, walk->site);
	if (rule->kind != FRAME_DIVERTED)
		return true;
	uint64_t pc;
	if (rule->return_address.base >= FRAME_REGISTERS ||
	    !evaluate(walk, rule->return_address, 0, &pc))
		return false;
	walk->frame.pc = pc;
	return find_site(walk);
}

static enum step_result step(struct walk *walk)
{
	struct sites *sites = &walk->unwinder->sites;
	const struct frame_rule *rule = sites_rule(sites, walk->process, walk->site);
	bool is_from_dwarf = walk->site->is_from_dwarf,
	     is_from_runtime = walk->site->is_from_runtime;
	if (rule->kind == FRAME_OUTERMOST)
		return STEP_WHOLE;
	struct stack_frame_state caller;
	bool is_in_copy = walk->chain_at == NOT_IN_CHAIN;
	if (rule->kind == FRAME_UNKNOWN || rule->kind == FRAME_DIVERTED ||
	    !((is_in_copy && apply_rule(walk, rule, &caller)) || follow_chain(walk, rule, &caller)))
		return STEP_CUT;
	// Some thread libraries and coroutines end a stack with a return address of 0.
	if (!caller.pc)
		return is_from_dwarf ? STEP_WHOLE : STEP_CUT;
	walk->frame = caller;
	walk->sp_is_inexact = rule->cfa_is_inexact;
	if (!find_site(walk) || !undo_diversion(walk))
		return STEP_CUT;
	// Code that follows no convention can have a pointer to code where a return address
	// should be. Runtimes that we know forge return addresses, as when they deoptimise.
	bool is_sure = is_from_dwarf || is_from_runtime || caller.is_interrupted ||
	               keeps_frame_pointer(walk, rule);
	return is_sure || sites_may_follow_call(sites, walk->process, walk->site) ? STEP_TAKEN
	                                                                          : STEP_CUT;
}

// 0 unless the frame is an interpreter's, and its runtime can name the method.
static uint64_t mark_interpreted(const struct walk *walk)
{
	const struct site *site = walk->site;
	struct unwind_process *process = walk->process;
	if (site->interpreter_part != INTERPRETER_FRAME || !process->mark_interpreted)
		return 0;
	struct frame_process view = process->for_runtime(process, site->interpreter_owner);
	struct interpreted_frame frame = {.site = &site->where,
	                                  .state = &walk->frame,
	                                  .handler = walk->follows_handler ? &walk->handler : NULL,
	                                  .stack = &walk->sample->stack,
	                                  .time_ns = walk->sample->time_ns};
	struct interpreted_method method = {0};
	const struct frame_rules *rules = all_runtimes[site->interpreter_owner]->frames;
	return rules->name_interpreted(&view, &frame, &method)
	               ? process->mark_interpreted(process, &method)
	               : 0;
}

static void add_frame(struct walk *walk)
{
	struct unwound_stack *out = walk->out;
	uint64_t address = mark_interpreted(walk);
	if (address && walk->follows_handler)
		out->frames.count--;
	// A signal handler returns to the first byte of the code that ends the signal.
	bool is_exact = out->frames.count &&
	                (address || walk->frame.is_interrupted ||
	                 sites_rule(&walk->unwinder->sites, walk->process, walk->site)->kind ==
	                         FRAME_SIGNAL);
	vec_push(&out->frames, (address ?: walk->frame.pc) + is_exact);
	walk->follows_handler = walk->site->interpreter_part == INTERPRETER_HANDLER;
	if (walk->follows_handler)
		walk->handler = walk->frame;
}

// Adds the first frame. False if nothing is known of its code.
static bool begin_walk(struct walk *walk)
{
	const struct unwind_sample *sample = walk->sample;
	walk->frame = (struct stack_frame_state){sample->pc, true, sample->registers};
	walk->chain_at = NOT_IN_CHAIN;
	walk->out->frames.count = 0;
	walk->out->met_unnamed_code = false;
	if (find_site(walk))
		add_frame(walk);
	else
		vec_push(&walk->out->frames, sample->pc);
	return walk->site;
}

static uint64_t identity_of_caller(const struct walk *walk, uint64_t return_address)
{
	struct unwind_code code = {0};
	return walk->process->find_code(walk->process, return_address - 1, &code) ? code.identity
	                                                                          : 0;
}

// Another process may have the same libc at the same address, but another program.
static const struct thread_start *find_thread_start(const struct walk *walk, uint64_t frame)
{
	vec_each(start, &walk->unwinder->thread_starts) {
		bool matches = start->frames[0] == frame;
		for (size_t i = 0; matches && i < start->count; i++)
			matches =
				start->identities[i] == identity_of_caller(walk, start->frames[i]);
		if (matches)
			return start;
	}
	return NULL;
}

static enum step_result follow_frames(struct walk *walk, bool stops_at_thread_start)
{
	enum step_result result = STEP_TAKEN;
	while (result == STEP_TAKEN && walk->out->frames.count < MAX_UNWOUND_FRAMES &&
	       !(stops_at_thread_start && walk->site->starts_thread)) {
		result = step(walk);
		if (result == STEP_TAKEN)
			add_frame(walk);
	}
	return result;
}

// glibc's functions that start threads keep no frame pointer, so the kernel's chain ends in them.
// Its copy may end sooner, at its limit or at a page that was never touched. Their callers never
// vary, and so are taken from a stack that had them.
static void leave_thread_start(struct walk *walk)
{
	struct unwound_stack *out = walk->out;
	size_t first = out->frames.count - 1;
	const struct thread_start *known = find_thread_start(walk, out->frames.items[first]);
	for (size_t i = 1; known && i < known->count; i++)
		vec_push(&out->frames, known->frames[i]);
	if (known || follow_frames(walk, false) != STEP_WHOLE || !first ||
	    out->frames.count - first > MAX_START_FRAMES)
		return;
	struct thread_start start = {out->frames.count - first};
	for (size_t i = 0; i < start.count; i++) {
		start.frames[i] = out->frames.items[first + i];
		start.identities[i] = identity_of_caller(walk, start.frames[i]);
	}
	walk->unwinder->thread_starts.count %= MAX_THREAD_STARTS;
	vec_push(&walk->unwinder->thread_starts, start);
}

void unwinder_walk(struct unwinder *unwinder, struct unwind_process *process,
                   const struct unwind_sample *sample, struct unwound_stack *out)
{
	struct walk walk = {.unwinder = unwinder, .process = process, .sample = sample, .out = out};
	enum step_result result = begin_walk(&walk) ? follow_frames(&walk, true) : STEP_CUT;
	if (result == STEP_TAKEN && walk.site->starts_thread)
		leave_thread_start(&walk);
	else if (result != STEP_WHOLE)
		vec_push(&out->frames, STACK_CUT_ADDRESS);
}

uint64_t unwinder_leaf(struct unwinder *unwinder, struct unwind_process *process,
                       const struct unwind_sample *sample)
{
	// A runtime that tells of its interpreted functions announces its interpreter too. So no
	// library's symbols need be loaded.
	struct unwind_code code = {0};
	if (!process->find_code(process, sample->pc, &code) || (code.file && !code.symbol))
		return sample->pc;
	struct walk walk = {
		.unwinder = unwinder, .process = process, .sample = sample, .out = &unwinder->leaf};
	if (begin_walk(&walk) && walk.follows_handler && step(&walk) == STEP_TAKEN)
		add_frame(&walk);
	return walk.out->frames.items[0];
}

uint64_t unwinder_frameless_caller(struct unwinder *unwinder, struct unwind_process *process,
                                   const struct unwind_sample *sample)
{
	struct sites *sites = &unwinder->sites;
	struct site *site = sites_find(sites, process, sample->pc, true);
	const struct frame_rule *rule = site ? sites_rule(sites, process, site) : NULL;
	uint64_t caller;
	if (!rule || rule->kind != FRAME_ORDINARY || rule->return_address.is_saved ||
	    !registers_get(&sample->registers, rule->return_address.base, &caller))
		return 0;
	caller = code_address(unwinder, caller);
	site = sites_find(sites, process, caller, false);
	return site && sites_may_follow_call(sites, process, site) ? caller : 0;
}
