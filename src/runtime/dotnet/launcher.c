// .NET writes a jitdump and a perf map when environment variables tell it to (PerfMap::Enable in
// coreclr/vm/perfmap.cpp, dotnet/runtime at commit 013f5e0). Its W^X protection is left on.
#include "runtime/dotnet/launcher.h"

#include "base/text.h"
#include "record/adapter/adapter.h"
#include "record/process/exports.h"
#include "runtime/dotnet/dotnet.h"
#include "runtime/dotnet/nettrace.h"

#include <unistd.h>

struct dotnet {
	bool switched_on; // By us, so that its files are ours to remove.
	const char *directory; // Where it writes them, unless a script says otherwise.
	struct pid_list processes;
	bool has_ended; // The recording has, though the command may still be waited for.
	struct pid_list stopped; // Those that were then told to stop their dump.
};

const struct dotnet_file dotnet_files[] = {
	{"%s/jit-%d.dump", true}, {"%s/perf-%d.map", true}, {"%s/perfinfo-%d.map", false}};

static const char *const prefixes[] = {"DOTNET_", "COMPlus_"};

// The user's value for a runtime setting, under either prefix.
static const char *their_setting(const struct launch *launch, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		AUTO_FREE char *variable = xasprintf("%s%s", prefixes[i], name);
		const char *value = launch_variable(launch, variable);
		if (value && *value)
			return value;
	}
	return NULL;
}

static void prepare(struct runtime_context *runtime, struct launch *launch)
{
	struct dotnet *dotnet = runtime->state;
	// With stubs logged in blocks, .NET 10's dump stops at its second record.
	if (!their_setting(launch, "PerfMapStubGranularity"))
		runtime_set_variable(runtime, launch, "DOTNET_PerfMapStubGranularity", "2");
	// The JIT then keeps what it inlined, from which virtual calls are named. The code is the
	// same.
	if (!their_setting(launch, "RichDebugInfo"))
		runtime_set_variable(runtime, launch, "DOTNET_RichDebugInfo", "1");
	dotnet->switched_on = !their_setting(launch, "PerfMapEnabled");
	if (dotnet->switched_on)
		runtime_set_variable(runtime, launch, "DOTNET_PerfMapEnabled", "1");
	if (dotnet->switched_on && !their_setting(launch, "PerfMapJitDumpPath"))
		runtime_set_variable(runtime, launch, "DOTNET_PerfMapJitDumpPath",
		                     runtime->directory);
	dotnet->directory = their_setting(launch, "PerfMapJitDumpPath");
}

static bool is_set(const struct launch *launch, const char *name)
{
	const char *value = launch_variable(launch, name);
	return value && *value && strcmp(value, "0") != 0;
}

// A trace that the user has asked for is left as it is.
static void log_inlining(struct runtime_context *runtime, struct launch *launch)
{
	if (is_set(launch, "DOTNET_EnableEventPipe") || is_set(launch, "COMPlus_EnableEventPipe"))
		return;
	AUTO_FREE char *path = xasprintf("%s/{pid}.nettrace", runtime->log_directory);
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

// Debuggers know a single-file app by the same symbol: see singlefilehost_unixexports.src in
// native/corehost/apphost/static, .NET 8.
bool dotnet_is_runtime(const struct process *process, const char *path)
{
	if (starts_with(path_base_name(path), DOTNET_LIBRARY))
		return true;
	AUTO_FREE char *link = xasprintf("/proc/%d/exe", process->pid);
	AUTO_FREE char *program = proc_read_link("%s", link);
	// Either path may end in " (deleted)".
	return program && starts_with(path_base_name(program), path_base_name(path)) &&
	       exported_symbol(link, "DotNetRuntimeInfo");
}

// The path ends in Microsoft.NETCore.App/VERSION/libcoreclr.so, unless the app carries its own.
static void note_version(struct runtime_context *runtime, const char *path)
{
	const char *framework = "/Microsoft.NETCore.App/", *version = strstr(path, framework);
	if (!version)
		return;
	version += strlen(framework);
	spool_add_setting(runtime->spool, "runtime.dotnet", "%.*s", (int)strcspn(version, "/"),
	                  version);
}

static void mapping(struct runtime_context *runtime, const struct process *process,
                    const char *path)
{
	struct dotnet *dotnet = runtime->state;
	if (!dotnet_is_runtime(process, path))
		return;
	note_version(runtime, path);
	if (!pid_list_has(&dotnet->processes, process->pid))
		vec_push(&dotnet->processes, process->pid);
}

// The map lies beside the dump, and is all there is with PerfMapEnabled=3.
static void poll(struct runtime_context *runtime, const struct process *process)
{
	struct dotnet *dotnet = runtime->state;
	if (!dotnet->directory || !pid_list_has(&dotnet->processes, process->pid))
		return;
	if (dotnet->has_ended && dotnet->switched_on &&
	    !pid_list_has(&dotnet->stopped, process->pid)) {
		vec_push(&dotnet->stopped, process->pid);
		dotnet_stop_dump(process);
	}
	AUTO_FREE char *map =
		xasprintf("%s/perf-%d.map", dotnet->directory, process->identity.inner_pid);
	jit_copies_follow(runtime->files, process, map, false);
}

static void remove_files(const struct dotnet *dotnet, const struct process *process)
{
	for (size_t i = 0; i < COUNT_OF(dotnet_files); i++) {
		AUTO_FREE char *path = xasprintf(dotnet_files[i].format, dotnet->directory,
		                                 process->identity.inner_pid);
		runtime_remove_file(process, path);
	}
}

static void leave(struct runtime_context *runtime, const struct process *process)
{
	struct dotnet *dotnet = runtime->state;
	if (!pid_list_remove(&dotnet->processes, process->pid) || !dotnet->switched_on)
		return;
	remove_files(dotnet, process);
	if (proc_is_alive(process->pid, process->start_ticks))
		dotnet_stop_dump(process);
}

static void explain_missing_names(struct runtime_context *runtime, const struct process *process)
{
	struct dotnet *dotnet = runtime->state;
	if (pid_list_has(&dotnet->processes, process->pid))
		spool_add_warning(runtime->spool,
		                  "a .NET process wrote no jitdump, so its methods have no names; "
		                  "start it with DOTNET_PerfMapEnabled=1 and "
		                  "DOTNET_PerfMapStubGranularity=2");
}

static void collect(struct runtime_context *runtime, bool final)
{
	struct dotnet *dotnet = runtime->state;
	dotnet->has_ended = final;
}

static void deinit(struct runtime_context *runtime)
{
	struct dotnet *dotnet = runtime->state;
	vec_deinit(&dotnet->processes);
	vec_deinit(&dotnet->stopped);
}

const struct runtime_adapter dotnet_adapter = {
	.programs = (const struct runtime_program[]){{"dotnet", ".NET"}, {0}},
	.attach = &dotnet_attach_method,
	.state_size = sizeof(struct dotnet),
	.prepare = prepare,
	.log_inlining = log_inlining,
	.mapping = mapping,
	.poll = poll,
	.explain_missing_names = explain_missing_names,
	.leave = leave,
	.collect = collect,
	.deinit = deinit,
};
