#include "base/text.h"
#include "cli/benchmark_result.h"
#include "compare/recorded.h"
#include "compare/series.h"
#include "render/html/html.h"
#include "render/judgement.h"

#define DEFAULT_DIRECTORY "jitscope.compare"

enum {
	DEFAULT_RUNS = 10,
	DEFAULT_WARMUPS = 1,
	MAX_RUNS = 1000
};

static struct error *read_series_options(const struct arguments *arguments,
                                         struct series_options *out)
{
	int64_t runs = DEFAULT_RUNS, warmups = DEFAULT_WARMUPS;
	TRY(arguments_integer(arguments, "runs", 1, MAX_RUNS, &runs));
	TRY(arguments_integer(arguments, "warmup", 0, MAX_RUNS, &warmups));
	*out = (struct series_options){
		.commands = {arguments->operands[SIDE_BASE], arguments->operands[SIDE_NEW]},
		.runs = (unsigned)runs,
		.warmups = (unsigned)warmups,
		.may_skip_warmups = !arguments_has(arguments, "warmup"),
		.may_count_forks = !arguments_has(arguments, "runs"),
		.directory = arguments_text(arguments, "keep", DEFAULT_DIRECTORY),
		.record.stacks = arguments_has(arguments, "stacks"),
		.record.inlining = arguments_has(arguments, "inlining"),
	};
	TRY(arguments_integer(arguments, "frequency", 1, 1000000, &out->record.frequency_hz));
	return arguments_real(arguments, "delay", 0, 1e6, &out->record.delay_seconds);
}

static struct error *read_judgement_options(const struct arguments *arguments,
                                            struct judgement_options *out)
{
	const char *better = arguments_text(arguments, "better", NULL);
	*out = (struct judgement_options){
		.function = arguments_text(arguments, "function", NULL),
		.tier = arguments_text(arguments, "tier", NULL),
		.threshold_percent = DEFAULT_THRESHOLD_PERCENT,
		.syntax = cli_syntax(arguments),
	};
	if (better)
		out->better = !strcmp(better, "higher") ? BETTER_HIGHER : BETTER_LOWER;
	return arguments_real(arguments, "threshold", 0, 1000, &out->threshold_percent);
}

static void draw(struct result *result, const struct judgement *judgement)
{
	switch (result->format) {
	case FORMAT_TEXT:
		render_judgement_text(&result->out, judgement, &result->options);
		break;
	case FORMAT_MARKDOWN:
		render_judgement_markdown(&result->out, judgement);
		break;
	case FORMAT_JSON: {
		struct json json = json_begin_result(&result->out);
		json.indented_levels = 4;
		render_judgement_json(&json, judgement, false);
		json_end_object(&json);
		break;
	}
	case FORMAT_HTML:
		render_judgement_html(&result->out, judgement,
		                      &(struct html_options){.syntax = judgement->options.syntax});
		break;
	}
}

static int gate_status(const char *gate, const struct judgement *judgement)
{
	if (same_text(gate, "changed"))
		return judgement->changed_count > 0;
	if (gate && judgement->verdict == VERDICT_UNKNOWN)
		cli_say("warning: --fail-on slower had no verdict to go by: %s", judgement->reason);
	return gate && judgement->verdict == VERDICT_SLOWER;
}

static struct error *judge_pairs(const struct arguments *arguments, const run_pair_list *pairs,
                                 struct result *result, int *status)
{
	if (pairs->count == 1 && same_text(arguments_text(arguments, "fail-on", NULL), "slower"))
		return error_new("compare: --fail-on slower could never trip on one run a side");
	struct judgement_options options;
	TRY(read_judgement_options(arguments, &options));
	for (int side = 0; side < arguments->operand_count; side++)
		options.commands[side] = arguments->operands[side];
	CLEANUP(judgement_deinit) struct judgement judgement = {0};
	TRY(judgement_init(&judgement, pairs, &options));
	draw(result, &judgement);
	for (int side = 0; side < SIDE_COUNT; side++)
		TRY(cli_finish_profile(judgement.diff.profiles[side]));
	vec_each(warning, &judgement.warnings)
		cli_say("warning: %s", *warning);
	*status = gate_status(arguments_text(arguments, "fail-on", NULL), &judgement);
	return result_deliver(result);
}

