// A profile's stacks with their inlined frames spelled out, merged by a key of the caller's choice,
// such as the function or the line.
#pragma once

#include "model/benchmark/cost.h"
#include "view/source/written.h"

struct stack_node {
	uint32_t parent; // A lower number, or NO_ID.
	uint32_t key;
	struct amount self, total;
	int64_t inlined_weight; // The part of the total in which it was inlined into its parent.
	struct cost cost; // Of `self`.
};

struct stack_tree {
	VEC(struct stack_node) nodes;
	struct id_map node_by_key;
	bool has_costs;
};

// `sites` is by frame of the profile, and `keys` by frame of `written`.
void stack_tree_init(struct stack_tree *tree, const struct written *written, const uint32_t *sites,
                     const uint32_t *keys);
// Accepts a zeroed struct.
void stack_tree_deinit(struct stack_tree *tree);
// The node for that key beneath `parent`, which may be NO_ID. It is added if it is new.
uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t key);

struct group_total {
	struct amount amount;
	struct cost cost; // Unknown unless the profile has costs.
	double inlined_percent; // How much of the nodes' time they were inlined into their parents.
};

// Sums the samples in and beneath the nodes of each group. A sample counts once for a group,
// however often recursion brings it there. `groups` is by node, with NO_ID for none. The caller
// frees the result, which is by group.
struct group_total *stack_tree_totals(const struct stack_tree *tree, const uint32_t *groups,
                                      size_t group_count);

// By frame: its samples and those of all that it calls. The caller frees it.
struct amount *frame_totals(const struct frame_table *frames);
// Says for each node whether it is in a group and beneath no other node of that group. The caller
// frees the result.
bool *stack_tree_outermost(const struct stack_tree *tree, const uint32_t *groups,
                           size_t group_count);
