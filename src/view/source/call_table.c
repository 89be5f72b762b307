#include "view/source/call_table.h"

static uint64_t pair_of(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static void add_functions(struct call_table *table, const struct stack_tree *tree)
{
	AUTO_FREE uint32_t *keys = xcalloc(tree->nodes.count, sizeof(*keys));
	for (size_t id = 0; id < tree->nodes.count; id++) {
		const struct stack_node *node = &tree->nodes.items[id];
		keys[id] = node->key;
		struct tabled_function *function = &table->functions[node->key];
		function->self = amount_add(function->self, node->self);
		function->cost = cost_add(function->cost, node->cost);
	}
	AUTO_FREE struct group_total *totals = stack_tree_totals(tree, keys, table->function_count);
	for (uint32_t id = 0; id < table->function_count; id++) {
		table->functions[id].total = totals[id].amount;
		table->functions[id].total_cost = totals[id].cost;
	}
}

static void add_calls(struct call_table *table, const struct stack_tree *tree)
{
	const struct stack_node *nodes = tree->nodes.items;
	CLEANUP(id_map_deinit) struct id_map call_by_pair = {0};
	AUTO_FREE uint32_t *call_of = xcalloc(tree->nodes.count, sizeof(*call_of));
	for (size_t id = 0; id < tree->nodes.count; id++) {
		call_of[id] = NO_ID;
		if (nodes[id].parent == NO_ID)
			continue;
		struct tabled_call call = {nodes[nodes[id].parent].key, nodes[id].key};
		uint32_t *slot = id_map_slot(&call_by_pair, pair_of(call.caller, call.callee));
		if (*slot == NO_ID) {
			*slot = (uint32_t)table->calls.count;
			vec_push(&table->calls, call);
		}
		call_of[id] = *slot;
	}
	size_t count = table->calls.count;
	AUTO_FREE struct group_total *totals = stack_tree_totals(tree, call_of, count);
	for (size_t id = 0; id < count; id++) {
		table->calls.items[id].amount = totals[id].amount;
		table->calls.items[id].cost = totals[id].cost;
		table->calls.items[id].inlined_percent = totals[id].inlined_percent;
	}
}

static void add_holders(struct call_table *table, const struct written *written,
                        const uint32_t *sites)
{
	const struct frame_table *frames = profile_frames(written->profile);
	CLEANUP(id_map_deinit) struct id_map holder_by_pair = {0};
	// A recursive function may be inlined several times at one site, and counts once there.
	AUTO_FREE size_t *counted_before = xcalloc(table->function_count, sizeof(*counted_before));
	for (size_t id = 0; id < frames->count; id++) {
		const struct site *site = &written->sites.items[sites[id]];
		const struct written_frame *inlined = site_frames(written, sites[id]);
		int64_t weight = MAX_OF(frames->items[id].weight, 0);
		if (site->inlining_is_unknown)
			table->inlining_unknown = count_add(table->inlining_unknown, weight);
		for (uint32_t depth = 1; depth < site->frame_count; depth++) {
			struct tabled_holder holder = {inlined[depth].function, site->compilation};
			int64_t *own = &table->functions[holder.function].inlined_weight;
			if (depth + 1 == site->frame_count)
				*own = count_add(*own, weight);
			if (id < counted_before[holder.function])
				continue;
			counted_before[holder.function] = id + 1;
			uint32_t *slot = id_map_slot(&holder_by_pair,
			                             pair_of(holder.function, holder.compilation));
			if (*slot == NO_ID) {
				*slot = (uint32_t)table->holders.count;
				vec_push(&table->holders, holder);
			}
			struct tabled_holder *known = &table->holders.items[*slot];
			known->weight = count_add(known->weight, weight);
		}
	}
}

static void drop_recursion(struct stack_tree *reduced, const struct stack_tree *tree,
                           size_t function_count)
{
	AUTO_FREE uint32_t *keys = xcalloc(tree->nodes.count, sizeof(*keys));
	for (size_t id = 0; id < tree->nodes.count; id++)
		keys[id] = tree->nodes.items[id].key;
	AUTO_FREE bool *is_outermost = stack_tree_outermost(tree, keys, function_count);
	AUTO_FREE uint32_t *kept_as = xcalloc(tree->nodes.count, sizeof(*kept_as));
	for (size_t id = 0; id < tree->nodes.count; id++) {
		const struct stack_node *node = &tree->nodes.items[id];
		uint32_t at = node->parent == NO_ID ? NO_ID : kept_as[node->parent];
		if (is_outermost[id])
			at = stack_tree_child(reduced, at, node->key);
		kept_as[id] = at;
		reduced->nodes.items[at].self =
			amount_add(reduced->nodes.items[at].self, node->self);
	}
}

void call_table_init(struct call_table *table, const struct written *written, const uint32_t *sites)
{
	*table = (struct call_table){.function_count = written_count(written)};
	table->functions = xcalloc(table->function_count, sizeof(*table->functions));
	AUTO_FREE uint32_t *keys = xcalloc(written->frames.count, sizeof(*keys));
	for (size_t i = 0; i < written->frames.count; i++)
		keys[i] = written->frames.items[i].function;
	CLEANUP(stack_tree_deinit) struct stack_tree tree;
	stack_tree_init(&tree, written, sites, keys);
	add_functions(table, &tree);
	add_calls(table, &tree);
	add_holders(table, written, sites);
	drop_recursion(&table->without_recursion, &tree, table->function_count);
}

void call_table_deinit(struct call_table *table)
{
	free(table->functions);
	vec_deinit(&table->calls);
	vec_deinit(&table->holders);
	stack_tree_deinit(&table->without_recursion);
}
