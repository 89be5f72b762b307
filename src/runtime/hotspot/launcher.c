// HotSpot describes its code only to an agent, so the preloaded library starts ours. A JVM that
// the library does not reach is attached to.
#include "runtime/hotspot/launcher.h"

#include "base/file/input_file.h"
#include "base/file/output_file.h"
#include "base/text.h"
#include "record/adapter/adapter.h"
#include "record/doctor.h"
#include "runtime/hotspot/agent/protocol.h"
#include "runtime/hotspot/hotspot.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct jvm {
	pid_t pid;
	bool has_dump;
};

struct java {
	char *directory; // For the agents of a command that we launch; or NULL.
	int lock; // On that directory.
	VEC(struct jvm) jvms;
};

// Which argument is `java`, as in "taskset -c 2 java"; or -1.
static int find_java(const struct launch *launch)
{
	for (size_t i = 0; i < launch->arguments.count; i++) {
		const char *word = launch->arguments.items[i];
		if (i && (*word == '-' || isdigit((unsigned char)*word) || strchr(word, '=')))
			continue;
		if (!is_wrapper_command(word))
			return strcmp(path_base_name(word), "java") != 0 ? -1 : (int)i;
	}
	return -1;
}

// The JVM splits the variable at blanks outside quotes, and has no other escape.
static void append_quoted(struct buffer *out, const char *option)
{
	for (const char *c = option; *c; c++)
		if (*c == '"')
			buffer_puts(out, "'\"'");
		else
			buffer_printf(out,
			              *c == '\'' || isspace((unsigned char)*c) ? "\"%c\"" : "%c",
			              *c);
}

static void prepend_option(struct launch *launch, const char *variable, const char *option)
{
	AUTO_BUFFER struct buffer options = {0};
	append_quoted(&options, option);
	const char *others = launch_variable(launch, variable);
	if (others && *others)
		buffer_printf(&options, " %s", others);
	launch_set_variable(launch, variable, options.data);
}

// An option goes on the command line if that plainly runs `java`. Otherwise it goes into
// JAVA_TOOL_OPTIONS, and the preloaded library moves it to the command line. Ours go first, so that
// the user's own options override them.
static void add_option(struct runtime_context *runtime, struct launch *launch, const char *name,
                       const char *option)
{
	runtime_note_addition(runtime, name, option);
	int position = find_java(launch);
	if (position >= 0)
		launch_insert_argument(launch, (size_t)position + 1, option);
	else
		prepend_option(launch, "JAVA_TOOL_OPTIONS", option);
	// This one also reaches the JVMs that a JVM starts.
	prepend_option(launch, JAVA_OPTIONS_VARIABLE, option);
}

char *java_find_agent(void)
{
	return runtime_support_file(JAVA_AGENT_NAME);
}

