// The host's flow graph, closed into a circulation: one extra node, the outside, is the source of
// every entry and the target of every exit.
#pragma once

#include "support.h"

#include <jitscope/probes.h>

#define NO_EDGE UINT32_MAX

// Edges grouped by node: those of node n are edges[first[n]] up to edges[first[n + 1]].
struct adjacency {
	uint32_t *first, *edges;
};

struct graph {
	uint32_t outside; // Equal to the number of blocks.
	uint32_t edge_count;
	uint32_t *from, *to; // Nodes, by edge.
	bool *exceptional; // By edge: a throw, or the entry of a handler.
	struct adjacency out;
	// By edge and by node: 0 if it is live, else why it takes no part in the flow.
	uint8_t *edge_flags, *node_flags;
	// Reachable nodes in reverse postorder, the outside first.
	uint32_t *order, reached;
	uint32_t *reached_by; // By node: its edge in the depth-first tree.
};

// Loops over the edges of a node.
#define EACH_EDGE(edge, adjacency, node) \
	for (uint32_t edge, at_ = (adjacency).first[node]; \
	     at_ < (adjacency).first[(node) + 1] && (edge = (adjacency).edges[at_], true); at_++)

// The graph lives in `pool`.
enum jitscope_status jitscope_graph_build(struct graph *graph,
                                          const struct jitscope_plan_options *options,
                                          struct pool *pool, struct pool *scratch);

// Flags what can only end in a throw as assumed, unless no call can return.
enum jitscope_status jitscope_graph_assume_no_throws(struct graph *graph,
                                                     const struct jitscope_edge *edges,
                                                     struct pool *scratch, bool *can_return);

// Groups the edges by `node_of`, which is the graph's `from` or `to`.
bool jitscope_graph_group(struct adjacency *adjacency, const struct graph *graph,
                          const uint32_t *node_of, struct pool *pool);

// A guess at how often each edge runs, or NULL for want of memory.
uint64_t *jitscope_graph_estimate(const struct graph *graph, struct pool *scratch);
