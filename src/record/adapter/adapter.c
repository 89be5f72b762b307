#include "record/adapter/adapter.h"

#include "base/text.h"
#include "record/adapter/preload.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_adapter(struct runtimes *runtimes, struct runtime_context context,
                        const struct runtime_adapter *adapter)
{
	context.adapter = adapter;
	context.state = xcalloc(1, adapter->state_size + 1);
	vec_push(runtimes, context);
}

static char *make_directory(struct spool_writer *spool, const char *name)
{
	char *path = xasprintf("%s/%s", spool->directory, name);
	mkdir(path, 0700);
	spool_hold(spool, name);
	return path;
}

void runtimes_init(struct runtimes *runtimes, struct runtime_context shared)
{
	*runtimes =
		(struct runtimes){.directory = make_directory(shared.spool, SPOOL_RUNTIMES_NAME)};
	if (shared.options->inlining && shared.options->argv)
		runtimes->log_directory = make_directory(shared.spool, SPOOL_LOGS_NAME);
	shared.directory = runtimes->directory;
	shared.log_directory = runtimes->log_directory;
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++)
		add_adapter(runtimes, shared, runtime_table(*runtime, adapter));
	add_adapter(runtimes, shared, &log_keeping_adapter);
	add_adapter(runtimes, shared, &attach_adapter);
	add_adapter(runtimes, shared, &advice_adapter);
	add_adapter(runtimes, shared, &preload_adapter);
}

void runtimes_prepare(struct runtimes *runtimes, struct launch *launch)
{
	runtimes_call(runtimes, prepare, launch);
	if (preload_add(&runtimes->items[runtimes->count - 1], launch))
		runtimes_call(runtimes, prepare_preloaded, launch);
	if (runtimes->log_directory)
		runtimes_call(runtimes, log_inlining, launch);
}

void runtimes_deinit(struct runtimes *runtimes)
{
	runtimes_call(runtimes, deinit);
	vec_each(runtime, runtimes)
		free(runtime->state);
	free(runtimes->items);
	free(runtimes->directory);
	free(runtimes->log_directory);
	*runtimes = (struct runtimes){0};
}

void runtime_note_addition(struct runtime_context *runtime, const char *name, const char *value)
{
	AUTO_BUFFER struct buffer shown = {0};
	for (const char *found; (found = strstr(value, runtime->directory));) {
		buffer_printf(&shown, "%.*s<temporary>", (int)(found - value), value);
		value = found + strlen(runtime->directory);
	}
	AUTO_FREE char *key = xasprintf("added.%s", name);
	spool_add_setting(runtime->spool, key, "%s%s", buffer_text(&shown), value);
}

void runtime_set_variable(struct runtime_context *runtime, struct launch *launch, const char *name,
                          const char *value)
{
	launch_set_variable(launch, name, value);
	runtime_note_addition(runtime, name, value);
}

void runtime_extend_variable(struct runtime_context *runtime, struct launch *launch,
                             const char *name, const char *separator, const char *addition)
{
	const char *theirs = launch_variable(launch, name);
	AUTO_FREE char *value = theirs && *theirs ? xasprintf("%s%s%s", theirs, separator, addition)
	                                          : xstrdup(addition);
	launch_set_variable(launch, name, value);
	runtime_note_addition(runtime, name, addition);
}

char *runtime_support_file(const char *name)
{
	AUTO_FREE char *program = proc_read_link("/proc/self/exe");
	if (!program)
		return NULL;
	int directory_length = (int)(path_base_name(program) - program);
	const char *places[] = {".", JITSCOPE_SUPPORT_DIRECTORY};
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		AUTO_FREE char *path =
			xasprintf("%.*s%s/%s", directory_length, program, places[i], name);
		if (access(path, R_OK))
			continue;
		return realpath(path, NULL);
	}
	return NULL;
}

void runtime_remove_file(const struct process *process, const char *path)
{
	const char *name = path_base_name(path);
	AUTO_FREE char *parent = xasprintf("%.*s.", (int)(name - path), path);
	int directory = proc_open_path(process->pid, parent);
	if (directory < 0)
		return;
	struct stat status;
	if (!fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) && S_ISREG(status.st_mode) &&
	    process_could_have_written(process, status.st_mtim))
		unlinkat(directory, name, 0);
	close(directory);
}
