// Edge profiling with the fewest counters.
//
// Describe a flow graph as a list of edges. The planner picks the spanning tree of greatest weight
// and puts a probe on each edge outside it. Give each probe a counter and run the code. The solver
// then rebuilds the count of every edge and block, since what flows into a block flows out of it.
//
// Both take linear time and constant stack. The same graph and mode always give the same plan.
// Plans and solutions never change once made, so any number of threads may use them.
#ifndef JITSCOPE_PROBES_H
#define JITSCOPE_PROBES_H

#include <jitscope/common.h>

#ifdef __cplusplus
extern "C" {
#endif

// Blocks are numbered from 0. Control comes in by an edge from one of these...
#define JITSCOPE_ENTRY 0xffffffffu // A call. Every graph needs one.
#define JITSCOPE_OSR_ENTRY 0xfffffffeu // Any other way in that is no exception.
#define JITSCOPE_HANDLER 0xfffffffdu // The runtime delivers an exception.
// ...and leaves by an edge to one of these.
#define JITSCOPE_RETURN 0xfffffffcu // Also a tail call, or a move to another tier.
#define JITSCOPE_THROW 0xfffffffbu // Also a trap, or a deoptimisation that should be rare.

// Splitting this edge is impossible or dear. It gets JITSCOPE_SPLIT_EDGE only if it lies on a cycle
// (ignoring direction) made wholly of such edges.
#define JITSCOPE_EDGE_AVOID_SPLIT 1u

// A switch is one edge per case. Parallel edges, self-loops and irreducible loops are all allowed.
// A throw that is known to land in a handler of the same graph is an ordinary edge.
//
// A host that can count only blocks describes each as two, joined by an edge that stands for the
// block, and marks all other edges JITSCOPE_EDGE_AVOID_SPLIT.
struct jitscope_edge {
	uint32_t from, to;
	// How often it is expected to run, in any unit; compared to 24 significant bits. Ties, as
	// when all are 0, are broken by an estimate from the shape of the graph.
	uint64_t weight;
	uint64_t flags; // JITSCOPE_EDGE_*.
};

enum jitscope_mode {
	// If a call can return, blocks that can only end in a throw are assumed never to run and
	// cost nothing. If what remains is a straight line, there are no probes at all.
	JITSCOPE_MINIMAL = 0,
	// Exact, the graph's own throws included.
	JITSCOPE_FULL = 1,
};

struct jitscope_plan_options {
	size_t size;
	const struct jitscope_allocator *allocator; // Also used for the plan's solutions.
	const struct jitscope_edge *edges; // Elsewhere, an edge is its index in this array.
	uint32_t edge_count, block_count; // Each below 2^31.
	uint32_t mode; // An enum jitscope_mode.
	uint32_t reserved;
};

enum jitscope_place {
	// At the end of the edge's source, before its last branch or return. The block has no other
	// way out, except by edges that are assumed never to be taken.
	JITSCOPE_IN_SOURCE = 0,
	// At the start of the edge's target, which has no other way in.
	JITSCOPE_IN_TARGET = 1,
	// In new code that runs only on this edge. For an entry, that is its prologue.
	JITSCOPE_SPLIT_EDGE = 2,
};

struct jitscope_probe {
	uint32_t edge;
	uint32_t place; // An enum jitscope_place.
};

// What qualifies the count of an edge or block. With none of these it is exact, provided that the
// counters are, and that no frame left the graph by a way that was not described.
//
// Minimal mode took it never to run.
#define JITSCOPE_COUNT_ASSUMED 0x01u
// No entry leads to it.
#define JITSCOPE_COUNT_UNREACHABLE 0x02u
// The counters contradict each other here: updates were lost, a frame is still running, or an
// exception passed through. A negative count was raised to 0, or the way to code that ran to 1.
#define JITSCOPE_COUNT_REPAIRED 0x04u
// It depends on a counter that reached its limit.
#define JITSCOPE_COUNT_SATURATED 0x08u
// The plan has no probes and `calls` was not given, so this is the count for one call.
#define JITSCOPE_COUNT_PER_CALL 0x10u
// Handlers ran more often than the graph was seen to throw. This count is right, but the exceptions
// left other blocks halfway, and the counts around those may be off by as many.
#define JITSCOPE_COUNT_UNSEEN_THROW 0x20u
// The edge's source never ran, so its likelihood is only an even share.
#define JITSCOPE_COUNT_NO_EVIDENCE 0x40u

struct jitscope_plan;

// Fails with JITSCOPE_INVALID_GRAPH if an edge names no block, there is no JITSCOPE_ENTRY, or a
// block that can be reached has no edge out.
enum jitscope_status jitscope_plan_create(const struct jitscope_plan_options *options,
                                          struct jitscope_plan **plan);
void jitscope_plan_destroy(struct jitscope_plan *plan);

// A plan or solution that could not be made, and so is NULL, reads as one of a graph with no edges.
uint32_t jitscope_plan_probe_count(const struct jitscope_plan *plan);
// In the order of their edges; probe i owns counter i. Lives as long as the plan.
const struct jitscope_probe *jitscope_plan_probes(const struct jitscope_plan *plan);
// A hash of the graph's shape and of what is probed and assumed, the same on every machine. Keep it
// with the counters: the plan itself can be dropped and made again when it is time to solve.
uint64_t jitscope_plan_fingerprint(const struct jitscope_plan *plan);
// JITSCOPE_COUNT_ASSUMED, JITSCOPE_COUNT_UNREACHABLE or 0. Here and below, an index that is out of
// range reads as unreachable, with a count of 0.
uint32_t jitscope_plan_edge_flags(const struct jitscope_plan *plan, uint32_t edge);
uint32_t jitscope_plan_block_flags(const struct jitscope_plan *plan, uint32_t block);

struct jitscope_solve_options {
	size_t size;
	uint64_t fingerprint; // Of the plan that the code was compiled with.
	// One per probe. Each is read once, so code may still be incrementing them.
	const uint64_t *counters;
	// For each frame known to have stopped inside the graph, the block that it entered and has
	// not left, such as the loop header that asks for OSR. This keeps the counts exact.
	const uint32_t *stopped_blocks;
	uint32_t counter_count, stopped_count;
	uint64_t counter_limit; // Where the counters stick, such as UINT32_MAX. Default UINT64_MAX.
	// How often the code was called, if the host knows. Used only by a plan without probes.
	const uint64_t *calls;
};

struct jitscope_solution;

// Fails with JITSCOPE_WRONG_PLAN unless the fingerprint and number of counters are the plan's. Any
// values of the counters give a solution. It may outlive the plan.
enum jitscope_status jitscope_solve(const struct jitscope_plan *plan,
                                    const struct jitscope_solve_options *options,
                                    struct jitscope_solution **solution);
void jitscope_solution_destroy(struct jitscope_solution *solution);

uint64_t jitscope_solution_edge_count(const struct jitscope_solution *solution, uint32_t edge);
uint64_t jitscope_solution_block_count(const struct jitscope_solution *solution, uint32_t block);
// The edge's share, from 0 to 1, of all that leaves its source; for an entry, of all entries. An
// edge that was repaired to 0 keeps a small share, since it may well have run.
double jitscope_solution_likelihood(const struct jitscope_solution *solution, uint32_t edge);
// JITSCOPE_COUNT_* of one edge, of one block, and of all of them together.
uint32_t jitscope_solution_edge_flags(const struct jitscope_solution *solution, uint32_t edge);
uint32_t jitscope_solution_block_flags(const struct jitscope_solution *solution, uint32_t block);
uint32_t jitscope_solution_flags(const struct jitscope_solution *solution);

#ifdef __cplusplus
}
#endif
#endif
