#include "count/tally/hit_log.h"

#include "base/containers/sort.h"

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct probe_hit *)a)->time_ns,
	               ((const struct probe_hit *)b)->time_ns);
}

void hit_log_sort(struct hit_log *log)
{
	vec_sort(&log->hits, compare_times);
}

size_t hit_log_rank(const struct hit_log *log, uint64_t time_ns)
{
	return COUNT_LEADING(i, log->hits.count, log->hits.items[i].time_ns < time_ns);
}

void arc_counts_init(struct arc_counts *counts, const struct probe_plan *plan)
{
	*counts = (struct arc_counts){0};
	counts->values = arena_new(&counts->arena, double, arc_count(plan));
	counts->errors = arena_new(&counts->arena, double, arc_count(plan));
	counts->measured = arena_new(&counts->arena, bool, arc_count(plan));
	counts->assumed = arena_new(&counts->arena, bool, arc_count(plan));
	counts->open_frames = arena_new(&counts->arena, uint32_t, plan->graph->block_count);
	for (uint32_t arc = 0; arc < arc_count(plan); arc++)
		counts->values[arc] = NAN;
}

void arc_counts_warn(struct arc_counts *counts, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	buffer_printf(&counts->caveat, "%s%s", counts->caveat.size ? "; " : "", text);
	free(text);
}

void arc_counts_assume(struct arc_counts *counts, struct flow_solver *solver)
{
	const struct probe_plan *plan = solver->plan;
	for (uint32_t arc = 0; arc < arc_count(plan); arc++) {
		bool is_padding = arc >= plan->edge_count &&
		                  plan->graph->blocks[arc - plan->edge_count].is_padding;
		if (solver->states[arc] != ARC_UNKNOWN ||
		    !(is_padding || arc_is_assumed(plan, arc)))
			continue;
		flow_solver_give(solver, arc);
		counts->values[arc] = 0;
		counts->assumed[arc] = true;
	}
}

double arc_counts_check_exits(struct arc_counts *counts, const struct probe_plan *plan,
                              double strays)
{
	const struct flow_graph *graph = plan->graph;
	double unseen = strays;
	for (uint32_t id = 0; id < graph->block_count; id++) {
		uint32_t way_out = plan->first_edge[id + 1] - 1;
		if (graph->blocks[id].exit != EXIT_UNKNOWN || counts->measured[way_out])
			continue;
		double executions = counts->values[block_arc(plan, id)];
		unseen += executions > 0 ? executions : 0;
	}
	if (unseen > 0)
		arc_counts_warn(counts, "%.0f jump%s went where the flow graph cannot follow",
		                unseen, unseen == 1 ? "" : "s");
	return unseen;
}

double arc_counts_unseen_throws(const struct arc_counts *counts, const struct probe_plan *plan)
{
	const struct flow_graph *graph = plan->graph;
	double unseen = 0;
	for (uint32_t arc = 0; arc < plan->edge_count; arc++) {
		const struct plan_edge *edge = &plan->edges[arc];
		if (!(counts->values[arc] > counts->errors[arc]))
			continue;
		if (edge->from == OUTSIDE && !edge->is_call &&
		    !block_start(graph, edge->to)->is_way_back)
			unseen += counts->values[arc];
		else if (edge->to == OUTSIDE && graph->blocks[edge->from].exit == EXIT_THROW)
			unseen -= counts->values[arc];
	}
	return fmax(unseen, 0);
}

static uint32_t offset_of(const struct probe_plan *plan, uint32_t block)
{
	return block == OUTSIDE ? NO_ID : block_start(plan->graph, block)->offset;
}

// Its count, and its error in *error.
static int64_t export_arc(const struct arc_counts *counts, uint32_t arc, double *error, bool *exact)
{
	bool is_known = !isnan(counts->values[arc]);
	*error = is_known ? counts->errors[arc] : 0;
	*exact &= *error == 0 && (is_known || !counts->is_unbounded);
	return is_known ? llround(fmax(counts->values[arc], 0)) : UNKNOWN_COUNT;
}

