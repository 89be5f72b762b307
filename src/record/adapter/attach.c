// Decides which processes need attaching to, and runs their runtime's attach method.
#include "record/adapter/attach.h"

#include "base/clock.h"
#include "base/text.h"
#include "record/adapter/preload.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// A young process compiles most of its code, and may soon end. So the wait between two requests
// for its names starts short, and grows by half each time.
#define FIRST_REFRESH_NS (50 * NS_PER_MS)
#define LONGEST_REFRESH_NS (500 * NS_PER_MS)

enum stage {
	STAGE_FOUND,
	STAGE_ASKING, // The thread owns the attachment.
	STAGE_SETTLED
};

struct job {
	const struct attach_method *method;
	struct attachment attachment;
	enum stage stage;
	pthread_t thread;
	struct error *outcome;
	atomic_bool has_outcome;
	uint64_t next_refresh_ns, refresh_wait_ns;
};

struct jobs {
	VEC(struct job *) all;
	struct pid_list with_dump; // These are describing their code already.
};

static struct job **find(struct jobs *jobs, pid_t pid)
{
	vec_each(job, &jobs->all)
		if ((*job)->attachment.process.pid == pid)
			return job;
	return NULL;
}

// A process cannot write in our directory if it has its own /tmp, or belongs to another user.
static bool is_out_of_reach(const char *directory, const struct process *process)
{
	AUTO_FREE char *inside =
		xasprintf("/proc/%d/root%s", proc_live_thread(process->pid), directory);
	struct process_identity now;
	bool is_missing = access(inside, F_OK) && errno == ENOENT;
	return proc_identity(process->pid, &now) &&
	       (is_missing || (now.uid && now.uid != geteuid())) &&
	       proc_is_alive(process->pid, process->start_ticks);
}

// The runtime's file is looked for last, so that a process that has just ended does not count.
static bool lacks_preload(const struct process *process, const char *runtime_path)
{
	return !attach_has_mapping(process, PRELOAD_NAME) &&
	       attach_has_mapping(process, path_base_name(runtime_path));
}

static bool is_live_dump(const struct process *process, const char *path)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const struct attach_method *method = runtime_table(*runtime, adapter)->attach;
		if (method && method->dump_is_retired && method->dump_is_retired(process, path))
			return false;
	}
	return true;
}

static void mapping(struct runtime_context *runtime, const struct process *process,
                    const char *path)
{
	struct jobs *jobs = runtime->state;
	if (is_jitdump_marker(path) && !pid_list_has(&jobs->with_dump, process->pid) &&
	    is_live_dump(process, path))
		vec_push(&jobs->with_dump, process->pid);
	for (const struct runtime *const *each = all_runtimes; *each; each++) {
		const struct attach_method *method = runtime_table(*each, adapter)->attach;
		if (!method || find(jobs, process->pid) || !method->is_runtime(process, path))
			continue;
		if (runtime->options->argv && !is_out_of_reach(runtime->directory, process) &&
		    !(method->needs_preload && lacks_preload(process, path)))
			continue;
		struct job *job = xcalloc(1, sizeof(*job));
		job->attachment.unreachable = runtime->options->argv ? runtime->directory : NULL;
		job->method = method;
		job->attachment.process = *process;
		job->attachment.library = xstrdup(path);
		job->attachment.tmp = job->attachment.lock = job->attachment.guard = -1;
		vec_push(&jobs->all, job);
	}
}

static bool is_stopped(const struct process *process)
{
	struct task_stat stat;
	return proc_task_stat(process->pid, process->pid, &stat) && stat.state == 'T';
}

static struct error *begin(struct job *job)
{
	struct attachment *attachment = &job->attachment;
	process_refresh(&attachment->process);
	if (geteuid() && geteuid() != attachment->process.identity.uid)
		return error_new("it belongs to another user; record as that user or as root");
	attachment->tmp = proc_open_path(attachment->process.pid, "/tmp/.");
	if (attachment->tmp < 0)
		return error_errno("its /tmp cannot be reached");
	return job->method->begin(attachment);
}

static void *ask(void *context)
{
	struct job *job = context;
	job->outcome = begin(job);
	job->has_outcome = true;
	return NULL;
}

static void start_asking(struct job *job)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!pthread_create(&job->thread, NULL, ask, job))
		job->stage = STAGE_ASKING;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// Takes the error over.
