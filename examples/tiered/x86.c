// Emits x86-64, one template per instruction, and tells libjitscope about it.
//
// A frame holds the address of its current handler, or 0, at [rbp - 8] and its slots below that.
// A throw pops frames until one has a handler, and jumps there with the thrown value in rax.
#include "tiered.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
	CODE_SIZE = 16 << 20,
	DATA_SIZE = 256 << 20,
	STACK_SIZE = 1 << 20,
	STACK_OVERFLOW = -2, // What a call throws that would need more.
};

enum reg {
	RAX = 0,
	RCX = 1,
	RDX = 2,
	RSI = 6,
	RDI = 7,
};

static const enum reg argument_registers[MAX_ARGUMENTS] = {RDI, RSI, RDX, RCX};
static const char *const tier_names[] = {[BASELINE] = "Baseline", [OPTIMIZED] = "Optimized"};

struct outcome {
	int64_t value, threw;
};

// One mapping holds the code and then its data.
static struct {
	uint8_t *code, *code_end, *data, *data_end; // What is still free.
	uint8_t *unwind, *overflow;
	struct outcome (*enter)(void *entry);
	uintptr_t *stack_limit;
} heap;

// A displacement to a block that may not have been emitted yet.
struct fixup {
	uint8_t *end;
	int block;
};

struct emitter {
	struct function *function;
	enum tier tier;
	int frame_size;
	uint8_t *start;
	struct fixup *fixups;
	struct jitscope_line *lines;
	uint32_t fixup_count, line_count;
};

void *allocate_near_code(size_t size)
{
	size = (size + 15) & ~(size_t)15;
	if (size > (size_t)(heap.data_end - heap.data))
		fail("out of memory for data");
	heap.data += size;
	return heap.data - size;
}

static void put(const void *bytes, size_t size)
{
	if (size > (size_t)(heap.code_end - heap.code))
		fail("out of memory for code");
	heap.code = mempcpy(heap.code, bytes, size);
}

#define PUT(...) put((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void put_int32(int32_t value)
{
	put(&value, sizeof(value));
}

// A displacement that ends its instruction.
static void put_relative(const void *target)
{
	put_int32((int32_t)((const uint8_t *)target - (heap.code + sizeof(int32_t))));
}

static void put_block(struct emitter *e, int block)
{
	put_int32(0);
	e->fixups = grow(e->fixups, e->fixup_count, sizeof(*e->fixups));
	e->fixups[e->fixup_count++] = (struct fixup){heap.code, block};
}

// The operands "reg, [rbp - ...]".
static void put_slot(enum reg reg, int slot)
{
	int32_t displacement = -16 - 8 * slot;
	PUT((displacement >= INT8_MIN ? 0x45 : 0x85) | reg << 3);
	put(&displacement, displacement >= INT8_MIN ? 1 : 4);
}

static void load(enum reg reg, int slot)
{
	PUT(0x48, 0x8b);
	put_slot(reg, slot);
}

static void store(int slot, enum reg reg)
{
	PUT(0x48, 0x89);
	put_slot(reg, slot);
}

static void load_constant(enum reg reg, int64_t value)
{
	bool is_short = value == (uint32_t)value;
	if (!is_short)
		PUT(0x48);
	PUT(0xb8 | reg);
	put(&value, is_short ? 4 : 8);
}

static void increment(uint64_t *counter)
{
	PUT(0x48, 0xff, 0x05); // inc qword [rip + ...]
	put_relative(counter);
}

static void call_host(uintptr_t routine)
{
	load_constant(RAX, (int64_t)routine);
	PUT(0xff, 0xd0); // call rax
}

static void print_value(int64_t value)
{
	printf("%" PRId64 "\n", value);
}

static void emit_arithmetic(const struct instruction *in)
{
	static const uint8_t opcodes[] = {
		[OP_ADD] = 0x03, [OP_SUBTRACT] = 0x2b, [OP_AND] = 0x23, [OP_XOR] = 0x33};
	load(RAX, in->operands[0]);
	if (in->opcode == OP_SHIFT_RIGHT) {
		load(RCX, in->operands[1]);
		PUT(0x48, 0xd3, 0xf8); // sar rax, cl
	} else if (in->opcode == OP_MULTIPLY) {
		PUT(0x48, 0x0f, 0xaf); // imul
		put_slot(RAX, in->operands[1]);
	} else if (in->opcode != OP_COPY) {
		PUT(0x48, opcodes[in->opcode]);
		put_slot(RAX, in->operands[1]);
	}
	store(in->result, RAX);
}

