#include "render/words/inlining.h"
#include "base/text.h"
#include "render/text/wrap.h"

enum {
	PERCENT_WIDTH = 6,
	// Of one group, and of one function's compilations, unless there is no limit.
	MEMBERS_SHOWN = 5,
	COMPILATIONS_SHOWN = 12,
	MIN_TEXT_WIDTH = 24,
};

struct figures {
	int64_t samples, own_samples, callee_samples, dynamic, static_count;
	int64_t own_weight, callee_weight;
};

struct page {
	struct buffer *out;
	const struct inlining *inlining;
	const struct render_options *options;
	size_t limit;
	struct inlining_columns columns;
	int samples_width, dynamic_width, static_width;
	size_t indent; // Where the words start, after the figures.
	VEC(const char *) given_advice;
};

// Goes on from column `indent`. In a file or pipe only prose is wrapped, so that names stay whole.
static void append_words(const struct page *page, size_t indent, enum style style, const char *text,
                         bool is_prose)
{
	size_t width = is_prose ? MIN_OF(page->options->width, PROSE_WIDTH) : page->options->width;
	struct wrapping wrapping = {MAX_OF(width, indent + MIN_TEXT_WIDTH), indent,
	                            .splits_long_words = is_prose};
	append_wrapped_as(page->out, page->options, style, *text ? text : "?", wrapping);
}

static void append_detail(const struct page *page, enum style style, const char *text,
                          bool is_prose)
{
	buffer_repeat(page->out, " ", page->indent + 2);
	append_words(page, page->indent + 2, style, text, is_prose);
}

static void append_cells(const struct page *page, const char *percent, const char *samples,
                         const char *beneath, const char *dynamic, const char *static_count)
{
	if (page->columns.samples || page->columns.callee_samples)
		buffer_printf(page->out, "%*s %*s  ", PERCENT_WIDTH, percent, page->samples_width,
		              samples);
	if (page->columns.samples)
		buffer_printf(page->out, "%*s  ", page->samples_width, beneath);
	if (page->columns.dynamic)
		buffer_printf(page->out, "%*s  ", page->dynamic_width, dynamic);
	if (page->columns.static_count)
		buffer_printf(page->out, "%*s  ", page->static_width, static_count);
}

static void append_figures(const struct page *page, struct figures figures)
{
	int64_t samples = page->columns.samples ? figures.own_samples : figures.callee_samples;
	int64_t weight = page->columns.samples ? figures.own_weight : figures.callee_weight;
	double percent = percent_of(weight, page->inlining->profile->weight);
	style_set(page->out, page->options, style_for_heat(percent));
	append_cells(page, format_percent(percent).text, format_count(samples).text,
	             format_count(figures.samples).text, format_count(figures.dynamic).text,
	             format_count(figures.static_count).text);
	style_set(page->out, page->options, STYLE_PLAIN);
}

static void widen(int *width, int64_t count)
{
	*width = MAX_OF(*width, (int)strlen(format_count(count).text));
}

static void append_column_titles(struct page *page)
{
	const char *samples = page->columns.samples ? "own" : "in callee";
	page->samples_width = (int)MAX_OF(strlen(samples), strlen("beneath"));
	page->dynamic_width = (int)strlen("dynamic");
	page->static_width = (int)strlen("static");
	widen(&page->samples_width, page->inlining->profile->samples);
	vec_each(failure, &page->inlining->failures) {
		widen(&page->dynamic_width, failure->decision.dynamic_count);
		widen(&page->static_width, failure->decision.static_count);
	}
	vec_each(group, &page->inlining->groups) {
		widen(&page->dynamic_width, group->dynamic_count);
		widen(&page->static_width, group->static_count);
	}
	buffer_putc(page->out, '\n');
	style_set(page->out, page->options, STYLE_DIM);
	size_t start = page->out->size;
	append_cells(page, "", samples, "beneath", "dynamic", "static");
	page->indent = page->out->size - start;
	buffer_puts(page->out, "call, and why it was not inlined");
	style_set(page->out, page->options, STYLE_PLAIN);
	buffer_putc(page->out, '\n');
}

// The same advice twice would only push failures off the screen.
static void append_advice(struct page *page, const char *advice)
{
	vec_each(given, &page->given_advice)
		if (*given == advice)
			return;
	if (!advice)
		return;
	vec_push(&page->given_advice, advice);
	append_detail(page, STYLE_ACCENT, advice, true);
}

static void append_failure(struct page *page, const struct inlining_failure *failure)
{
	const struct inlining_decision *decision = &failure->decision;
	enum inlining_grouping grouping = page->inlining->grouping;
	AUTO_BUFFER struct buffer title = {0}, detail = {0}, site = {0};
	inlining_describe_call(&title, failure);
	bool names_call = title.size;
	if (grouping != GROUP_BY_REASON) {
		buffer_puts(&title, names_call ? ": " : "");
		inlining_describe_reason(&title, failure);
	}
	if (grouping != GROUP_BY_COMPILATION) {
		struct buffer *line = title.size ? &detail : &title;
		buffer_puts(line, "in ");
		inlining_describe_compilation(line, page->inlining->profile, decision);
	}
	inlining_describe_site(&site, failure);
	if (site.size)
		buffer_printf(&detail, "%s%s", detail.size ? "; " : "", buffer_text(&site));
	if (decision->doubt)
		buffer_printf(&detail, "%s%s", detail.size ? "; " : "", decision->doubt);

	append_figures(page, (struct figures){failure->samples, failure->own_samples,
	                                      failure->callee_samples, decision->dynamic_count,
	                                      decision->static_count, failure->own_weight,
	                                      failure->callee_weight});
	size_t nesting = grouping == GROUP_BY_NOTHING ? 0 : 2;
	buffer_repeat(page->out, " ", nesting);
	page->indent += nesting;
	append_words(page, page->indent, nesting ? STYLE_PLAIN : STYLE_BOLD, buffer_text(&title),
	             false);
	if (detail.size)
		append_detail(page, STYLE_DIM, buffer_text(&detail), false);
	if (!failure->demotion)
		append_advice(page, failure->advice);
	page->indent -= nesting;
}

