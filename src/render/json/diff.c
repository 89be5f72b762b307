#include "render/diff.h"
#include "render/json/facts.h"

#include <stdio.h>
#include <string.h>

static const char *const side_keys[] = {"base", "new"};

// Byte ranges of the shown text.
static void write_highlights(struct json *json, const struct diff_cell *cell)
{
	json_begin_array(json, "highlights");
	size_t length = cell->marks ? strlen(cell->shown) : 0;
	for (size_t start = 0, end = 0; start < length; start = end) {
		while (end < length && cell->marks[end] == cell->marks[start])
			end++;
		if (cell->marks[start] == MARK_NONE)
			continue;
		json_begin_object(json, NULL);
		json_int(json, "start", (int64_t)start);
		json_int(json, "end", (int64_t)end);
		json_string(json, "kind",
		            cell->marks[start] == MARK_CHANGED ? "changed" : "renamed");
		json_end_object(json);
	}
	json_end_array(json);
}

// For a part of one side's compilation.
static void write_cost(struct json *json, const struct diff_function *function, int side,
                       double percent)
{
	if (function->benchmark)
		json_number(json, "ns_per_op",
		            function->sides[side].compilation_ns_per_op * percent / 100, 6);
}

static void write_cell(struct json *json, const struct diff_function *function,
                       const struct diff_row *row, int side, bool for_display)
{
	const struct diff_cell *cell = &row->cells[side];
	const char *key = side_keys[side];
	if (!cell->text) {
		json_null(json, key);
		return;
	}
	json_begin_object(json, key);
	json_id(json, "offset", cell->offset);
	json_string(json, "text", cell->text);
	json_number(json, "percent", cell->percent, 2);
	write_cost(json, function, side, cell->percent);
	json_count(json, "samples", cell->samples);
	json_event_shares(json, cell->events);
	json_string(json, "target", cell->target);
	if (cell->constant)
		json_string(json, "constant", cell->constant);
	json_references(json, cell->references, cell->reference_count);
	json_string(json, "role", role_name(cell->role));
	json_string(json, "guard_reason", cell->guard_reason);
	json_count(json, "executions", cell->executions);
	json_id(json, "loop", cell->loop);
	if (for_display) {
		json_string(json, "shown", cell->shown);
		json_bool(json, "label", cell->is_label);
		write_highlights(json, cell);
	}
	json_end_object(json);
}

static void write_row(struct json *json, const struct diff_function *function,
                      const struct diff_row *row, bool for_display)
{
	json_begin_object(json, NULL);
	json_string(json, "kind", row_kind_name(row->kind));
	for (int side = 0; side < SIDE_COUNT; side++)
		write_cell(json, function, row, side, for_display);
	json_bool(json, "layout", row->is_layout);
	json_begin_array(json, "differences");
	for (unsigned bit = 1; bit <= DIFFERS_LAST; bit <<= 1)
		if (row->differences & bit)
			json_string(json, NULL, difference_name(bit));
	json_end_array(json);
	json_end_object(json);
}

static void write_figures(struct json *json, const struct loop_profile *profile, bool known)
{
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		char key[16];
		snprintf(key, sizeof(key), "%ss", figure_name(figure));
		json_id(json, key, known ? profile->figures[figure] : NO_ID);
	}
	json_id(json, "vector_bits", known ? profile->vector_bits : NO_ID);
}

static void write_loop(struct json *json, const struct diff_function *function,
                       const struct diff_loop *loop)
{
	json_begin_object(json, NULL);
	for (int s = 0; s < SIDE_COUNT; s++) {
		const struct diff_loop_side *side = &loop->sides[s];
		if (!side->exists) {
			json_null(json, side_keys[s]);
			continue;
		}
		json_begin_object(json, side_keys[s]);
		json_id(json, "header", side->header);
		json_int(json, "depth", side->depth);
		write_figures(json, &side->profile, true);
		json_role_counts(json, &side->roles);
		json_number(json, "percent", side->percent, 2);
		write_cost(json, function, s, side->percent);
		json_number(json, "executed_per_iteration", side->executed_per_iteration, 2);
		json_end_object(json);
	}
	json_end_object(json);
}

