// Turns measured block and edge counts into executions, branch odds, trips and time per iteration.
#include "view/annotation_parts.h"

uint32_t annotation_block_at(const struct flow_graph *graph, uint32_t offset)
{
	uint32_t index = disassembly_find(graph->disassembly, offset);
	if (index == NO_ID || graph->disassembly->instructions[index].offset != offset)
		return NO_ID;
	return graph->blocks[graph->block_of[index]].first == index ? graph->block_of[index]
	                                                            : NO_ID;
}

static int64_t executions_of(const struct annotation *annotation, uint32_t block)
{
	return block == NO_ID ? UNKNOWN_COUNT
	                      : annotation->lines[annotation->graph.blocks[block].first].executions;
}

static void add_executions(struct annotation *annotation, const struct execution_counts *counts)
{
	for (size_t i = 0; i < counts->block_count; i++) {
		uint32_t id = annotation_block_at(&annotation->graph, counts->blocks[i].offset);
		if (id == NO_ID)
			continue;
		const struct block *block = &annotation->graph.blocks[id];
		for (uint32_t k = block->first; k < block->first + block->count; k++) {
			annotation->lines[k].executions = counts->blocks[i].count;
			annotation->lines[k].executions_error = counts->blocks[i].error;
		}
	}
}

// By the graph's edge numbers. An edge that was only assumed stays unknown where `measured`.
static int64_t *edge_counts(const struct flow_graph *graph, const struct execution_counts *counts,
                            bool measured)
{
	int64_t *taken = xcalloc(graph->edge_count, sizeof(*taken));
	for (uint32_t i = 0; i < graph->edge_count; i++)
		taken[i] = UNKNOWN_COUNT;
	for (size_t i = 0; i < counts->edge_count; i++) {
		const struct edge_count *edge = &counts->edges[i];
		uint32_t from = annotation_block_at(graph, edge->from),
			 to = annotation_block_at(graph, edge->to);
		if (from == NO_ID || (measured && edge->assumed))
			continue;
		const struct block *block = &graph->blocks[from];
		for (uint32_t k = block->first_edge; k < block->first_edge + block->edge_count; k++)
			if (graph->edges[k].to == to)
				taken[k] = edge->count;
	}
	return taken;
}

static void add_odds(struct annotation *annotation, const struct execution_counts *counts)
{
	const struct flow_graph *graph = &annotation->graph;
	AUTO_FREE int64_t *taken = edge_counts(graph, counts, true);
	for (uint32_t id = 0; id < graph->block_count; id++) {
		const struct block *block = &graph->blocks[id];
		uint32_t last = block->first + block->count - 1;
		if (annotation->disassembly.instructions[last].insn.flow != FLOW_BRANCH)
			continue;
		const struct flow_edge *edges = &graph->edges[block->first_edge];
		const int64_t *count = &taken[block->first_edge];
		double *odds = &annotation->lines[last].taken_percent;
		if (block->edge_count == 2 && edges[0].to != edges[1].to)
			*odds = percent_of(count[edges[1].kind == EDGE_TAKEN],
			                   count_add(count[0], count[1]));
		else if (block->edge_count == 1 && edges->kind == EDGE_FALL_THROUGH)
			*odds = 100 - percent_of(*count, executions_of(annotation, id));
	}
}

static void add_trips(struct annotation *annotation, const struct execution_counts *counts)
{
	const struct flow_graph *graph = &annotation->graph;
	AUTO_FREE int64_t *taken = edge_counts(graph, counts, false);
	AUTO_FREE int64_t *entries = xcalloc(graph->loop_count, sizeof(*entries));
	for (uint32_t id = graph->blocks[0].loop; id != NO_ID; id = graph->loops[id].parent)
		entries[id] = counts->entries;
	for (uint32_t i = 0; i < graph->edge_count; i++)
		for (uint32_t id = graph->blocks[graph->edges[i].to].loop;
		     id != NO_ID && !flow_graph_loop_contains(graph, id, graph->edges[i].from);
		     id = graph->loops[id].parent)
			entries[id] = count_add(entries[id], taken[i]);

	int64_t timed = executions_of(annotation, annotation_block_at(graph, counts->timed_block));
	double total_ns = timed > 0 ? counts->ns_per_execution * (double)timed : NAN;
	for (uint32_t id = 0; id < graph->loop_count; id++) {
		struct annotation_loop *loop = &annotation->loops[id];
		loop->iterations = executions_of(annotation, graph->loops[id].header);
		if (loop->iterations <= 0)
			continue;
		if (entries[id] > 0)
			loop->trips = (double)loop->iterations / (double)entries[id];
		if (graph->loops[id].percent > 0)
			loop->ns_per_iteration = total_ns * graph->loops[id].percent / 100 /
			                         (double)loop->iterations;
	}
}

void annotation_add_counts(struct annotation *annotation)
{
	const struct execution_counts *counts = annotation->code->counts;
	if (!counts)
		return;
	add_executions(annotation, counts);
	add_odds(annotation, counts);
	add_trips(annotation, counts);
}
