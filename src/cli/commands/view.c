#include "base/text.h"
#include "cli/common.h"
#include "tui/tui.h"

static void close_profiles(struct tui_start *start)
{
	profile_destroy(start->profiles[SIDE_BASE]);
	profile_destroy(start->profiles[SIDE_NEW]);
}

static struct error *run_view(const struct arguments *arguments, int *status)
{
	if (arguments->operand_count == 2 && same_text(arguments->operands[0], "-") &&
	    same_text(arguments->operands[1], "-"))
		return error_new("view: only one of INPUT and NEW can be standard input");
	CLEANUP(close_profiles)
	struct tui_start start = {.function = arguments_text(arguments, "function", NULL),
	                          .syntax = cli_syntax(arguments)};
	CLEANUP(terminal_deinit) struct terminal terminal;
	TRY(terminal_init(&terminal));
	for (int side = 0; side < MAX_OF(arguments->operand_count, 1); side++)
		TRY(cli_open(arguments, cli_input_path(arguments, side), &start.profiles[side]));
	return tui_run(&terminal, &start);
}

const struct command view_command = {
	.name = "view",
	.summary = "browse functions, their code and diffs in the terminal",
	.usage = "[INPUT [NEW]] [-f FUNCTION]",
	.description =
		"Browses a profile with perf's keys, or what changed between two. INPUT is a\n"
		"profile, a perf.data or a listing; it defaults to " DEFAULT_PROFILE ".\n"
		"Press ? for the keys, and q to leave.",
	.examples = "# the last recording\n"
		    "jitscope view\n"
		    "# straight to one function's hottest instruction\n"
		    "jitscope view perf.data -f Copy\n"
		    "# what changed\n"
		    "jitscope view before.profile after.profile",
	.options =
		(const struct cli_option[]){
			{"function", 'f', "FUNCTION", "start in this function's code"},
			{"syntax", 0, "intel|att", "how to spell x86-64 code (default: intel)"},
			{0},
		},
	.shared_options = OPTIONS_INPUT | OPTIONS_FILTER,
	.max_operands = 2,
	.run = run_view,
};
