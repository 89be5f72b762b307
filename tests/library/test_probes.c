// Particular graphs, whose plans and counts can be worked out on paper.
#include "graphs.h"

#include <pthread.h>

static void check_probe_counts(const char *text, uint32_t minimal, uint32_t full)
{
	struct test_graph graph = graph_from(text);
	for (enum jitscope_mode mode = JITSCOPE_MINIMAL; mode <= JITSCOPE_FULL; mode++) {
		struct jitscope_plan *plan = plan_of(&graph, mode);
		CHECK_EQUAL(jitscope_plan_probe_count(plan),
		            mode == JITSCOPE_FULL ? full : minimal);
		jitscope_plan_destroy(plan);
	}
}

TEST(guards_cost_nothing_in_minimal_mode)
{
	check_probe_counts("E>0 0>R", 0, 1);
	check_probe_counts("E>0 0>1 0>2 1>T 2>R", 0, 2);
	check_probe_counts("E>0 0>1 0>4 1>2 1>4 2>3 2>4 3>R 4>T", 0, 4);
	// A message is put together, with a branch and a loop, on the way to the throw.
	check_probe_counts("E>0 0>R 0>1 1>2 1>3 2>2 2>3 3>T", 0, 4);
	// A handler that only cleans up and throws again.
	check_probe_counts("E>0 0>R H>1 1>T", 0, 2);
}

TEST(what_is_not_just_a_guard_keeps_its_probes)
{
	check_probe_counts("E>0 0>1 0>2 1>T 2>T", 2, 2);
	check_probe_counts("E>0 0>T", 1, 1);
	// Only dead code, or only a handler, returns.
	check_probe_counts("E>0 0>T 1>R", 1, 1);
	check_probe_counts("E>0 0>T H>1 1>R", 2, 2);
	// An endless loop is no throw.
	check_probe_counts("E>0 0>R 0>1 1>1", 2, 2);
	check_probe_counts("E>0 O>1 0>1 1>R", 2, 2);
}

// Each edge's count, with a letter for each flag.
static const char *counts_of(const struct test_graph *graph, struct jitscope_solution *solution)
{
	static char text[512];
	FILE *file = fmemopen(text, sizeof(text), "w");
	for (uint32_t i = 0; i < graph->edge_count; i++) {
		fprintf(file, "%s%llu", i ? " " : "",
		        (unsigned long long)jitscope_solution_edge_count(solution, i));
		for (int bit = 0; bit < 7; bit++)
			if (jitscope_solution_edge_flags(solution, i) >> bit & 1)
				fputc("aurspte"[bit], file);
	}
	fclose(file);
	jitscope_solution_destroy(solution);
	return text;
}

TEST(a_method_without_probes_still_has_likelihoods)
{
	struct test_graph graph = graph_from("E>0 0>2 0>1 1>R 2>T 3>R");
	struct jitscope_plan *plan = plan_of(&graph, JITSCOPE_MINIMAL);
	CHECK_EQUAL(jitscope_plan_block_flags(plan, 2), JITSCOPE_COUNT_ASSUMED);
	CHECK_EQUAL(jitscope_plan_block_flags(plan, 3), JITSCOPE_COUNT_UNREACHABLE);
	struct jitscope_solution *solution = solution_of(plan, (struct jitscope_solve_options){0});
	CHECK(jitscope_solution_likelihood(solution, 1) == 0);
	CHECK(jitscope_solution_likelihood(solution, 2) == 1);
	CHECK_EQUAL(jitscope_solution_block_flags(solution, 2), JITSCOPE_COUNT_ASSUMED);
	CHECK_TEXT(counts_of(&graph, solution), "1p 0a 1p 1p 0a 0u");
	solution =
		solution_of(plan, (struct jitscope_solve_options){.calls = &(uint64_t){0},
	                                                          .stopped_blocks = &(uint32_t){1},
	                                                          .stopped_count = 1});
	CHECK_TEXT(counts_of(&graph, solution), "0 0a 0 0r 0a 0u");
	solution = solution_of(plan, (struct jitscope_solve_options){.calls = &(uint64_t){70}});
	jitscope_plan_destroy(plan);
	CHECK_TEXT(counts_of(&graph, solution), "70 0a 70 70 0a 0u");
}

