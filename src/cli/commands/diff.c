#include "render/diff.h"
#include "base/text.h"
#include "cli/benchmark_result.h"
#include "cli/page_filters.h"
#include "diff/pairs/choice.h"
#include "render/html/html.h"

enum {
	DEFAULT_LIMIT = 15,
	FUNCTIONS_IN_FULL = 3,
	COMPARED_FOR_A_TABLE = 1000,
	UNCHANGED_WITH_ROWS = 200,
	COMPARED_FOR_A_PAGE = 3000,
};

struct inputs {
	struct profile *profiles[SIDE_COUNT]; // Both are the same for two parts of one profile.
};

static void inputs_deinit(struct inputs *inputs)
{
	if (inputs->profiles[SIDE_NEW] != inputs->profiles[SIDE_BASE])
		profile_destroy(inputs->profiles[SIDE_NEW]);
	profile_destroy(inputs->profiles[SIDE_BASE]);
}

static bool picks_per_side(const struct arguments *arguments)
{
	return arguments_has(arguments, "new-function") ||
	       arguments_has(arguments, "base-compilation") ||
	       arguments_has(arguments, "new-compilation");
}

static struct error *open_inputs(const struct arguments *arguments, struct inputs *inputs)
{
	struct profile **base = &inputs->profiles[SIDE_BASE],
		       **new_side = &inputs->profiles[SIDE_NEW];
	char *const *paths = arguments->operands;
	if (arguments->operand_count == 2) {
		if (!strcmp(paths[0], "-") && !strcmp(paths[1], "-"))
			return error_new("diff: only one of BASE and NEW can be standard input");
		TRY(cli_open(arguments, paths[0], base));
		return cli_open_beside(arguments, paths[1], *base, new_side);
	}
	struct error *err = cli_open_pair(arguments, paths[0], base, new_side);
	if (!err || !picks_per_side(arguments) || !strcmp(paths[0], "-"))
		return err;
	error_destroy(err);
	TRY(cli_open(arguments, paths[0], base));
	*new_side = *base;
	return NULL;
}

static struct error *choose(const struct arguments *arguments, const struct inputs *inputs,
                            struct diff_choice *choice)
{
	static const char *const names[] = {"base-compilation", "new-compilation"};
	for (int side = 0; side < SIDE_COUNT; side++) {
		int64_t index = 0;
		TRY(arguments_integer(arguments, "compilation", 1, INT32_MAX, &index));
		TRY(arguments_integer(arguments, names[side], 1, INT32_MAX, &index));
		choice->index[side] = (uint32_t)index;
	}
	struct buffer remarks[SIDE_COUNT] = {0};
	struct error *err = diff_choose_functions(
		inputs->profiles[SIDE_BASE], arguments_text(arguments, "function", NULL),
		inputs->profiles[SIDE_NEW], arguments_text(arguments, "new-function", NULL),
		choice->function, remarks);
	for (int side = 0; side < SIDE_COUNT; side++) {
		if (remarks[side].size)
			cli_say("%s", remarks[side].data);
		buffer_deinit(&remarks[side]);
	}
	return err;
}

static bool is_about_one_function(const struct arguments *arguments, const struct inputs *inputs)
{
	const struct profile *base = inputs->profiles[SIDE_BASE],
			     *new_side = inputs->profiles[SIDE_NEW];
	return arguments_has(arguments, "function") || arguments_has(arguments, "compilation") ||
	       picks_per_side(arguments) || (base->is_listing && base->function_count == 1) ||
	       (new_side->is_listing && new_side->function_count == 1);
}

