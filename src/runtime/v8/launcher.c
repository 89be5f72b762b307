// Recording Node needs only the preloaded library, which writes the jitdump: see preload/start.c.
#include "base/text.h"
#include "record/adapter/preload.h"
#include "record/adapter/preload_target.h"
#include "record/doctor.h"
#include "runtime/v8/preload/protocol.h"
#include "runtime/v8/v8.h"

#include <fcntl.h>
#include <unistd.h>

struct node_process {
	pid_t pid;
	// The directory that it made for its dump, if it could not use ours. Its parent is held
	// open, since the process's root is out of reach once it has ended.
	char *spare_name;
	int spare_parent;
};

struct node {
	VEC(struct node_process) processes;
};

static bool is_node(const char *path)
{
	const char *name = path_base_name(path);
	if (!starts_with(name, "node"))
		return false;
	name += starts_with(name, "nodejs") ? strlen("nodejs") : strlen("node");
	return !name[strspn(name, "0123456789-.v")];
}

static void prepare(struct runtime_context *runtime, struct launch *launch)
{
	// Version managers are often static programs, which would not get the library. They must
	// pass it on to Node, which cannot be attached to later.
	runtime_set_variable(runtime, launch, PRELOAD_PROGRAMS_VARIABLE,
	                     "node nodejs npm npx pnpm yarn");
}

static void prepare_preloaded(struct runtime_context *runtime, struct launch *launch)
{
	AUTO_FREE char *namespace = proc_read_link("/proc/self/ns/mnt");
	if (!namespace)
		return;
	AUTO_FREE char *place = xasprintf("%s%s", namespace, runtime->directory);
	launch_set_variable(launch, NODE_DIRECTORY_VARIABLE, place);
	runtime_note_addition(runtime, NODE_DIRECTORY_VARIABLE, runtime->directory);
}

// The preloaded library sets V8's tracing flags when it finds this variable.
static void log_inlining(struct runtime_context *runtime, struct launch *launch)
{
	runtime_set_variable(runtime, launch, NODE_INLINING_VARIABLE, runtime->log_directory);
}

static struct node_process *find(struct node *node, pid_t pid)
{
	vec_each(process, &node->processes)
		if (process->pid == pid)
			return process;
	return NULL;
}

// Official builds and most packages carry their headers beside the program.
static void note_version(struct runtime_context *runtime, const char *program)
{
	AUTO_BUFFER struct buffer header = {0}, version = {0};
	if (!proc_read(&header, "%.*s../include/node/node_version.h",
	               (int)(path_base_name(program) - program), program))
		return;
	const char *parts[] = {"define NODE_MAJOR_VERSION ", "define NODE_MINOR_VERSION ",
	                       "define NODE_PATCH_VERSION "};
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		const char *found = strstr(buffer_text(&header), parts[i]);
		if (!found)
			return;
		buffer_printf(&version, "%s%ld", i ? "." : "",
		              strtol(found + strlen(parts[i]), NULL, 10));
	}
	spool_add_setting(runtime->spool, "runtime.node", "%s", version.data);
}

static struct node_process *find_or_add(struct node *node, pid_t pid)
{
	if (!find(node, pid))
		vec_push(&node->processes, (struct node_process){.pid = pid});
	return find(node, pid);
}

static void note_spare_directory(struct node *node, const struct process *process, const char *dump)
{
	AUTO_FREE char *directory = xstrndup(dump, (size_t)(strrchr(dump, '/') - dump));
	const char *name = path_base_name(directory);
	if (!starts_with(name, NODE_SPARE_DIRECTORY))
		return;
	struct node_process *own = find_or_add(node, process->pid);
	if (own->spare_name)
		return;
	AUTO_FREE char *parent = xasprintf("%.*s.", (int)(name - directory), directory);
	own->spare_parent = proc_open_path(process->pid, parent);
	if (own->spare_parent >= 0)
		own->spare_name = xstrdup(name);
}

static void remove_spare_directory(const struct node_process *own, const struct process *process)
{
	int directory = openat(own->spare_parent, own->spare_name,
	                       O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (directory < 0)
		return;
	AUTO_FREE char *dump = xasprintf("jit-%d.dump", process->identity.inner_pid);
	unlinkat(directory, dump, 0);
	close(directory);
	unlinkat(own->spare_parent, own->spare_name, AT_REMOVEDIR);
}

static void mapping(struct runtime_context *runtime, const struct process *process,
                    const char *path)
{
	struct node *node = runtime->state;
	if (is_jitdump_marker(path) && *path == '/') {
		note_spare_directory(node, process, path);
	} else if ((is_node(path) || starts_with(path_base_name(path), "libnode.so")) &&
	           !find(node, process->pid)) {
		find_or_add(node, process->pid);
		note_version(runtime, path);
	}
}

static void explain_missing_names(struct runtime_context *runtime, const struct process *process)
{
	if (find(runtime->state, process->pid))
		spool_add_warning(
			runtime->spool,
			"a Node process wrote no jitdump, so its JavaScript has no names; "
			"restart it with `node --interpreted-frames-native-stack "
			"--perf-prof` in a writable directory");
}

static void release(struct node_process *own)
{
	if (own->spare_name)
		close(own->spare_parent);
	free(own->spare_name);
}

static void leave(struct runtime_context *runtime, const struct process *process)
{
	struct node *node = runtime->state;
	struct node_process *own = find(node, process->pid);
	if (!own)
		return;
	if (own->spare_name)
		remove_spare_directory(own, process);
	release(own);
	*own = node->processes.items[--node->processes.count];
}

static void deinit(struct runtime_context *runtime)
{
	struct node *node = runtime->state;
	vec_each(process, &node->processes)
		release(process);
	vec_deinit(&node->processes);
}

static void diagnose(struct diagnosis *diagnosis)
{
	AUTO_FREE char *library = preload_find();
	diagnosis_add(diagnosis,
	              (struct check){"node_library", "Node support", library, "naming JavaScript",
	                             "keep " PRELOAD_NAME " beside jitscope, or install both"});
}

const struct runtime_adapter v8_adapter = {
	.programs = (const struct runtime_program[]){{"node", "Node"}, {"nodejs"}, {0}},
	.diagnose = diagnose,
	.state_size = sizeof(struct node),
	.prepare = prepare,
	.prepare_preloaded = prepare_preloaded,
	.log_inlining = log_inlining,
	.mapping = mapping,
	.explain_missing_names = explain_missing_names,
	.leave = leave,
	.deinit = deinit,
};
