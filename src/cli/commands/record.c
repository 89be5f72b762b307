#include "base/file/output_file.h"
#include "cli/recording.h"

static struct error *run(const struct arguments *arguments, int *exit_status)
{
	struct record_options options;
	TRY(cli_read_record_options(arguments, &options));
	options.saves_ahead = !output_file_is_stream(options.own_outputs[0]);
	return cli_record(&options, &(struct recording_steps){0}, exit_status);
}

const struct command record_command = {
	.name = "record",
	.summary = "sample a command or a running process, and save a profile",
	.usage = "[OPTIONS] -- COMMAND...\n[OPTIONS] -p PID",
	.description =
		"Samples all threads and child processes, and switches on what the runtimes need\n"
		"to name their compiled code. The command keeps its input, output, signals and\n"
		"exit status. Ctrl-C ends the recording and still saves it.\n"
		"\n"
		"Events: cpu-clock, task-clock, page-faults, minor-faults, major-faults,\n"
		"context-switches; with hardware counters also cycles, ref-cycles, instructions,\n"
		"branches, branch-misses, cache-references, cache-misses, L1-dcache-load-misses,\n"
		"L1-icache-load-misses, LLC-load-misses, dTLB-load-misses, iTLB-load-misses,\n"
		"stalled-cycles-frontend, stalled-cycles-backend, and rNNNN for a raw event.\n"
		"Add :u for user code only, or :k for the kernel only.",
	.examples = "# record a Node program with call stacks\n"
		    "jitscope record -g -- node app.js\n"
		    "# leave out five seconds of warm-up\n"
		    "jitscope record --delay 5 -o base.profile -- dotnet bench.dll\n"
		    "# with a column for each of two more events\n"
		    "jitscope record -e cycles,branch-misses,cache-misses -- ./app\n"
		    "# record a running server for ten seconds\n"
		    "jitscope record -p 4242 --duration 10",
	.options = recording_options,
	.max_operands = MANY_OPERANDS,
	.runs_program = true,
	.run = run,
};