static struct error *judge_series(const struct arguments *arguments, const run_pair_list *pairs,
                                  struct result *result, int *status)
{
	if (!pairs->items->sides[SIDE_BASE].profile->benchmarks.list.count)
		return judge_pairs(arguments, pairs, result, status);
	AUTO_VEC benchmark_input_list inputs = {0};
	for (uint32_t round = 0; round < pairs->count; round++)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			vec_push(&inputs,
			         (struct benchmark_input){pairs->items[round].sides[side].profile,
			                                  side, round});
	return cli_compare_benchmarks(arguments, &inputs, result, status);
}

static struct error *compare_commands(const struct arguments *arguments, struct result *result,
                                      int *status)
{
	if (arguments->operand_count != SIDE_COUNT)
		return error_new("compare: too few arguments: give two commands, or --base and "
		                 "--new; see 'jitscope compare --help'");
	struct series_options series;
	TRY(read_series_options(arguments, &series));
	// A mistake in these must not show only after the runs.
	TRY(read_judgement_options(arguments, &(struct judgement_options){0}));
	CLEANUP(score_pattern_deinit) struct score_pattern metric = {0};
	if (arguments_has(arguments, "metric")) {
		struct error *err =
			score_pattern_init(&metric, arguments_text(arguments, "metric", NULL));
		if (err)
			return error_wrap(err, "--metric");
		series.metric = &metric;
	}

	CLEANUP(series_deinit) run_pair_list pairs = {0};
	bool was_interrupted = false;
	TRY(series_run(&series, &pairs, &was_interrupted));
	if (!pairs.count)
		return error_new("compare: interrupted before both sides had run");
	TRY(judge_series(arguments, &pairs, result, status));
	if (was_interrupted)
		cli_say("warning: interrupted after %zu run%s a side", pairs.count,
		        plural((int64_t)pairs.count));
	return NULL;
}

static void recorded_runs_deinit(benchmark_input_list *inputs)
{
	vec_each(input, inputs)
		profile_destroy(input->profile);
	vec_deinit(inputs);
}

static struct error *check_recorded_usage(const struct arguments *arguments)
{
	static const char *const for_running[] = {"runs",  "warmup",    "metric", "better",  "keep",
	                                          "delay", "frequency", "stacks", "inlining"};
	if (arguments->operand_count)
		return error_new("compare: takes two commands or --base and --new, not both; '%s' "
		                 "is left over",
		                 arguments->operands[0]);
	if (!arguments_has(arguments, "base") || !arguments_has(arguments, "new"))
		return error_new("compare: --base and --new each need at least one profile");
	for (size_t i = 0; i < COUNT_OF(for_running); i++)
		if (arguments_has(arguments, for_running[i]))
			return error_new(
				"compare: --%s is for running commands, not for --base and --new",
				for_running[i]);
	return NULL;
}

static struct error *open_recorded_runs(const struct arguments *arguments,
                                        benchmark_input_list *inputs)
{
	vec_each(given, &arguments->options) {
		bool is_base = same_text(given->option->name, "base");
		if (!is_base && !same_text(given->option->name, "new"))
			continue;
		struct benchmark_input input = {.side = is_base ? SIDE_BASE : SIDE_NEW};
		vec_each(earlier, inputs)
			if (earlier->side == input.side &&
			    cli_is_same_file(earlier->profile->name, given->value))
				return error_new("%s: given twice, so its runs would count double",
				                 given->value);
		TRY(cli_open(arguments, given->value, &input.profile));
		vec_push(inputs, input);
	}
	return NULL;
}

