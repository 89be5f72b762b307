#include "export/export.h"
#include "base/file/output_file.h"
#include "base/text.h"
#include "cli/common.h"

#include <unistd.h>

static struct error *run_export(const struct arguments *arguments, int *status)
{
	const char *format = arguments_text(arguments, "format", NULL);
	const char *path = arguments_text(arguments, "output", "-");
	if (!format)
		return error_new("export: choose --format firefox, pprof or folded");
	if (!strcmp(format, "pprof") && !strcmp(path, "-") && isatty(STDOUT_FILENO))
		return error_new("export: pprof's format is binary; give -o FILE");
	TRY(output_file_check(path));
	AUTO_PROFILE struct profile *profile = NULL;
	TRY(cli_open(arguments, cli_input_path(arguments, 0), &profile));

	struct export_options options = {arguments_has(arguments, "tiers"),
	                                 arguments_has(arguments, "per-op")};
	AUTO_BUFFER struct buffer out = {0};
	if (!strcmp(format, "firefox"))
		TRY(export_firefox(profile, options, &out));
	else if (!strcmp(format, "pprof"))
		TRY(export_pprof(profile, options, &out));
	else
		TRY(export_folded(profile, options, &out));
	TRY(cli_finish_profile(profile));
	return output_file_save(path, out.data, out.size);
}

const struct command export_command = {
	.name = "export",
	.summary = "convert for Firefox Profiler, pprof or a flame graph tool",
	.usage = "[INPUT] --format firefox|pprof|folded [-o FILE]",
	.description =
		"Writes the samples in another viewer's format. Firefox Profiler shows assembly\n"
		"only through 'jitscope serve'.",
	.examples = "# for go tool pprof, Pyroscope or Parca\n"
		    "jitscope export --format pprof -o cpu.pb.gz\n"
		    "# one thread, with each tier as a frame of its own\n"
		    "jitscope export --format folded --tiers --thread node",
	.options =
		(const struct cli_option[]){
			{"format", 0, "firefox|pprof|folded", "what to write"},
			{"tiers", 0, NULL,
                         "in folded stacks, put each frame's tier after its name"},
			{"per-op", 0, NULL,
                         "weigh by a million operations of a benchmark: 1 ms is 1 ns/op"},
			{"output", 'o', "FILE", "write there (default: standard output)"},
			{0},
		},
	.shared_options = OPTIONS_INPUT | OPTIONS_FILTER,
	.max_operands = 1,
	.run = run_export,
};