// Solves with counters on just the edges that are given a count; -1 marks the others.
static const char *solve_with(const char *text, const int *counts)
{
	struct test_graph graph = graph_from(text);
	uint64_t counters[MAX_EDGES];
	uint32_t probes = 0;
	for (uint32_t i = 0; i < graph.edge_count; i++) {
		graph.edges[i].weight = counts[i] < 0;
		if (counts[i] >= 0)
			counters[probes++] = counts[i];
	}
	struct jitscope_plan *plan = plan_of(&graph, JITSCOPE_FULL);
	CHECK_EQUAL(jitscope_plan_probe_count(plan), probes);
	struct jitscope_solution *solution =
		solution_of(plan, (struct jitscope_solve_options){.counters = counters});
	jitscope_plan_destroy(plan);
	return counts_of(&graph, solution);
}

TEST(contradictions_are_flagged_where_they_show)
{
	// Updates were lost at the return.
	CHECK_TEXT(solve_with("E>0 0>1 0>2 1>2 2>R", (int[]){-1, 12, -1, -1, 10}),
	           "12r 12 0r 12 10");
	// The only call is still in its loop.
	CHECK_TEXT(solve_with("E>0 0>1 1>1 1>R", (int[]){-1, -1, 500, 0}), "1r 1r 500 0");
	CHECK_TEXT(solve_with("E>0 0>1 0>R 1>R", (int[]){0, 0, -1, -1}), "0 0e 0e 0");
}

TEST(an_exception_from_a_callee_is_flagged)
{
	// Of 10 calls, 3 were left in block 1, with nothing to catch the exception...
	CHECK_TEXT(solve_with("E>0 0>1 0>2 1>2 2>R", (int[]){-1, 10, -1, -1, 7}), "10r 10 0r 10 7");
	// ...or with a handler, whose count the graph's own throws explain only in the second case.
	const char *catching = "E>0 0>1 0>T 1>R H>1";
	CHECK_TEXT(solve_with(catching, (int[]){-1, -1, 0, 10, 3}), "7 7 0 10 3t");
	CHECK_TEXT(solve_with(catching, (int[]){-1, -1, 3, 10, 3}), "10 7 3 10 3");
}

static bool is_probed(const struct jitscope_plan *plan, uint32_t edge)
{
	for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++)
		if (jitscope_plan_probes(plan)[i].edge == edge)
			return true;
	return false;
}

TEST(without_weights_a_loop_pays_only_for_its_own_cycles)
{
	// A loop with two exits, around a switch with three cases. Its edges are the last seven.
	struct test_graph graph = graph_from("E>0 0>1 1>6 5>6 6>R 1>2 2>3 2>4 2>5 3>5 4>5 5>1");
	struct jitscope_plan *plan = plan_of(&graph, JITSCOPE_MINIMAL);
	int inside = 0;
	for (uint32_t edge = 5; edge < graph.edge_count; edge++)
		inside += is_probed(plan, edge);
	CHECK_EQUAL(inside, 3);
	jitscope_plan_destroy(plan);
}

TEST(a_host_can_avoid_split_edges)
{
	struct test_graph graph = graph_from("E>0 0>1 0>2 1>2 2>R");
	for (uint32_t i = 0; i < graph.edge_count; i++)
		graph.edges[i].weight = i == 2 ? 1 : 100;
	for (int avoid = 0; avoid < 2; avoid++) {
		graph.edges[2].flags = avoid ? JITSCOPE_EDGE_AVOID_SPLIT : 0;
		struct jitscope_plan *plan = plan_of(&graph, JITSCOPE_FULL);
		CHECK_EQUAL(is_probed(plan, 2), !avoid);
		jitscope_plan_destroy(plan);
	}
}