static void emit_element(const struct instruction *in)
{
	PUT(0x48, 0x8d, 0x15); // lea rdx, [rip + ...]
	put_relative(in->address);
	load(RCX, in->operands[0]);
	if (in->opcode == OP_STORE) {
		load(RAX, in->operands[1]);
		PUT(0x48, 0x89, 0x04, 0xca); // mov [rdx + rcx * 8], rax
	} else {
		PUT(0x48, 0x8b, 0x04, 0xca); // mov rax, [rdx + rcx * 8]
		store(in->result, RAX);
	}
}

// Failures are counted here and not in the inliner. So every call that stays is counted, whichever
// pass dropped it and wherever inlining has moved it since.
static void emit_call(const struct emitter *e, const struct instruction *call)
{
	uint64_t *counter = NULL;
	if (call->not_inlined)
		jitscope_counters_failed_call(e->function->jit->counters, call->not_inlined,
		                              e->function->name, tier_names[e->tier], &counter);
	if (counter)
		increment(counter);
	for (int i = 0; i < call->callee->parameter_count; i++)
		load(argument_registers[i], call->operands[i]);
	PUT(0xff, 0x15); // call [rip + ...]
	put_relative(&call->callee->entry);
	store(call->result, RAX);
}

static void emit_set_handler(struct emitter *e, int handler)
{
	if (handler == NO_BLOCK) {
		PUT(0x31, 0xc0); // xor eax, eax
	} else {
		PUT(0x48, 0x8d, 0x05); // lea rax, [rip + ...]
		put_block(e, handler);
	}
	PUT(0x48, 0x89, 0x45, 0xf8); // mov [rbp - 8], rax
}

static void emit_jump(struct emitter *e, int target, int following)
{
	if (target == following)
		return;
	PUT(0xe9);
	put_block(e, target);
}

static void emit_branch(struct emitter *e, const struct block *block, int following)
{
	const struct instruction *branch = last_instruction(block);
	bool negate = block->next[0] == following;
	load(RAX, branch->operands[0]);
	PUT(0x48, 0x3b); // cmp
	put_slot(RAX, branch->operands[1]);
	PUT(0x0f, 0x80 | (branch->condition ^ negate));
	put_block(e, block->next[negate]);
	emit_jump(e, block->next[!negate], following);
}

static void emit_instruction(struct emitter *e, const struct block *block,
                             const struct instruction *in, int following)
{
	switch (in->opcode) {
	case OP_CONSTANT:
		load_constant(RAX, in->constant);
		store(in->result, RAX);
		break;
	case OP_LOAD:
	case OP_STORE:
		emit_element(in);
		break;
	case OP_CALL:
		emit_call(e, in);
		break;
	case OP_PRINT:
		load(RDI, in->operands[0]);
		call_host((uintptr_t)print_value);
		break;
	case OP_SET_HANDLER:
		emit_set_handler(e, (int)in->constant);
		break;
	case OP_CATCH:
		PUT(0x48, 0x8d, 0xa5); // lea rsp, [rbp - ...]
		put_int32(-e->frame_size);
		store(in->result, RAX);
		break;
	case OP_COUNT:
		increment(in->address);
		break;
	case OP_JUMP:
		emit_jump(e, block->next[0], following);
		break;
	case OP_BRANCH:
		emit_branch(e, block, following);
		break;
	case OP_RETURN:
		load(RAX, in->operands[0]);
		PUT(0xc9, 0xc3); // leave; ret
		break;
	case OP_THROW:
		load(RAX, in->operands[0]);
		PUT(0xe8); // call
		put_relative(heap.unwind);
		PUT(0xcc); // int3
		break;
	default:
		emit_arithmetic(in);
	}
}

// The call that reaches the threshold still runs in this tier.
static void emit_call_counter(struct function *function)
{
	if (function->jit->threshold) {
		load_constant(RAX, function->jit->threshold);
		PUT(0x48, 0x3b, 0x05); // cmp rax, [rip + ...]
		put_relative(&function->profile.calls);
		PUT(0x75, 0); // jne
		uint8_t *after_jump = heap.code;
		load_constant(RDI, (intptr_t)function);
		call_host((uintptr_t)compile_optimized);
		after_jump[-1] = heap.code - after_jump;
	}
	increment(&function->profile.calls);
}

static void emit_prologue(struct emitter *e)
{
	PUT(0x55, 0x48, 0x89, 0xe5); // push rbp; mov rbp, rsp
	PUT(0x48, 0x81, 0xec); // sub rsp, ...
	put_int32(e->frame_size);
	emit_set_handler(e, NO_BLOCK);
	PUT(0x48, 0x3b, 0x25); // cmp rsp, [rip + ...]
	put_relative(heap.stack_limit);
	PUT(0x0f, 0x82); // jb
	put_relative(heap.overflow);
	for (int i = 0; i < e->function->parameter_count; i++)
		store(i, argument_registers[i]);
	if (e->tier == BASELINE)
		emit_call_counter(e->function);
}

