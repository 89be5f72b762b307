#include "view/source/calls.h"

struct error *call_graph_init(struct call_graph *graph, struct profile *profile)
{
	*graph = (struct call_graph){0};
	if (!profile->has_stacks)
		return error_new("%s: has no stacks to find callers in; record with -g",
		                 profile->name);
	struct written *written = &graph->written;
	written_init(written, profile);
	AUTO_FREE uint32_t *sites = written_sites_of_frames(written);
	AUTO_FREE uint32_t *keys = xcalloc(written->frames.count, sizeof(*keys));
	for (size_t i = 0; i < written->frames.count; i++)
		keys[i] = written->frames.items[i].function;
	stack_tree_init(&graph->tree, written, sites, keys);
	const struct frame_table *frames = profile_frames(profile);
	for (size_t id = 0; id < frames->count; id++)
		if (written->sites.items[sites[id]].inlining_is_unknown)
			graph->inlining_unknown =
				amount_add(graph->inlining_unknown, AMOUNT_OF(&frames->items[id]));
	return profile_check(profile);
}

void call_graph_deinit(struct call_graph *graph)
{
	written_deinit(&graph->written);
	stack_tree_deinit(&graph->tree);
}

static int hottest_first(const void *left, const void *right)
{
	const struct call_edge *a = left, *b = right;
	return COMPARE(b->amount.weight, a->amount.weight) ?: COMPARE(a->function, b->function);
}

// `others` is by node: the function at the other end of the call that leads to it, or NO_ID.
static void list_calls(struct function_calls *calls, const uint32_t *others, call_edges *list)
{
	const struct written *written = &calls->graph->written;
	uint32_t count = written_count(written);
	AUTO_FREE struct group_total *totals =
		stack_tree_totals(&calls->graph->tree, others, count);
	for (uint32_t id = 0; id < count; id++) {
		struct amount amount = totals[id].amount;
		if (amount.samples > 0)
			vec_push(list, (struct call_edge){
					       id, written_name(written, id), amount,
					       percent_of(amount.weight, written->profile->weight),
					       percent_of(amount.weight, calls->total.weight),
					       totals[id].inlined_percent, totals[id].cost});
	}
	vec_sort(list, hottest_first);
}

void function_calls_init(struct function_calls *calls, const struct call_graph *graph,
                         uint32_t function)
{
	*calls = (struct function_calls){graph, function, written_name(&graph->written, function)};
	if (!graph->tree.has_costs)
		calls->cost = UNKNOWN_COST;
	const struct stack_node *nodes = graph->tree.nodes.items;
	size_t count = graph->tree.nodes.count;
	AUTO_FREE uint32_t *own = xcalloc(count, sizeof(*own));
	AUTO_FREE uint32_t *callers = xcalloc(count, sizeof(*callers));
	AUTO_FREE uint32_t *callees = xcalloc(count, sizeof(*callees));
	for (size_t id = 0; id < count; id++) {
		uint32_t caller = nodes[id].parent == NO_ID ? NO_ID : nodes[nodes[id].parent].key;
		bool is_own = nodes[id].key == function;
		own[id] = is_own ? 0 : NO_ID;
		callers[id] = is_own ? caller : NO_ID;
		callees[id] = caller == function ? nodes[id].key : NO_ID;
		if (is_own) {
			calls->self = amount_add(calls->self, nodes[id].self);
			calls->cost = cost_add(calls->cost, nodes[id].cost);
		}
	}
	AUTO_FREE struct group_total *total = stack_tree_totals(&graph->tree, own, 1);
	calls->total = total->amount;
	calls->total_cost = total->cost;
	calls->percent = percent_of(calls->self.weight, graph->written.profile->weight);
	calls->total_percent = percent_of(calls->total.weight, graph->written.profile->weight);
	list_calls(calls, callers, &calls->callers);
	list_calls(calls, callees, &calls->callees);
}

void function_calls_deinit(struct function_calls *calls)
{
	vec_deinit(&calls->callers);
	vec_deinit(&calls->callees);
}