static void write_side(struct json *json, const struct diff_function *function, enum side s)
{
	const struct diff_side *side = &function->sides[s];
	if (!side->function) {
		json_null(json, side_keys[s]);
		return;
	}
	json_begin_object(json, side_keys[s]);
	json_string(json, "name", side->function->id.name);
	json_string(json, "signature", side->function->id.signature);
	json_string(json, "module", side->function->id.module);
	json_string(json, "position", side->function->id.position);
	json_count(json, "samples", side->function->samples);
	json_number(json, "percent", side->percent, 2);
	json_event_shares(json, side->events);
	if (function->benchmark)
		json_number(json, "ns_per_op", side->ns_per_op, 6);
	json_begin_object(json, "compilation");
	json_int(json, "index", side->compilation->index);
	json_int(json, "of", side->function->compilation_count);
	json_string(json, "tier", side->compilation->tier);
	json_count(json, "code_index", side->compilation->code_index);
	json_count(json, "samples", side->compilation->samples);
	json_event_shares(json, side->compilation_events);
	json_end_object(json);
	write_figures(json, &side->profile, function->has_details);
	json_number(json, "executed_per_call", side->executed_per_call, 2);
	json_bool(json, "executed_is_estimate", side->executed_is_estimate);
	json_end_object(json);
}

static void write_folds(struct json *json, const struct diff_function *function)
{
	json_begin_array(json, "folds");
	for (uint32_t i = 0; i < function->fold_count; i++) {
		const struct diff_fold *fold = &function->folds[i];
		json_begin_object(json, NULL);
		json_int(json, "first", fold->first);
		json_int(json, "count", fold->count);
		json_number(json, "base_percent", fold->percent[SIDE_BASE], 2);
		json_number(json, "new_percent", fold->percent[SIDE_NEW], 2);
		json_end_object(json);
	}
	json_end_array(json);
}

void render_diff_function_json(struct json *json, const struct diff_function *function,
                               bool for_display)
{
	json_string(json, "name", function->name);
	if (function->benchmark)
		json_string(json, "benchmark", function->benchmark);
	if (function->code == CODE_NOT_COMPARED)
		json_null(json, "code_changed");
	else
		json_bool(json, "code_changed", function->code == CODE_CHANGED);
	json_string(json, "not_compared", function->why_not_compared);
	json_string(json, "verdict", verdict_name(function->verdict));
	json_id(json, "uncompared_operands",
	        function->has_details || function->unknown_operands ? function->unknown_operands
	                                                            : NO_ID);
	json_begin_object(json, "size");
	for (int side = 0; side < SIDE_COUNT; side++)
		json_count(json, side_keys[side], diff_code_size(&function->sides[side]));
	json_end_object(json);
	write_side(json, function, SIDE_BASE);
	write_side(json, function, SIDE_NEW);
	json_begin_array(json, "findings");
	for (uint32_t i = 0; i < function->finding_count; i++)
		json_string(json, NULL, function->findings[i].standalone);
	if (function->why_not_compared) {
		AUTO_FREE char *text =
			xasprintf("the code was not compared: %s", function->why_not_compared);
		json_string(json, NULL, text);
	}
	json_end_array(json);
	json_begin_array(json, "loops");
	for (uint32_t i = 0; i < function->loop_count; i++)
		write_loop(json, function, &function->loops[i]);
	json_end_array(json);
	json_bool(json, "has_rows", function->has_details);
	json_begin_array(json, "rows");
	for (uint32_t i = 0; i < function->row_count; i++)
		write_row(json, function, &function->rows[i], for_display);
	json_end_array(json);
	if (for_display)
		write_folds(json, function);
}

void render_diff_json(struct json *json, const struct diff *diff, bool for_display)
{
	json_string(json, "verdict", verdict_name(diff->verdict));
	json_string(json, "reason", diff->verdict_reason);
	for (int side = 0; side < SIDE_COUNT; side++) {
		json_begin_object(json, side_keys[side]);
		json_string(json, "input", diff->profiles[side]->name);
		json_count(json, "samples", diff->profiles[side]->samples);
		struct event_shares events = profile_event_shares(diff->profiles[side]);
		json_event_shares(json, &events);
		json_warnings(json, "warnings", diff->profiles[side]);
		json_end_object(json);
	}
	json_begin_array(json, "warnings");
	vec_each(warning, &diff->warnings)
		json_string(json, NULL, *warning);
	json_end_array(json);
	json_begin_array(json, "functions");
	for (uint32_t i = 0; i < diff->function_count; i++) {
		json_begin_object(json, NULL);
		render_diff_function_json(json, &diff->functions[i], for_display);
		json_end_object(json);
	}
	json_end_array(json);
}
