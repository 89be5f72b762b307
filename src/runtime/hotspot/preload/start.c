// Starts the agent in a JVM without giving the JVM an option. HotSpot refuses to run with
// -agentpath whenever it writes a class-data archive or an AOT cache (check_cds_dump in
// prims/jvmtiAgent.cpp, JDK 21), and the flags that ask for one can come from many places.
//
// The launcher looks up JVM_FindClassFromBootLoader among all libraries, and calls it as soon as
// the JVM is running (FindBootStrapClass in libjli/java_md_common.c, JDK 8 to 25). Class loaders
// call it too, which covers a JVM that another program embeds. So that function is wrapped.
#include "formats/perf/spool.h"
#include "record/preload/ending.h"
#include "record/preload/spool.h"
#include "runtime/hotspot/agent/protocol.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void *find_class_function(void *jni, const char *name);
__attribute__((visibility("default"))) find_class_function JVM_FindClassFromBootLoader;

// The agent lies beside this library, which may have been loaded through a link.
static java_start_function *load_agent(void)
{
	Dl_info self;
	char path[PATH_MAX + sizeof(JAVA_AGENT_NAME)];
	if (!dladdr((void *)load_agent, &self) || !realpath(self.dli_fname, path))
		return NULL;
	memcpy(strrchr(path, '/') + 1, JAVA_AGENT_NAME, sizeof(JAVA_AGENT_NAME));
	void *agent = dlopen(path, RTLD_NOW);
	return agent ? dlsym(agent, "jitscope_java_start") : NULL;
}

// A program that embeds a JVM may have loaded it with RTLD_LOCAL.
static find_class_function *find_original(const char *name)
{
	void *original = dlsym(RTLD_NEXT, name);
	return original ? original : dlsym(dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD), name);
}

// Each compiler thread writes a log of its own, which the JVM joins to the main one at its exit
// (CompileBroker::init_compiler_thread_log, JDK 17).
static void stop_our_logs_later(void)
{
	char main_log[PATH_MAX];
	const char *link = getenv(SPOOL_LINK_VARIABLE);
	snprintf(main_log, sizeof(main_log), "%s/../" SPOOL_LOGS_NAME "/hotspot-pid%d.xml",
	         link ? link : "", getpid());
	if (link && !access(main_log, F_OK))
		spool_stop_logs_later("/tmp/hs_c*_pidPID.log*");
}

void *JVM_FindClassFromBootLoader(void *jni, const char *name)
{
	static find_class_function *_Atomic original;
	static atomic_bool is_taken;
	static atomic_bool was_called;
	if (!original)
		original = find_original(__func__);
	if (!atomic_exchange(&was_called, true))
		stop_our_logs_later();
	if (!atomic_exchange(&is_taken, true)) {
		const char *directory =
			spool_recording_has_ended() ? NULL : getenv(JAVA_DIRECTORY_VARIABLE);
		// If a script deleted the spool, another runtime may have restored only its parent.
		if (directory)
			mkdir(directory, 0700);
		java_start_function *start = directory ? load_agent() : NULL;
		if (start && !start(jni, directory))
			is_taken = false;
	}
	return original(jni, name);
}
