// Looks after the files that environment variables make .NET write: see ../launcher.c.
#include "formats/perf/spool.h"
#include "record/preload/ending.h"
#include "record/preload/program.h"
#include "record/preload/spool.h"

#include <errno.h>
#include <string.h>

__attribute__((constructor)) static void configure_dotnet(void)
{
	// An app with a host program of its own is attached to, if a script has deleted the spool.
	if (!strcmp(program_invocation_short_name, "dotnet"))
		spool_restore_directories();
	// Every host program names this entry point (native/corehost/corehost.cpp, .NET 8). A trace
	// that the environment started has no id by which the recorder could ask to stop it.
	const char *log = program_variable("DOTNET_EventPipeOutputPath");
	if (log && strstr(log, "/" SPOOL_LOGS_NAME "/{pid}.nettrace") &&
	    program_has_text("hostfxr_main_startupinfo"))
		spool_stop_logs_later("");
}