static void prepare_preloaded(struct runtime_context *runtime, struct launch *launch)
{
	struct java *java = runtime->state;
	AUTO_FREE char *agent = java_find_agent();
	if (!agent)
		return;
	java->directory = xasprintf("%s/java", runtime->directory);
	mkdir(java->directory, 0700);
	java->lock = open(java->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (java->lock >= 0)
		flock(java->lock, LOCK_EX | LOCK_NB);
	launch_set_variable(launch, JAVA_DIRECTORY_VARIABLE, java->directory);
	runtime_note_addition(runtime, "java_agent", JAVA_AGENT_NAME);
}

static bool mentions(const struct launch *launch, const char *text)
{
	vec_each(argument, &launch->arguments)
		if (strstr(*argument, text))
			return true;
	vec_each(assignment, &launch->environment)
		if (strstr(*assignment, text))
			return true;
	return false;
}

// A log that the user has asked for is left as it is.
static void log_inlining(struct runtime_context *runtime, struct launch *launch)
{
	if (mentions(launch, "-XX:LogFile=") || mentions(launch, "-XX:+LogCompilation"))
		return;
	// Each option is put in front of the last, so the one that unlocks the others ends up
	// first.
	AUTO_FREE char *file = xasprintf("-XX:LogFile=%s/hotspot-%%p.xml", runtime->log_directory);
	add_option(runtime, launch, "java_log_file", file);
	add_option(runtime, launch, "java_log", "-XX:+LogCompilation");
	add_option(runtime, launch, "java_unlock", "-XX:+UnlockDiagnosticVMOptions");
}

static struct jvm *find(struct java *java, pid_t pid)
{
	vec_each(jvm, &java->jvms)
		if (jvm->pid == pid)
			return jvm;
	return NULL;
}

// The library is lib/server/libjvm.so in its JDK, or jre/lib/ARCH/server/libjvm.so in JDK 8.
char *java_version(pid_t pid, const char *library)
{
	AUTO_BUFFER struct buffer release = {0};
	int length = (int)(path_base_name(library) - library);
	const char *home = strstr(library, "/jre/lib/") ? "../../../.." : "../..";
	if (!proc_read(&release, "/proc/%d/root%.*s%s/release", pid, length, library, home))
		proc_read(&release, "%.*s%s/release", length, library, home);
	const char *key = "JAVA_VERSION=\"", *version = strstr(buffer_text(&release), key);
	if (!version)
		return NULL;
	version += strlen(key);
	return xstrndup(version, strcspn(version, "\"\n"));
}

static void mapping(struct runtime_context *runtime, const struct process *process,
                    const char *path)
{
	struct java *java = runtime->state;
	struct jvm *jvm = find(java, process->pid);
	if (jvm) {
		jvm->has_dump |= is_jitdump_marker(path);
	} else if (starts_with(path_base_name(path), "libjvm.so")) {
		vec_push(&java->jvms, (struct jvm){.pid = process->pid});
		AUTO_FREE char *version = java_version(process->pid, path);
		if (version)
			spool_add_setting(runtime->spool, "runtime.java", "%s", version);
	}
}

// Looks for a dump that the recorder has not noticed. The agent announces its dump by mapping it,
// which a noexec mount forbids, and the ptrace sampler can miss a mapping that is brief.
static void poll(struct runtime_context *runtime, const struct process *process)
{
	struct java *java = runtime->state;
	struct jvm *jvm = find(java, process->pid);
	if (!jvm || jvm->has_dump || !java->directory)
		return;
	AUTO_FREE char *dump =
		xasprintf("%s/jit-%d.dump", java->directory, process->identity.inner_pid);
	jvm->has_dump =
		!access(dump, F_OK) && jit_copies_follow(runtime->files, process, dump, false);
}

static void explain_missing_names(struct runtime_context *runtime, const struct process *process)
{
	struct java *java = runtime->state;
	if (!find(java, process->pid))
		return;
	AUTO_FREE char *agent = java_find_agent();
	if (!agent)
		spool_add_warning(runtime->spool,
		                  "Java methods have no names, since " JAVA_AGENT_NAME
		                  " is missing; install a JDK and build jitscope again");
	else if (runtime->options->argv)
		spool_add_warning(runtime->spool,
		                  "a JVM ran without our agent, so its methods have no names; "
		                  "record it with -p");
}

// A JVM that is killed, now or after we have gone, leaves its compiler threads' logs in /tmp. They
// are moved beside its main log, where the reader looks first. Their names are from
// init_compiler_thread_log in share/compiler/compileBroker.cpp, JDK 17 and 25.
static void rescue_compiler_logs(const struct process *process, const char *directory)
{
	pid_t pid = process->identity.inner_pid;
	AUTO_FREE char *main_log = xasprintf("%s/hotspot-pid%d.xml", directory, pid);
	AUTO_FREE char *pattern = xasprintf("/tmp/hs_c*_pid%d.log", pid);
	glob_t found;
	if (access(main_log, F_OK) || glob(pattern, GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		AUTO_FREE char *copy = xasprintf("%s/%s", directory, path_base_name(path));
		CLEANUP(input_file_deinit) struct input_file file = {0};
		struct error *err = input_file_init_regular(&file, path);
		error_destroy(err ? err : output_file_save(copy, file.data, file.size));
		runtime_remove_file(process, path);
	}
	globfree(&found);
}

static void leave(struct runtime_context *runtime, const struct process *process)
{
	if (runtime->log_directory)
		rescue_compiler_logs(process, runtime->log_directory);
	struct java *java = runtime->state;
	struct jvm *jvm = find(java, process->pid);
	if (jvm)
		*jvm = java->jvms.items[--java->jvms.count];
}

// The agents stop when the lock goes.
static void collect(struct runtime_context *runtime, bool final)
{
	struct java *java = runtime->state;
	if (final && java->directory && java->lock >= 0)
		flock(java->lock, LOCK_UN);
}

static void deinit(struct runtime_context *runtime)
{
	struct java *java = runtime->state;
	if (java->directory && java->lock >= 0)
		close(java->lock);
	free(java->directory);
	vec_deinit(&java->jvms);
}

static void diagnose(struct diagnosis *diagnosis)
{
	AUTO_FREE char *agent = java_find_agent();
	diagnosis_add(diagnosis, (struct check){"java_agent", "Java support", agent,
	                                        "names, tiers and lines of Java methods",
	                                        "install a JDK and build jitscope again"});
}

const struct runtime_adapter hotspot_adapter = {
	.programs = (const struct runtime_program[]){{"java", "Java"}, {0}},
	.diagnose = diagnose,
	.attach = &java_attach_method,
	.state_size = sizeof(struct java),
	.prepare_preloaded = prepare_preloaded,
	.log_inlining = log_inlining,
	.mapping = mapping,
	.poll = poll,
	.explain_missing_names = explain_missing_names,
	.leave = leave,
	.collect = collect,
	.deinit = deinit,
};
