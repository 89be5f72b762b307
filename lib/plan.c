// Picks the probes: Kruskal's algorithm over radix-sorted edges finds the heaviest spanning tree,
// and each edge that would close a cycle is probed.

#include "plan.h"

#include <string.h>

struct candidate {
	uint64_t rank; // The lowest go into the tree first.
	uint32_t edge;
};

struct planner {
	struct jitscope_plan *plan;
	const struct graph *graph;
	const struct jitscope_edge *edges;
	struct pool *scratch;
	uint8_t *places; // By edge: where its probe would go.
	bool *in_tree;
	uint32_t live_count, tree_count;
};

static bool find_places(struct planner *p)
{
	const struct graph *graph = p->graph;
	struct degree {
		uint32_t in, out, live_out;
	} *degrees = POOL_NEW(p->scratch, struct degree, graph->outside + 1);
	p->places = POOL_NEW(p->scratch, uint8_t, graph->edge_count);
	if (p->scratch->failed)
		return false;

	for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
		if (graph->edge_flags[edge] & JITSCOPE_COUNT_UNREACHABLE)
			continue;
		degrees[graph->to[edge]].in++;
		degrees[graph->from[edge]].out++;
		degrees[graph->from[edge]].live_out += !graph->edge_flags[edge];
	}
	degrees[graph->outside] = (struct degree){0}; // It can hold no probe.
	for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
		const struct degree *source = &degrees[graph->from[edge]];
		// Past a guard is better than before it: that stays right if the guard does fail.
		if (source->out != 1 && degrees[graph->to[edge]].in == 1)
			p->places[edge] = JITSCOPE_IN_TARGET;
		else if (source->live_out == 1)
			p->places[edge] = JITSCOPE_IN_SOURCE;
		else
			p->places[edge] = JITSCOPE_SPLIT_EDGE;
	}
	return true;
}

// Squeezes a number into 31 bits, as its length and its first 24 bits, which keeps its order.
static uint64_t magnitude(uint64_t value)
{
	if (!value)
		return 0;
	int zeros = __builtin_clzll(value);
	return (uint64_t)(64 - zeros) << 24 | value << zeros >> 40;
}

static uint64_t rank_edge(const struct planner *p, uint32_t edge, uint64_t estimate)
{
	uint64_t splits = p->places[edge] == JITSCOPE_SPLIT_EDGE;
	uint64_t must_avoid = splits && p->edges[edge].flags & JITSCOPE_EDGE_AVOID_SPLIT;
	return ~(must_avoid << 63 | magnitude(p->edges[edge].weight) << 32 |
	         magnitude(estimate) << 1 | splits);
}

static void insertion_sort(struct candidate *items, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++) {
		struct candidate item = items[i];
		uint32_t at = i;
		for (; at && items[at - 1].rank > item.rank; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

// Stable. Returns whichever of the two arrays holds the result.
static struct candidate *radix_sort(struct candidate *items, struct candidate *spare,
                                    uint32_t count)
{
	uint64_t varying = 0;
	for (uint32_t i = 1; i < count; i++)
		varying |= items[i].rank ^ items[0].rank;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!(uint8_t)(varying >> shift))
			continue;
		uint32_t starts[257] = {0};
		for (uint32_t i = 0; i < count; i++)
			starts[(uint8_t)(items[i].rank >> shift) + 1]++;
		for (unsigned digit = 1; digit < 256; digit++)
			starts[digit] += starts[digit - 1];
		for (uint32_t i = 0; i < count; i++)
			spare[starts[(uint8_t)(items[i].rank >> shift)]++] = items[i];
		struct candidate *sorted = spare;
		spare = items;
		items = sorted;
	}
	return items;
}

