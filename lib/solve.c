// Rebuilds every count from the probes' counters, then repairs what cannot be true.

#include "plan.h"

#include <string.h>

struct jitscope_solution {
	struct pool pool;
	uint32_t edge_count, block_count, all_flags;
	uint64_t *edge_counts, *block_counts;
	double *likelihoods;
	uint8_t *edge_flags, *block_flags;
};

// The known flow at a node.
struct balance {
	__int128 surplus; // In minus out. No sum of 2^31 counters overflows it.
	// The XOR of a tag for each saturated probe that ends here or in the subtree already
	// solved. A probe with both ends inside cancels out, as its count does.
	uint64_t saturation;
	bool repaired; // A repair in that subtree changed the surplus.
};

struct solver {
	const struct jitscope_plan *plan;
	const struct graph *graph;
	const struct jitscope_solve_options *options;
	struct jitscope_solution *solution;
	struct balance *balances;
	bool *fed; // By node: edges that ran lead to it from an entry.
	uint32_t *stack;
};

static uint64_t add_counts(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static void set_edge(struct solver *s, uint32_t edge, uint64_t count, uint64_t saturation)
{
	struct balance *source = &s->balances[s->graph->from[edge]];
	struct balance *target = &s->balances[s->graph->to[edge]];
	s->solution->edge_counts[edge] = count;
	source->surplus -= count;
	target->surplus += count;
	source->saturation ^= saturation;
	target->saturation ^= saturation;
	if (saturation)
		s->solution->edge_flags[edge] |= JITSCOPE_COUNT_SATURATED;
}

static void load_counters(struct solver *s)
{
	const struct jitscope_solve_options *options = s->options;
	uint64_t limit = options->counter_limit ? options->counter_limit : UINT64_MAX;
	for (uint32_t i = 0; i < s->plan->probe_count; i++) {
		uint64_t count = __atomic_load_n(&options->counters[i], __ATOMIC_RELAXED);
		set_edge(s, s->plan->probes[i].edge, count, count >= limit ? mix_bits(i) : 0);
	}
	for (uint32_t i = 0; i < options->stopped_count; i++)
		s->balances[options->stopped_blocks[i]].surplus--;
}

// In a straight line every frame that has not stopped goes on to the next block.
static void follow_straight_line(struct solver *s)
{
	const struct graph *graph = s->graph;
	uint64_t calls = s->options->calls ? *s->options->calls : 1;
	uint8_t flags = s->options->calls ? 0 : JITSCOPE_COUNT_PER_CALL;
	for (uint32_t i = 0; i < graph->reached; i++) {
		uint32_t node = graph->order[i];
		uint64_t stopped = s->options->calls ? -s->balances[node].surplus : 0;
		if (stopped > calls)
			flags |= JITSCOPE_COUNT_REPAIRED;
		calls -= stopped > calls ? calls : stopped;
		EACH_EDGE(edge, graph->out, node) {
			if (graph->edge_flags[edge])
				continue;
			s->solution->edge_counts[edge] = calls;
			s->solution->edge_flags[edge] |= flags;
		}
	}
}

static void solve_step(struct solver *s, struct step step)
{
	const struct graph *graph = s->graph;
	struct balance known = s->balances[step.node];
	__int128 count = graph->from[step.edge] == step.node ? known.surplus : -known.surplus;
	if (count < 0 || known.repaired) {
		s->solution->edge_flags[step.edge] |= JITSCOPE_COUNT_REPAIRED;
		s->balances[graph->from[step.edge]].repaired = true;
		s->balances[graph->to[step.edge]].repaired = true;
	}
	if (count > UINT64_MAX) {
		count = UINT64_MAX;
		known.saturation += mix_bits(~(uint64_t)step.edge);
	}
	set_edge(s, step.edge, count < 0 ? 0 : count, known.saturation);
}

static void feed_from(struct solver *s, uint32_t start)
{
	uint32_t depth = 0;
	s->fed[start] = true;
	s->stack[depth++] = start;
	while (depth) {
		uint32_t node = s->stack[--depth];
		EACH_EDGE(edge, s->graph->out, node) {
			uint32_t to = s->graph->to[edge];
			if (s->solution->edge_counts[edge] && !s->fed[to]) {
				s->fed[to] = true;
				s->stack[depth++] = to;
			}
		}
	}
}

static bool was_left(const struct solver *s, uint32_t node)
{
	EACH_EDGE(edge, s->graph->out, node)
		if (s->solution->edge_counts[edge])
			return true;
	return false;
}

// A loop that is still running balances perfectly with no call at all. Something did enter it.
static void repair_unfed_code(struct solver *s)
{
	const struct graph *graph = s->graph;
	feed_from(s, graph->outside);
	for (uint32_t i = 0; i < graph->reached; i++) {
		uint32_t start = graph->order[i];
		if (s->fed[start] || !was_left(s, start))
			continue;
		uint32_t top = start;
		for (; !s->fed[top]; top = graph->from[graph->reached_by[top]]) {
			uint32_t edge = graph->reached_by[top];
			s->solution->edge_counts[edge] += !s->solution->edge_counts[edge];
			s->solution->edge_flags[edge] |= JITSCOPE_COUNT_REPAIRED;
			if (s->fed[graph->from[edge]])
				break;
		}
		feed_from(s, top);
	}
}

static void flag_unseen_throws(struct solver *s)
{
	const struct graph *graph = s->graph;
	const uint64_t *counts = s->solution->edge_counts;
	__int128 unexplained = 0;
	for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
		if (graph->exceptional[edge] && graph->from[edge] == graph->outside)
			unexplained += counts[edge];
		else if (graph->exceptional[edge])
			unexplained -= counts[edge];
	}
	if (unexplained <= 0)
		return;
	EACH_EDGE(edge, graph->out, graph->outside)
		if (graph->exceptional[edge] && counts[edge])
			s->solution->edge_flags[edge] |= JITSCOPE_COUNT_UNSEEN_THROW;
}

