// Makes Mono write a perf map (mono_enable_jit_map in mono/mini/mini-runtime.c, Mono 6.8).
#include "record/preload/ending.h"
#include "record/preload/program.h"
#include "record/preload/spool.h"

#include <string.h>

__attribute__((constructor)) static void configure_mono(int argc, char **argv)
{
	if (!program_is_named("mono") && !program_is_named("mono-sgen") && !program_is_named("cli"))
		return;
	if (program_lacks_argument(argv, "--jitmap") &&
	    !strstr(program_variable("MONO_ENV_OPTIONS") ?: "", "--jitmap") &&
	    program_has_text("--jitmap") && spool_note_switch())
		program_restart_with(argv, (const char *const[]){"--jitmap", NULL});
	if (spool_switch_is_ours())
		spool_divert_stream(OWN_PERF_MAP);
}