static void note_line(struct emitter *e, int line)
{
	if (e->line_count && e->lines[e->line_count - 1].line == (uint32_t)line)
		return;
	e->lines = grow(e->lines, e->line_count, sizeof(*e->lines));
	e->lines[e->line_count++] = (struct jitscope_line){
		.offset = heap.code - e->start, .line = line, .file = e->function->jit->path};
}

// Announces the code from code.address up to here. Without a dump this does nothing.
static void announce(const struct jit *jit, struct jitscope_code code)
{
	code.size = sizeof(code);
	code.code_size = (uintptr_t)heap.code - code.address;
	jitscope_jitdump_load(jit->dump, &code, NULL);
	while ((uintptr_t)heap.code % 16)
		PUT(0xcc);
}

void x86_compile(struct function *function, enum tier tier, const struct body *body,
                 const int *order)
{
	struct emitter e = {function, tier, (body->slot_count + 2) / 2 * 16, heap.code};
	uint8_t **starts = grow(NULL, body->block_count, sizeof(*starts));
	note_line(&e, body->blocks[0].code[0].line);
	emit_prologue(&e);
	for (int i = 0; i < body->block_count; i++) {
		int number = order ? order[i] : i;
		int following = i + 1 == body->block_count ? NO_BLOCK
		                : order                    ? order[i + 1]
		                                           : i + 1;
		const struct block *block = &body->blocks[number];
		starts[number] = heap.code;
		for (int j = 0; j < block->length; j++) {
			note_line(&e, block->code[j].line);
			emit_instruction(&e, block, &block->code[j], following);
		}
	}
	for (uint32_t i = 0; i < e.fixup_count; i++) {
		int32_t distance = (int32_t)(starts[e.fixups[i].block] - e.fixups[i].end);
		memcpy(e.fixups[i].end - sizeof(distance), &distance, sizeof(distance));
	}
	announce(function->jit, (struct jitscope_code){.name = function->name,
	                                               .tier = tier_names[tier],
	                                               .address = (uintptr_t)e.start,
	                                               .lines = e.lines,
	                                               .line_count = e.line_count});
	function->entry = e.start;
	free(starts);
	free(e.fixups);
	free(e.lines);
}

static void emit_stubs(const struct jit *jit)
{
	heap.overflow = heap.code;
	load_constant(RAX, STACK_OVERFLOW);
	PUT(0xeb, 0); // jmp
	uint8_t *after_jump = heap.code;
	announce(jit, (struct jitscope_code){.name = "throw_stack_overflow",
	                                     .address = (uintptr_t)heap.overflow});
	after_jump[-1] = heap.code - after_jump;

	heap.unwind = heap.code;
	PUT(0x48, 0x8b, 0x4d, 0xf8); // again: mov rcx, [rbp - 8]
	PUT(0x48, 0x85, 0xc9, 0x75, 0x03); // test rcx, rcx; jnz found
	PUT(0xc9, 0xeb, 0xf4); // leave; jmp again
	PUT(0xff, 0xe1); // found: jmp rcx
	announce(jit, (struct jitscope_code){.name = "throw", .address = (uintptr_t)heap.unwind});

	heap.enter = (void *)heap.code;
	PUT(0x55, 0x48, 0x89, 0xe5); // push rbp; mov rbp, rsp
	PUT(0x48, 0x8d, 0x05, 8, 0, 0, 0, 0x50, 0x50); // lea rax, [threw]; push rax; push rax
	PUT(0xff, 0xd7, 0x31, 0xd2, 0xc9, 0xc3); // call rdi; xor edx, edx; leave; ret
	PUT(0xba, 1, 0, 0, 0, 0xc9, 0xc3); // threw: mov edx, 1; leave; ret
	announce(jit, (struct jitscope_code){.name = "enter", .address = (uintptr_t)heap.enter});
}

void x86_init(struct jit *jit)
{
	uint8_t *memory = mmap(NULL, CODE_SIZE + DATA_SIZE, PROT_READ | PROT_WRITE,
	                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	// A real JIT would not leave its code writable.
	if (memory == MAP_FAILED || mprotect(memory, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC))
		fail("cannot map memory for code: %m");
	heap.code = memory;
	heap.data = heap.code_end = memory + CODE_SIZE;
	heap.data_end = heap.data + DATA_SIZE;
	heap.stack_limit = allocate_near_code(sizeof(*heap.stack_limit));
	emit_stubs(jit);
}

bool x86_run(const struct function *function, int64_t *result)
{
	*heap.stack_limit = (uintptr_t)__builtin_frame_address(0) - STACK_SIZE;
	struct outcome outcome = heap.enter(function->entry);
	*result = outcome.value;
	return !outcome.threw;
}
