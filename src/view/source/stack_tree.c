#include "view/source/stack_tree.h"

struct amount *frame_totals(const struct frame_table *frames)
{
	struct amount *totals = xcalloc(frames->count, sizeof(*totals));
	for (size_t i = frames->count; i--;) {
		totals[i] = amount_add(totals[i], AMOUNT_OF(&frames->items[i]));
		uint32_t parent = frames->items[i].parent;
		if (parent != NO_ID)
			totals[parent] = amount_add(totals[parent], totals[i]);
	}
	return totals;
}

uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t key)
{
	uint32_t *node = id_map_slot(&tree->node_by_key, (uint64_t)(parent + 1) << 32 | key);
	if (*node == NO_ID) {
		*node = (uint32_t)tree->nodes.count;
		vec_push(&tree->nodes, (struct stack_node){parent, key});
	}
	return *node;
}

void stack_tree_init(struct stack_tree *tree, const struct written *written, const uint32_t *sites,
                     const uint32_t *keys)
{
	*tree = (struct stack_tree){.has_costs = profile_has_costs(written->profile)};
	const struct frame_table *frames = profile_frames(written->profile);
	AUTO_FREE struct amount *totals = frame_totals(frames);
	AUTO_FREE uint32_t *innermost = xcalloc(frames->count, sizeof(*innermost));
	for (size_t id = 0; id < frames->count; id++) {
		const struct frame *frame = &frames->items[id];
		const struct site *site = &written->sites.items[sites[id]];
		uint32_t at = frame->parent == NO_ID ? NO_ID : innermost[frame->parent];
		for (uint32_t depth = 0; depth < site->frame_count; depth++) {
			at = stack_tree_child(tree, at, keys[site->first_frame + depth]);
			struct stack_node *node = &tree->nodes.items[at];
			node->total = amount_add(node->total, totals[id]);
			if (depth)
				node->inlined_weight =
					count_add(node->inlined_weight, totals[id].weight);
			if (depth + 1 < site->frame_count)
				continue;
			node->self = amount_add(node->self, AMOUNT_OF(frame));
			node->cost =
				cost_add(node->cost, cost_in_frame(written->profile, (uint32_t)id));
		}
		innermost[id] = at;
	}
}

void stack_tree_deinit(struct stack_tree *tree)
{
	vec_deinit(&tree->nodes);
	id_map_deinit(&tree->node_by_key);
}

// In depth-first order a node is followed by all that lie beneath it. So one number for each group,
// where its last outermost subtree ends, is enough to tell.
bool *stack_tree_outermost(const struct stack_tree *tree, const uint32_t *groups,
                           size_t group_count)
{
	const struct stack_node *nodes = tree->nodes.items;
	size_t count = tree->nodes.count;
	AUTO_FREE uint32_t *sizes = xcalloc(count, sizeof(*sizes));
	for (size_t id = count; id--;) {
		sizes[id]++;
		if (nodes[id].parent != NO_ID)
			sizes[nodes[id].parent] += sizes[id];
	}
	AUTO_FREE uint32_t *depth_first = xcalloc(count, sizeof(*depth_first));
	AUTO_FREE uint32_t *next_child = xcalloc(count, sizeof(*next_child));
	for (uint32_t id = 0, next_root = 0; id < count; id++) {
		uint32_t *next =
			nodes[id].parent == NO_ID ? &next_root : &next_child[nodes[id].parent];
		depth_first[*next] = id;
		next_child[id] = *next + 1;
		*next += sizes[id];
	}
	bool *is_outermost = xcalloc(count, sizeof(*is_outermost));
	AUTO_FREE uint32_t *counted_until = xcalloc(group_count, sizeof(*counted_until));
	for (uint32_t at = 0; at < count; at++) {
		uint32_t id = depth_first[at], group = groups[id];
		if (group == NO_ID || at < counted_until[group])
			continue;
		is_outermost[id] = true;
		counted_until[group] = at + sizes[id];
	}
	return is_outermost;
}

static void add_costs(struct group_total *totals, const struct stack_tree *tree,
                      const uint32_t *groups, const bool *is_outermost)
{
	AUTO_FREE struct cost *beneath = xcalloc(tree->nodes.count, sizeof(*beneath));
	for (size_t id = tree->nodes.count; id--;) {
		const struct stack_node *node = &tree->nodes.items[id];
		struct cost total = cost_add(node->cost, beneath[id]);
		if (node->parent != NO_ID)
			beneath[node->parent] = cost_add(beneath[node->parent], total);
		if (is_outermost[id])
			totals[groups[id]].cost = cost_add(totals[groups[id]].cost, total);
	}
}

struct group_total *stack_tree_totals(const struct stack_tree *tree, const uint32_t *groups,
                                      size_t group_count)
{
	AUTO_FREE bool *is_outermost = stack_tree_outermost(tree, groups, group_count);
	struct group_total *totals = xcalloc(group_count, sizeof(*totals));
	// These two count a recursive call at every depth, which leaves their ratio meaningful.
	AUTO_FREE double *inlined = xcalloc(group_count, sizeof(*inlined));
	AUTO_FREE double *all = xcalloc(group_count, sizeof(*all));
	for (size_t id = 0; id < tree->nodes.count; id++) {
		const struct stack_node *node = &tree->nodes.items[id];
		uint32_t group = groups[id];
		if (group == NO_ID)
			continue;
		if (is_outermost[id])
			totals[group].amount = amount_add(totals[group].amount, node->total);
		inlined[group] += (double)node->inlined_weight;
		all[group] += (double)node->total.weight;
	}
	for (size_t group = 0; group < group_count; group++) {
		totals[group].inlined_percent =
			all[group] > 0 ? 100 * inlined[group] / all[group] : 0;
		if (!tree->has_costs)
			totals[group].cost = UNKNOWN_COST;
	}
	if (tree->has_costs)
		add_costs(totals, tree, groups, is_outermost);
	return totals;
}
