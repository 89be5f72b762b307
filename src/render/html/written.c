#include "render/html/written.h"

#include "base/containers/sort.h"
#include "render/html/document.h"
#include "render/words/benchmark.h"
#include "view/source/call_table.h"

enum {
	MAX_FUNCTIONS = 50000,
	MAX_CALLS = 200000,
	MAX_STACK_NODES = 500000,
};

// Says for each item whether it is among the `limit` heaviest, and weighs anything.
static bool *heaviest(struct keyed *weights, size_t count, size_t limit)
{
	bool *is_kept = xcalloc(count, sizeof(*is_kept));
	if (count > limit)
		sort_keyed(weights, count);
	for (size_t i = count - MIN_OF(count, limit); i < count; i++)
		is_kept[weights[i].id] = weights[i].key > 0;
	return is_kept;
}

static bool *choose_functions(const struct call_table *table)
{
	AUTO_FREE struct keyed *weights = xcalloc(table->function_count, sizeof(*weights));
	for (uint32_t id = 0; id < table->function_count; id++)
		weights[id] =
			(struct keyed){(uint64_t)MAX_OF(table->functions[id].total.weight, 0), id};
	return heaviest(weights, table->function_count, MAX_FUNCTIONS);
}

static void write_functions(struct json *json, const struct call_table *table,
                            const struct written *written, const bool *is_kept)
{
	int64_t omitted = 0;
	json_begin_array(json, "functions");
	for (uint32_t id = 0; id < table->function_count; id++) {
		const struct tabled_function *row = &table->functions[id];
		omitted += !is_kept[id] && row->total.weight > 0;
		if (!is_kept[id])
			continue;
		json_begin_array(json, NULL);
		json_int(json, NULL, id);
		json_int(json, NULL, row->self.samples);
		json_int(json, NULL, row->self.weight);
		json_int(json, NULL, row->total.samples);
		json_int(json, NULL, row->total.weight);
		json_int(json, NULL, row->inlined_weight);
		if (id >= written->profile->function_count) {
			struct function_name name = written_name(written, id);
			json_string(json, NULL, name.name);
			json_string(json, NULL, name.signature);
			json_string(json, NULL, name.module);
			json_string(json, NULL, name.position);
		}
		json_end_array(json);
	}
	json_end_array(json);
	json_int(json, "omitted_functions", omitted);
}

static void write_costs(struct json *json, const struct call_table *table, const bool *has_row)
{
	json_begin_array(json, "costs");
	for (uint32_t id = 0; id < table->function_count; id++) {
		const struct tabled_function *row = &table->functions[id];
		if (!has_row[id] || isnan(row->total_cost.ns_per_op))
			continue;
		json_begin_array(json, NULL);
		json_int(json, NULL, id);
		json_string(json, NULL, format_cost_of_samples(row->cost).text);
		json_string(json, NULL, format_cost_of_samples(row->total_cost).text);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_calls(struct json *json, const struct call_table *table, const bool *has_row)
{
	size_t count = table->calls.count;
	AUTO_FREE struct keyed *weights = xcalloc(count, sizeof(*weights));
	for (uint32_t id = 0; id < count; id++)
		weights[id] = (struct keyed){
			(uint64_t)MAX_OF(table->calls.items[id].amount.weight, 0), id};
	AUTO_FREE bool *is_kept = heaviest(weights, count, MAX_CALLS);
	int64_t omitted = 0;
	json_begin_array(json, "calls");
	for (size_t id = 0; id < count; id++) {
		const struct tabled_call *call = &table->calls.items[id];
		if (!is_kept[id] || !has_row[call->caller] || !has_row[call->callee]) {
			omitted += call->amount.weight > 0;
			continue;
		}
		json_begin_array(json, NULL);
		json_int(json, NULL, call->caller);
		json_int(json, NULL, call->callee);
		json_int(json, NULL, call->amount.samples);
		json_int(json, NULL, call->amount.weight);
		json_number(json, NULL, call->inlined_percent, HTML_SHARE_DECIMALS);
		if (!isnan(call->cost.ns_per_op))
			json_string(json, NULL, format_cost_of_samples(call->cost).text);
		json_end_array(json);
	}
	json_end_array(json);
	json_int(json, "omitted_calls", omitted);
}

static void write_holders(struct json *json, const struct call_table *table,
                          struct profile *profile, const bool *has_row, bool *named)
{
	json_begin_array(json, "holders");
	vec_each(holder, &table->holders) {
		if (!has_row[holder->function])
			continue;
		named[profile_compilation(profile, holder->compilation)->function] = true;
		json_begin_array(json, NULL);
		json_int(json, NULL, holder->function);
		json_int(json, NULL, holder->compilation);
		json_int(json, NULL, holder->weight);
		json_end_array(json);
	}
	json_end_array(json);
}

// The tree is written as columns, with the distance to each parent, since that compresses best. It
// is null if there are too many nodes.
static void write_stacks(struct json *json, const struct stack_tree *tree)
{
	const struct stack_node *nodes = tree->nodes.items;
	if (tree->nodes.count > MAX_STACK_NODES) {
		json_null(json, NULL);
		return;
	}
	json_begin_object(json, NULL);
	json_begin_array(json, "up");
	for (uint32_t id = 0; id < tree->nodes.count; id++)
		json_int(json, NULL, nodes[id].parent == NO_ID ? 0 : id - nodes[id].parent);
	json_end_array(json);
	json_begin_array(json, "functions");
	vec_each(node, &tree->nodes)
		json_int(json, NULL, node->key);
	json_end_array(json);
	json_begin_array(json, "weights");
	vec_each(node, &tree->nodes)
		json_int(json, NULL, node->self.weight);
	json_end_array(json);
	json_end_object(json);
}

void html_append_written(struct buffer *out, const struct html_profile *part, bool *named)
{
	CLEANUP(call_table_deinit) struct call_table table;
	call_table_init(&table, &part->stacks->written, part->stacks->sites);
	AUTO_FREE bool *has_row = choose_functions(&table);
	for (uint32_t id = 0; id < part->profile->function_count; id++)
		named[id] |= has_row[id];

	AUTO_BUFFER struct buffer text = {0};
	struct json json = {&text};
	json_begin_object(&json, NULL);
	json_int(&json, "inlining_unknown", table.inlining_unknown);
	write_functions(&json, &table, &part->stacks->written, has_row);
	write_costs(&json, &table, has_row);
	write_calls(&json, &table, has_row);
	write_holders(&json, &table, part->profile, has_row, named);
	json_end_object(&json);
	html_append_block(out, part->side ? "written-1" : "written-0", &text);

	buffer_truncate(&text, 0);
	write_stacks(&(struct json){&text}, &table.without_recursion);
	html_append_block(out, part->side ? "stacks-1" : "stacks-0", &text);
}
