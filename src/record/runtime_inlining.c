// With --inlining, every runtime that the command starts writes its log into one directory of
// ours, and all that is there is joined to the profile.
#include "base/output_file.h"
#include "base/text.h"
#include "formats/nettrace.h"
#include "ingest/jit_logs.h"
#include "record/node_flags.h"
#include "record/runtime_java.h"

#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

struct logging {
	char *directory; // NULL without --inlining.
};

static bool is_set(const struct launch *launch, const char *name)
{
	const char *value = launch_variable(launch, name);
	return value && *value && strcmp(value, "0") != 0;
}

static void prepare_dotnet(struct runtime_context *runtime, struct launch *launch,
                           const char *directory)
{
	if (is_set(launch, "DOTNET_EnableEventPipe") || is_set(launch, "COMPlus_EnableEventPipe"))
		return;
	AUTO_FREE char *path = xasprintf("%s/{pid}.nettrace", directory);
	const char *const variables[][2] = {
		{"DOTNET_EnableEventPipe", "1"},
		{"DOTNET_EventPipeOutputPath", path},
		{"DOTNET_EventPipeConfig", NETTRACE_JIT_EVENTS},
		// Otherwise nothing is written until a clean exit.
		{"DOTNET_EventPipeOutputStreaming", "1"},
		{"DOTNET_EventPipeRundown", "0"},
		{"DOTNET_EventPipeEnableStackwalk", "0"},
	};
	for (size_t i = 0; i < COUNT_OF(variables); i++)
		runtime_set_variable(runtime, launch, variables[i][0], variables[i][1]);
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

static void prepare_java(struct runtime_context *runtime, struct launch *launch,
                         const char *directory)
{
	if (mentions(launch, "-XX:LogFile=") || mentions(launch, "-XX:+LogCompilation"))
		return;
	// Each goes before the one that was added before it.
	AUTO_FREE char *file = xasprintf("-XX:LogFile=%s/hotspot-%%p.xml", directory);
	java_add_option(runtime, launch, "java_log_file", file);
	java_add_option(runtime, launch, "java_log", "-XX:+LogCompilation");
	java_add_option(runtime, launch, "java_unlock", "-XX:+UnlockDiagnosticVMOptions");
}

static void prepare(struct runtime_context *runtime, struct launch *launch)
{
	struct logging *logging = runtime->state;
	if (!runtime->options->inlining)
		return;
	logging->directory = xasprintf("%s/inlining", runtime->directory);
	mkdir(logging->directory, 0700);
	prepare_dotnet(runtime, launch, logging->directory);
	prepare_java(runtime, launch, logging->directory);
	runtime_set_variable(runtime, launch, NODE_INLINING_VARIABLE, logging->directory);
}

// A JVM that is killed leaves its compiler threads' logs in /tmp. They go beside its main log,
// where the reader looks first.
static void leave(struct runtime_context *runtime, const struct process *process)
{
	struct logging *logging = runtime->state;
	if (!logging->directory || proc_is_alive(process->pid, process->start_ticks))
		return;
	pid_t pid = process->identity.inner_pid;
	AUTO_FREE char *main_log = xasprintf("%s/hotspot-pid%d.xml", logging->directory, pid);
	AUTO_FREE char *pattern = xasprintf("/tmp/hs_c*_pid%d.log", pid);
	glob_t found;
	if (access(main_log, F_OK) || glob(pattern, GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		AUTO_FREE char *copy = xasprintf("%s/%s", logging->directory, path_base_name(path));
		CLEANUP(input_file_deinit) struct input_file file = {0};
		struct error *err = input_file_init_regular(&file, path);
		error_destroy(err ? err : output_file_save(copy, file.data, file.size));
		runtime_remove_file(process, path);
	}
	globfree(&found);
}

static void read_log(struct jit_logs *logs, const char *path, struct profile *profile)
{
	CLEANUP(input_file_deinit) struct input_file file = {0};
	struct error *err = input_file_init_regular(&file, path);
	// A thread of Node's may have printed nothing of interest.
	if (!err && jit_logs_recognise(file.data, file.size))
		err = jit_logs_read(logs, &file);
	if (err)
		profile_warn(profile, "%s", error_message(err));
	error_destroy(err);
}

static int is_main_log(const struct dirent *entry)
{
	return *entry->d_name != '.' && !starts_with(entry->d_name, "hs_c");
}

static const char *effect_of(enum log_kind kind)
{
	switch (kind) {
	case LOG_NETTRACE:
		return "Logging made .NET's start and its JIT slower, so methods may have reached "
		       "their last "
		       "tier later.";
	case LOG_HOTSPOT:
		return "Logging made HotSpot's compilers slower, so methods may have reached C2 "
		       "later and "
		       "with other profiles.";
	default:
		return "To tell its compilations apart, V8 ran with --no-concurrent-recompilation: "
		       "the "
		       "program waited for each, and was optimised at other moments than usual.";
	}
}

// The warnings outlive our directory.
static void hide_directory(struct jit_log *log, const char *directory)
{
	vec_each(warning, &log->warnings)
		if (starts_with(*warning, directory))
			*warning = jit_log_printf(log, "the inlining log %s",
			                          *warning + strlen(directory) + 1);
}

static void enrich(struct runtime_context *runtime, struct profile *profile)
{
	struct logging *logging = runtime->state;
	if (!logging->directory)
		return;
	CLEANUP(jit_logs_deinit) struct jit_logs logs = {0};
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(logging->directory, &entries, is_main_log, versionsort);
	for (int i = 0; i < count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", logging->directory, entries[i]->d_name);
		read_log(&logs, path, profile);
		free(entries[i]);
	}
	vec_each(log, &logs) {
		(*log)->is_of_this_run = true;
		hide_directory(*log, logging->directory);
		profile_add_setting(profile, SETTING_INLINING_EFFECT, effect_of((*log)->kind));
	}
	struct error *err = jit_logs_join(&logs, profile);
	if (err)
		profile_warn(profile, "%s", error_message(err));
	error_destroy(err);
	if (!logs.count)
		profile_warn(profile, "no runtime wrote an inlining log: --inlining works for "
		                      ".NET, HotSpot and Node, "
		                      "unless their own tracing is on; then name that log after "
		                      "the profile in `jitscope inlining`");
}

static void deinit(struct runtime_context *runtime)
{
	struct logging *logging = runtime->state;
	free(logging->directory);
}

const struct runtime_adapter inlining_adapter = {.state_size = sizeof(struct logging),
                                                 .prepare = prepare,
                                                 .leave = leave,
                                                 .enrich = enrich,
                                                 .deinit = deinit};
