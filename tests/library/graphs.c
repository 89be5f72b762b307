#include "graphs.h"

bool is_block(uint32_t end)
{
	return end < JITSCOPE_THROW;
}

void add_edge(struct test_graph *graph, uint32_t from, uint32_t to)
{
	CHECK(graph->edge_count < MAX_EDGES);
	graph->edges[graph->edge_count++] = (struct jitscope_edge){from, to};
	if (is_block(from) && from >= graph->block_count)
		graph->block_count = from + 1;
	if (is_block(to) && to >= graph->block_count)
		graph->block_count = to + 1;
}

static uint32_t read_end(const char **text)
{
	static const char letters[] = "EOHRT";
	static const uint32_t ends[] = {JITSCOPE_ENTRY, JITSCOPE_OSR_ENTRY, JITSCOPE_HANDLER,
	                                JITSCOPE_RETURN, JITSCOPE_THROW};
	const char *letter = strchr(letters, **text);
	uint32_t end = letter ? ends[letter - letters] : strtoul(*text, NULL, 10);
	*text += strcspn(*text, "> ");
	*text += **text != '\0';
	return end;
}

struct test_graph graph_from(const char *text)
{
	struct test_graph graph = {0};
	while (*text) {
		uint32_t from = read_end(&text);
		add_edge(&graph, from, read_end(&text));
	}
	return graph;
}

static uint32_t random_target(uint32_t block, uint32_t blocks, uint32_t throw_percent)
{
	if (random_below(100) < throw_percent)
		return JITSCOPE_THROW;
	if (!random_below(6))
		return JITSCOPE_RETURN;
	if (random_below(3))
		return block + 1 < blocks ? block + 1 : JITSCOPE_RETURN;
	return random_below(blocks);
}

struct test_graph random_graph(uint64_t seed)
{
	struct test_graph graph = {0};
	seed_random(seed);
	uint32_t blocks = 1 + random_below(random_below(2) ? 6 : MAX_BLOCKS);
	uint32_t most_exits = 1 + random_below(4), throw_percent = 15 * random_below(4);
	add_edge(&graph, JITSCOPE_ENTRY, 0);
	for (uint32_t block = 0; block < blocks; block++)
		for (uint32_t exits = 1 + random_below(most_exits); exits; exits--)
			add_edge(&graph, block, random_target(block, blocks, throw_percent));
	for (int i = 0; i < 6 && !random_below(3); i++) {
		uint32_t from = JITSCOPE_ENTRY - random_below(3);
		add_edge(&graph, from, random_below(blocks));
	}

	bool has_weights = random_below(2);
	for (uint32_t i = 0; i < graph.edge_count; i++) {
		uint32_t other = random_below(i + 1);
		struct jitscope_edge edge = graph.edges[i];
		edge.weight = has_weights ? random_below(1 << random_below(24)) : 0;
		graph.edges[i] = graph.edges[other];
		graph.edges[other] = edge;
	}
	return graph;
}

// One of the edges that leave the block, or enter the graph; MAX_EDGES if none is allowed.
static uint32_t choose_edge(const struct test_graph *graph, uint32_t from, unsigned behaviour)
{
	uint32_t chosen = MAX_EDGES, choices = 0;
	for (uint32_t i = 0; i < graph->edge_count; i++) {
		struct jitscope_edge edge = graph->edges[i];
		bool throws = edge.to == JITSCOPE_THROW || edge.from == JITSCOPE_HANDLER;
		if ((is_block(from) ? edge.from == from : !is_block(edge.from)) &&
		    (behaviour & MAY_THROW || !throws) && !random_below(++choices))
			chosen = i;
	}
	return chosen;
}

// Adds one frame's path, unless it does what it may not.
static void run_frame(const struct test_graph *graph, unsigned behaviour, struct execution *out)
{
	uint32_t path[100], length = 0, at = JITSCOPE_ENTRY;
	uint32_t limit = behaviour & MAY_STOP ? 1 + random_below(20) : COUNT_OF(path);
	do {
		path[length] = choose_edge(graph, at, behaviour);
		if (path[length] == MAX_EDGES)
			return;
		at = graph->edges[path[length++]].to;
	} while (is_block(at) && length < limit);
	if (is_block(at) && !(behaviour & MAY_STOP))
		return;
	if (is_block(at))
		out->stopped[out->stopped_count++] = at;
	out->calls += graph->edges[path[0]].from == JITSCOPE_ENTRY;
	for (uint32_t i = 0; i < length; i++) {
		struct jitscope_edge edge = graph->edges[path[i]];
		out->edges[path[i]]++;
		if (is_block(edge.from))
			out->left[edge.from]++;
		if (is_block(edge.to))
			out->entered[edge.to]++;
	}
}

struct execution random_execution(const struct test_graph *graph, unsigned behaviour)
{
	struct execution execution = {0};
	for (uint32_t frames = random_below(MAX_STOPPED); frames; frames--)
		run_frame(graph, behaviour, &execution);
	return execution;
}

struct jitscope_plan *plan_of(const struct test_graph *graph, enum jitscope_mode mode)
{
	struct jitscope_plan_options options = {.size = sizeof(options),
	                                        .edges = graph->edges,
	                                        .edge_count = graph->edge_count,
	                                        .block_count = graph->block_count,
	                                        .mode = mode};
	struct jitscope_plan *plan;
	CHECK_OK(jitscope_plan_create(&options, &plan));
	return plan;
}

void read_probes(const struct test_graph *graph, const struct jitscope_plan *plan,
                 const struct execution *execution, uint64_t *counters)
{
	for (uint32_t i = 0; i < jitscope_plan_probe_count(plan); i++) {
		struct jitscope_probe probe = jitscope_plan_probes(plan)[i];
		struct jitscope_edge edge = graph->edges[probe.edge];
		if (probe.place == JITSCOPE_IN_SOURCE) {
			CHECK(is_block(edge.from));
			counters[i] = execution->left[edge.from];
		} else if (probe.place == JITSCOPE_IN_TARGET) {
			CHECK(is_block(edge.to));
			counters[i] = execution->entered[edge.to];
		} else {
			CHECK_EQUAL(probe.place, JITSCOPE_SPLIT_EDGE);
			counters[i] = execution->edges[probe.edge];
		}
	}
}

struct jitscope_solution *solution_of(const struct jitscope_plan *plan,
                                      struct jitscope_solve_options options)
{
	options.size = sizeof(options);
	options.fingerprint = jitscope_plan_fingerprint(plan);
	options.counter_count = jitscope_plan_probe_count(plan);
	struct jitscope_solution *solution;
	CHECK_OK(jitscope_solve(plan, &options, &solution));
	return solution;
}