static const struct candidate *sort_live_edges(struct planner *p)
{
	enum {
		FEW_EDGES = 64
	};
	const uint64_t *estimates = jitscope_graph_estimate(p->graph, p->scratch);
	struct candidate *items = POOL_NEW(p->scratch, struct candidate, p->graph->edge_count);
	if (!estimates || !items)
		return NULL;
	for (uint32_t edge = 0; edge < p->graph->edge_count; edge++)
		if (!p->graph->edge_flags[edge])
			items[p->live_count++] =
				(struct candidate){rank_edge(p, edge, estimates[edge]), edge};
	if (p->live_count <= FEW_EDGES) {
		insertion_sort(items, p->live_count);
		return items;
	}
	struct candidate *spare = POOL_NEW(p->scratch, struct candidate, p->live_count);
	return spare ? radix_sort(items, spare, p->live_count) : NULL;
}

// Disjoint sets: a root holds minus its set's size, any other node its parent.
static uint32_t find_set(int64_t *sets, uint32_t node)
{
	while (sets[node] >= 0) {
		if (sets[sets[node]] >= 0)
			sets[node] = sets[sets[node]];
		node = sets[node];
	}
	return node;
}

static bool join_sets(int64_t *sets, uint32_t a, uint32_t b)
{
	a = find_set(sets, a);
	b = find_set(sets, b);
	if (a == b)
		return false;
	uint32_t larger = sets[a] <= sets[b] ? a : b, smaller = a ^ b ^ larger;
	sets[larger] += sets[smaller];
	sets[smaller] = larger;
	return true;
}

static bool grow_tree(struct planner *p)
{
	const struct graph *graph = p->graph;
	const struct candidate *sorted = sort_live_edges(p);
	int64_t *sets = POOL_NEW(p->scratch, int64_t, graph->outside + 1);
	p->in_tree = POOL_NEW(p->scratch, bool, graph->edge_count);
	if (p->scratch->failed)
		return false;
	for (uint32_t node = 0; node <= graph->outside; node++)
		sets[node] = -1;
	for (uint32_t i = 0; i < p->live_count; i++) {
		uint32_t edge = sorted[i].edge;
		p->in_tree[edge] = join_sets(sets, graph->from[edge], graph->to[edge]);
		p->tree_count += p->in_tree[edge];
	}
	return true;
}

static bool list_probes(struct planner *p, bool straight_line_is_free)
{
	struct jitscope_plan *plan = p->plan;
	uint32_t cycles = p->live_count - p->tree_count;
	plan->probes = POOL_NEW(&plan->pool, struct jitscope_probe, cycles);
	if (!plan->probes)
		return false;
	plan->call_edge = NO_EDGE;
	for (uint32_t edge = 0; edge < p->graph->edge_count; edge++) {
		if (p->graph->edge_flags[edge] || p->in_tree[edge])
			continue;
		if (cycles == 1 && straight_line_is_free)
			plan->call_edge = edge;
		else
			plan->probes[plan->probe_count++] =
				(struct jitscope_probe){edge, p->places[edge]};
	}
	return true;
}

// Strips the tree leaf by leaf towards the outside. A node keeps the XOR of its remaining edges,
// which names the last one without any list.
static bool order_steps(struct planner *p)
{
	const struct graph *graph = p->graph;
	struct jitscope_plan *plan = p->plan;
	struct remaining {
		uint32_t count, edges;
	} *left = POOL_NEW(p->scratch, struct remaining, graph->outside + 1);
	plan->steps = POOL_NEW(&plan->pool, struct step, p->tree_count);
	if (!left || !plan->steps)
		return false;

	for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
		if (!p->in_tree[edge])
			continue;
		left[graph->from[edge]].count++;
		left[graph->from[edge]].edges ^= edge;
		left[graph->to[edge]].count++;
		left[graph->to[edge]].edges ^= edge;
	}
	for (uint32_t start = 0; start < graph->outside; start++) {
		for (uint32_t node = start; node != graph->outside && left[node].count == 1;) {
			uint32_t edge = left[node].edges;
			plan->steps[plan->step_count++] = (struct step){node, edge};
			left[node].count = 0;
			node ^= graph->from[edge] ^ graph->to[edge];
			left[node].count--;
			left[node].edges ^= edge;
		}
	}
	return true;
}

