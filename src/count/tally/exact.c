#include "count/tally/exact.h"

#include "base/containers/map.h"

enum {
	REACHES_OUTSIDE = 1 << MAX_BREAKPOINT_SLOTS,
	HITS_PER_RARE_LOSS = 100,
};

typedef VEC(const struct probe_hit *) hit_list;

struct tally {
	const struct probe_plan *plan;
	const struct exact_window *window;
	struct arc_counts *counts;
	struct flow_solver solver;
	unsigned *reach; // By measured arc: a bit for each site that the same frame can hit next.
	double *stopped; // By node: frames that stood there at the end, less those at the start.
	double strays, broken_paths, deep_frames, unfinished;
};

// A thread's hits from `first` up to `end`, and where its frame stood at those two moments.
struct stretch {
	size_t first, end;
	uint32_t first_node, end_node;
	uint32_t open_block; // The stretch begins or ends inside its loops; NO_ID if between calls.
};

static unsigned site_bit(const struct tally *tally, uint32_t node)
{
	const struct site_list *sites = tally->window->sites;
	for (size_t i = 0; i < sites->count; i++)
		if (probe_site_node(sites->items[i]) == node)
			return 1U << i;
	return 0;
}

static unsigned find_reach(const struct tally *tally, uint32_t start)
{
	const struct probe_plan *plan = tally->plan;
	const struct flow_solver *solver = &tally->solver;
	AUTO_FREE bool *seen = xcalloc(outside_node(plan) + 1, sizeof(bool));
	AUTO_VEC VEC(uint32_t) pending = {0};
	vec_push(&pending, start);
	unsigned reach = 0;
	while (pending.count) {
		uint32_t node = pending.items[--pending.count];
		unsigned bit = node == outside_node(plan) ? REACHES_OUTSIDE : site_bit(tally, node);
		reach |= bit;
		if (bit || seen[node])
			continue;
		seen[node] = true;
		for (uint32_t i = solver->first_at[node]; i < solver->first_at[node + 1]; i++) {
			uint32_t arc = solver->arcs_at[i];
			struct arc ends = arc_ends(plan, arc);
			// A guard is assumed not to fail, unless its failure has a breakpoint or
			// has already happened.
			if (ends.from == node &&
			    (!arc_is_assumed(plan, arc) || plan->assumed[node / 2] ||
			     site_bit(tally, ends.to)))
				vec_push(&pending, ends.to);
		}
	}
	return reach;
}

static unsigned reach_after(const struct tally *tally, const struct probe_hit *hit)
{
	return hit->arc == NO_ID ? ~0U : tally->reach[hit->arc];
}

static bool call_ends_before(const struct tally *tally, const hit_list *hits, size_t index)
{
	unsigned reach = reach_after(tally, hits->items[index - 1]);
	return reach & REACHES_OUTSIDE && !(reach & site_bit(tally, hits->items[index]->node));
}

static struct stretch whole_calls(const struct tally *tally, const hit_list *hits)
{
	uint32_t outside = outside_node(tally->plan);
	struct stretch stretch = {!tally->window->from_start, hits->count, outside, outside, NO_ID};
	while (stretch.first && stretch.first < hits->count &&
	       !call_ends_before(tally, hits, stretch.first))
		stretch.first++;
	if (reach_after(tally, *vec_last(hits)) == REACHES_OUTSIDE)
		return stretch;
	for (stretch.end--; stretch.end > stretch.first; stretch.end--)
		if (call_ends_before(tally, hits, stretch.end))
			break;
	stretch.end = MAX_OF(stretch.end, stretch.first);
	return stretch;
}

// The end of the arc that lies in fewer loops. An edge out of a loop marks one iteration of the
// loop around it.
static uint32_t outer_block(const struct probe_plan *plan, uint32_t arc)
{
	if (arc >= plan->edge_count)
		return arc - plan->edge_count;
	const struct plan_edge *edge = &plan->edges[arc];
	return edge->to != OUTSIDE && block_depth(plan->graph, edge->to) <
	                                      block_depth(plan->graph, edge->from)
	               ? edge->to
	               : edge->from;
}

static struct stretch whole_rounds(const struct tally *tally, const hit_list *hits, uint32_t arc)
{
	uint32_t node = arc_ends(tally->plan, arc).from;
	struct stretch stretch = {0, hits->count - 1, outside_node(tally->plan), node,
	                          outer_block(tally->plan, arc)};
	while (stretch.end && hits->items[stretch.end]->arc != arc)
		stretch.end--;
	if (tally->window->from_start)
		return stretch;
	while (stretch.first < stretch.end && hits->items[stretch.first]->arc != arc)
		stretch.first++;
	stretch.first_node = node;
	return stretch;
}

