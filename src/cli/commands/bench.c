#include "cli/common.h"
#include "cli/recording.h"
#include "record/harness_watch.h"
#include "render/words/benchmark.h"

#include <unistd.h>

// Shows no progress line, which would break into the harness's own.
static void follow(struct recorder *recorder, void *watch)
{
	harness_watch_start(watch, recorder);
	while (harness_watch_step(watch, recorder))
		continue;
}

static struct error *refine(struct profile **profile, void *watch)
{
	return harness_watch_refine(watch, profile);
}

static void describe(struct profile *profile)
{
	for (uint32_t id = 0; id < profile->benchmarks.list.count; id++) {
		AUTO_BUFFER struct buffer figures = {0};
		benchmark_describe(&figures, profile, id);
		cli_say("%s: %s", profile->benchmarks.list.items[id].name, figures.data);
	}
}

static void finish(void *watch)
{
	harness_watch_finish(watch);
}

static struct error *run_bench(const struct arguments *arguments, int *exit_status)
{
	struct record_options options;
	TRY(cli_read_record_options(arguments, &options));
	options.stacks |=
		!arguments_has(arguments, "no-stacks") && harness_needs_stacks(options.argv);
	// The command writes to a pipe and never has our standard error open. That must not be
	// mistaken for the command having closed it.
	options.own_outputs[1] = "/proc/self/fd/2";
	CLEANUP(harness_watch_deinit) struct harness_watch watch;
	TRY(harness_watch_init(&watch, STDOUT_FILENO, STDERR_FILENO, &options));
	return cli_record(&options,
	                  &(struct recording_steps){follow, refine, describe, finish, &watch},
	                  exit_status);
}

const struct command bench_command = {
	.name = "bench",
	.summary = "record only what a benchmark harness measures, priced per operation",
	.usage = "[OPTIONS] -- COMMAND...",
	.description =
		"Runs JMH, BenchmarkDotNet or another harness as it is, and reads its output to\n"
		"learn when each benchmark is measured. The profile leaves out builds, set-up and\n"
		"warm-up, and gives the cost of code in nanoseconds per operation.\n"
		"\n"
		"Any other harness marks a measured phase with two flushed lines:\n"
		"  # jitscope start NAME\n"
		"  # jitscope stop OPERATIONS",
	.examples = "# JMH\n"
		    "jitscope bench -o base.profile -- java -jar benchmarks.jar\n"
		    "# BenchmarkDotNet\n"
		    "jitscope bench -- dotnet run -c Release -- --filter '*Copy*'\n"
		    "# a script that prints the two lines, with call stacks\n"
		    "jitscope bench -g -- node bench.js",
	.options = recording_options + 1,
	.min_operands = 1,
	.max_operands = MANY_OPERANDS,
	.runs_program = true,
	.run = run_bench,
};
