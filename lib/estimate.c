// Guesses how often edges run from the graph's shape: loops go round 8 times, throws are rare, and
// other branches are even. It uses integers, so that neither the machine nor the host's rounding
// mode can change a plan.

#include "graph.h"

enum {
	TRIPS_PER_LOOP = 8,
	THROW_SHARE = 1,
	LOOP_EXIT_SHARE = 128,
	USUAL_SHARE = LOOP_EXIT_SHARE * (TRIPS_PER_LOOP - 1),
};
#define ONE_CALL (UINT64_C(1) << 28)
#define MOST_RUNS (UINT64_C(1) << 50)

struct loop_node {
	uint32_t position; // In reverse postorder.
	uint32_t header; // Of the nearest loop around it other than its own, else the outside.
	uint32_t outermost; // Leads to the header of the largest loop found so far that holds it.
	uint32_t depth;
	bool heads_loop;
};

struct loop_finder {
	const struct graph *graph;
	struct adjacency in;
	struct loop_node *nodes;
	uint32_t *stack, stacked;
};

static uint32_t find_outermost(struct loop_node *nodes, uint32_t node)
{
	while (nodes[node].outermost != node)
		node = nodes[node].outermost = nodes[nodes[node].outermost].outermost;
	return node;
}

// Adds to a loop the node's predecessors, or the loops that hold them. One that comes before the
// header is a way in, at the top or at the side.
static void absorb_predecessors(struct loop_finder *f, uint32_t node, uint32_t header)
{
	EACH_EDGE(edge, f->in, node) {
		if (f->graph->edge_flags[edge])
			continue;
		uint32_t source = find_outermost(f->nodes, f->graph->from[edge]);
		if (f->nodes[source].position < f->nodes[header].position)
			continue;
		f->nodes[header].heads_loop = true;
		if (source == header)
			continue;
		f->nodes[source].header = f->nodes[source].outermost = header;
		f->stack[f->stacked++] = source;
	}
}

// Inner loops come first, and then stand for all their blocks, so each edge is seen at most twice.
static const struct loop_node *find_loops(const struct graph *graph, struct pool *scratch)
{
	struct loop_finder f = {graph};
	f.nodes = POOL_NEW(scratch, struct loop_node, graph->outside + 1);
	f.stack = POOL_NEW(scratch, uint32_t, graph->outside);
	if (scratch->failed || !jitscope_graph_group(&f.in, graph, graph->to, scratch))
		return NULL;
	for (uint32_t i = 0; i < graph->reached; i++)
		f.nodes[graph->order[i]] = (struct loop_node){i, graph->outside, graph->order[i]};
	for (uint32_t i = graph->reached - 1; i > 0; i--) {
		absorb_predecessors(&f, graph->order[i], graph->order[i]);
		while (f.stacked)
			absorb_predecessors(&f, f.stack[--f.stacked], graph->order[i]);
	}
	for (uint32_t i = 1; i < graph->reached; i++) {
		struct loop_node *node = &f.nodes[graph->order[i]];
		node->depth = f.nodes[node->header].depth + node->heads_loop;
	}
	return f.nodes;
}

// How an edge compares with its siblings.
static uint64_t branch_share(const struct graph *graph, const struct loop_node *nodes,
                             uint32_t edge)
{
	if (graph->edge_flags[edge])
		return 0;
	uint32_t to = graph->to[edge];
	const uint32_t *first = &graph->out.first[to];
	bool throws_next = to != graph->outside && first[1] - first[0] == 1 &&
	                   graph->exceptional[graph->out.edges[first[0]]];
	if (graph->exceptional[edge] || throws_next)
		return THROW_SHARE;
	const struct loop_node *source = &nodes[graph->from[edge]], *target = &nodes[to];
	bool enters_loop = target->heads_loop && target->position > source->position;
	return target->depth - enters_loop < source->depth ? LOOP_EXIT_SHARE : USUAL_SHARE;
}

static uint64_t at_most(uint64_t runs)
{
	return runs < MOST_RUNS ? runs : MOST_RUNS;
}

uint64_t *jitscope_graph_estimate(const struct graph *graph, struct pool *scratch)
{
	const struct loop_node *nodes = find_loops(graph, scratch);
	uint64_t *estimates = POOL_NEW(scratch, uint64_t, graph->edge_count);
	uint64_t *inflow = POOL_NEW(scratch, uint64_t, graph->outside + 1);
	if (scratch->failed)
		return NULL;

	inflow[graph->outside] = ONE_CALL;
	for (uint32_t i = 0; i < graph->reached; i++) {
		uint32_t node = graph->order[i];
		uint64_t runs = inflow[node] * (nodes[node].heads_loop ? TRIPS_PER_LOOP : 1);
		uint64_t shares = 0;
		EACH_EDGE(edge, graph->out, node)
			shares += estimates[edge] = branch_share(graph, nodes, edge);
		if (!shares)
			continue;
		EACH_EDGE(edge, graph->out, node) {
			// Rounding up keeps the far end of a long chain of branches from vanishing.
			estimates[edge] = (runs * estimates[edge] + shares - 1) / shares;
			inflow[graph->to[edge]] =
				at_most(inflow[graph->to[edge]] + estimates[edge]);
		}
	}
	return estimates;
}
