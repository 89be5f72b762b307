// Each strongly connected component is a loop. Its inner loops are the components that remain after
// removing the edges into one of its blocks, which is called "cutting" at that block.
//
// Cutting at the block where the loop is entered gives the natural loops. But an OSR entry leads
// into the middle of a loop nest, and a cut there would swap the inner and outer loops. So entries
// from outside the enclosing loop are ignored, and the outermost loop of OSR code may also be cut
// at a block that exits it.
#include "code/flow/loops.h"

enum {
	// Both limits keep the time linear for tangled code, such as threaded interpreters.
	MAX_DEPTH = 32,
	MAX_CANDIDATES = 8,
};

typedef VEC(uint32_t) id_list;

struct span {
	uint32_t first, count;
};

// The strongly connected components that have a cycle. Each one's blocks are a span of `blocks`.
struct components {
	id_list blocks;
	VEC(struct span) spans;
};

struct visit {
	uint32_t block, next_edge;
};

struct finder {
	struct flow_graph *graph;
	VEC(struct loop) loops;
	uint32_t *order, *low; // Tarjan's numbers. An order of NO_ID marks a finished block.
	bool *in_inner;
	bool *on_main_path; // Reached from block 0, and not only from a handler.
	id_list stack;
	VEC(struct visit) path;
};

// The blocks whose innermost loop so far is `loop`, without the edges into `cut`.
struct region {
	uint32_t loop, cut;
	const uint32_t *blocks;
	uint32_t count;
};

