#include "render/source.h"

#include "render/json/facts.h"
#include "render/report.h"

static void write_identity(struct json *json, const struct function_name *id)
{
	json_string(json, "runtime", runtime_name(id->runtime));
	json_string(json, "module", id->module);
	json_string(json, "signature", id->signature);
	json_string(json, "position", id->position);
}

static void write_cost(struct json *json, struct cost cost)
{
	json_number(json, "ns_per_op", cost.ns_per_op, NS_DECIMALS);
	json_number(json, "extra_ns_per_op", cost.extra_ns_per_op, NS_DECIMALS);
}

static void write_row(struct json *json, enum breakdown_kind kind, const struct breakdown_row *row)
{
	json_begin_object(json, NULL);
	json_string(json, "name", row->name);
	json_count(json, "samples", row->self.samples);
	json_number(json, "percent", row->percent, 4);
	json_count(json, "total_samples", row->total.samples);
	json_number(json, "total_percent", row->total_percent, 4);
	write_cost(json, row->cost);
	json_event_shares(json, &row->events);
	if (kind == BREAKDOWN_SOURCE)
		write_identity(json, &row->function);
	else
		json_string(json, "function", row->function.name);
	if (kind == BREAKDOWN_LINE) {
		json_string(json, "file", row->file);
		json_id(json, "line", row->file ? row->line : NO_ID);
	}
	if (kind == BREAKDOWN_SOURCE || kind == BREAKDOWN_LINE) {
		json_count(json, "inlined_samples", row->inlined.samples);
		json_count(json, "inlining_unknown_samples", row->inlining_unknown.samples);
	}
	json_end_object(json);
}

void render_breakdown_json(struct json *json, const struct breakdown *breakdown)
{
	json_string(json, "by", breakdown_kind_name(breakdown->kind));
	render_report_json_head(json, breakdown->profile);
	json_begin_array(json, "functions");
	vec_each(row, &breakdown->rows)
		write_row(json, breakdown->kind, row);
	json_end_array(json);
	json_int(json, "omitted_functions", (int64_t)breakdown->omitted_rows);
	render_report_json_tail(json, breakdown->profile);
}

static void write_calls(struct json *json, const char *key, const call_edges *list, size_t limit)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < list->count && (!limit || i < limit); i++) {
		const struct call_edge *call = &list->items[i];
		json_begin_object(json, NULL);
		json_string(json, "name", call->id.name);
		json_count(json, "samples", call->amount.samples);
		json_number(json, "percent", call->percent, 4);
		json_number(json, "share", call->share, 4);
		json_number(json, "inlined_percent", call->inlined_percent, 4);
		write_cost(json, call->cost);
		write_identity(json, &call->id);
		json_end_object(json);
	}
	json_end_array(json);
}

void render_calls_json(struct json *json, const struct function_calls *calls, size_t limit)
{
	json_string(json, "function", calls->id.name);
	write_identity(json, &calls->id);
	json_count(json, "samples", calls->self.samples);
	json_number(json, "percent", calls->percent, 4);
	json_count(json, "total_samples", calls->total.samples);
	json_number(json, "total_percent", calls->total_percent, 4);
	write_cost(json, calls->cost);
	json_number(json, "total_ns_per_op", calls->total_cost.ns_per_op, NS_DECIMALS);
	json_number(json, "total_extra_ns_per_op", calls->total_cost.extra_ns_per_op, NS_DECIMALS);
	write_calls(json, "callers", &calls->callers, limit);
	write_calls(json, "callees", &calls->callees, limit);
	json_count(json, "inlining_unknown_samples", calls->graph->inlining_unknown.samples);
	json_warnings(json, "warnings", calls->graph->written.profile);
}
