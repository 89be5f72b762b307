#include "cli/benchmark_result.h"

#include "base/text.h"
#include "render/benchmark_diff.h"

struct error *cli_benchmark_options(const struct arguments *arguments,
                                    struct benchmark_diff_options *out)
{
	int64_t context = DIFF_DEFAULT_CONTEXT;
	TRY(arguments_integer(arguments, "context", 0, INT32_MAX, &context));
	*out = (struct benchmark_diff_options){
		.threshold_percent = DEFAULT_THRESHOLD_PERCENT,
		.syntax = cli_syntax(arguments),
		.context = arguments_has(arguments, "all") ? NO_ID : (uint32_t)context,
		.tier = arguments_text(arguments, "tier", NULL),
		.function = arguments_text(arguments, "function", NULL),
	};
	return arguments_real(arguments, "threshold", 0, 1000, &out->threshold_percent);
}

struct error *cli_check_benchmark_gate(const struct arguments *arguments,
                                       const struct benchmark_diff *diff)
{
	if (diff->judged_count || !same_text(arguments_text(arguments, "fail-on", NULL), "slower"))
		return NULL;
	const struct compared_benchmark *first = diff->benchmarks.items;
	return error_new("%s: --fail-on slower could never trip, since no benchmark can get a "
	                 "verdict ('%s': %s)",
	                 arguments->command->name, first->name, first->why_unknown);
}

static void draw(struct result *result, const struct benchmark_diff *diff, bool unified)
{
	switch (result->format) {
	case FORMAT_TEXT:
		render_benchmark_diff_text(&result->out, diff, unified, &result->options);
		break;
	case FORMAT_MARKDOWN:
		render_benchmark_diff_markdown(&result->out, diff);
		break;
	case FORMAT_JSON: {
		struct json json = json_begin_result(&result->out);
		json.indented_levels = 4;
		render_benchmark_diff_json(&json, diff);
		json_end_object(&json);
		break;
	}
	case FORMAT_HTML:
		render_benchmark_diff_html(&result->out, diff);
		break;
	}
}

// --fail-on warns about what it could not judge, rather than passing silently.
static int gate_status(const char *gate, const struct benchmark_diff *diff)
{
	if (same_text(gate, "changed")) {
		if (!diff->compared_count)
			cli_say("warning: --fail-on changed had no code to compare");
		return diff->changed_count > 0;
	}
	vec_each(benchmark, &diff->benchmarks)
		if (gate && benchmark->why_unknown)
			cli_say("warning: --fail-on slower has no verdict on '%s': %s",
			        benchmark->name, benchmark->why_unknown);
	return gate && diff->verdict == VERDICT_SLOWER;
}

struct error *cli_compare_benchmarks(const struct arguments *arguments,
                                     const benchmark_input_list *inputs, struct result *result,
                                     int *status)
{
	struct benchmark_diff_options options;
	TRY(cli_benchmark_options(arguments, &options));
	CLEANUP(benchmark_diff_deinit) struct benchmark_diff diff = {0};
	TRY(benchmark_diff_init(&diff, inputs, &options));
	TRY(cli_check_benchmark_gate(arguments, &diff));
	draw(result, &diff, arguments_has(arguments, "unified"));
	bool has_warned[SIDE_COUNT] = {0};
	vec_each(input, inputs) {
		// Later rounds would repeat the first one's warnings.
		if (!input->round || !has_warned[input->side])
			TRY(cli_finish_profile(input->profile));
		has_warned[input->side] = true;
	}
	vec_each(warning, &diff.warnings)
		cli_say("warning: %s", *warning);
	*status = gate_status(arguments_text(arguments, "fail-on", NULL), &diff);
	return result_deliver(result);
}
