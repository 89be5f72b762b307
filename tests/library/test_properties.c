// What holds for every graph and every execution.
#include "graphs.h"

enum {
	ROUNDS = 2000,
	DOUBTFUL = JITSCOPE_COUNT_REPAIRED | JITSCOPE_COUNT_SATURATED,
};

static void check_likelihoods(const struct test_graph *graph,
                              const struct jitscope_solution *solution)
{
	double sums[MAX_BLOCKS + 1] = {0};
	for (uint32_t i = 0; i < graph->edge_count; i++) {
		double likelihood = jitscope_solution_likelihood(solution, i);
		uint32_t from = graph->edges[i].from;
		CHECK(likelihood >= 0 && likelihood <= 1);
		sums[is_block(from) ? from : graph->block_count] += likelihood;
	}
	for (uint32_t node = 0; node <= graph->block_count; node++)
		CHECK(sums[node] > 0.999999 && sums[node] < 1.000001);
}

static void check_exact(const struct test_graph *graph, const struct jitscope_plan *plan,
                        const struct execution *truth)
{
	uint64_t counters[MAX_EDGES];
	read_probes(graph, plan, truth, counters);
	struct jitscope_solution *solution = solution_of(
		plan, (struct jitscope_solve_options){.counters = counters,
	                                              .stopped_blocks = truth->stopped,
	                                              .stopped_count = truth->stopped_count,
	                                              .calls = &truth->calls});
	for (uint32_t i = 0; i < graph->edge_count; i++) {
		uint32_t from = graph->edges[i].from;
		CHECK_EQUAL(jitscope_solution_edge_count(solution, i), truth->edges[i]);
		if (is_block(from) && truth->left[from])
			CHECK(jitscope_solution_likelihood(solution, i) ==
			      (double)truth->edges[i] / (double)truth->left[from]);
	}
	for (uint32_t block = 0; block < graph->block_count; block++)
		CHECK_EQUAL(jitscope_solution_block_count(solution, block), truth->entered[block]);
	CHECK_EQUAL(jitscope_solution_flags(solution) & (DOUBTFUL | JITSCOPE_COUNT_PER_CALL), 0);
	check_likelihoods(graph, solution);
	jitscope_solution_destroy(solution);
}

static void check_all_exact(enum jitscope_mode mode, unsigned behaviour)
{
	int ran = 0;
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct test_graph graph = random_graph(seed);
		struct jitscope_plan *plan = plan_of(&graph, mode);
		struct execution truth = random_execution(&graph, behaviour);
		bool will_throw = false;
		for (uint32_t i = 0; i < truth.stopped_count; i++)
			will_throw |= jitscope_plan_block_flags(plan, truth.stopped[i]);
		if (!will_throw)
			check_exact(&graph, plan, &truth);
		ran += !will_throw && truth.calls;
		jitscope_plan_destroy(plan);
	}
	CHECK(ran > ROUNDS / 2);
}

TEST(full_mode_is_exact)
{
	check_all_exact(JITSCOPE_FULL, MAY_THROW);
}

TEST(minimal_mode_is_exact_when_nothing_threw)
{
	check_all_exact(JITSCOPE_MINIMAL, 0);
}

TEST(frames_that_are_known_to_have_stopped_keep_it_exact)
{
	check_all_exact(JITSCOPE_FULL, MAY_THROW | MAY_STOP);
	check_all_exact(JITSCOPE_MINIMAL, MAY_STOP);
}

TEST(exceptions_from_callees_can_be_counted_without_probing_them)
{
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct test_graph graph = random_graph(seed);
		uint32_t own_edges = graph.edge_count;
		for (uint32_t block = 0; block < graph.block_count && graph.edge_count < MAX_EDGES;
		     block += 1 + random_below(3)) {
			add_edge(&graph, block, JITSCOPE_THROW);
			graph.edges[graph.edge_count - 1].flags = JITSCOPE_EDGE_AVOID_SPLIT;
		}
		struct jitscope_plan *plan = plan_of(&graph, JITSCOPE_FULL);
		for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++)
			CHECK(jitscope_plan_probes(plan)[i].edge < own_edges);
		struct execution truth = random_execution(&graph, MAY_THROW);
		check_exact(&graph, plan, &truth);
		jitscope_plan_destroy(plan);
	}
}