static struct error *read_options(const struct arguments *arguments, enum format format,
                                  struct diff_options *options, struct diff_layout *layout)
{
	bool is_data = format == FORMAT_JSON || format == FORMAT_HTML;
	int64_t limit = is_data ? 0 : DEFAULT_LIMIT, context = DIFF_DEFAULT_CONTEXT;
	TRY(arguments_integer(arguments, "limit", 0, INT32_MAX, &limit));
	TRY(arguments_integer(arguments, "context", 0, INT32_MAX, &context));
	TRY(cli_check_tier(arguments));
	bool all = arguments_has(arguments, "all");
	bool compares_all = !limit || arguments_has(arguments, "fail-on");
	*layout = (struct diff_layout){limit ? (uint32_t)limit : UINT32_MAX, FUNCTIONS_IN_FULL,
	                               arguments_has(arguments, "unified")};
	*options = (struct diff_options){
		.syntax = cli_syntax(arguments),
		.tier = arguments_text(arguments, "tier", NULL),
		.context = all ? NO_ID : (uint32_t)context,
		.compared =
			compares_all ? UINT32_MAX : (uint32_t)MAX_OF(limit, COMPARED_FOR_A_TABLE),
		.counted_if_changed = is_data ? 0 : (uint32_t)limit * 2, // All that a table lists.
		.detailed_if_changed = is_data ? layout->table_rows : FUNCTIONS_IN_FULL,
		.detailed = !is_data ? 0
	                    : all    ? layout->table_rows
	                             : MIN_OF(layout->table_rows, UNCHANGED_WITH_ROWS),
	};
	// A page has no room for the rows of more.
	if (format == FORMAT_HTML && !arguments_has(arguments, "limit") &&
	    !arguments_has(arguments, "fail-on"))
		options->compared = COMPARED_FOR_A_PAGE;
	return NULL;
}

static void draw(const struct arguments *arguments, struct result *result, const struct diff *diff,
                 const struct diff_layout *layout)
{
	switch (result->format) {
	case FORMAT_TEXT:
		render_diff_text(&result->out, diff, layout, &result->options);
		break;
	case FORMAT_MARKDOWN:
		render_diff_markdown(&result->out, diff, layout);
		break;
	case FORMAT_JSON: {
		struct diff listed = *diff;
		listed.function_count = MIN_OF(diff->function_count, layout->table_rows);
		struct json json = json_begin_result(&result->out);
		json.indented_levels = 4;
		render_diff_json(&json, &listed, false);
		json_end_object(&json);
		break;
	}
	case FORMAT_HTML:
		render_diff_html(&result->out, diff,
		                 &(struct html_options){.syntax = diff->options.syntax,
		                                        .limit = layout->table_rows,
		                                        .filters = page_filters(arguments)});
		break;
	}
}

static struct error *finish(const struct diff *diff)
{
	struct profile *base = diff->profiles[SIDE_BASE], *new_side = diff->profiles[SIDE_NEW];
	TRY(profile_check(new_side));
	TRY(cli_finish_profile(base));
	if (new_side != base)
		TRY(cli_finish_profile(new_side));
	vec_each(warning, &diff->warnings)
		cli_say("warning: %s", *warning);
	return NULL;
}

// --fail-on warns if it had nothing to judge by, rather than passing silently.
static int gate_status(const char *gate, const struct diff *diff)
{
	if (same_text(gate, "slower")) {
		if (diff->verdict == VERDICT_UNKNOWN)
			cli_say("warning: --fail-on slower had no verdict to go by: %s",
			        diff->verdict_reason);
		return diff->verdict == VERDICT_SLOWER;
	}
	if (gate && !diff->changed_count && !diff->same_count)
		cli_say("warning: --fail-on changed had no code to compare");
	return gate && diff->changed_count;
}

// When one function is diffed, the verdict is that of the profiles' benchmarks.
static struct error *add_verdict(const struct arguments *arguments,
                                 const benchmark_input_list *sides, struct diff *diff)
{
	struct benchmark_diff_options options;
	TRY(cli_benchmark_options(arguments, &options));
	options.only_verdicts = true;
	CLEANUP(benchmark_diff_deinit) struct benchmark_diff benchmarks = {0};
	TRY(benchmark_diff_init(&benchmarks, sides, &options));
	diff->verdict = benchmarks.verdict;
	diff->verdict_reason = arena_strdup(&diff->arena, benchmarks.reason);
	return cli_check_benchmark_gate(arguments, &benchmarks);
}

// Leaves the list empty unless both sides have benchmarks.
static struct error *list_benchmark_sides(const struct arguments *arguments,
                                          const struct inputs *inputs, benchmark_input_list *sides)
{
	struct profile *base = inputs->profiles[SIDE_BASE], *new_side = inputs->profiles[SIDE_NEW];
	if (base != new_side && base->benchmarks.list.count && new_side->benchmarks.list.count) {
		vec_push(sides, (struct benchmark_input){base, SIDE_BASE});
		vec_push(sides, (struct benchmark_input){new_side, SIDE_NEW});
	} else if (same_text(arguments_text(arguments, "fail-on", NULL), "slower")) {
		return error_new(
			"diff: --fail-on slower could never trip on one run a side; use `jitscope "
			"compare`, or record several forks with `jitscope bench`");
	}
	return NULL;
}

