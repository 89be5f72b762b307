// A small JIT with two tiers, which shows how to use libjitscope.
//
//   parse.c     source text to flow graphs
//   profile.c   puts the planned probes into the first tier, and rebuilds the counts
//   optimize.c  the second tier: inlines and lays out blocks by those counts
//   x86.c       emits machine code, with debug counters and code events
//
// It has one thread, and keeps all its memory until it exits.
#pragma once

#include <jitscope.h>

#include <stdbool.h>

enum {
	MAX_ARGUMENTS = 4,
	NO_BLOCK = -1,
};

enum opcode {
	OP_CONSTANT,
	OP_COPY,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_AND,
	OP_XOR,
	OP_SHIFT_RIGHT,
	OP_LOAD, // result = address[a]
	OP_STORE, // address[a] = b
	OP_CALL,
	OP_PRINT,
	OP_SET_HANDLER, // From here on, exceptions go to the block `constant`, or to the caller.
	OP_CATCH, // result = what was thrown
	OP_COUNT, // ++*address
	// Each block ends with one of these.
	OP_JUMP,
	OP_BRANCH,
	OP_RETURN,
	OP_THROW,
};

// Numbered as x86 does, where the lowest bit negates.
enum condition {
	BELOW = 0x2,
	EQUAL = 0x4,
	NOT_EQUAL = 0x5,
	LESS = 0xc,
	AT_LEAST = 0xd,
	AT_MOST = 0xe,
	GREATER = 0xf,
};

// Every value is a 64-bit integer in a numbered slot of the frame.
struct instruction {
	enum opcode opcode;
	int result, operands[MAX_ARGUMENTS];
	int64_t constant;
	void *address;
	enum condition condition;
	int line;
	struct function *caller, *callee; // As written, wherever the call is inlined to.
	const char *not_inlined; // Why, once the inliner has dropped this call.
};

struct block {
	struct instruction *code;
	int length;
	int next[2]; // A branch goes to the first if its condition holds.
	bool is_handler;
	// From the profile.
	double runs; // Per call.
	double likelihoods[2];
};

// Starts at block 0, to which nothing jumps. The parameters are in the first slots.
struct body {
	struct block *blocks;
	int block_count, slot_count;
};

// What the first tier counts. Allocated near the code, as are all things that code addresses.
struct profile {
	struct jitscope_edge *edges;
	uint32_t edge_count, counter_count;
	struct jitscope_plan *plan;
	uint64_t *counters;
	uint64_t calls;
};

struct function {
	struct jit *jit;
	struct function *next;
	const char *name;
	int parameter_count;
	struct body body; // As parsed. Each tier changes a copy.
	struct profile profile;
	void *entry; // Calls go through this, so that they reach the newest tier.
};

enum probes {
	PROBES_NONE,
	PROBES_MINIMAL,
	PROBES_FULL,
	PROBES_EVERY_EDGE,
};

enum tier {
	BASELINE,
	OPTIMIZED,
};

struct jit {
	const char *path;
	struct function *functions;
	enum probes probes;
	int threshold; // The calls after which a function is optimised; 0 for never.
	struct jitscope_counters *counters;
	struct jitscope_jitdump *dump; // NULL unless a profiler wants it.
};

// body.c
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Makes room for one more item in an array of `count`.
void *grow(void *items, size_t count, size_t item_size);
int add_block(struct body *body);
void insert(struct block *block, int position, struct instruction instruction);
void append(struct block *block, struct instruction instruction);
void append_jump(struct block *block, int target, int line);
struct instruction *last_instruction(const struct block *block);
int successor_count(const struct block *block);
struct body copy_body(const struct body *body);
void free_body(struct body *body);

// parse.c
void parse(struct jit *jit, const char *text);

// profile.c
void compile_baseline(struct function *function);
// A copy of the function's body, with `runs` and `likelihoods` from its counts so far.
struct body profiled_body(const struct function *function);
void print_counts(const struct function *function);

// optimize.c
void compile_optimized(struct function *function);

// x86.c
void x86_init(struct jit *jit);
// Zeroed memory that code can reach with a 32-bit displacement.
void *allocate_near_code(size_t size);
// Emits the blocks in this order, or as they are numbered if it is NULL.
void x86_compile(struct function *function, enum tier tier, const struct body *body,
                 const int *order);
// Calls a function without parameters. Returns false if it threw `*result`.
bool x86_run(const struct function *function, int64_t *result);