static void components_deinit(struct components *components)
{
	vec_deinit(&components->blocks);
	vec_deinit(&components->spans);
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool leads_to_itself(const struct flow_graph *graph, uint32_t id)
{
	const struct block *block = &graph->blocks[id];
	for (uint32_t i = 0; i < block->edge_count; i++)
		if (graph->edges[block->first_edge + i].to == id)
			return true;
	return false;
}

static void pop_component(struct finder *finder, const struct region *region, uint32_t root,
                          struct components *out)
{
	struct span span = {.first = (uint32_t)out->blocks.count};
	uint32_t block;
	do {
		block = finder->stack.items[--finder->stack.count];
		finder->order[block] = NO_ID;
		vec_push(&out->blocks, block);
		span.count++;
	} while (block != root);
	if (span.count > 1 || (root != region->cut && leads_to_itself(finder->graph, root)))
		vec_push(&out->spans, span);
	else
		out->blocks.count--;
}

static void enter(struct finder *finder, uint32_t block, uint32_t *clock)
{
	finder->order[block] = finder->low[block] = ++*clock;
	vec_push(&finder->stack, block);
	vec_push(&finder->path, (struct visit){.block = block});
}

static void search_from(struct finder *finder, const struct region *region, uint32_t start,
                        struct components *out)
{
	const struct flow_graph *graph = finder->graph;
	uint32_t clock = 0;
	enter(finder, start, &clock);
	while (finder->path.count) {
		struct visit *visit = vec_last(&finder->path);
		uint32_t at = visit->block;
		if (visit->next_edge < graph->blocks[at].edge_count) {
			uint32_t to =
				graph->edges[graph->blocks[at].first_edge + visit->next_edge++].to;
			if (to == region->cut || graph->blocks[to].loop != region->loop)
				continue;
			if (!finder->order[to])
				enter(finder, to, &clock);
			else
				finder->low[at] = MIN_OF(finder->low[at], finder->order[to]);
			continue;
		}
		if (--finder->path.count) {
			uint32_t *caller_low = &finder->low[vec_last(&finder->path)->block];
			*caller_low = MIN_OF(*caller_low, finder->low[at]);
		}
		if (finder->low[at] == finder->order[at])
			pop_component(finder, region, at, out);
	}
}

// Also sets `in_inner` for the region's blocks.
static void find_components(struct finder *finder, const struct region *region,
                            struct components *out)
{
	for (uint32_t i = 0; i < region->count; i++) {
		finder->order[region->blocks[i]] = 0;
		finder->in_inner[region->blocks[i]] = false;
	}
	for (uint32_t i = 0; i < region->count; i++)
		if (!finder->order[region->blocks[i]])
			search_from(finder, region, region->blocks[i], out);
	vec_each(block, &out->blocks)
		finder->in_inner[*block] = true;
}

static bool is_entered_at(const struct finder *finder, uint32_t loop, uint32_t id)
{
	const struct flow_graph *graph = finder->graph;
	const struct block *block = &graph->blocks[id];
	uint32_t parent = finder->loops.items[loop].parent;
	for (uint32_t i = 0; i < block->in_edge_count; i++) {
		uint32_t source = graph->edges[block->in_edges[i]].from;
		// A handler comes back into the middle of a loop.
		if (finder->on_main_path[id] && !finder->on_main_path[source])
			continue;
		// Loops are numbered as they are entered, so this loop's siblings follow the
		// parent.
		uint32_t from = graph->blocks[source].loop;
		if (from != loop && (parent == NO_ID || (from != NO_ID && from >= parent)))
			return true;
	}
	return id == 0 && parent == NO_ID;
}

// Whether control can leave the loop at this block, other than by a throw.
static bool is_left_at(const struct flow_graph *graph, uint32_t loop, uint32_t id)
{
	const struct block *block = &graph->blocks[id];
	for (uint32_t i = 0; i < block->edge_count; i++) {
		const struct block *to = &graph->blocks[graph->edges[block->first_edge + i].to];
		if (to->loop != loop && !to->throws)
			return true;
	}
	return false;
}

// What ends up in inner loops after a cut. The best cut leaves no exit from the whole nest in an
// inner loop. Among such cuts, it gives the inner loops the largest share of samples.
struct outcome {
	uint32_t exits, instructions;
	double percent;
};

static struct outcome try_cut(struct finder *finder, const struct region *region)
{
	CLEANUP(components_deinit) struct components inner = {0};
	find_components(finder, region, &inner);
	struct outcome outcome = {0};
	for (uint32_t i = 0; i < region->count; i++) {
		const struct block *block = &finder->graph->blocks[region->blocks[i]];
		if (!finder->in_inner[region->blocks[i]])
			continue;
		outcome.exits += is_left_at(finder->graph, region->loop, region->blocks[i]);
		outcome.instructions += block->count;
		outcome.percent += block->percent > 0 ? block->percent : 0;
	}
	return outcome;
}

// A smaller lead in samples is noise, which must not change the nesting from run to run.
static const double CLEAR_LEAD_PERCENT = 10;

static bool is_better(struct outcome a, struct outcome b)
{
	if (!a.exits != !b.exits)
		return !a.exits;
	if (fabs(a.percent - b.percent) > CLEAR_LEAD_PERCENT)
		return a.percent > b.percent;
	return a.exits != b.exits ? a.exits < b.exits : a.instructions > b.instructions;
}

// Returns whether the cut is at an entry.
static bool choose_cut(struct finder *finder, struct region *region)
{
	uint32_t candidates[2 * MAX_CANDIDATES], count = 0;
	for (uint32_t i = 0; i < region->count && count < MAX_CANDIDATES; i++)
		if (is_entered_at(finder, region->loop, region->blocks[i]))
			candidates[count++] = region->blocks[i];
	uint32_t entries = count;
	if (finder->graph->disassembly->may_be_osr && finder->loops.items[region->loop].depth == 1)
		for (uint32_t i = region->count; i-- > 0 && count < entries + MAX_CANDIDATES;)
			if (is_left_at(finder->graph, region->loop, region->blocks[i]))
				candidates[count++] = region->blocks[i];
	uint32_t best = 0;
	struct outcome best_outcome = {0};
	for (uint32_t i = 0; count > 1 && i < count; i++) {
		region->cut = candidates[i];
		struct outcome outcome = try_cut(finder, region);
		if (!i || is_better(outcome, best_outcome)) {
			best = i;
			best_outcome = outcome;
		}
	}
	region->cut = count ? candidates[best] : region->blocks[0];
	return best < entries;
}

static struct loop measure(const struct flow_graph *graph, const uint32_t *blocks, uint32_t count)
{
	struct loop loop = {0};
	for (uint32_t i = 0; i < count; i++) {
		const struct block *block = &graph->blocks[blocks[i]];
		loop.instructions += block->count;
		loop.guards += block->is_guard;
		loop.samples = count_add(loop.samples, block->samples);
		loop.percent += block->percent;
	}
	return loop;
}

static int compare_spans(const void *a, const void *b, void *blocks)
{
	return compare_ids((uint32_t *)blocks + ((const struct span *)a)->first,
	                   (uint32_t *)blocks + ((const struct span *)b)->first);
}

static void add_loops(struct finder *finder, struct components *components, uint32_t parent);

static void add_loop(struct finder *finder, const uint32_t *blocks, uint32_t count, uint32_t parent)
{
	struct loop loop = measure(finder->graph, blocks, count);
	loop.parent = parent;
	loop.depth = parent == NO_ID ? 1 : finder->loops.items[parent].depth + 1;
	struct region region = {
		.loop = (uint32_t)finder->loops.count, .blocks = blocks, .count = count};
	vec_push(&finder->loops, loop);
	for (uint32_t i = 0; i < count; i++)
		finder->graph->blocks[blocks[i]].loop = region.loop;

	bool cut_at_entry = choose_cut(finder, &region);
	CLEANUP(components_deinit) struct components inner = {0};
	find_components(finder, &region, &inner);
	// A loop that was cut at an exit is named by its first block that is in no inner loop.
	uint32_t first_own = 0;
	while (finder->in_inner[blocks[first_own]])
		first_own++;
	finder->loops.items[region.loop].header = cut_at_entry ? region.cut : blocks[first_own];
	if (loop.depth < MAX_DEPTH)
		add_loops(finder, &inner, region.loop);
}

static void add_loops(struct finder *finder, struct components *components, uint32_t parent)
{
	if (!components->spans.count)
		return;
	uint32_t *blocks = components->blocks.items;
	vec_each(span, &components->spans)
		sort_items(blocks + span->first, span->count, sizeof(*blocks), compare_ids);
	qsort_r(components->spans.items, components->spans.count, sizeof(struct span),
	        compare_spans, blocks);
	vec_each(span, &components->spans)
		add_loop(finder, blocks + span->first, span->count, parent);
}

void loops_find(struct flow_graph *graph)
{
	AUTO_FREE uint32_t *all = xcalloc(graph->block_count, sizeof(uint32_t));
	AUTO_FREE uint32_t *order = xcalloc(graph->block_count, sizeof(uint32_t));
	AUTO_FREE uint32_t *low = xcalloc(graph->block_count, sizeof(uint32_t));
	AUTO_FREE bool *in_inner = xcalloc(graph->block_count, sizeof(bool));
	AUTO_FREE bool *on_main_path = xcalloc(graph->block_count, sizeof(bool));
	flow_graph_mark_reached(graph, 0, on_main_path);
	struct finder finder = {.graph = graph,
	                        .on_main_path = on_main_path,
	                        .order = order,
	                        .low = low,
	                        .in_inner = in_inner};
	for (uint32_t id = 0; id < graph->block_count; id++)
		all[id] = id;
	struct region whole = {NO_ID, NO_ID, all, graph->block_count};
	CLEANUP(components_deinit) struct components outermost = {0};
	find_components(&finder, &whole, &outermost);
	add_loops(&finder, &outermost, NO_ID);

	graph->loop_count = (uint32_t)finder.loops.count;
	graph->loops = arena_new(&graph->arena, struct loop, graph->loop_count);
	for (uint32_t i = 0; i < graph->loop_count; i++)
		graph->loops[i] = finder.loops.items[i];
	vec_deinit(&finder.loops);
	vec_deinit(&finder.stack);
	vec_deinit(&finder.path);
}
