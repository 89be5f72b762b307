// What the planner leaves for the solver.
#pragma once

#include "graph.h"

// Solves a tree edge from the balance of one of its ends, whose other edges are known by then.
struct step {
	uint32_t node, edge;
};

struct jitscope_plan {
	struct pool pool;
	struct graph graph;
	struct jitscope_probe *probes;
	struct step *steps;
	uint32_t probe_count, step_count;
	// In a straight line without probes, the edge that stands for the calls. Else NO_EDGE.
	uint32_t call_edge;
	uint64_t fingerprint;
};