static uint64_t fingerprint(const struct planner *p)
{
	uint64_t hash = mix_bits((uint64_t)p->graph->outside << 32 | p->plan->probe_count);
	for (uint32_t edge = 0; edge < p->graph->edge_count; edge++) {
		hash = mix_bits(hash ^ ((uint64_t)p->edges[edge].from << 32 | p->edges[edge].to));
		hash += (uint64_t)p->graph->edge_flags[edge] << 1 | p->in_tree[edge];
	}
	return mix_bits(hash);
}

static enum jitscope_status make_plan(struct jitscope_plan *plan,
                                      const struct jitscope_plan_options *options,
                                      struct pool *scratch)
{
	bool throws_assumed = false;
	enum jitscope_status status =
		jitscope_graph_build(&plan->graph, options, &plan->pool, scratch);
	if (!status && options->mode == JITSCOPE_MINIMAL)
		status = jitscope_graph_assume_no_throws(&plan->graph, options->edges, scratch,
		                                         &throws_assumed);
	if (status)
		return status;
	jitscope_pool_release(scratch);

	struct planner p = {plan, &plan->graph, options->edges, scratch};
	if (!find_places(&p) || !grow_tree(&p) || !list_probes(&p, throws_assumed) ||
	    !order_steps(&p))
		return JITSCOPE_NO_MEMORY;
	plan->fingerprint = fingerprint(&p);
	return JITSCOPE_OK;
}

enum jitscope_status jitscope_plan_create(const struct jitscope_plan_options *options,
                                          struct jitscope_plan **plan)
{
	if (!plan)
		return JITSCOPE_INVALID_ARGUMENT;
	*plan = NULL;
	struct jitscope_plan_options known;
	enum jitscope_status status = jitscope_copy_options(&known, sizeof(known), options);
	if (status)
		return status;
	if (known.mode > JITSCOPE_FULL || known.reserved)
		return JITSCOPE_UNSUPPORTED;
	struct pool pool;
	if (!jitscope_pool_init(&pool, known.allocator) || (known.edge_count && !known.edges) ||
	    known.edge_count > INT32_MAX || known.block_count > INT32_MAX)
		return JITSCOPE_INVALID_ARGUMENT;

	struct jitscope_plan *made = POOL_NEW(&pool, struct jitscope_plan, 1);
	if (!made)
		return JITSCOPE_NO_MEMORY;
	made->pool = pool;
	struct pool scratch = pool_like(&pool);
	status = make_plan(made, &known, &scratch);
	jitscope_pool_release(&scratch);
	if (status)
		jitscope_plan_destroy(made);
	else
		*plan = made;
	return status;
}

void jitscope_plan_destroy(struct jitscope_plan *plan)
{
	if (plan)
		jitscope_pool_release(&plan->pool);
}

uint32_t jitscope_plan_probe_count(const struct jitscope_plan *plan)
{
	return plan ? plan->probe_count : 0;
}

const struct jitscope_probe *jitscope_plan_probes(const struct jitscope_plan *plan)
{
	return plan ? plan->probes : NULL;
}

uint64_t jitscope_plan_fingerprint(const struct jitscope_plan *plan)
{
	return plan ? plan->fingerprint : 0;
}

uint32_t jitscope_plan_edge_flags(const struct jitscope_plan *plan, uint32_t edge)
{
	return plan && edge < plan->graph.edge_count ? plan->graph.edge_flags[edge]
	                                             : JITSCOPE_COUNT_UNREACHABLE;
}

uint32_t jitscope_plan_block_flags(const struct jitscope_plan *plan, uint32_t block)
{
	return plan && block < plan->graph.outside ? plan->graph.node_flags[block]
	                                           : JITSCOPE_COUNT_UNREACHABLE;
}
