// Makes Bun's engine, JavaScriptCore, write a jitdump. Bun 1.3.11 passes each BUN_JSC_ variable on
// as an option of the engine. The dump is written by Source/JavaScriptCore/assembler/PerfLog.cpp
// (WebKit at 06dcb620).
#include "formats/perf/spool.h"
#include "record/preload/ending.h"
#include "record/preload/imports.h"
#include "record/preload/program.h"
#include "record/preload/spool.h"
#include "runtime/bun/preload/finish.h"

#include <fcntl.h>
#include <string.h>

#define SWITCH_VARIABLE "BUN_JSC_useJITDump"
#define DIRECTORY_VARIABLE "BUN_JSC_jitDumpDirectory"

// Bun 1.3.11 opens its dump only for writing, and then aborts because it cannot map it. So in Bun,
// this takes the place of `open`. No child inherits the switch, since it might lack this function.
static int open_dump_readable(const char *path, int flags, mode_t mode)
{
	const char *directory = program_variable(DIRECTORY_VARIABLE);
	if ((flags & O_ACCMODE) == O_WRONLY && directory &&
	    !strncmp(path, directory, strlen(directory)))
		flags = (flags & ~O_ACCMODE) | O_RDWR;
	return open(path, flags, mode);
}

static bool redirect_open(void)
{
	bool has_open = imports_redirect("open", (void *)open_dump_readable);
	return imports_redirect("open64", (void *)open_dump_readable) || has_open;
}

__attribute__((constructor)) static void configure_bun(void)
{
	program_restore_variable(SWITCH_VARIABLE);
	program_restore_variable(DIRECTORY_VARIABLE);
	if ((!program_is_named("bun") && !program_is_named("bunx")) ||
	    program_variable(SWITCH_VARIABLE) || program_variable(DIRECTORY_VARIABLE))
		return;
	// Bun stops at a variable that it does not know. The directory's is the newer of the two.
	const char *directory = spool_usable_directory();
	if (!directory || !program_has_text("jitDumpDirectory") || !redirect_open())
		return;
	program_add_to_variable(SWITCH_VARIABLE, "1");
	program_add_to_variable(DIRECTORY_VARIABLE, directory);
	finish_dump_at_exit();
	// The name of the dump starts with the id of a thread.
	spool_stop_logs_later("*/" SPOOL_RUNTIMES_NAME "/jit-*.dump*");
}
