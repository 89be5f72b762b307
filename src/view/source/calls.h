// The callers and callees of a function as written, from stacks and from what was inlined.
#pragma once

#include "view/source/stack_tree.h"

// Made once for a profile. It then answers for any function.
struct call_graph {
	struct written written;
	struct stack_tree tree; // Its keys are written functions.
	struct amount inlining_unknown; // Samples that fell where nothing says what was inlined.
};

// Fails if the profile has no stacks.
MUST_CHECK struct error *call_graph_init(struct call_graph *graph, struct profile *profile);
// Accepts a zeroed struct.
void call_graph_deinit(struct call_graph *graph);

struct call_edge {
	uint32_t function; // Below the profile's function_count, it is one of the profile's too.
	struct function_name id;
	struct amount amount; // The samples that have this call on their stack, each once.
	double percent; // Of the whole run.
	double share; // Of the total of the function that was asked about.
	double inlined_percent; // How much of the call's time it was inlined.
	struct cost cost; // Of `amount`.
};

typedef VEC(struct call_edge) call_edges;

struct function_calls {
	const struct call_graph *graph; // Borrowed.
	uint32_t function;
	struct function_name id;
	struct amount self, total;
	double percent, total_percent;
	struct cost cost, total_cost;
	call_edges callers, callees; // Hottest first.
};

// `function` is a number in graph->written; select_written_function finds one by name.
void function_calls_init(struct function_calls *calls, const struct call_graph *graph,
                         uint32_t function);
// Accepts a zeroed struct.
void function_calls_deinit(struct function_calls *calls);