static void report(struct runtime_context *runtime, const struct job *job, struct error *err)
{
	const struct process *process = &job->attachment.process;
	if (err && proc_is_alive(process->pid, process->start_ticks))
		spool_add_warning(
			runtime->spool,
			"could not attach to %s process %d, so its methods have no names: %s",
			job->method->runtime, process->pid, error_message(err));
	error_destroy(err);
}

static void take_files(struct runtime_context *runtime, struct attachment *attachment)
{
	const struct process *process = &attachment->process;
	vec_each(file, &attachment->files) {
		if ((attachment->is_on || attachment->lists_code) && file->describes_code &&
		    attach_file_exists(attachment, file->path))
			jit_copies_follow(runtime->files, process, file->path, true);
		if (!file->keep)
			runtime_remove_file(process, file->path);
		free(file->path);
	}
	attachment->files.count = 0;
}

static void settle(struct runtime_context *runtime, struct job *job)
{
	struct attachment *attachment = &job->attachment;
	if (job->stage != STAGE_ASKING)
		return;
	pthread_join(job->thread, NULL);
	job->stage = STAGE_SETTLED;
	report(runtime, job, job->outcome);
	if (attachment->warning)
		spool_add_warning(runtime->spool, "%s", attachment->warning);
	take_files(runtime, attachment);
}

static void refresh(struct runtime_context *runtime, struct job *job)
{
	if (job->stage != STAGE_SETTLED || !job->method->refresh ||
	    is_stopped(&job->attachment.process))
		return;
	job->method->refresh(&job->attachment);
	take_files(runtime, &job->attachment);
	job->refresh_wait_ns =
		MIN_OF(job->refresh_wait_ns * 3 / 2 ?: FIRST_REFRESH_NS, LONGEST_REFRESH_NS);
	job->next_refresh_ns = monotonic_ns() + job->refresh_wait_ns;
}

static void poll(struct runtime_context *runtime, const struct process *process)
{
	struct jobs *jobs = runtime->state;
	struct job **found = find(jobs, process->pid), *job = found ? *found : NULL;
	if (!job)
		return;
	if (job->stage == STAGE_FOUND && !pid_list_has(&jobs->with_dump, process->pid) &&
	    !runtime->spool->is_complete && !is_stopped(process))
		start_asking(job);
	else if (job->has_outcome)
		settle(runtime, job);
	// A command's processes have ended by the time that the profile is made.
	if (runtime->options->argv && monotonic_ns() >= job->next_refresh_ns)
		refresh(runtime, job);
}

static void check_busy(struct runtime_context *runtime, bool *is_busy)
{
	struct jobs *jobs = runtime->state;
	vec_each(job, &jobs->all)
		*is_busy |= (*job)->stage == STAGE_ASKING && !(*job)->has_outcome;
}

static void collect(struct runtime_context *runtime, bool final)
{
	struct jobs *jobs = runtime->state;
	vec_each(each, &jobs->all) {
		struct job *job = *each;
		if (final)
			settle(runtime, job);
		refresh(runtime, job);
	}
	jit_copies_copy(runtime->files);
}

static void leave(struct runtime_context *runtime, const struct process *process)
{
	struct jobs *jobs = runtime->state;
	pid_list_remove(&jobs->with_dump, process->pid);
	struct job **found = find(jobs, process->pid), *job = found ? *found : NULL;
	if (!job)
		return;
	*found = jobs->all.items[--jobs->all.count];
	settle(runtime, job);
	struct attachment *attachment = &job->attachment;
	if (job->stage == STAGE_SETTLED)
		job->method->end(attachment);
	attach_dismiss_guard(attachment);
	attach_remove_stand_in(attachment);
	if (attachment->tmp >= 0)
		close(attachment->tmp);
	vec_deinit(&attachment->files);
	free(attachment->warning);
	free(attachment->library);
	free(job);
}

static void deinit(struct runtime_context *runtime)
{
	struct jobs *jobs = runtime->state;
	vec_deinit(&jobs->all);
	vec_deinit(&jobs->with_dump);
}

const struct runtime_adapter attach_adapter = {.state_size = sizeof(struct jobs),
                                               .mapping = mapping,
                                               .poll = poll,
                                               .check_busy = check_busy,
                                               .collect = collect,
                                               .leave = leave,
                                               .deinit = deinit};