static bool keeps_enough(struct stretch stretch, const hit_list *hits)
{
	return 2 * (stretch.end - stretch.first) >= hits->count;
}

static struct stretch outermost_rounds(const struct tally *tally, const hit_list *hits)
{
	const struct probe_plan *plan = tally->plan;
	// If no loop will do, the frame is counted from its first hit to its last.
	uint32_t last = (*vec_last(hits))->node, best_depth = UINT32_MAX;
	struct stretch best = {0, hits->count - 1,
	                       tally->window->from_start ? outside_node(plan)
	                                                 : hits->items[0]->node,
	                       last, last / 2};
	for (uint32_t arc = 0; arc < arc_count(plan); arc++) {
		if (!tally->counts->measured[arc] ||
		    block_depth(plan->graph, outer_block(plan, arc)) >= best_depth)
			continue;
		struct stretch rounds = whole_rounds(tally, hits, arc);
		if (keeps_enough(rounds, hits)) {
			best = rounds;
			best_depth = block_depth(plan->graph, rounds.open_block);
		}
	}
	return best;
}

static struct stretch choose_stretch(struct tally *tally, const hit_list *hits)
{
	if (!tally->window->from_start || !tally->window->to_end) {
		struct stretch calls = whole_calls(tally, hits);
		return keeps_enough(calls, hits) ? calls : outermost_rounds(tally, hits);
	}
	const struct probe_hit *last = *vec_last(hits);
	uint32_t outside = outside_node(tally->plan);
	if (reach_after(tally, last) & REACHES_OUTSIDE)
		return (struct stretch){0, hits->count, outside, outside, NO_ID};
	tally->unfinished++;
	uint32_t node = arc_ends(tally->plan, last->arc).to;
	return (struct stretch){0, hits->count, outside, node, node / 2};
}

static double count_stack_depths(const hit_list *hits)
{
	struct id_map seen = {0};
	vec_each(hit, hits)
		*id_map_slot(&seen, (*hit)->stack) = 0;
	double depths = (double)seen.count;
	id_map_deinit(&seen);
	return depths;
}

static void add_thread(struct tally *tally, const hit_list *hits)
{
	struct stretch stretch = choose_stretch(tally, hits);
	tally->stopped[stretch.first_node]--;
	tally->stopped[stretch.end_node]++;
	if (stretch.open_block != NO_ID)
		tally->counts->open_frames[stretch.open_block]++;
	double broken = 0;
	for (size_t i = stretch.first; i < stretch.end; i++) {
		const struct probe_hit *hit = hits->items[i];
		if (hit->arc == NO_ID)
			tally->strays++;
		else
			tally->counts->values[hit->arc]++;
		if (i + 1 < hits->count)
			broken += !(reach_after(tally, hit) &
			            (REACHES_OUTSIDE | site_bit(tally, hits->items[i + 1]->node)));
	}
	if (!tally->window->is_recursive)
		tally->broken_paths += broken;
	else if (!tally->window->from_start || !tally->window->to_end)
		tally->deep_frames += count_stack_depths(hits);
}

static void add_threads(struct tally *tally, const struct hit_log *log)
{
	AUTO_FREE hit_list *threads = xcalloc(log->thread_count, sizeof(*threads));
	for (size_t i = tally->window->first_hit; i < tally->window->end_hit; i++)
		vec_push(&threads[log->hits.items[i].thread], &log->hits.items[i]);
	for (uint32_t i = 0; i < log->thread_count; i++) {
		if (threads[i].count)
			add_thread(tally, &threads[i]);
		vec_deinit(&threads[i]);
	}
}

// Whether the entry and every return are counted. If so, comparing them shows any frame that left
// unseen.
static bool counts_both_ends(const struct tally *tally)
{
	const struct probe_plan *plan = tally->plan;
	for (uint32_t id = 0; id < plan->graph->block_count; id++)
		if (plan->graph->blocks[id].exit == EXIT_RETURN &&
		    !sites_see_end(plan, tally->window->sites, id))
			return false;
	return sites_see_start(plan, tally->window->sites, plan->call_block);
}

static bool assumes_anything(const struct tally *tally)
{
	for (uint32_t arc = 0; arc < tally->plan->edge_count; arc++)
		if (tally->counts->assumed[arc])
			return true;
	return false;
}

