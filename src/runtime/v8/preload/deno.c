// Makes Deno write a jitdump. It exports none of V8's functions, so unlike Node it needs flags.
#include "record/preload/ending.h"
#include "record/preload/imports.h"
#include "record/preload/program.h"
#include "record/preload/spool.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define FLAGS_VARIABLE "DENO_V8_FLAGS"

static bool user_lacks_flag(char **argv, const char *start)
{
	return program_lacks_argument(argv, start) &&
	       !strstr(program_variable(FLAGS_VARIABLE) ?: "", start);
}

// V8's log gains a line for each chunk of its heap, for as long as the process lives. This takes
// the place of the tmpfile that it would go to.
static FILE *open_discarded_log(void)
{
	return fopen("/dev/null", "w+e") ?: tmpfile();
}

__attribute__((constructor)) static void configure_deno(int argc, char **argv)
{
	program_restore_variable(FLAGS_VARIABLE);
	// The flags below would divert a log or dump that the user asked V8 for.
	if (!program_is_named("deno") || !user_lacks_flag(argv, "--perf") ||
	    !user_lacks_flag(argv, "--prof") || !user_lacks_flag(argv, "--log-") ||
	    !user_lacks_flag(argv, "--logfile"))
		return;
	// Deno splits the flags at commas, and exits at one that its V8 does not know
	// (cli/util/v8.rs, Deno 2.8).
	const char *directory = spool_usable_directory();
	if (!directory || strchr(directory, ',') || !program_has_text("perf_prof_path"))
		return;
	// --perf-prof also starts V8's log. "+" sends that to tmpfile.
	char flags[PATH_MAX + 128];
	snprintf(flags, sizeof(flags),
	         "--perf-prof,--perf-prof-path=%s,--no-logfile-per-isolate,--logfile=+", directory);
	program_add_to_variable(FLAGS_VARIABLE, flags);
	imports_redirect("tmpfile", (void *)open_discarded_log);
	imports_redirect("tmpfile64", (void *)open_discarded_log);
	spool_stop_logs_later(OWN_JITDUMP);
}