// If a breakpoint at the end of an entry block counted its edges exactly, and no call in the block
// can leave it halfway, then its count is exact too.
static bool is_entry_counted_at_end(const struct arc_counts *counts, const struct probe_plan *plan,
                                    uint32_t block)
{
	if (plan->graph->blocks[block].in_edge_count || block_makes_call(plan->graph, block))
		return false;
	double sum = 0;
	for (uint32_t arc = plan->first_edge[block]; arc < plan->first_edge[block + 1]; arc++)
		sum += counts->measured[arc] && counts->errors[arc] == 0 ? counts->values[arc]
		                                                         : NAN;
	return sum == counts->values[block_arc(plan, block)];
}

static int64_t export_block(const struct arc_counts *counts, const struct probe_plan *plan,
                            uint32_t block, double *error, bool *exact)
{
	int64_t count = export_arc(counts, block_arc(plan, block), error, exact);
	if (is_entry_counted_at_end(counts, plan, block))
		*error = 0;
	return count;
}

static void export_blocks(const struct arc_counts *counts, const struct probe_plan *plan,
                          struct execution_counts *out)
{
	for (uint32_t id = 0; id < plan->graph->block_count; id++) {
		if (plan->graph->blocks[id].is_padding)
			continue;
		struct block_count *block = &out->blocks[out->block_count++];
		block->offset = offset_of(plan, id);
		block->count = export_block(counts, plan, id, &block->error, &out->exact);
		if (counts->open_frames[id])
			out->open[out->open_count++] =
				(struct open_frames){block->offset, counts->open_frames[id]};
	}
}

// Doubt about the whole graph widens every derived count. But each call runs the block that it
// enters, so if nothing else leads there, the block's count is that of the calls.
static void narrow_by_block(const struct arc_counts *counts, const struct probe_plan *plan,
                            uint32_t block, int64_t *count, double *error)
{
	double block_error;
	bool exact = true;
	int64_t executions = export_block(counts, plan, block, &block_error, &exact);
	if (plan->graph->blocks[block].in_edge_count || executions < 0 ||
	    (*count >= 0 && *error <= block_error))
		return;
	*count = executions;
	*error = block_error;
}

static void export_edges(const struct arc_counts *counts, const struct probe_plan *plan,
                         struct execution_counts *out)
{
	for (uint32_t arc = 0; arc < plan->edge_count; arc++) {
		const struct plan_edge *edge = &plan->edges[arc];
		double error;
		int64_t count = export_arc(counts, arc, &error, &out->exact);
		if (edge->from != OUTSIDE) {
			out->edges[out->edge_count++] =
				(struct edge_count){.from = offset_of(plan, edge->from),
			                            .to = offset_of(plan, edge->to),
			                            .count = count,
			                            .error = error,
			                            .assumed = edge->assumed && count == 0,
			                            .probed = counts->measured[arc]};
		} else if (edge->is_call) {
			narrow_by_block(counts, plan, edge->to, &count, &error);
			out->entries = count_add(out->entries, count);
			out->entries_error += error;
		}
	}
}

struct execution_counts *arc_counts_export(const struct arc_counts *counts,
                                           const struct probe_plan *plan, struct arena *arena)
{
	const struct flow_graph *graph = plan->graph;
	struct execution_counts *out = arena_new(arena, struct execution_counts, 1);
	*out = (struct execution_counts){
		.minimal = plan->minimal,
		.exact = true,
		.hits = UNKNOWN_COUNT,
		.ns_per_execution = NAN,
		.timed_block = NO_ID,
		.caveat = counts->caveat.size ? arena_strdup(arena, counts->caveat.data) : NULL,
		.blocks = arena_new(arena, struct block_count, graph->block_count),
		.edges = arena_new(arena, struct edge_count, plan->edge_count),
		.open = arena_new(arena, struct open_frames, graph->block_count),
	};
	export_blocks(counts, plan, out);
	export_edges(counts, plan, out);
	return out;
}

void arc_counts_deinit(struct arc_counts *counts)
{
	arena_deinit(&counts->arena);
	buffer_deinit(&counts->caveat);
}