static struct error *run_diff(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = {0};
	TRY(result_init(&result, arguments, "output"));
	struct diff_options options;
	struct diff_layout layout;
	TRY(read_options(arguments, result.format, &options, &layout));
	CLEANUP(inputs_deinit) struct inputs inputs = {0};
	TRY(open_inputs(arguments, &inputs));
	struct diff_choice choice = {0};
	bool is_one = is_about_one_function(arguments, &inputs);
	AUTO_VEC benchmark_input_list benchmark_sides = {0};
	TRY(list_benchmark_sides(arguments, &inputs, &benchmark_sides));
	if (benchmark_sides.count && !is_one)
		return cli_compare_benchmarks(arguments, &benchmark_sides, &result, status);
	if (is_one)
		TRY(choose(arguments, &inputs, &choice));

	CLEANUP(diff_deinit) struct diff diff = {0};
	TRY(diff_init(&diff, inputs.profiles[SIDE_BASE], inputs.profiles[SIDE_NEW],
	              is_one ? &choice : NULL, &options));
	if (benchmark_sides.count)
		TRY(add_verdict(arguments, &benchmark_sides, &diff));
	draw(arguments, &result, &diff, &layout);
	TRY(finish(&diff));
	*status = gate_status(arguments_text(arguments, "fail-on", NULL), &diff);
	return result_deliver(&result);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "show what changed between two runs, instruction by instruction",
	.usage = "BASE NEW [-f FUNCTION] [--fail-on slower|changed]\n"
		 "PASTE\n"
		 "INPUT -f FUNCTION --base-compilation N --new-compilation M",
	.description =
		"Pairs the functions of two runs, aligns their hottest compilations and explains\n"
		"what changed. Addresses, register names and the order of blocks are no change.\n"
		"BASE and NEW are profiles, perf.data files or listings; PASTE is one file that\n"
		"holds both listings. One run a side can't tell which is faster: see compare.\n"
		"\n"
		"Two profiles from `jitscope bench` get a verdict on each benchmark, from its\n"
		"forks, with the loops and calls that gained or lost the time.",
	.examples =
		"# what gained time, and whose code changed\n"
		"jitscope diff before.profile after.profile\n"
		"# one function, for a pull request\n"
		"jitscope diff before.profile after.profile -f Copy --format markdown\n"
		"# two tiers of one function\n"
		"jitscope diff jitscope.profile -f Copy --base-compilation 1 --new-compilation 3\n"
		"# a method that was renamed\n"
		"jitscope diff before.profile after.profile -f Copy --new-function CopyFast",
	.options =
		(const struct cli_option[]){
			{"function", 'f', "FUNCTION", "compare only this function"},
			{"new-function", 0, "FUNCTION", "its name in NEW, if that differs"},
			{"compilation", 0, "N",
                         "this compilation on both sides (default: the hottest)"},
			{"tier", 0, "TIER",
                         "the compilations in this tier, such as Tier1, C2 or optimized"},
			{"base-compilation", 0, "N", "this compilation in BASE"},
			{"new-compilation", 0, "N", "this compilation in NEW"},
			{"fail-on", 0, "slower|changed", "exit with 1 if so"},
			{"threshold", 0, "PERCENT",
                         "take smaller changes of a benchmark for none (default: 1)"},
			{"limit", 'n', "N",
                         "list this many functions; 0 is all (default: 15, and all in JSON and "
                         "HTML)"},
			{"context", 'U', "N",
                         "unchanged rows to show around a change (default: 2)"},
			{"all", 'a', NULL,
                         "fold nothing; in JSON, give rows for every unchanged function too"},
			{"unified", 'u', NULL, "one column, even where two would fit"},
			{"syntax", 0, "intel|att",
                         "for x86-64 code that comes as bytes (default: intel)"},
			{0},
		},
	.shared_options = OPTIONS_VIEW,
	.min_operands = 1,
	.max_operands = 2,
	.run = run_diff,
};