// By how much the derived counts may be off.
static double find_doubt(struct tally *tally)
{
	struct arc_counts *counts = tally->counts;
	double doubt = arc_counts_check_exits(counts, tally->plan, tally->strays);
	double imbalance = flow_solver_imbalance(&tally->solver, tally->stopped, counts->values);
	if (!(tally->window->from_start && tally->window->to_end && counts_both_ends(tally)))
		imbalance = fmax(imbalance, tally->broken_paths);
	double caught = arc_counts_unseen_throws(counts, tally->plan);
	imbalance = fmax(imbalance, caught);
	if (tally->deep_frames)
		arc_counts_warn(counts, "recursive calls were in progress at the window's ends");
	if (imbalance > doubt + tally->deep_frames) {
		bool is_all = counts_both_ends(tally) || imbalance == caught;
		counts->is_unbounded = !is_all && imbalance * HITS_PER_RARE_LOSS >
		                                          (double)(tally->window->end_hit -
		                                                   tally->window->first_hit);
		arc_counts_warn(
			counts,
			"flow is not conserved, by %.0f%s: frames left or came in unseen, as by an "
			"exception, longjmp or deoptimisation%s",
			imbalance, is_all ? "" : " or more",
			assumes_anything(tally) ? " (try --mode full)" : "");
	}
	if (tally->unfinished)
		arc_counts_warn(
			counts, "the program ended with %.0f call%s in progress%s",
			tally->unfinished, tally->unfinished == 1 ? "" : "s",
			assumes_anything(tally) && !counts_both_ends(tally)
				? ", or a guard failed any number of times (try --mode full)"
				: "");
	return fmax(doubt + tally->deep_frames, imbalance) + tally->unfinished;
}

// The count of a block that has a site, or of the entry edge that alone leads to it. These hold
// even if flow is not conserved. NAN for any other arc.
static double count_seen_directly(const struct tally *tally, uint32_t arc)
{
	const struct probe_plan *plan = tally->plan;
	uint32_t block = arc >= plan->edge_count ? arc - plan->edge_count : plan->edges[arc].to;
	if (arc < plan->edge_count &&
	    (plan->edges[arc].from != OUTSIDE || plan->graph->blocks[block].in_edge_count))
		return NAN;
	const double *values = tally->counts->values;
	double count = arc < plan->edge_count ? tally->stopped[start_node(block)] : 0;
	if (site_bit(tally, start_node(block)))
		return count + values[block_arc(plan, block)];
	if (!site_bit(tally, end_node(block)) || tally->strays ||
	    block_makes_call(plan->graph, block))
		return NAN;
	for (uint32_t i = plan->first_edge[block]; i < plan->first_edge[block + 1]; i++)
		count += values[i];
	return count + tally->stopped[end_node(block)];
}

void exact_counts_solve(const struct probe_plan *plan, const struct hit_log *log,
                        const struct exact_window *window, struct arc_counts *counts)
{
	AUTO_FREE unsigned *reach = xcalloc(arc_count(plan), sizeof(*reach));
	AUTO_FREE double *stopped = xcalloc(outside_node(plan) + 1, sizeof(*stopped));
	struct tally tally = {plan, window, counts, .reach = reach, .stopped = stopped};
	flow_solver_init(&tally.solver, plan);
	vec_each(site, window->sites) {
		struct arc_range arcs = probe_site_arcs(plan, *site);
		for (uint32_t arc = arcs.first; arc < arcs.end; arc++) {
			flow_solver_give(&tally.solver, arc);
			counts->values[arc] = 0;
			counts->measured[arc] = true;
			reach[arc] = find_reach(&tally, arc_ends(plan, arc).to);
		}
	}
	add_threads(&tally, log);
	// Measured counts of the throwing blocks take precedence over the assumption that they
	// never run.
	flow_solver_derive(&tally.solver, plan->assumed);
	arc_counts_assume(counts, &tally.solver);
	flow_solver_derive(&tally.solver, NULL);
	flow_solver_apply(&tally.solver, stopped, counts->values);
	double doubt = find_doubt(&tally);
	for (uint32_t arc = 0; arc < arc_count(plan); arc++) {
		if (tally.strays && counts->measured[arc] && arc < plan->edge_count)
			counts->errors[arc] = doubt;
		if (tally.solver.states[arc] != ARC_DERIVED)
			continue;
		double seen = count_seen_directly(&tally, arc);
		if (!isnan(seen) || counts->is_unbounded)
			counts->values[arc] = seen;
		else
			counts->errors[arc] = doubt;
	}
	flow_solver_deinit(&tally.solver);
}