static void append_omitted(const struct page *page, size_t indent, size_t count, const char *what)
{
	if (count)
		buffer_printf(page->out, "%*s%s more %s%s%s\n", (int)indent, "",
		              format_count((int64_t)count).text, what, plural((int64_t)count),
		              indent ? "" : "; --limit 0 shows all");
}

static void append_failures(struct page *page)
{
	const struct inlining *inlining = page->inlining;
	size_t shown = inlining_shown(inlining->failures.count, page->limit);
	enum demotion demotion = DEMOTED_NOT;
	for (size_t i = 0; i < shown; i++) {
		const struct inlining_failure *failure = &inlining->failures.items[i];
		if (failure->demotion != demotion)
			buffer_printf(page->out, "%s%s:\n", i ? "\n" : "",
			              inlining_demotion_heading(failure->demotion));
		demotion = failure->demotion;
		append_failure(page, failure);
	}
	append_omitted(page, 0, inlining->failures.count - shown, "failure");
}

static void append_groups(struct page *page)
{
	const struct inlining *inlining = page->inlining;
	size_t shown = inlining_shown(inlining->groups.count, page->limit);
	for (size_t i = 0; i < shown; i++) {
		const struct inlining_group *group = &inlining->groups.items[i];
		AUTO_BUFFER struct buffer title = {0};
		inlining_describe_group(&title, inlining, group);
		buffer_puts(page->out, i ? "\n" : "");
		append_figures(page, (struct figures){group->samples, group->own_samples,
		                                      group->callee_samples, group->dynamic_count,
		                                      group->static_count, group->own_weight,
		                                      group->callee_weight});
		append_words(page, page->indent, STYLE_BOLD, buffer_text(&title), false);
		if (inlining->grouping == GROUP_BY_REASON)
			append_advice(page, inlining->failures.items[group->failures[0]].advice);
		size_t members = inlining_shown(
			group->count, shown > 1 && page->limit ? MEMBERS_SHOWN : page->limit);
		for (size_t member = 0; member < members; member++)
			append_failure(page, &inlining->failures.items[group->failures[member]]);
		append_omitted(page, shown > 1 ? page->indent + 2 : 0, group->count - members,
		               "failure");
	}
	append_omitted(page, 0, inlining->groups.count - shown, "group");
}

static void append_history(const struct page *page, const struct inlining_history *history)
{
	struct profile *profile = page->inlining->profile;
	const struct function *function = profile_function(profile, history->function);
	AUTO_BUFFER struct buffer line = {0};
	buffer_printf(&line, "%s: ", function->id.name);
	inlining_describe_history(&line, page->inlining, history);
	append_words(page, 0, history->keeps_deoptimizing ? STYLE_HOT : STYLE_BOLD,
	             buffer_text(&line), false);
	size_t shown =
		inlining_shown(function->compilation_count, page->limit ? COMPILATIONS_SHOWN : 0);
	// Show the latest compilations, since those kept running.
	append_omitted(page, 2, function->compilation_count - shown, "compilation");
	for (uint32_t i = function->compilation_count - (uint32_t)shown;
	     i < function->compilation_count; i++) {
		const struct compilation *compilation =
			profile_compilation(profile, function->first_compilation + i);
		size_t start = page->out->size;
		if (profile->samples > 0)
			buffer_printf(
				page->out, "%*s ", PERCENT_WIDTH,
				format_percent(percent_of(compilation->weight, profile->weight))
					.text);
		buffer_printf(page->out, "%3u  ", compilation->index);
		buffer_truncate(&line, 0);
		buffer_printf(&line, "%s%s", compilation->tier ? compilation->tier : "unknown tier",
		              compilation->end_reason ? ", " : "");
		append_ending(&line, compilation);
		append_words(page, page->out->size - start, STYLE_PLAIN, buffer_text(&line), false);
	}
}

static void append_histories(const struct page *page)
{
	size_t count = 0, limit = page->limit ? MIN_OF(page->limit, MEMBERS_SHOWN) : SIZE_MAX;
	vec_each(history, &page->inlining->histories) {
		if (!inlining_shows_history(page->inlining, history) || count++ >= limit)
			continue;
		buffer_putc(page->out, '\n');
		append_history(page, history);
	}
	append_omitted(page, 0, count - MIN_OF(count, limit), "deoptimised function");
}

void render_inlining_text(struct buffer *out, const struct inlining *inlining, size_t limit,
                          const struct render_options *options)
{
	struct page page = {out, inlining, options, limit, inlining_columns(inlining)};
	append_title(out, options, profile_title(inlining->profile));
	AUTO_BUFFER struct buffer totals = {0};
	inlining_describe_totals(&totals, inlining);
	append_words(&page, 0, STYLE_PLAIN, buffer_text(&totals), false);
	if (inlining->failures.count) {
		append_column_titles(&page);
		(inlining->grouping == GROUP_BY_NOTHING ? append_failures : append_groups)(&page);
	}
	append_histories(&page);
	buffer_puts(out, inlining->notes.count ? "\n" : "");
	vec_each(note, &inlining->notes)
		append_words(&page, 0, STYLE_DIM, *note, true);
	vec_deinit(&page.given_advice);
}
