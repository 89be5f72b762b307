#include "code/flow/skid.h"

#include "model/names/event_name.h"

enum {
	PRECISION_WITHOUT_SKID = 2
};

// The kernel samples a page fault with the registers of the instruction that took it. An event of
// unknown precision may instead have the samples of its group's leader.
static bool is_exact(const struct sampled_event *event)
{
	static const char *const faults[] = {"page-faults", "faults", "minor-faults",
	                                     "major-faults"};
	for (size_t i = 0; event->name && event->precision >= 0 && i < COUNT_OF(faults); i++)
		if (event_name_matches(event->name, faults[i]))
			return true;
	return event->precision >= PRECISION_WITHOUT_SKID;
}

bool profile_has_skid(const struct profile *profile)
{
	bool has_event = false;
	vec_each(event, &profile->events) {
		if (!event->samples)
			continue;
		if (!is_exact(event))
			return true;
		has_event = true;
	}
	return !has_event;
}

static uint32_t depth_of(const struct flow_graph *graph, const struct block *block)
{
	return block->loop == NO_ID ? 0 : graph->loops[block->loop].depth;
}

// The predecessor in the deepest loop is taken to run most often; among equals, the hottest.
static bool is_likelier(const struct flow_graph *graph, const struct block *to,
                        const struct block *a, const struct block *b)
{
	uint32_t depth = depth_of(graph, to);
	uint32_t depth_a = MIN_OF(depth_of(graph, a), depth);
	uint32_t depth_b = MIN_OF(depth_of(graph, b), depth);
	if (depth_a != depth_b)
		return depth_a > depth_b;
	return a->percent != b->percent ? a->percent > b->percent : a + 1 == to;
}

static struct skid_cause caused_by(const struct flow_graph *graph, uint32_t cause, uint32_t sampled)
{
	enum flow flow = graph->disassembly->instructions[cause].insn.flow;
	enum skid_kind kind = flow == FLOW_CALL      ? SKID_CALL
	                      : cause + 1 == sampled ? SKID_PREVIOUS
	                                             : SKID_BRANCH;
	return (struct skid_cause){.kind = kind, .instruction = cause};
}

struct skid_cause skid_find_cause(const struct flow_graph *graph, uint32_t instruction)
{
	const struct block *block = &graph->blocks[graph->block_of[instruction]];
	if (instruction != block->first)
		return caused_by(graph, instruction - 1, instruction);
	if (!block->in_edge_count) {
		// If the graph is complete, samples on a block that no edge leads to show a second
		// entry.
		bool is_entry = block->is_entry && !graph->incomplete;
		bool is_start = !instruction && !graph->disassembly->is_fragment;
		return (struct skid_cause){is_entry || is_start ? SKID_CALLER : SKID_UNKNOWN,
		                           NO_ID};
	}
	const struct block *best = &graph->blocks[graph->edges[block->in_edges[0]].from];
	for (uint32_t i = 1; i < block->in_edge_count; i++) {
		const struct block *from = &graph->blocks[graph->edges[block->in_edges[i]].from];
		if (is_likelier(graph, block, from, best))
			best = from;
	}
	struct skid_cause cause = caused_by(graph, best->first + best->count - 1, instruction);
	cause.ambiguous = block->in_edge_count > 1 || !instruction;
	return cause;
}