// For each block, an edge by which it is reached from an entry and one by which it reaches an exit.
struct ways {
	uint32_t in[MAX_BLOCKS], out[MAX_BLOCKS];
};

static struct ways find_ways(const struct test_graph *graph, bool may_throw)
{
	struct ways ways;
	for (uint32_t block = 0; block < MAX_BLOCKS; block++)
		ways.in[block] = ways.out[block] = MAX_EDGES;
	for (uint32_t pass = 0; pass < graph->block_count; pass++) {
		for (uint32_t i = 0; i < graph->edge_count; i++) {
			uint32_t from = graph->edges[i].from, to = graph->edges[i].to;
			if (is_block(to) && ways.in[to] == MAX_EDGES &&
			    (!is_block(from) || ways.in[from] != MAX_EDGES))
				ways.in[to] = i;
			if (is_block(from) && ways.out[from] == MAX_EDGES &&
			    (is_block(to) ? ways.out[to] != MAX_EDGES
			                  : may_throw || to == JITSCOPE_RETURN))
				ways.out[from] = i;
		}
	}
	return ways;
}

// The edges that some whole execution through this one takes an odd number of times.
static bool path_through(const struct test_graph *graph, const struct ways *ways, uint32_t edge,
                         bool *odd)
{
	odd[edge] = true;
	for (uint32_t at = graph->edges[edge].from; is_block(at);
	     at = graph->edges[ways->in[at]].from) {
		if (ways->in[at] == MAX_EDGES)
			return false;
		odd[ways->in[at]] ^= true;
	}
	for (uint32_t at = graph->edges[edge].to; is_block(at);
	     at = graph->edges[ways->out[at]].to) {
		if (ways->out[at] == MAX_EDGES)
			return false;
		odd[ways->out[at]] ^= true;
	}
	return true;
}

// No fewer counters can tell this many linearly independent executions apart. Independence modulo 2
// implies it, and Gaussian elimination finds it without any spanning tree.
static uint32_t independent_executions(const struct test_graph *graph, bool may_throw)
{
	static bool basis[MAX_EDGES][MAX_EDGES];
	memset(basis, 0, sizeof(basis));
	struct ways ways = find_ways(graph, may_throw);
	uint32_t rank = 0;
	for (uint32_t edge = 0; edge < graph->edge_count; edge++) {
		bool odd[MAX_EDGES] = {0};
		if ((!may_throw && graph->edges[edge].to == JITSCOPE_THROW) ||
		    !path_through(graph, &ways, edge, odd))
			continue;
		for (uint32_t pivot = 0; pivot < graph->edge_count; pivot++) {
			if (!odd[pivot])
				continue;
			if (!basis[pivot][pivot]) {
				memcpy(basis[pivot], odd, sizeof(odd));
				rank++;
				break;
			}
			for (uint32_t i = pivot; i < graph->edge_count; i++)
				odd[i] ^= basis[pivot][i];
		}
	}
	return rank;
}

// Gives each endless loop a way out, so that whole executions cover the graph.
static void let_every_block_end(struct test_graph *graph)
{
	for (uint32_t block = 0; block < graph->block_count; block++)
		if (find_ways(graph, true).out[block] == MAX_EDGES)
			add_edge(graph, block, random_below(2) ? JITSCOPE_RETURN : JITSCOPE_THROW);
}

static bool call_can_return(const struct test_graph *graph)
{
	struct ways ways = find_ways(graph, false);
	for (uint32_t i = 0; i < graph->edge_count; i++)
		if (graph->edges[i].from == JITSCOPE_ENTRY &&
		    ways.out[graph->edges[i].to] != MAX_EDGES)
			return true;
	return false;
}

