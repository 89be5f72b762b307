#include "render/words/diff.h"

#include "base/text.h"
#include "render/words/events.h"

#include <stdio.h>

void diff_append_name(struct buffer *out, const struct diff_function *function)
{
	const struct function *base = function->sides[SIDE_BASE].function;
	const struct function *new_one = function->sides[SIDE_NEW].function;
	const struct function_name *id = &(new_one ? new_one : base)->id;
	buffer_puts(out, function->name);
	if (strcmp(function->name, id->name) != 0)
		buffer_printf(out, " -> %s", id->name);
	if (function->shares_name && id->signature)
		buffer_puts(out, id->signature);
	if (id->module && id->position &&
	    (function->shares_name || !strcmp(id->name, "(anonymous)")))
		buffer_printf(out, " %s:%s", path_base_name(id->module), id->position);
}

void diff_append_side(struct buffer *out, const struct diff_function *function, enum side s)
{
	const struct diff_side *side = &function->sides[s];
	if (!side->function) {
		buffer_puts(out, "not in this profile");
		return;
	}
	const struct compilation *compilation = side->compilation;
	uint32_t instructions = side->profile.figures[FIGURE_INSTRUCTIONS];
	if (compilation->tier)
		buffer_printf(out, "%s, ", compilation->tier);
	if (side->function->compilation_count > 1)
		buffer_printf(out, "compilation %u of %u, ", compilation->index,
		              side->function->compilation_count);
	if (function->has_details)
		buffer_printf(out, "%s instruction%s, ", format_count(instructions).text,
		              plural(instructions));
	int64_t size = diff_code_size(side);
	if (size >= 0)
		buffer_printf(out, "%s byte%s, ", format_count(size).text, plural(size));
	if (compilation->samples >= 0)
		buffer_printf(out, "%s sample%s", format_count(compilation->samples).text,
		              plural(compilation->samples));
	else
		buffer_puts(out, "no sample count");
	if (side->compilation_events)
		append_event_totals(out, side->compilation_events);
}

void diff_append_sizes(struct buffer *out, const struct diff_function *function)
{
	int64_t base = diff_code_size(&function->sides[SIDE_BASE]);
	int64_t new_one = diff_code_size(&function->sides[SIDE_NEW]);
	if (base >= 0 && new_one >= 0 && base != new_one)
		buffer_printf(out, "%s -> ", format_count(base).text);
	if (base >= 0 || new_one >= 0)
		buffer_puts(out, format_count(new_one >= 0 ? new_one : base).text);
}

// Without facts, an edit of a class, a string or a static changes nothing but such operands.
static bool may_hide_edits(const struct diff_function *function)
{
	return function->code == CODE_SAME && function->unknown_operands && !function->has_facts;
}

void diff_append_status(struct buffer *out, const struct diff_function *function)
{
	const struct compilation *base = function->sides[SIDE_BASE].compilation;
	const struct compilation *new_one = function->sides[SIDE_NEW].compilation;
	const uint32_t *counts = function->kind_counts;
	uint32_t rows =
		counts[ROW_MOVED] + counts[ROW_CHANGED] + counts[ROW_REMOVED] + counts[ROW_ADDED];
	// An offset into a stripped library names nothing in another build of it.
	if ((!base || !new_one) && strstr(function->name, "!sub_"))
		buffer_puts(out, base ? "only in base" : "only in new");
	else if (!base || !new_one)
		buffer_puts(out, base ? "vanished" : "appeared");
	else if (base->tier && new_one->tier && strcmp(base->tier, new_one->tier) != 0)
		buffer_printf(out, "%s -> %s", base->tier, new_one->tier);
	else if (function->code == CODE_CHANGED)
		buffer_printf(out, "changed, %s row%s", format_count(rows).text, plural(rows));
	else if (may_hide_edits(function))
		buffer_printf(out, "same, %s unknown",
		              format_count(function->unknown_operands).text);
	else
		buffer_puts(out, function->code == CODE_SAME ? "same" : "not compared");
}

void diff_append_totals(struct buffer *out, const struct diff *diff)
{
	uint32_t only[SIDE_COUNT] = {0}, doubtful = 0;
	for (uint32_t i = 0; i < diff->function_count; i++) {
		doubtful += may_hide_edits(&diff->functions[i]);
		for (int side = 0; side < SIDE_COUNT; side++)
			only[side] += !diff->functions[i].sides[!side].function;
	}
	uint32_t both = diff->function_count - only[SIDE_BASE] - only[SIDE_NEW];
	uint32_t unknown = both - diff->changed_count - diff->same_count;
	buffer_printf(out, "%s function%s on both sides: %s with changed code, %s the same",
	              format_count(both).text, plural(both), format_count(diff->changed_count).text,
	              format_count(diff->same_count).text);
	if (doubtful)
		buffer_printf(out, " (%s of them but for operands that are unknown)",
		              format_count(doubtful).text);
	if (unknown)
		buffer_printf(out, ", %s not compared%s", format_count(unknown).text,
		              diff->skipped_count ? " (--limit 0 compares the coldest too)" : "");
	if (only[SIDE_BASE] || only[SIDE_NEW])
		buffer_printf(out, "; %s only in base, %s only in new",
		              format_count(only[SIDE_BASE]).text,
		              format_count(only[SIDE_NEW]).text);
}

void diff_append_verdict(struct buffer *out, const struct diff *diff)
{
	buffer_printf(out, "speed %s%s%s", verdict_name(diff->verdict),
	              diff->verdict_reason ? ": " : "",
	              diff->verdict_reason ? diff->verdict_reason : "");
	AUTO_BUFFER struct buffer base = {0}, new_side = {0};
	append_narrowing(&base, diff->profiles[SIDE_BASE]);
	append_narrowing(&new_side, diff->profiles[SIDE_NEW]);
	if (same_text(base.data, new_side.data))
		buffer_puts(out, buffer_text(&base));
	else
		buffer_printf(out, "%s%s%s%s", buffer_text(&base), base.size ? " in base" : "",
		              buffer_text(&new_side), new_side.size ? " in new" : "");
}

struct diff_shares diff_shares_of(const struct diff *diff, const struct diff_function *function)
{
	struct diff_shares shares = {{{"-"}, {"-"}}, {{"-"}, {"-"}}};
	double percent[SIDE_COUNT] = {0}, variance = 0;
	for (int s = 0; s < SIDE_COUNT; s++) {
		const struct diff_side *side = &function->sides[s];
		if (!side->function)
			continue;
		percent[s] = side->percent;
		shares.share[s] = format_percent(side->percent);
		shares.samples[s] = format_count(side->function->samples);
		if (diff->profiles[s]->samples > 0)
			variance += percent[s] * (100 - percent[s]) /
			            (double)diff->profiles[s]->samples;
	}
	double change = percent[SIDE_NEW] - percent[SIDE_BASE];
	if (fabs(change) >= 0.05)
		snprintf(shares.change.text, sizeof(shares.change.text), "%+.1f",
		         fmin(fmax(change, -999), 999));
	shares.is_notable = fabs(change) >= 0.5 && change * change > 9 * variance;
	return shares;
}

bool diff_is_listed(const struct diff *diff, uint32_t index, uint32_t rows, uint32_t *changed)
{
	return index < rows || diff_event_peak(&diff->functions[index]) >= NOTABLE_EVENT_PERCENT ||
	       (diff->functions[index].code == CODE_CHANGED && (*changed)++ < rows);
}

bool diff_has_rows_in_sight(const struct diff_function *function)
{
	return function->row_count &&
	       !(function->fold_count == 1 && function->folds[0].count == function->row_count);
}
