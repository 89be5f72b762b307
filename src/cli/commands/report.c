#include "render/report.h"
#include "base/text.h"
#include "cli/page_filters.h"
#include "cli/source_result.h"
#include "render/html/html.h"

enum {
	DEFAULT_LIMIT = 20
};

static void draw(const struct arguments *arguments, struct result *result, struct profile *profile,
                 enum report_order order, uint32_t limit)
{
	if (result->format == FORMAT_HTML) {
		render_report_html(&result->out, profile,
		                   &(struct html_options){.order = order,
		                                          .limit = limit,
		                                          .filters = page_filters(arguments)});
		return;
	}
	CLEANUP(report_deinit) struct report report = {0};
	report_init(&report, profile, order, limit);
	if (!arguments_has(arguments, "limit"))
		report_add_notable(&report);
	if (result->format == FORMAT_TEXT) {
		render_report_text(&result->out, &report, &result->options);
	} else if (result->format == FORMAT_MARKDOWN) {
		render_report_markdown(&result->out, &report);
	} else {
		struct json json = json_begin_result(&result->out);
		render_report_json(&json, &report);
		json_end_object(&json);
	}
}

static struct error *draw_breakdown(struct result *result, struct profile *profile,
                                    enum breakdown_kind kind, enum report_order order,
                                    uint32_t limit)
{
	if (kind == BREAKDOWN_CATEGORY && order == REPORT_BY_TOTAL)
		return error_new(
			"--sort total: each sample has one category, so there are no totals");
	CLEANUP(breakdown_deinit) struct breakdown breakdown = {0};
	TRY(breakdown_init(&breakdown, profile, kind, order, limit));
	if (result->format == FORMAT_JSON) {
		struct json json = json_begin_result(&result->out);
		render_breakdown_json(&json, &breakdown);
		json_end_object(&json);
		return NULL;
	}
	CLEANUP(sheet_deinit) struct sheet sheet = {0};
	sheet_of_breakdown(&sheet, &breakdown);
	result_draw_sheet(result, &sheet);
	return NULL;
}

static struct error *run_report(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = {0};
	TRY(result_init(&result, arguments, "output"));
	uint32_t limit;
	TRY(result_limit(&result, arguments, DEFAULT_LIMIT, &limit));
	AUTO_PROFILE struct profile *profile = NULL;
	TRY(cli_open(arguments, cli_input_path(arguments, 0), &profile));
	bool by_total = same_text(arguments_text(arguments, "sort", NULL), "total");
	if (by_total && !profile->has_stacks)
		return error_new("%s: has no stacks to total; record with -g", profile->name);

	enum report_order order = by_total ? REPORT_BY_TOTAL : REPORT_BY_SELF;
	const char *by = arguments_text(arguments, "by", "function");
	if (!strcmp(by, "function"))
		draw(arguments, &result, profile, order, limit);
	for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
		if (!strcmp(by, breakdown_kind_name(kind)))
			TRY(draw_breakdown(&result, profile, kind, order, limit));
	TRY(cli_finish_profile(profile));
	return result_deliver(&result);
}

const struct command report_command = {
	.name = "report",
	.summary = "list functions by time, with their compilations and tiers",
	.usage = "[INPUT] [--by WHAT] [--limit N]",
	.description =
		"Lists the functions that took the most time. INPUT is a profile, a perf.data, a\n"
		"jitdump, a perf map or a listing; it defaults to " DEFAULT_PROFILE ".",
	.examples = "# the top 20 of the last recording\n"
		    "jitscope report\n"
		    "# straight from perf, leaving out two seconds of warm-up\n"
		    "jitscope report perf.data --time 2,\n"
		    "# with inlined functions ranked on their own\n"
		    "jitscope report --by source\n"
		    "# how much went to the GC and the JIT\n"
		    "jitscope report --by category\n"
		    "# a page to send to a colleague\n"
		    "jitscope report -o report.html",
	.options =
		(const struct cli_option[]){
			{"by", 0, "function|source|line|category|module|tier",
                         "what to rank; with source, an inlined function has its own samples "
                         "(default: function)"},
			{"limit", 'n', "N",
                         "show this many functions; 0 is all (default: 20, and all in JSON and "
                         "HTML)"},
			{"sort", 0, "self|total",
                         "rank by a function's own time, or with its callees'"},
			{0},
		},
	.shared_options = OPTIONS_VIEW,
	.max_operands = 1,
	.run = run_report,
};
