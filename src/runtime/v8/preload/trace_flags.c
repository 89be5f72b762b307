// For --inlining: sets the V8 flags that trace inlining and deoptimisation, which NODE_OPTIONS does
// not allow. They are declared in src/flags/flag-definitions.h. No other recording changes V8's
// flags.
#include "record/preload/spool.h"
#include "runtime/v8/preload/api.h"
#include "runtime/v8/preload/options.h"
#include "runtime/v8/preload/protocol.h"
#include "runtime/v8/preload/trace.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

// Flags that this V8 does not have are ignored.
static void set_flag(const char *flag)
{
	const char *arguments[] = {"node", flag, NULL};
	int count = 2;
	v8_set_flags(&count, arguments, true);
}

static bool asks_for_log(const struct command_line *line)
{
	// Not just "--log", since a script may have a --log-level.
	static const char *const flags[] = {"--perf-prof",    "--perf-basic-prof", "--prof",
	                                    "--logfile",      "--log-code",        "--log-deopt",
	                                    "--log-ic",       "--log-maps",        "--log-all",
	                                    "--log-function", "--log-source",      "--log-timer"};
	for (size_t i = 0; i < sizeof(flags) / sizeof(*flags); i++)
		if (node_has_option(line, flags[i]))
			return true;
	return false;
}

__attribute__((constructor)) static void trace_inlining(void)
{
	const char *directory = is_node() ? getenv(NODE_INLINING_VARIABLE) : NULL;
	if (!directory || !v8_set_flags || spool_recording_has_ended())
		return;
	spool_restore_directories();
	struct command_line line;
	command_line_read(&line);
	if (node_trace_would_hide_output(line.words, line.size) ||
	    !node_trace_divert(directory, v8_set_flags))
		return;
	// An inlining line does not say which compilation it belongs to, so compilations must not
	// overlap.
	const char *traces[] = {"--trace-opt", "--trace-deopt", "--trace-turbo-inlining",
	                        "--trace-maglev-inlining", "--no-concurrent-recompilation"};
	for (size_t i = 0; i < sizeof(traces) / sizeof(*traces); i++)
		set_flag(traces[i]);

	// A log file that the user asked for stays as it would be.
	if (asks_for_log(&line))
		return;
	char file[PATH_MAX + 32];
	snprintf(file, sizeof(file), "--logfile=%s/v8.log", directory);
	set_flag("--log-code");
	set_flag("--log-deopt");
	set_flag(file);
}
