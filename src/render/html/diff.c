#include "render/html/diff.h"

#include "base/text.h"
#include "diff/pairs/pairing.h"
#include "render/html/document.h"
#include "render/words/diff.h"

enum {
	MAX_DETAIL_BYTES = 2 << 20,
	MAX_UNCHANGED_BYTES = 512 << 10, // Unchanged code is added only below this.
	MAX_LISTED = 30000,
	MAX_WANTED = 200, // Of each side's compilations, to come before its hottest.
};

static void write_runs(struct json *json, const struct diff_cell *cell)
{
	json_begin_array(json, "runs");
	size_t length = strlen(cell->shown);
	for (size_t start = 0, end = 0; start < length; start = end) {
		enum diff_mark mark = cell->marks ? cell->marks[start] : MARK_NONE;
		while (end < length && (!cell->marks || cell->marks[end] == mark))
			end++;
		AUTO_FREE char *text = xstrndup(cell->shown + start, end - start);
		json_begin_array(json, NULL);
		json_string(json, NULL, text);
		json_int(json, NULL, mark);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_cell(struct json *json, const struct diff_cell *cell)
{
	if (!cell->text) {
		json_null(json, NULL);
		return;
	}
	json_begin_object(json, NULL);
	write_runs(json, cell);
	if (cell->offset != NO_ID)
		json_int(json, "offset", cell->offset);
	if (cell->percent > 0)
		json_number(json, "percent", fmax(cell->percent, 1e-4), HTML_SHARE_DECIMALS);
	if (event_shares_peak(cell->events) > 0)
		html_write_event_shares(json, "events", cell->events);
	if (cell->executions >= 0)
		json_int(json, "executions", cell->executions);
	if (cell->loop != NO_ID)
		json_int(json, "loop", cell->loop);
	if (cell->is_label)
		json_bool(json, "label", true);
	json_end_object(json);
}

static void write_row(struct json *json, const struct diff_row *row)
{
	json_begin_object(json, NULL);
	json_string(json, "kind", row_kind_name(row->kind));
	json_begin_array(json, "differences");
	for (unsigned bit = 1; bit <= DIFFERS_LAST; bit <<= 1)
		if (row->differences & bit)
			json_string(json, NULL, difference_name(bit));
	json_end_array(json);
	json_begin_array(json, "cells");
	for (int side = 0; side < SIDE_COUNT; side++)
		write_cell(json, &row->cells[side]);
	json_end_array(json);
	json_end_object(json);
}

static void write_fold(struct json *json, const struct diff_fold *fold)
{
	json_begin_object(json, NULL);
	json_int(json, "first", fold->first);
	json_int(json, "count", fold->count);
	json_int(json, "renamed", fold->renamed);
	json_begin_array(json, "percent");
	for (int side = 0; side < SIDE_COUNT; side++)
		json_number(json, NULL, fold->percent[side], HTML_SHARE_DECIMALS);
	json_end_array(json);
	json_end_object(json);
}

static void write_figures(struct json *json, const struct loop_profile *profile)
{
	json_begin_object(json, "figures");
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		json_int(json, figure_name(figure), profile->figures[figure]);
	json_end_object(json);
}

static void write_loop(struct json *json, const struct diff_loop *loop)
{
	json_begin_array(json, NULL);
	for (const struct diff_loop_side *side = loop->sides; side < loop->sides + SIDE_COUNT;
	     side++) {
		if (!side->exists) {
			json_null(json, NULL);
			continue;
		}
		json_begin_object(json, NULL);
		json_int(json, "depth", side->depth);
		json_id(json, "header", side->header);
		json_number(json, "percent", side->percent, HTML_SHARE_DECIMALS);
		write_figures(json, &side->profile);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_findings(struct json *json, const struct diff_function *function)
{
	static const char *const kinds[] = {[FINDING_HEADING] = "heading",
	                                    [FINDING_DETAIL] = "detail",
	                                    [FINDING_CAVEAT] = "caveat"};
	json_begin_array(json, "findings");
	for (uint32_t i = 0; i < function->finding_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "kind", kinds[function->findings[i].kind]);
		json_string(json, "text", function->findings[i].text);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_details(struct json *json, const struct diff_function *function, uint32_t id)
{
	json_begin_object(json, NULL);
	json_int(json, "id", id);
	json_begin_array(json, "sides");
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		AUTO_BUFFER struct buffer text = {0};
		diff_append_side(&text, function, side);
		json_begin_object(json, NULL);
		json_string(json, "text", buffer_text(&text));
		write_figures(json, &function->sides[side].profile);
		json_end_object(json);
	}
	json_end_array(json);
	write_findings(json, function);
	json_begin_array(json, "loops");
	for (uint32_t i = 0; i < function->loop_count; i++)
		write_loop(json, &function->loops[i]);
	json_end_array(json);
	json_begin_array(json, "rows");
	for (uint32_t i = 0; i < function->row_count; i++)
		write_row(json, &function->rows[i]);
	json_end_array(json);
	json_begin_array(json, "folds");
	for (uint32_t i = 0; i < function->fold_count; i++)
		write_fold(json, &function->folds[i]);
	json_end_array(json);
	json_end_object(json);
}

// Writes the member "details", which finds each function's block. Changed code comes first.
static void write_all_details(struct html_page *page, const struct diff *diff, uint32_t listed)
{
	struct html_blocks blocks = {page->out, "diff"};
	size_t start = page->out->size;
	json_begin_object(&page->json, "details");
	for (int changed = 1; changed >= 0; changed--) {
		size_t room = changed ? MAX_DETAIL_BYTES : MAX_UNCHANGED_BYTES;
		for (uint32_t i = 0; i < listed && page->out->size - start < room; i++) {
			const struct diff_function *function = &diff->functions[i];
			if (!function->has_details || (function->code == CODE_CHANGED) != changed)
				continue;
			write_details(html_blocks_next(&blocks), function, i);
			AUTO_FREE char *key = xasprintf("%u", i);
			json_int(&page->json, key, blocks.current);
		}
	}
	json_end_object(&page->json);
	html_blocks_finish(&blocks);
}

static void write_side(struct json *json, const struct diff_side *side)
{
	if (!side->function) {
		json_null(json, NULL);
		return;
	}
	json_begin_array(json, NULL);
	json_int(json, NULL, side->compilation_id);
	json_count(json, NULL, side->function->samples);
	json_number(json, NULL, side->percent, HTML_SHARE_DECIMALS);
	json_count(json, NULL, diff_code_size(side));
	html_write_event_shares(json, NULL, side->events);
	json_end_array(json);
}

static void write_function(struct json *json, const struct diff *diff,
                           const struct diff_function *function)
{
	AUTO_BUFFER struct buffer name = {0}, status = {0};
	diff_append_name(&name, function);
	diff_append_status(&status, function);
	json_begin_object(json, NULL);
	json_string(json, "name", buffer_text(&name));
	json_string(json, "status", buffer_text(&status));
	if (function->code == CODE_CHANGED)
		json_bool(json, "changed", true);
	if (diff_shares_of(diff, function).is_notable)
		json_bool(json, "notable", true);
	if (function->why_not_compared)
		json_string(json, "why_not_compared", function->why_not_compared);
	if (function->code == CODE_CHANGED && function->finding_count)
		json_string(json, "headline", function->findings[0].standalone);
	json_begin_array(json, "sides");
	for (int side = 0; side < SIDE_COUNT; side++)
		write_side(json, &function->sides[side]);
	json_end_array(json);
	json_end_object(json);
}

static void write_diff(struct html_page *page, const struct diff *diff, uint32_t listed)
{
	struct json *json = &page->json;
	AUTO_BUFFER struct buffer verdict = {0}, totals = {0};
	diff_append_verdict(&verdict, diff);
	diff_append_totals(&totals, diff);
	json_begin_object(json, "diff");
	json_bool(json, "whole_program", diff->is_whole_program);
	json_string(json, "verdict", buffer_text(&verdict));
	json_string(json, "totals", buffer_text(&totals));
	json_begin_array(json, "warnings");
	vec_each(warning, &diff->warnings)
		json_string(json, NULL, *warning);
	json_end_array(json);
	json_int(json, "function_count", diff->function_count);
	json_begin_array(json, "functions");
	for (uint32_t i = 0; i < listed; i++)
		write_function(json, diff, &diff->functions[i]);
	json_end_array(json);
	write_all_details(page, diff, listed);
	json_end_object(json);
}

static void write_side_profile(struct html_page *page, const struct diff *diff, enum side side,
                               const struct flame *flame, struct sited_stacks *stacks)
{
	uint32_t wanted[MAX_WANTED];
	struct html_profile part = {diff->profiles[side],
	                            side,
	                            flame,
	                            wanted,
	                            .only_wanted = !diff->is_whole_program,
	                            .is_one_of_two = true,
	                            .stacks = stacks};
	for (uint32_t i = 0; i < diff->function_count && part.wanted_count < MAX_WANTED; i++) {
		const struct diff_function *function = &diff->functions[i];
		if (function->sides[side].function && (!i || function->code == CODE_CHANGED))
			wanted[part.wanted_count++] = function->sides[side].compilation_id;
	}
	html_write_profile(page->out, &page->json, &part, page->options);
}

void html_page_add_diff(struct html_page *page, const struct diff *diff)
{
	uint32_t limit = page->options->limit ? page->options->limit : MAX_LISTED;
	write_diff(page, diff, MIN_OF(diff->function_count, MIN_OF(limit, MAX_LISTED)));

	struct profile *base = diff->profiles[SIDE_BASE], *new_side = diff->profiles[SIDE_NEW];
	CLEANUP(flame_deinit) struct flame flame = {0};
	CLEANUP(sited_stacks_deinit) struct sited_stacks base_stacks = {0};
	CLEANUP(sited_stacks_deinit) struct sited_stacks new_stacks = {0};
	sited_stacks_init(&base_stacks, base);
	if (base != new_side) {
		sited_stacks_init(&new_stacks, new_side);
		CLEANUP(function_pairing_deinit) struct function_pairing pairing;
		function_pairing_init(&pairing, base, new_side);
		flame_init_differential(&flame, &base_stacks, &new_stacks,
		                        pairing.partner[SIDE_BASE], HTML_FLAME_NODES);
	}
	html_write_flame(&page->json, &flame);
	json_begin_array(&page->json, "profiles");
	for (enum side side = 0; side < SIDE_COUNT; side++)
		write_side_profile(page, diff, side, &flame,
		                   side == SIDE_NEW && base != new_side ? &new_stacks
		                                                        : &base_stacks);
	json_end_array(&page->json);
}

void render_diff_html(struct buffer *out, const struct diff *diff,
                      const struct html_options *options)
{
	struct html_page page;
	html_page_begin(&page, out, "diff", options);
	html_page_add_diff(&page, diff);
	html_page_end(&page);
}