// A block ran as often as it was entered, or as it was left if a repair made that more.
static void count_blocks(struct solver *s)
{
	const struct graph *graph = s->graph;
	struct jitscope_solution *solution = s->solution;
	const uint8_t own_flags = JITSCOPE_COUNT_ASSUMED | JITSCOPE_COUNT_UNREACHABLE;
	for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
		uint32_t to = graph->to[edge];
		solution->block_counts[to] =
			add_counts(solution->block_counts[to], solution->edge_counts[edge]);
		solution->block_flags[to] |= solution->edge_flags[edge] & ~own_flags;
	}
	for (uint32_t block = 0; block < graph->outside; block++) {
		uint64_t left = 0;
		EACH_EDGE(edge, graph->out, block)
			left = add_counts(left, solution->edge_counts[edge]);
		if (left > solution->block_counts[block]) {
			solution->block_counts[block] = left;
			solution->block_flags[block] |= JITSCOPE_COUNT_REPAIRED;
		}
		if (solution->block_counts[block] == UINT64_MAX)
			solution->block_flags[block] |= JITSCOPE_COUNT_SATURATED;
		solution->all_flags |= solution->block_flags[block];
	}
}

static void find_likelihoods(struct solver *s, uint32_t node)
{
	const double repaired_share = 0.001;
	const struct graph *graph = s->graph;
	struct jitscope_solution *solution = s->solution;
	double left = 0, total = 0;
	uint32_t choices = 0;
	EACH_EDGE(edge, graph->out, node) {
		left += (double)solution->edge_counts[edge];
		choices += graph->edge_flags[edge] == graph->node_flags[node];
	}
	EACH_EDGE(edge, graph->out, node) {
		double share = (double)solution->edge_counts[edge];
		if (left == 0) {
			share = graph->edge_flags[edge] == graph->node_flags[node];
			if (share > 0 && choices > 1)
				solution->edge_flags[edge] |= JITSCOPE_COUNT_NO_EVIDENCE;
		} else if (share == 0 && solution->edge_flags[edge] & JITSCOPE_COUNT_REPAIRED) {
			share = left * repaired_share;
		}
		total += solution->likelihoods[edge] = share;
		solution->all_flags |= solution->edge_flags[edge];
	}
	EACH_EDGE(edge, graph->out, node)
		solution->likelihoods[edge] /= total;
}

static void solve(struct solver *s)
{
	const struct graph *graph = s->graph;
	memcpy(s->solution->edge_flags, graph->edge_flags, graph->edge_count);
	memcpy(s->solution->block_flags, graph->node_flags, graph->outside);
	load_counters(s);
	if (s->plan->call_edge != NO_EDGE)
		follow_straight_line(s);
	else
		for (uint32_t i = 0; i < s->plan->step_count; i++)
			solve_step(s, s->plan->steps[i]);
	repair_unfed_code(s);
	flag_unseen_throws(s);
	count_blocks(s);
	for (uint32_t node = 0; node <= graph->outside; node++)
		find_likelihoods(s, node);
}