TEST(no_plan_could_have_fewer_probes)
{
	int free_methods = 0, only_throw = 0;
	for (int seed = 0; seed < ROUNDS / 4; seed++) {
		struct test_graph graph = random_graph(seed);
		let_every_block_end(&graph);
		struct jitscope_plan *full = plan_of(&graph, JITSCOPE_FULL);
		struct jitscope_plan *minimal = plan_of(&graph, JITSCOPE_MINIMAL);
		uint32_t needed = independent_executions(&graph, true);
		CHECK_EQUAL(jitscope_plan_probe_count(full), needed);
		if (call_can_return(&graph)) {
			needed = independent_executions(&graph, false);
			needed -= needed == 1;
			free_methods += !needed;
		} else {
			only_throw++;
		}
		CHECK_EQUAL(jitscope_plan_probe_count(minimal), needed);
		jitscope_plan_destroy(full);
		jitscope_plan_destroy(minimal);
	}
	CHECK(free_methods > 20 && only_throw > 20);
}

static uint32_t node_of(uint32_t end)
{
	return is_block(end) ? end : MAX_BLOCKS;
}

// The weight that Prim's algorithm leaves outside its tree.
static uint64_t least_probed_weight(const struct test_graph *graph,
                                    const struct jitscope_plan *plan)
{
	bool joined[MAX_BLOCKS + 1] = {[MAX_BLOCKS] = true};
	uint64_t weight = 0;
	for (uint32_t i = 0; i < graph->edge_count; i++)
		weight += jitscope_plan_edge_flags(plan, i) ? 0 : graph->edges[i].weight;
	for (;;) {
		const struct jitscope_edge *best = NULL;
		for (uint32_t i = 0; i < graph->edge_count; i++) {
			const struct jitscope_edge *edge = &graph->edges[i];
			if (!jitscope_plan_edge_flags(plan, i) &&
			    joined[node_of(edge->from)] != joined[node_of(edge->to)] &&
			    (!best || edge->weight > best->weight))
				best = edge;
		}
		if (!best)
			return weight;
		joined[node_of(best->from)] = joined[node_of(best->to)] = true;
		weight -= best->weight;
	}
}

TEST(probes_lie_on_the_least_weight_possible)
{
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct test_graph graph = random_graph(seed);
		struct jitscope_plan *plan = plan_of(&graph, random_below(2));
		uint64_t probed = 0;
		for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++)
			probed += graph.edges[jitscope_plan_probes(plan)[i].edge].weight;
		if (jitscope_plan_probe_count(plan))
			CHECK_EQUAL(probed, least_probed_weight(&graph, plan));
		jitscope_plan_destroy(plan);
	}
}

// Flow is conserved at each block, or else the block or an edge that leaves it says otherwise.
static void check_consistent_or_flagged(const struct test_graph *graph,
                                        const struct jitscope_solution *solution)
{
	for (uint32_t block = 0; block < graph->block_count; block++) {
		unsigned __int128 in = 0, out = 0;
		uint32_t flags = jitscope_solution_block_flags(solution, block);
		for (uint32_t i = 0; i < graph->edge_count; i++) {
			if (graph->edges[i].to == block)
				in += jitscope_solution_edge_count(solution, i);
			if (graph->edges[i].from != block)
				continue;
			out += jitscope_solution_edge_count(solution, i);
			flags |= jitscope_solution_edge_flags(solution, i);
		}
		CHECK(flags & DOUBTFUL ||
		      (in == out && in == jitscope_solution_block_count(solution, block)));
		CHECK_EQUAL(flags & ~jitscope_solution_flags(solution), 0);
	}
	check_likelihoods(graph, solution);
}

TEST(racy_and_unfinished_counts_are_repaired_and_never_negative)
{
	int repaired = 0;
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct test_graph graph = random_graph(seed);
		struct jitscope_plan *plan = plan_of(&graph, random_below(2));
		struct execution truth = random_execution(&graph, MAY_THROW | MAY_STOP);
		uint64_t counters[MAX_EDGES];
		read_probes(&graph, plan, &truth, counters);
		for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++)
			counters[i] -= random_below(counters[i] / 2 + 1);
		struct jitscope_solution *solution =
			solution_of(plan, (struct jitscope_solve_options){.counters = counters});
		for (uint32_t i = 0; i < graph.edge_count; i++)
			CHECK(jitscope_solution_edge_count(solution, i) < 1000000);
		check_consistent_or_flagged(&graph, solution);
		repaired += !!(jitscope_solution_flags(solution) & JITSCOPE_COUNT_REPAIRED);
		jitscope_solution_destroy(solution);
		jitscope_plan_destroy(plan);
	}
	CHECK(repaired > ROUNDS / 10);
}

