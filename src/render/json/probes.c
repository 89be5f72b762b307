#include "render/probes.h"

static const char *window_end_name(enum window_end end)
{
	static const char *const names[] = {
		[WINDOW_PROGRAM_ENDED] = "program-ended",
		[WINDOW_BUDGET_SPENT] = "budget",
		[WINDOW_TIME_UP] = "duration",
		[WINDOW_IDLE] = "idle",
		[WINDOW_REPLACED] = "replaced",
		[WINDOW_HITS_LOST] = "hits-lost",
		[WINDOW_INTERRUPTED] = "interrupted",
	};
	return names[end];
}

static uint32_t offset_of(const struct probe_report *report, uint32_t block)
{
	return block == OUTSIDE ? NO_ID : block_start(report->plan.graph, block)->offset;
}

static void write_count(struct json *json, const char *key, const char *error_key,
                        struct count_estimate shown)
{
	json_count(json, key, shown.count);
	json_number(json, error_key, shown.count < 0 ? NAN : shown.error, 1);
}

// A listing may have no offsets, so blocks have numbers too.
static void write_ends(struct json *json, const struct probe_report *report,
                       const struct plan_edge *edge)
{
	json_id(json, "from", offset_of(report, edge->from));
	json_id(json, "to", offset_of(report, edge->to));
	json_id(json, "from_block", edge->from);
	json_id(json, "to_block", edge->to);
}

static void write_probes(struct json *json, const struct probe_report *report)
{
	json_begin_array(json, "probes");
	for (uint32_t i = 0; i < report->edge_count; i++) {
		if (!report->plan.edges[i].probed)
			continue;
		json_begin_object(json, NULL);
		write_ends(json, report, &report->plan.edges[i]);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_blocks(struct json *json, const struct probe_report *report)
{
	const struct flow_graph *graph = report->plan.graph;
	json_begin_array(json, "blocks");
	for (uint32_t id = 0; id < graph->block_count; id++) {
		const struct block *block = &graph->blocks[id];
		if (block->is_padding)
			continue;
		json_begin_object(json, NULL);
		json_id(json, "offset", offset_of(report, id));
		json_int(json, "block", id);
		json_int(json, "instructions", block->count);
		json_bool(json, "entry", block_is_way_in(&report->plan, id));
		json_bool(json, "throws", block->throws);
		if (report->counts)
			write_count(json, "count", "error", report->flow.blocks[id]);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_edges(struct json *json, const struct probe_report *report)
{
	json_begin_array(json, "edges");
	for (uint32_t i = 0; i < report->edge_count; i++) {
		const struct plan_edge *edge = &report->plan.edges[i];
		json_begin_object(json, NULL);
		write_ends(json, report, edge);
		if (report->counts)
			write_count(json, "count", "error", report->edges[i]);
		json_bool(json, "assumed", edge->assumed);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_loops(struct json *json, const struct probe_report *report)
{
	const struct flow_graph *graph = report->plan.graph;
	json_begin_array(json, "loops");
	for (uint32_t id = 0; id < graph->loop_count; id++) {
		const struct annotation_loop *loop = &report->annotation.loops[id];
		json_begin_object(json, NULL);
		json_id(json, "header", offset_of(report, graph->loops[id].header));
		json_int(json, "depth", graph->loops[id].depth);
		if (report->counts) {
			json_count(json, "iterations", loop->iterations);
			json_number(json, "trips", loop->trips, 4);
			json_number(json, "trips_error",
			            isnan(loop->trips) ? NAN : loop->trips_error, 4);
			json_number(json, "instructions_per_iteration",
			            report->flow.loops[id].instructions_per_iteration, 2);
			json_number(json, "ns_per_iteration", loop->ns_per_iteration, 3);
		}
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_measurement(struct json *json, const struct probe_report *report)
{
	const struct count_window *window = report->window;
	json_bool(json, "exact", report->counts->exact);
	write_count(json, "entries", "entries_error", report->flow.entries);
	write_count(json, "instructions_executed", "instructions_error", report->flow.instructions);
	json_number(json, "instructions_per_entry", report->flow.instructions_per_entry, 2);
	json_string(json, "caveat", report->counts->caveat);
	json_count(json, "hits", report->counts->hits);
	json_begin_object(json, "window");
	json_bool(json, "from_start", window->from_start);
	json_string(json, "end", window_end_name(window->end));
	json_number(json, "seconds", window->seconds, 3);
	json_int(json, "threads", window->threads);
	json_int(json, "turns", window->turns);
	json_id(json, "reference", window->reference);
	json_end_object(json);
}

void render_probes_json(struct json *json, const struct probe_report *report)
{
	const struct annotation *annotation = &report->annotation;
	json_string(json, "function", annotation->function->id.name);
	json_begin_object(json, "compilation");
	json_int(json, "index", annotation->compilation->index);
	json_int(json, "of", annotation->function->compilation_count);
	json_string(json, "tier", annotation->compilation->tier);
	json_count(json, "code_index", annotation->compilation->code_index);
	json_end_object(json);
	json_string(json, "mode", report->plan.minimal ? "minimal" : "full");
	json_string(json, "incomplete", annotation->graph.incomplete);
	json_int(json, "minimal_probes", report->minimal_probes);
	json_int(json, "full_probes", report->full_probes);
	json_int(json, "breakpoints",
	         report->window ? report->window->breakpoints : (int64_t)report->sites.count);
	if (report->window)
		write_measurement(json, report);
	write_probes(json, report);
	write_blocks(json, report);
	write_edges(json, report);
	write_loops(json, report);
}