TEST(counts_for_another_mode_or_of_another_length_are_refused)
{
	struct test_graph graph = graph_from("E>0 0>1 0>T 1>1 1>R");
	struct jitscope_plan *full = plan_of(&graph, JITSCOPE_FULL);
	struct jitscope_plan *minimal = plan_of(&graph, JITSCOPE_MINIMAL);
	struct jitscope_solve_options options = {sizeof(options),
	                                         jitscope_plan_fingerprint(minimal),
	                                         (uint64_t[3]){0}, .counter_count = 3};
	struct jitscope_solution *solution;
	CHECK_EQUAL(jitscope_solve(full, &options, &solution), JITSCOPE_WRONG_PLAN);
	CHECK_EQUAL(jitscope_solve(minimal, &options, &solution), JITSCOPE_WRONG_PLAN);
	options.counter_count = 2;
	options.stopped_blocks = &graph.block_count;
	options.stopped_count = 1;
	CHECK_EQUAL(jitscope_solve(minimal, &options, &solution), JITSCOPE_INVALID_ARGUMENT);
	jitscope_plan_destroy(full);
	jitscope_plan_destroy(minimal);
}

TEST(malformed_graphs_are_refused)
{
	const char *texts[] = {"",    "0>R",         "O>0 0>R",     "E>0",         "E>0 0>1",
	                       "E>R", "E>0 0>R R>0", "E>0 0>R 0>E", "E>0 0>R 0>9", "E>0 0>R 9>0"};
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct test_graph graph = graph_from(texts[i]);
		struct jitscope_plan_options options = {sizeof(options), NULL, graph.edges,
		                                        graph.edge_count, .block_count = 2};
		struct jitscope_plan *plan;
		CHECK_EQUAL(jitscope_plan_create(&options, &plan), JITSCOPE_INVALID_GRAPH);
		CHECK(!plan);
	}
}

// Loops nested as deeply as there are blocks. Returns the memory that it took.
static size_t solve_deep_graph(uint32_t blocks)
{
	struct jitscope_edge *edges = calloc(2 * (size_t)blocks + 1, sizeof(*edges));
	uint64_t *counters = calloc(blocks, sizeof(*counters));
	CHECK(edges && counters);
	uint32_t count = 0;
	edges[count++] = (struct jitscope_edge){JITSCOPE_ENTRY, 0};
	for (uint32_t b = 0; b < blocks; b++)
		edges[count++] =
			(struct jitscope_edge){b, b + 1 < blocks ? b + 1 : JITSCOPE_RETURN};
	for (uint32_t b = blocks / 2; b < blocks; b++)
		edges[count++] = (struct jitscope_edge){b, blocks - 1 - b};

	struct watched_memory memory;
	watch_memory(&memory, 0);
	struct jitscope_plan_options options = {sizeof(options), &memory.allocator, edges, count,
	                                        blocks};
	struct jitscope_plan *plan;
	CHECK_OK(jitscope_plan_create(&options, &plan));
	CHECK_EQUAL(jitscope_plan_probe_count(plan), blocks / 2 + 1);
	for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++)
		counters[i] = jitscope_plan_probes(plan)[i].edge <= blocks ? 5 : 0;
	struct jitscope_solution *solution =
		solution_of(plan, (struct jitscope_solve_options){.counters = counters});
	for (uint32_t b = 0; b < blocks; b++)
		CHECK_EQUAL(jitscope_solution_block_count(solution, b), 5);
	jitscope_solution_destroy(solution);
	jitscope_plan_destroy(plan);
	free(counters);
	free(edges);
	return memory.total_bytes;
}

static void *solve_deep_graphs(void *unused)
{
	CHECK(solve_deep_graph(1000000) <= 1000 * solve_deep_graph(1000));
	return NULL;
}

TEST(a_million_blocks_need_linear_memory_and_little_stack)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	CHECK(!pthread_attr_setstacksize(&attributes, 256 << 10));
	CHECK(!pthread_create(&thread, &attributes, solve_deep_graphs, NULL));
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}