static struct jitscope_solution *new_solution(const struct jitscope_plan *plan)
{
	uint32_t edges = plan->graph.edge_count, blocks = plan->graph.outside;
	struct pool pool = pool_like(&plan->pool);
	struct jitscope_solution *solution = POOL_NEW(&pool, struct jitscope_solution, 1);
	if (!solution)
		return NULL;
	solution->edge_count = edges;
	solution->block_count = blocks;
	solution->edge_counts = POOL_NEW(&pool, uint64_t, edges);
	solution->likelihoods = POOL_NEW(&pool, double, edges);
	solution->edge_flags = POOL_NEW(&pool, uint8_t, edges);
	solution->block_counts = POOL_NEW(&pool, uint64_t, blocks + 1);
	solution->block_flags = POOL_NEW(&pool, uint8_t, blocks + 1);
	solution->pool = pool;
	if (!pool.failed)
		return solution;
	jitscope_pool_release(&pool);
	return NULL;
}

static enum jitscope_status check_options(const struct jitscope_plan *plan,
                                          const struct jitscope_solve_options *options)
{
	if (options->fingerprint != plan->fingerprint ||
	    options->counter_count != plan->probe_count)
		return JITSCOPE_WRONG_PLAN;
	if ((options->counter_count && !options->counters) ||
	    (options->stopped_count && !options->stopped_blocks))
		return JITSCOPE_INVALID_ARGUMENT;
	for (uint32_t i = 0; i < options->stopped_count; i++)
		if (options->stopped_blocks[i] >= plan->graph.outside)
			return JITSCOPE_INVALID_ARGUMENT;
	return JITSCOPE_OK;
}

enum jitscope_status jitscope_solve(const struct jitscope_plan *plan,
                                    const struct jitscope_solve_options *options,
                                    struct jitscope_solution **solution)
{
	if (solution)
		*solution = NULL;
	if (!plan || !solution)
		return JITSCOPE_INVALID_ARGUMENT;
	struct jitscope_solve_options known;
	enum jitscope_status status = jitscope_copy_options(&known, sizeof(known), options);
	if (!status)
		status = check_options(plan, &known);
	if (status)
		return status;

	uint32_t nodes = plan->graph.outside + 1;
	struct pool scratch = pool_like(&plan->pool);
	struct solver s = {plan, &plan->graph, &known};
	s.balances = POOL_NEW(&scratch, struct balance, nodes);
	s.fed = POOL_NEW(&scratch, bool, nodes);
	s.stack = POOL_NEW(&scratch, uint32_t, nodes);
	s.solution = scratch.failed ? NULL : new_solution(plan);
	if (s.solution)
		solve(&s);
	jitscope_pool_release(&scratch);
	*solution = s.solution;
	return s.solution ? JITSCOPE_OK : JITSCOPE_NO_MEMORY;
}

void jitscope_solution_destroy(struct jitscope_solution *solution)
{
	if (solution)
		jitscope_pool_release(&solution->pool);
}

static bool has_edge(const struct jitscope_solution *solution, uint32_t edge)
{
	return solution && edge < solution->edge_count;
}

static bool has_block(const struct jitscope_solution *solution, uint32_t block)
{
	return solution && block < solution->block_count;
}

uint64_t jitscope_solution_edge_count(const struct jitscope_solution *solution, uint32_t edge)
{
	return has_edge(solution, edge) ? solution->edge_counts[edge] : 0;
}

uint64_t jitscope_solution_block_count(const struct jitscope_solution *solution, uint32_t block)
{
	return has_block(solution, block) ? solution->block_counts[block] : 0;
}

double jitscope_solution_likelihood(const struct jitscope_solution *solution, uint32_t edge)
{
	return has_edge(solution, edge) ? solution->likelihoods[edge] : 0;
}

uint32_t jitscope_solution_edge_flags(const struct jitscope_solution *solution, uint32_t edge)
{
	return has_edge(solution, edge) ? solution->edge_flags[edge] : JITSCOPE_COUNT_UNREACHABLE;
}

uint32_t jitscope_solution_block_flags(const struct jitscope_solution *solution, uint32_t block)
{
	return has_block(solution, block) ? solution->block_flags[block]
	                                  : JITSCOPE_COUNT_UNREACHABLE;
}

uint32_t jitscope_solution_flags(const struct jitscope_solution *solution)
{
	return solution ? solution->all_flags : 0;
}
