#include "graph.h"

#include <string.h>

bool jitscope_graph_group(struct adjacency *adjacency, const struct graph *graph,
                          const uint32_t *node_of, struct pool *pool)
{
	uint32_t *first = POOL_NEW(pool, uint32_t, (size_t)graph->outside + 2);
	uint32_t *edges = POOL_NEW(pool, uint32_t, graph->edge_count);
	if (!first || !edges)
		return false;
	for (uint32_t edge = 0; edge < graph->edge_count; edge++)
		first[node_of[edge]]++;
	for (uint32_t node = 0; node <= graph->outside; node++)
		first[node + 1] += first[node];
	for (uint32_t edge = graph->edge_count; edge--;)
		edges[--first[node_of[edge]]] = edge;
	*adjacency = (struct adjacency){first, edges};
	return true;
}

static enum jitscope_status copy_edges(struct graph *graph, const struct jitscope_edge *edges)
{
	bool has_entry = false;
	for (uint32_t i = 0; i < graph->edge_count; i++) {
		uint32_t from = edges[i].from, to = edges[i].to;
		bool enters = from == JITSCOPE_ENTRY || from == JITSCOPE_OSR_ENTRY ||
		              from == JITSCOPE_HANDLER;
		bool leaves = to == JITSCOPE_RETURN || to == JITSCOPE_THROW;
		if ((enters && leaves) || (!enters && from >= graph->outside) ||
		    (!leaves && to >= graph->outside))
			return JITSCOPE_INVALID_GRAPH;
		if (edges[i].flags & ~(uint64_t)JITSCOPE_EDGE_AVOID_SPLIT)
			return JITSCOPE_UNSUPPORTED;
		has_entry |= from == JITSCOPE_ENTRY;
		graph->from[i] = enters ? graph->outside : from;
		graph->to[i] = leaves ? graph->outside : to;
		graph->exceptional[i] = from == JITSCOPE_HANDLER || to == JITSCOPE_THROW;
	}
	return has_entry ? JITSCOPE_OK : JITSCOPE_INVALID_GRAPH;
}

// Depth first from the outside. `reached_by` serves as the stack, and `next` is each node's place
// in its list of edges.
static void walk(struct graph *graph, uint32_t *next)
{
	uint32_t nodes = graph->outside + 1, slot = nodes, node = graph->outside;
	memcpy(next, graph->out.first, nodes * sizeof(*next));
	memset(graph->node_flags, JITSCOPE_COUNT_UNREACHABLE, graph->outside);
	memset(graph->edge_flags, JITSCOPE_COUNT_UNREACHABLE, graph->edge_count);
	for (;;) {
		if (next[node] == graph->out.first[node + 1]) {
			graph->order[--slot] = node;
			if (node == graph->outside)
				break;
			node = graph->from[graph->reached_by[node]];
			continue;
		}
		uint32_t edge = graph->out.edges[next[node]++];
		graph->edge_flags[edge] = 0;
		if (graph->node_flags[graph->to[edge]]) {
			node = graph->to[edge];
			graph->node_flags[node] = 0;
			graph->reached_by[node] = edge;
		}
	}
	graph->order += slot;
	graph->reached = nodes - slot;
}

enum jitscope_status jitscope_graph_build(struct graph *graph,
                                          const struct jitscope_plan_options *options,
                                          struct pool *pool, struct pool *scratch)
{
	uint32_t nodes = options->block_count + 1, edges = options->edge_count;
	*graph = (struct graph){.outside = options->block_count, .edge_count = edges};
	graph->from = POOL_NEW(pool, uint32_t, edges);
	graph->to = POOL_NEW(pool, uint32_t, edges);
	graph->exceptional = POOL_NEW(pool, bool, edges);
	graph->edge_flags = POOL_NEW(pool, uint8_t, edges);
	graph->node_flags = POOL_NEW(pool, uint8_t, nodes);
	graph->order = POOL_NEW(pool, uint32_t, nodes);
	graph->reached_by = POOL_NEW(pool, uint32_t, nodes);
	uint32_t *next = POOL_NEW(scratch, uint32_t, nodes);
	if (pool->failed || scratch->failed)
		return JITSCOPE_NO_MEMORY;

	enum jitscope_status status = copy_edges(graph, options->edges);
	if (status)
		return status;
	if (!jitscope_graph_group(&graph->out, graph, graph->from, pool))
		return JITSCOPE_NO_MEMORY;
	walk(graph, next);
	for (uint32_t node = 0; node < graph->outside; node++)
		if (!graph->node_flags[node] &&
		    graph->out.first[node] == graph->out.first[node + 1])
			return JITSCOPE_INVALID_GRAPH;
	return JITSCOPE_OK;
}

enum fate {
	MAY_RETURN = 1,
	MAY_THROW = 2,
	MAY_NEVER_END = 4,
};

// Gives `fate` to every block that leads to one that has it.
static void spread_back(const struct graph *graph, struct adjacency in, uint8_t *fates,
                        enum fate fate, uint32_t *stack)
{
	uint32_t depth = 0;
	for (uint32_t node = 0; node < graph->outside; node++)
		if (fates[node] & fate)
			stack[depth++] = node;
	while (depth) {
		uint32_t node = stack[--depth];
		EACH_EDGE(edge, in, node) {
			uint32_t source = graph->from[edge];
			if (source == graph->outside || fates[source] & fate)
				continue;
			fates[source] |= fate;
			stack[depth++] = source;
		}
	}
}

static uint8_t *find_fates(const struct graph *graph, struct pool *scratch)
{
	uint8_t *fates = POOL_NEW(scratch, uint8_t, graph->outside);
	uint32_t *stack = POOL_NEW(scratch, uint32_t, graph->outside);
	struct adjacency in;
	if (!fates || !stack || !jitscope_graph_group(&in, graph, graph->to, scratch))
		return NULL;
	EACH_EDGE(edge, in, graph->outside)
		fates[graph->from[edge]] |= graph->exceptional[edge] ? MAY_THROW : MAY_RETURN;
	spread_back(graph, in, fates, MAY_RETURN, stack);
	spread_back(graph, in, fates, MAY_THROW, stack);
	for (uint32_t node = 0; node < graph->outside; node++)
		if (!fates[node])
			fates[node] = MAY_NEVER_END;
	spread_back(graph, in, fates, MAY_NEVER_END, stack);
	return fates;
}

enum jitscope_status jitscope_graph_assume_no_throws(struct graph *graph,
                                                     const struct jitscope_edge *edges,
                                                     struct pool *scratch, bool *can_return)
{
	const uint8_t *fates = find_fates(graph, scratch);
	if (!fates)
		return JITSCOPE_NO_MEMORY;
	*can_return = false;
	EACH_EDGE(edge, graph->out, graph->outside)
		if (edges[edge].from == JITSCOPE_ENTRY && fates[graph->to[edge]] & MAY_RETURN)
			*can_return = true;
	if (!*can_return)
		return JITSCOPE_OK;

	for (uint32_t node = 0; node < graph->outside; node++)
		if (!graph->node_flags[node] && fates[node] == MAY_THROW)
			graph->node_flags[node] = JITSCOPE_COUNT_ASSUMED;
	for (uint32_t edge = 0; edge < graph->edge_count; edge++)
		if (!graph->edge_flags[edge] &&
		    (edges[edge].to == JITSCOPE_THROW || graph->node_flags[graph->to[edge]]))
			graph->edge_flags[edge] = JITSCOPE_COUNT_ASSUMED;
	return JITSCOPE_OK;
}