static struct error *compare_recorded(const struct arguments *arguments, struct result *result,
                                      int *status)
{
	TRY(check_recorded_usage(arguments));
	CLEANUP(recorded_runs_deinit) benchmark_input_list inputs = {0};
	TRY(open_recorded_runs(arguments, &inputs));
	vec_each(input, &inputs)
		if (input->profile->benchmarks.list.count)
			return cli_compare_benchmarks(arguments, &inputs, result, status);

	CLEANUP(series_deinit) run_pair_list pairs = {0};
	TRY(pair_recorded_runs(&inputs, &pairs));
	TRY(judge_pairs(arguments, &pairs, result, status));
	vec_each(input, &inputs)
		if (input->profile)
			cli_say("warning: %s: left out, since its machine has no run of the other "
			        "side to pair it with",
			        input->profile->name);
	return NULL;
}

static struct error *run_compare(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = {0};
	TRY(result_init(&result, arguments, "output"));
	return arguments_has(arguments, "base") || arguments_has(arguments, "new")
	               ? compare_recorded(arguments, &result, status)
	               : compare_commands(arguments, &result, status);
}

const struct command compare_command = {
	.name = "compare",
	.summary = "run two commands in turn, and say whether one is faster and why",
	.usage = "[--runs N] [--metric REGEX] [--fail-on slower|changed] 'BASE' 'NEW'\n"
		 "--base PROFILE... --new PROFILE...",
	.description =
		"Records two shell commands repeatedly, and gives the change in wall and CPU time\n"
		"with a confidence interval, for the whole run and for each hot function.\n"
		"\n"
		"A harness that `jitscope bench` knows gets a verdict on each benchmark.\n"
		"Any other that runs for a fixed time needs --metric, to read its score.",
	.examples =
		"# is the new version faster?\n"
		"jitscope compare 'node old.js' 'node new.js'\n"
		"# benchmarks that several machines recorded\n"
		"jitscope compare --base base-*.profile --new new-*.profile\n"
		"# a CI gate on a harness's own score\n"
		"jitscope compare --metric '([0-9.]+) ops/s' --fail-on slower ./base.sh ./new.sh",
	.options =
		(const struct cli_option[]){
			{"base", 0, "PROFILE...", "runs of the base that were recorded elsewhere"},
			{"new", 0, "PROFILE...", "runs of the new side, from the same machines"},
			{"runs", 'r', "N",
                         "measured runs of each side (default: 10, or enough for 10 forks)"},
			{"warmup", 0, "N",
                         "runs of each side to discard first (default: 1; 0 for a harness)"},
			{"metric", 0, "REGEX",
                         "judge by the number that its first group matches, on the last matching "
                         "line of output"},
			{"better", 0, "higher|lower",
                         "which way that score is better (default: by its unit)"},
			{"threshold", 0, "PERCENT", "take smaller changes for none (default: 1)"},
			{"fail-on", 0, "slower|changed", "exit with 1 if so"},
			{"function", 'f', "FUNCTION",
                         "judge only this function (default: those with 1% or more)"},
			{"tier", 0, "TIER",
                         "compare the code in this tier, such as Tier1, C2 or optimized"},
			{"keep", 0, "DIR",
                         "where to keep the profiles (default: " DEFAULT_DIRECTORY ")"},
			{"delay", 0, "SECONDS", "start sampling each run after this long"},
			{"frequency", 'F', "HZ", "samples a second, as for record"},
			{"stacks", 'g', NULL, "record call stacks"},
			{"inlining", 0, NULL, "have the runtime log its inlining decisions"},
			{"syntax", 0, "intel|att", "x86-64 syntax (default: intel)"},
			{0},
		},
	.shared_options = OPTIONS_RESULT | OPTIONS_RESULT_FILE | OPTIONS_SOURCE,
	.max_operands = 2,
	.run = run_compare,
};