TEST(any_counters_give_a_solution)
{
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct test_graph graph = random_graph(seed);
		struct jitscope_plan *plan = plan_of(&graph, random_below(2));
		uint64_t counters[MAX_EDGES];
		for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++)
			counters[i] = random_below(4) ? random_bits() >> random_below(64)
			                              : UINT64_MAX - random_below(2);
		struct jitscope_solution *solution =
			solution_of(plan, (struct jitscope_solve_options){.counters = counters});
		check_consistent_or_flagged(&graph, solution);
		jitscope_solution_destroy(solution);
		jitscope_plan_destroy(plan);
	}
}

TEST(what_saturation_changes_is_flagged)
{
	int wrong = 0, trusted = 0;
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct test_graph graph = random_graph(seed);
		struct jitscope_plan *plan = plan_of(&graph, JITSCOPE_FULL);
		struct execution truth = random_execution(&graph, MAY_THROW);
		uint64_t counters[MAX_EDGES], limit = 1 + random_below(30);
		read_probes(&graph, plan, &truth, counters);
		for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++)
			counters[i] = counters[i] < limit ? counters[i] : limit;
		struct jitscope_solution *solution =
			solution_of(plan, (struct jitscope_solve_options){.counters = counters,
		                                                          .counter_limit = limit});
		for (uint32_t i = 0; i < graph.edge_count; i++) {
			bool is_right = jitscope_solution_edge_count(solution, i) == truth.edges[i];
			bool is_flagged = jitscope_solution_edge_flags(solution, i) & DOUBTFUL;
			CHECK(is_right || is_flagged);
			wrong += !is_right;
			trusted += !is_flagged && truth.edges[i];
		}
		jitscope_solution_destroy(solution);
		jitscope_plan_destroy(plan);
	}
	CHECK(wrong > ROUNDS && trusted > ROUNDS);
}

TEST(counts_for_another_graph_are_refused)
{
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct test_graph graph = random_graph(seed);
		struct jitscope_plan *plan = plan_of(&graph, JITSCOPE_FULL);
		struct jitscope_edge *edge = &graph.edges[random_below(graph.edge_count)];
		if (edge->to == JITSCOPE_RETURN)
			edge->to = JITSCOPE_THROW;
		else if (is_block(edge->from))
			edge->to = JITSCOPE_RETURN;
		else
			add_edge(&graph, JITSCOPE_OSR_ENTRY, edge->to);
		struct jitscope_plan *other = plan_of(&graph, JITSCOPE_FULL);
		struct jitscope_solve_options options = {
			.size = sizeof(options),
			.fingerprint = jitscope_plan_fingerprint(plan),
			.counters = (uint64_t[MAX_EDGES]){0},
			.counter_count = jitscope_plan_probe_count(other)};
		struct jitscope_solution *solution;
		CHECK_EQUAL(jitscope_solve(other, &options, &solution), JITSCOPE_WRONG_PLAN);
		CHECK(!solution);
		jitscope_plan_destroy(plan);
		jitscope_plan_destroy(other);
	}
}

// Hosts keep fingerprints beside saved counters, so a change to this number discards their data.
TEST(plans_are_the_same_in_every_run_and_on_every_machine)
{
	uint64_t hash = 0;
	for (int seed = 0; seed < ROUNDS; seed++) {
		struct test_graph graph = random_graph(seed);
		struct jitscope_plan *plan = plan_of(&graph, random_below(2));
		hash = hash * 31 + jitscope_plan_fingerprint(plan);
		for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++)
			hash = hash * 31 + jitscope_plan_probes(plan)[i].place;
		jitscope_plan_destroy(plan);
	}
	CHECK_EQUAL(hash, 18124745469996525852U);
}
