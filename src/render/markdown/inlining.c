#include "render/words/inlining.h"
#include "base/text.h"
#include "render/markdown/markdown.h"

static void append_row(const struct markdown_table *table, const struct inlining *inlining,
                       struct inlining_columns known, const struct inlining_failure *failure)
{
	const struct inlining_decision *decision = &failure->decision;
	AUTO_BUFFER struct buffer own = {0}, call = {0}, reason = {0}, compilation = {0},
				  site = {0}, remark = {0};
	int64_t samples = known.samples ? failure->own_samples : failure->callee_samples;
	int64_t weight = known.samples ? failure->own_weight : failure->callee_weight;
	buffer_puts(&own, format_count(samples).text);
	if (samples > 0)
		buffer_printf(&own, " (%s)",
		              format_percent(percent_of(weight, inlining->profile->weight)).text);
	inlining_describe_call(&call, failure);
	inlining_describe_reason(&reason, failure);
	inlining_describe_compilation(&compilation, inlining->profile, decision);
	inlining_describe_site(&site, failure);
	const char *advice =
		failure->demotion ? inlining_demotion_heading(failure->demotion) : failure->advice;
	buffer_puts(&remark, advice ?: "");
	if (decision->doubt)
		buffer_printf(&remark, advice ? " (%s)" : "%s", decision->doubt);
	markdown_row(table, (struct markdown_cell[]){{buffer_text(&own)},
	                                             {format_count(failure->samples).text},
	                                             {format_count(decision->dynamic_count).text},
	                                             {format_count(decision->static_count).text},
	                                             {buffer_text(&call)},
	                                             {buffer_text(&reason)},
	                                             {buffer_text(&compilation)},
	                                             {buffer_text(&site)},
	                                             {buffer_text(&remark)}});
}

static void append_omitted(struct buffer *out, size_t count, const char *what)
{
	if (count)
		buffer_printf(out, "\n%s more %s%s; --limit 0 shows all\n",
		              format_count((int64_t)count).text, what, plural((int64_t)count));
}

// `indices` may be NULL, for all in order.
static void append_table(struct buffer *out, const struct inlining *inlining,
                         struct inlining_columns known, const uint32_t *indices, size_t count,
                         size_t limit)
{
	const struct markdown_column columns[] = {
		{known.samples          ? "own"
	         : known.callee_samples ? "in callee"
	                                : NULL,
	         MARKDOWN_FIGURE},
		{known.samples ? "beneath" : NULL, MARKDOWN_FIGURE},
		{known.dynamic ? "dynamic" : NULL, MARKDOWN_FIGURE},
		{known.static_count ? "static" : NULL, MARKDOWN_FIGURE},
		{"call", MARKDOWN_CODE},
		{"reason"},
		{"compilation"},
		{"site"},
		{"remark"},
	};
	buffer_putc(out, '\n');
	struct markdown_table table = markdown_table_begin(out, columns, COUNT_OF(columns));
	size_t shown = inlining_shown(count, limit);
	for (size_t i = 0; i < shown; i++)
		append_row(&table, inlining, known,
		           &inlining->failures.items[indices ? indices[i] : i]);
	append_omitted(out, count - shown, "failure");
}

static void append_failures(struct buffer *out, const struct inlining *inlining, size_t limit)
{
	struct inlining_columns columns = inlining_columns(inlining);
	if (inlining->grouping == GROUP_BY_NOTHING)
		append_table(out, inlining, columns, NULL, inlining->failures.count, limit);
	size_t shown = inlining_shown(inlining->groups.count, limit);
	for (size_t i = 0; i < shown; i++) {
		const struct inlining_group *group = &inlining->groups.items[i];
		AUTO_BUFFER struct buffer title = {0};
		inlining_describe_group(&title, inlining, group);
		buffer_puts(out, "\n#### ");
		markdown_code(out, buffer_text(&title));
		buffer_putc(out, '\n');
		append_table(out, inlining, columns, group->failures, group->count, limit);
	}
	append_omitted(out, inlining->groups.count - shown, "group");
}

static void append_history(struct buffer *out, const struct inlining *inlining,
                           const struct inlining_history *history)
{
	struct profile *profile = inlining->profile;
	const struct function *function = profile_function(profile, history->function);
	buffer_puts(out, "\n#### ");
	markdown_code(out, function->id.name);
	buffer_puts(out, ": ");
	inlining_describe_history(out, inlining, history);
	buffer_puts(out, "\n\n");
	static const struct markdown_column columns[] = {{"compilation", MARKDOWN_FIGURE},
	                                                 {"tier"},
	                                                 {"samples", MARKDOWN_FIGURE},
	                                                 {"why it ended"}};
	struct markdown_table table = markdown_table_begin(out, columns, COUNT_OF(columns));
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		const struct compilation *compilation =
			profile_compilation(profile, function->first_compilation + i);
		AUTO_FREE char *index = xasprintf("%u", compilation->index);
		struct short_text samples =
			format_count(profile->samples ? compilation->samples : UNKNOWN_COUNT);
		AUTO_BUFFER struct buffer end = {0};
		append_ending(&end, compilation);
		struct markdown_cell cells[] = {
			{index}, {compilation->tier}, {samples.text}, {buffer_text(&end)}};
		markdown_row(&table, cells);
	}
}

void render_inlining_markdown(struct buffer *out, const struct inlining *inlining, size_t limit)
{
	AUTO_BUFFER struct buffer totals = {0};
	inlining_describe_totals(&totals, inlining);
	markdown_title(out, profile_title(inlining->profile), NULL);
	buffer_putc(out, '\n');
	markdown_text(out, buffer_text(&totals));
	buffer_putc(out, '\n');
	if (inlining->failures.count)
		append_failures(out, inlining, limit);
	size_t count = 0;
	vec_each(history, &inlining->histories)
		if (inlining_shows_history(inlining, history) && (count++ < limit || !limit))
			append_history(out, inlining, history);
	append_omitted(out, count - inlining_shown(count, limit), "deoptimised function");
	vec_each(note, &inlining->notes) {
		buffer_puts(out, "\n> ");
		markdown_text(out, *note);
		buffer_putc(out, '\n');
	}
}
