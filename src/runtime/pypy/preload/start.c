// Makes PyPy log the address and the bytecodes of each trace. ../launcher.c turns that log into a
// perf map, and says where its lines come from. PYPYLOG's sections were checked on PyPy 7.3.
#include "formats/perf/spool.h"
#include "record/preload/ending.h"
#include "record/preload/program.h"
#include "record/preload/spool.h"
#include "runtime/pypy/preload/protocol.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

__attribute__((constructor)) static void configure_pypy(void)
{
	program_restore_variable("PYPYLOG");
	// In a virtual environment it is called python.
	bool may_be_pypy = program_is_named("pypy") || program_is_named("python");
	if (!may_be_pypy || program_variable("PYPYLOG") ||
	    !dlsym(RTLD_DEFAULT, "pypy_main_startup"))
		return;
	const char *directory = spool_usable_directory();
	if (!directory || strchr(directory, '%'))
		return;
	char setting[PATH_MAX + 64];
	snprintf(setting, sizeof(setting), "jit-backend-addr,jit-tracing:%s/%s", directory,
	         PYPY_LOG_NAME);
	program_add_to_variable("PYPYLOG", setting);
	// A forked child opens a log of its own, under its pid.
	spool_divert_stream("*/" SPOOL_RUNTIMES_NAME "/pypy-*.log*");
}
