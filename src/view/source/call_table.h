// What calls.h and holders.h say of one function as written, for all of them at once. It is for a
// result that must answer without the profile, as the HTML page does.
#pragma once

#include "view/source/stack_tree.h"

struct tabled_call {
	uint32_t caller, callee;
	struct amount amount; // The samples that have this call on their stack, each once.
	double inlined_percent; // How much of the call's time it was inlined.
	struct cost cost; // Of `amount`.
};

// A compilation in which a sample met the function inlined, as a leaf or as a caller.
struct tabled_holder {
	uint32_t function, compilation;
	int64_t weight; // In the function's instructions, and in those that it inlined in turn.
};

struct tabled_function {
	struct amount self, total;
	int64_t inlined_weight; // The part of `self` that ran inlined.
	struct cost cost, total_cost;
};

struct call_table {
	struct tabled_function *functions; // By function as written.
	uint32_t function_count;
	VEC(struct tabled_call) calls;
	VEC(struct tabled_holder) holders;
	// The stacks, in which only the first frame of each function is kept. That is enough to
	// tell which samples lie beneath any set of functions. Only `self` is filled in.
	struct stack_tree without_recursion;
	int64_t inlining_unknown; // The weight of the samples where nothing says what was inlined.
};

// `sites` is by frame of the profile.
void call_table_init(struct call_table *table, const struct written *written,
                     const uint32_t *sites);
// Accepts a zeroed struct.
void call_table_deinit(struct call_table *table);
