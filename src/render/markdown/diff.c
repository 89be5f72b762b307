// A diff as a pull request comment: findings in sight, rows in a block that GitHub colours.
#include "render/words/diff.h"
#include "base/text.h"
#include "render/markdown/markdown.h"
#include "render/words/events.h"

enum {
	COMMENT_BUDGET = 60000, // GitHub takes 65,536 characters.
	TABLE_BUDGET = 30000,
	MAX_LINE = 400,
	OPEN_UP_TO = 4000, // Longer rows start collapsed.
	FIRST_EVENT_COLUMN = 3,
	NAME_COLUMN = FIRST_EVENT_COLUMN + MAX_EVENT_COLUMNS,
};

static void put_clipped(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer clipped = {0};
	text_append_clipped(&clipped, text, MAX_LINE);
	markdown_text(out, buffer_text(&clipped));
}

static char *clipped_phrase(void (*describe)(struct buffer *, const struct diff_function *),
                            const struct diff_function *function)
{
	AUTO_BUFFER struct buffer whole = {0}, clipped = {0};
	describe(&whole, function);
	text_append_clipped(&clipped, buffer_text(&whole), MAX_LINE);
	return xstrdup(buffer_text(&clipped));
}

static void put_rows(struct buffer *out, const struct diff_function *function, size_t budget)
{
	AUTO_BUFFER struct buffer rows = {0};
	render_diff_rows(&rows, function, true, &(struct render_options){.width = 120});
	bool is_cut = rows.size > budget;
	if (is_cut) {
		const char *line_end = memrchr(rows.data, '\n', budget);
		buffer_truncate(&rows, line_end ? (size_t)(line_end - rows.data) + 1 : 0);
	}
	buffer_printf(out, "\n<details%s><summary>Instructions</summary>\n\n",
	              rows.size <= OPEN_UP_TO && !is_cut ? " open" : "");
	markdown_fenced(out, "diff", buffer_text(&rows));
	if (is_cut)
		buffer_puts(out,
		            "\nCut to fit a comment; the text and JSON formats have every row.\n");
	buffer_puts(out, "\n</details>\n");
}

void render_diff_function_markdown(struct buffer *out, const struct diff_function *function,
                                   size_t budget)
{
	size_t start = out->size;
	AUTO_FREE char *name = clipped_phrase(diff_append_name, function);
	markdown_title(out, name, NULL);
	buffer_putc(out, '\n');
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		AUTO_BUFFER struct buffer line = {0};
		diff_append_side(&line, function, side);
		buffer_puts(out, side == SIDE_BASE ? "**base** " : "**new** ");
		put_clipped(out, line.data);
		buffer_puts(out, side == SIDE_BASE ? "\\\n" : "\n\n");
	}
	if (function->why_not_compared) {
		buffer_puts(out, "- the code was not compared: ");
		put_clipped(out, function->why_not_compared);
		buffer_putc(out, '\n');
	}
	for (uint32_t i = 0; i < function->finding_count; i++) {
		buffer_puts(out, function->findings[i].kind == FINDING_DETAIL ? "  - " : "- ");
		put_clipped(out, function->findings[i].text);
		buffer_putc(out, '\n');
	}
	if (diff_has_rows_in_sight(function))
		put_rows(out, function, budget - MIN_OF(budget, out->size - start));
}

static void put_table(struct buffer *out, const struct diff *diff, uint32_t rows)
{
	size_t start = out->size;
	struct markdown_column columns[] = {
		{"base", MARKDOWN_FIGURE},
		{"new", MARKDOWN_FIGURE},
		{"points", MARKDOWN_FIGURE},
		[NAME_COLUMN] = {"function", MARKDOWN_CODE},
		{"code"},
		{"bytes", MARKDOWN_FIGURE},
	};
	const struct event_shares events = profile_event_shares(diff->profiles[SIDE_BASE]);
	for (uint32_t i = 0; i < events.count; i++)
		columns[FIRST_EVENT_COLUMN + i] =
			(struct markdown_column){events.of[i].name, MARKDOWN_FIGURE};
	struct markdown_table table = markdown_table_begin(out, columns, COUNT_OF(columns));
	for (uint32_t i = 0, changed = 0;
	     i < diff->function_count && out->size - start < TABLE_BUDGET; i++) {
		if (!diff_is_listed(diff, i, rows, &changed))
			continue;
		struct diff_shares shares = diff_shares_of(diff, &diff->functions[i]);
		AUTO_FREE char *name = clipped_phrase(diff_append_name, &diff->functions[i]);
		AUTO_FREE char *status = clipped_phrase(diff_append_status, &diff->functions[i]);
		AUTO_BUFFER struct buffer sizes = {0};
		diff_append_sizes(&sizes, &diff->functions[i]);
		struct markdown_cell cells[] = {{shares.share[SIDE_BASE].text},
		                                {shares.share[SIDE_NEW].text},
		                                {shares.change.text, shares.is_notable},
		                                [NAME_COLUMN] = {name},
		                                {status},
		                                {buffer_text(&sizes)}};
		CLEANUP(arena_deinit) struct arena arena = {0};
		const struct diff_side *sides = diff->functions[i].sides;
		for (uint32_t j = 0; j < events.count; j++)
			cells[FIRST_EVENT_COLUMN + j].text =
				arena_printf(&arena, "%s to %s",
			                     format_event_percent(sides[SIDE_BASE].events, j).text,
			                     format_event_percent(sides[SIDE_NEW].events, j).text);
		markdown_row(&table, cells);
	}
	buffer_putc(out, '\n');
	diff_append_totals(out, diff);
	buffer_puts(out, ".\n\n");
}

void render_diff_markdown(struct buffer *out, const struct diff *diff,
                          const struct diff_layout *layout)
{
	size_t start = out->size;
	vec_each(warning, &diff->warnings) {
		buffer_puts(out, "> **Warning:** ");
		put_clipped(out, *warning);
		buffer_puts(out, "\n\n");
	}
	if (diff->is_whole_program)
		put_table(out, diff, layout->table_rows);
	uint32_t left = diff->is_whole_program ? MIN_OF(layout->functions, diff->changed_count) : 1;
	for (uint32_t i = 0; i < diff->function_count && left && out->size - start < COMMENT_BUDGET;
	     i++) {
		if (diff->is_whole_program &&
		    (diff->functions[i].code != CODE_CHANGED || !diff->functions[i].has_details))
			continue;
		render_diff_function_markdown(out, &diff->functions[i],
		                              (COMMENT_BUDGET - (out->size - start)) / left--);
		buffer_putc(out, '\n');
	}
	diff_append_verdict(out, diff);
	buffer_putc(out, '\n');
}
