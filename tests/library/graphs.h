// Small flow graphs, random ones too, and a simulator that runs them with a plan's probes in place.
#pragma once

#include "check.h"

enum {
	MAX_BLOCKS = 48,
	MAX_EDGES = 4 * MAX_BLOCKS + 8,
	MAX_STOPPED = 64,
};

struct test_graph {
	uint32_t block_count, edge_count;
	struct jitscope_edge edges[MAX_EDGES];
};

// What really happened.
struct execution {
	uint64_t edges[MAX_EDGES], entered[MAX_BLOCKS], left[MAX_BLOCKS];
	uint64_t calls;
	uint32_t stopped[MAX_STOPPED], stopped_count;
};

enum behaviour {
	MAY_THROW = 1,
	MAY_STOP = 2, // Some frames are still running.
};

bool is_block(uint32_t end);
void add_edge(struct test_graph *graph, uint32_t from, uint32_t to);
// From text such as "E>0 0>1 0>T 1>R H>1 O>1", where the letters start the names of the ends.
struct test_graph graph_from(const char *text);
// With irreducible loops, self-loops, parallel edges, handlers, OSR entries and dead code.
struct test_graph random_graph(uint64_t seed);
struct execution random_execution(const struct test_graph *graph, unsigned behaviour);

struct jitscope_plan *plan_of(const struct test_graph *graph, enum jitscope_mode mode);
// What counters would hold in the places that the plan names.
void read_probes(const struct test_graph *graph, const struct jitscope_plan *plan,
                 const struct execution *execution, uint64_t *counters);
// Fills in what `options` needs from the plan.
struct jitscope_solution *solution_of(const struct jitscope_plan *plan,
                                      struct jitscope_solve_options options);
