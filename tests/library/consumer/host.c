// Uses each part of the library once. It is valid C and C++.
#include <jitscope.h>

#include <stdio.h>
#include <string.h>

int main(void)
{
	const struct jitscope_edge edges[] = {
		{JITSCOPE_ENTRY, 0, 0, 0}, {0, 0, 0, 0}, {0, JITSCOPE_RETURN, 0, 0}};
	struct jitscope_plan_options graph;
	memset(&graph, 0, sizeof(graph));
	graph.size = sizeof(graph);
	graph.edges = edges;
	graph.edge_count = 3;
	graph.block_count = 1;
	struct jitscope_plan *plan;
	if (jitscope_plan_create(&graph, &plan))
		return 1;

	uint64_t counters[2];
	for (int i = 0; i < 2; i++)
		counters[i] = jitscope_plan_probes(plan)[i].edge == 1 ? 100 : 10;
	struct jitscope_solve_options counts;
	memset(&counts, 0, sizeof(counts));
	counts.size = sizeof(counts);
	counts.fingerprint = jitscope_plan_fingerprint(plan);
	counts.counters = counters;
	counts.counter_count = jitscope_plan_probe_count(plan);
	struct jitscope_solution *solution;
	if (jitscope_solve(plan, &counts, &solution))
		return 1;
	printf("%s: %u probes, the loop ran %d times\n", jitscope_version(), counts.counter_count,
	       (int)jitscope_solution_block_count(solution, 0));
	jitscope_solution_destroy(solution);
	jitscope_plan_destroy(plan);

	return jitscope_counters_failed_call(NULL, "Cold_Call", "main", "hot", NULL) ||
	       jitscope_jitdump_load(NULL, NULL, NULL);
}
