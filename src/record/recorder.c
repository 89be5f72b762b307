#include "record/recorder.h"

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "ingest/spool/reader.h"
#include "record/batch.h"
#include "record/process/inherited_files.h"
#include "record/sampler/raw_sample.h"
#include "record/sampler/sampler.h"
#include "record/saver.h"
#include "record/spool/run_facts.h"
#include "record/tracker.h"

#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	STEP_MS = 10
};

// How long a command gets to end after a signal before we save without waiting for it.
#define SHUTDOWN_NS (1000 * NS_PER_MS)
// How long a runtime may take from its exec to making the files that we have to remove.
#define STARTUP_NS (300 * NS_PER_MS)

struct recorder {
	struct record_options options;
	struct record_status status;
	struct signal_relay signals;
	struct spool_writer spool;
	struct launch launch;
	struct inherited_files inherited;
	struct tracker tracker;
	struct sampler *sampler;
	struct saver saver;
	struct spool_reader *snapshots; // NULL until the first.
	struct batch batch;
	struct rlimit open_files;
	char *fallback;
	uint64_t start_ticks; // Of a process that we attach to.
	uint64_t start_ns, begin_ns, end_ns; // Sampling lasts from begin to end.
	bool paused, was_ever_paused;
	long online_cpus; // At the start.
	int exit_fd; // Readable once the program has ended; or -1.
};

static uint64_t to_ns(double seconds)
{
	return (uint64_t)(seconds * (double)NS_PER_SECOND);
}

// Otherwise a file of ours could take the place of a closed stream, and get our messages. The
// command still finds it closed.
static void occupy_standard_descriptors(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static struct error *find_process(struct recorder *recorder)
{
	pid_t pid = recorder->options.pid;
	struct process_identity identity;
	struct task_stat stat;
	if (!proc_identity(pid, &identity) || !proc_is_alive(identity.pid, 0) ||
	    !proc_task_stat(identity.pid, identity.pid, &stat))
		return error_new("process %d: no such process", pid);
	if (identity.pid == getpid())
		return error_new("process %d is jitscope itself", pid);
	recorder->status.pid = identity.pid;
	recorder->start_ticks = stat.start_ticks;
	return NULL;
}

static struct error *fork_command(struct recorder *recorder)
{
	launch_init(&recorder->launch, recorder->options.argv);
	runtimes_prepare(&recorder->tracker.runtimes, &recorder->launch);
	TRY(launch_fork(&recorder->launch, &recorder->signals, recorder->options.stdio));
	recorder->status.pid = recorder->launch.pid;
	return NULL;
}

static struct error *open_sampler(struct recorder *recorder)
{
	const struct record_options *options = &recorder->options;
	pid_t pid = recorder->status.pid;
	bool sampling = recorder->status.sampling, refused = false;
	if (options->sampler == SAMPLER_PTRACE)
		return ptrace_sampler_create(options, pid, sampling, &recorder->sampler);
	struct error *err =
		perf_sampler_create(options, pid, sampling, &refused, &recorder->sampler);
	if (!refused)
		return err;
	if (options->sampler == SAMPLER_PERF)
		return error_wrap(err, "perf events are refused");
	recorder->status.fallback = recorder->fallback = xstrdup(error_message(err));
	error_destroy(err);
	err = ptrace_sampler_create(options, pid, sampling, &recorder->sampler);
	return err ? error_wrap(err, "perf events are refused (%s)", recorder->fallback) : NULL;
}

static struct error *set_up(struct recorder *recorder)
{
	const struct record_options *options = &recorder->options;
	occupy_standard_descriptors();
	if (options->argv && options->hands_over_files)
		inherited_files_init(&recorder->inherited, options->own_outputs,
		                     COUNT_OF(options->own_outputs));
	recorder->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	TRY(signal_relay_init(&recorder->signals, options->argv));
	TRY(spool_writer_init(&recorder->spool));
	if (options->saves_ahead)
		saver_fork(&recorder->saver, recorder->spool.directory, options);
	tracker_init(&recorder->tracker, options, &recorder->spool);
	TRY(options->argv ? fork_command(recorder) : find_process(recorder));
	recorder->exit_fd = (int)syscall(SYS_pidfd_open, recorder->status.pid, 0);
	// After the fork, so that the command keeps its own limit.
	rlim_t most = recorder->open_files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
	TRY(open_sampler(recorder));

	const struct sampler *sampler = recorder->sampler;
	if (sampler->polls)
		signal_relay_leave_sigchld(&recorder->signals);
	tracker_expect(&recorder->tracker, &sampler->events->attr);
	recorder->spool.has_event_ids = sampler->event_count > 1;
	for (uint32_t i = 0; i < sampler->event_count; i++)
		spool_add_event(&recorder->spool, i, sampler->events[i].name,
		                raw_sample_unwound_layout(sampler->events[i].attr));
	spool_add_setting(&recorder->spool, "sampler", "%s", sampler->name);
	run_facts_write(&recorder->spool, options);
	spool_flush(&recorder->spool);
	return NULL;
}

struct error *recorder_create(const struct record_options *options, struct recorder **out)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	recorder->options = *options;
	recorder->exit_fd = -1;
	recorder->paused = recorder->was_ever_paused = options->paused;
	recorder->status.cpu_seconds = NAN;
	recorder->status.sampling = !options->paused && !options->delay_seconds;
	getrlimit(RLIMIT_NOFILE, &recorder->open_files);
	struct error *err = set_up(recorder);
	if (err)
		recorder_destroy(recorder);
	else
		*out = recorder;
	return err;
}

struct error *recorder_start(struct recorder *recorder)
{
	const struct record_options *options = &recorder->options;
	recorder->start_ns = monotonic_ns();
	recorder->begin_ns = recorder->start_ns + to_ns(options->delay_seconds);
	recorder->end_ns = options->duration_seconds
	                           ? recorder->begin_ns + to_ns(options->duration_seconds)
	                           : UINT64_MAX;
	struct error *err =
		options->argv ? launch_exec(&recorder->launch, options->hold_at_exec) : NULL;
	if (err) {
		recorder->status.ended = true;
		recorder->status.exit_status = recorder->launch.exit_status;
		return err;
	}
	inherited_files_close(&recorder->inherited);
	saver_begin(&recorder->saver);
	recorder->status.is_held = recorder->launch.is_held;
	recorder->sampler->start(recorder->sampler);
	return NULL;
}

void recorder_release(struct recorder *recorder)
{
	if (recorder->status.is_held)
		ptrace(PTRACE_DETACH, recorder->status.pid, 0L, 0L);
	recorder->status.is_held = false;
}

static void update_sampling(struct recorder *recorder)
{
	uint64_t now = monotonic_ns();
	bool wanted = !recorder->paused && now >= recorder->begin_ns && now < recorder->end_ns &&
	              !recorder->status.ended && !recorder->spool.failure;
	if (wanted != recorder->status.sampling)
		recorder->sampler->set_sampling(recorder->sampler, wanted);
	recorder->status.sampling = wanted;
}

void recorder_set_sampling(struct recorder *recorder, bool on)
{
	recorder->paused = !on;
	recorder->was_ever_paused |= !on;
	update_sampling(recorder);
}

static void take_signals(struct recorder *recorder)
{
	struct record_status *status = &recorder->status;
	pid_t command = status->ended ? 0 : recorder->launch.pid;
	int signal = signal_relay_poll(&recorder->signals, command);
	if (!signal)
		return;
	uint64_t end_ns = monotonic_ns() + (command && !status->interrupt ? SHUTDOWN_NS : 0);
	recorder->end_ns = MIN_OF(recorder->end_ns, end_ns);
	if (!status->interrupt)
		status->interrupt = signal;
}

// A shell waits for us, so we stop when the command does, and not before.
static void follow_job_control(struct recorder *recorder)
{
	int signal = launch_stop_signal(&recorder->launch);
	if (!signal && !recorder->signals.suspension)
		return;
	struct sampler *sampler = recorder->sampler;
	if (sampler->let_go) {
		sampler->set_sampling(sampler, false);
		sampler->let_go(sampler);
	}
	signal_relay_suspend(&recorder->signals, signal ?: recorder->signals.suspension,
	                     signal ? recorder->launch.pid : 0);
	if (sampler->let_go)
		sampler->set_sampling(sampler, recorder->status.sampling);
}

static void watch_program(struct recorder *recorder)
{
	struct record_status *status = &recorder->status;
	if (status->ended)
		return;
	status->ended = recorder->options.argv ? launch_poll(&recorder->launch)
	                                       : !proc_is_alive(status->pid, recorder->start_ticks);
	status->wall_seconds = (double)(monotonic_ns() - recorder->start_ns) / NS_PER_SECOND;
	if (status->ended && recorder->options.argv) {
		status->exit_status = recorder->launch.exit_status;
		status->fatal_signal = recorder->launch.fatal_signal;
		status->cpu_seconds = recorder->launch.cpu_seconds;
	}
	if (!status->ended)
		inherited_files_follow(&recorder->inherited, status->pid);
}

static void gather_records(struct recorder *recorder, bool may_wait)
{
	struct batch *batch = &recorder->batch;
	recorder->sampler->read(recorder->sampler, &batch->records);
	if (!batch_can_wait(batch, recorder->tracker.live, monotonic_ns()) || !may_wait) {
		tracker_take(&recorder->tracker, &batch->records);
		batch_clear(batch);
	}
	spool_flush_if_due(&recorder->spool);
	recorder->status.samples = recorder->tracker.samples;
	recorder->status.lost = recorder->tracker.lost;
}

static void take_records(struct recorder *recorder)
{
	gather_records(recorder, false);
}

bool recorder_step(struct recorder *recorder)
{
	struct pollfd ready[] = {
		{.fd = recorder->signals.fd, .events = POLLIN},
		{.fd = recorder->sampler->ready_fd, .events = POLLIN},
		{.fd = recorder->status.ended ? -1 : recorder->exit_fd, .events = POLLIN}};
	poll(ready, COUNT_OF(ready), STEP_MS);
	return recorder_step_at_once(recorder);
}

bool recorder_step_at_once(struct recorder *recorder)
{
	take_signals(recorder);
	follow_job_control(recorder);
	watch_program(recorder);
	update_sampling(recorder);
	gather_records(recorder, recorder->status.sampling);
	return !recorder->status.ended && !recorder->spool.failure &&
	       monotonic_ns() < recorder->end_ns;
}

void recorder_run(struct recorder *recorder)
{
	const struct record_status *status = &recorder->status;
	struct progress progress = {0};
	while (recorder_step(recorder)) {
		if (status->sampling)
			progress_update(&progress, "jitscope: recording, %.1f s, %lld samples%s",
			                status->wall_seconds, (long long)status->samples,
			                status->lost ? ", some lost" : "");
		else
			progress_update(&progress, "jitscope: not sampling yet, %.1f s",
			                status->wall_seconds);
	}
	progress_clear(&progress);
}

const struct record_status *recorder_status(const struct recorder *recorder)
{
	return &recorder->status;
}

void recorder_processes(const struct recorder *recorder, struct pid_list *out)
{
	vec_each(process, &recorder->tracker.processes.live)
		if (proc_is_alive(process->pid, process->start_ticks))
			vec_push(out, process->pid);
}

// Reading the spool needs much memory, so what recording needed is given back first. With no
// process left, no further step is taken.
static void make_room(struct recorder *recorder)
{
	struct tracker *tracker = &recorder->tracker;
	mapped_files_release(&tracker->mapped_files);
	buffer_deinit(&recorder->batch.records);
	spool_reader_destroy(recorder->snapshots);
	recorder->snapshots = NULL;
	if (recorder->sampler && recorder->status.ended && !tracker->processes.live.count) {
		recorder->sampler->destroy(recorder->sampler);
		recorder->sampler = NULL;
		unwinding_destroy(tracker->unwinding);
		tracker->unwinding = NULL;
	}
	malloc_trim(0);
}

static struct open_options own_options(const struct open_options *options)
{
	struct open_options own = options ? *options : (struct open_options){0};
	own.is_own_recording = true;
	return own;
}

struct error *recorder_snapshot(struct recorder *recorder, const struct open_options *options,
                                struct profile **out)
{
	struct spool_writer *spool = &recorder->spool;
	take_records(recorder);
	tracker_collect(&recorder->tracker, false);
	spool_flush(spool);
	struct open_options own = own_options(options);
	if (recorder->snapshots) {
		struct error *err = spool_reader_snapshot(recorder->snapshots, &own, out);
		if (!err)
			return NULL;
		// The reader is outdated, or the program has deleted the spool.
		error_destroy(err);
		spool_reader_destroy(recorder->snapshots);
		recorder->snapshots = NULL;
	}
	const char *directory;
	TRY(spool_files_gather(&spool->files, spool->directory, &directory));
	AUTO_SPOOL_READER struct spool_reader *reader = spool_reader_create(directory, &own);
	TRY(spool_reader_snapshot(reader, &own, out));
	// A copy of the spool does not grow.
	if (directory == spool->directory) {
		recorder->snapshots = reader;
		reader = NULL;
	}
	return NULL;
}

// Polling misses brief threads and processes, and falls behind on a busy machine.
static void check_coverage(struct recorder *recorder)
{
	const struct record_options *options = &recorder->options;
	const struct record_status *status = &recorder->status;
	if (!recorder->sampler->polls || options->delay_seconds || options->duration_seconds ||
	    recorder->was_ever_paused || recorder->spool.failure)
		return;
	double seen_seconds =
		(double)status->samples / (double)recorder->sampler->events->attr.sample_freq;
	if (status->cpu_seconds > 0.2 && seen_seconds < status->cpu_seconds / 2)
		spool_add_warning(
			&recorder->spool,
			"the ptrace sampler saw only %.0f%% of the CPU time, so shares may be "
			"off; it misses brief processes and threads, and needs a free CPU",
			100 * seen_seconds / status->cpu_seconds);
}

static void note_outcome(struct recorder *recorder)
{
	struct spool_writer *spool = &recorder->spool;
	const struct record_status *status = &recorder->status;
	spool_add_setting(spool, "wall_seconds", "%.6f", status->wall_seconds);
	if (!recorder->sampler->polls && sysconf(_SC_NPROCESSORS_ONLN) > recorder->online_cpus)
		spool_add_warning(spool,
		                  "CPUs came online during the recording, and what ran on them "
		                  "is missing");
	if (!recorder->launch.ended)
		return;
	spool_add_setting(spool, "cpu_seconds", "%.6f", status->cpu_seconds);
	spool_add_setting(spool, "exit_status", "%d", status->exit_status);
	check_coverage(recorder);
	AUTO_VEC struct pid_list survivors = {0};
	recorder_processes(recorder, &survivors);
	if (survivors.count)
		spool_add_warning(
			spool,
			"the command left %zu process%s running, recorded only until it ended",
			survivors.count, survivors.count == 1 ? "" : "es");
}

// Under ptrace, a process can answer only while its stops are being served.
static void wait_for_runtimes(struct recorder *recorder)
{
	for (;;) {
		bool is_busy = false;
		runtimes_call(&recorder->tracker.runtimes, check_busy, &is_busy);
		if (!is_busy)
			return;
		poll(NULL, 0, 1);
		take_records(recorder);
	}
}

static void complete_spool(struct recorder *recorder)
{
	if (recorder->spool.is_complete)
		return;
	recorder->end_ns = 0;
	update_sampling(recorder);
	take_records(recorder);
	wait_for_runtimes(recorder);
	note_outcome(recorder);
	// Left pending, it ends a wait for the reader of a FIFO that the profile is saved to.
	if (recorder->status.interrupt)
		raise(recorder->status.interrupt);
	tracker_collect(&recorder->tracker, true);
	spool_flush(&recorder->spool);
	recorder->spool.is_complete = true;
}

bool recorder_finish_saved(struct recorder *recorder)
{
	struct spool_writer *spool = &recorder->spool;
	complete_spool(recorder);
	if (spool->failure || spool->has_aliases ||
	    !spool_files_are_in_place(&spool->files, spool->directory) ||
	    !saver_complete(&recorder->saver))
		return false;
	make_room(recorder);
	// Deleting a large dump is slow, and the saver does not use both CPUs yet.
	if (!recorder->tracker.processes.live.count)
		jit_copies_remove_spent(&recorder->tracker.jit_copies);
	return saver_wait(&recorder->saver, recorder->options.own_outputs[0]);
}

struct error *recorder_finish(struct recorder *recorder, const struct open_options *options,
                              struct profile **out)
{
	struct spool_writer *spool = &recorder->spool;
	complete_spool(recorder);
	saver_stop(&recorder->saver);
	make_room(recorder);
	const char *directory;
	TRY(spool_files_gather(&spool->files, spool->directory, &directory));
	struct open_options own = own_options(options);
	TRY(profile_open(directory, &own, out));
	if (spool->failure)
		profile_warn(*out,
		             "the recording stopped early: %s: %s; set TMPDIR to a place with room",
		             spool->directory, strerror(spool->failure));
	return NULL;
}

static bool has_starting_survivor(const struct recorder *recorder)
{
	AUTO_VEC struct pid_list survivors = {0};
	recorder_processes(recorder, &survivors);
	return survivors.count && monotonic_ns() < recorder->tracker.newest_image_ns + STARTUP_NS;
}

void recorder_wait(struct recorder *recorder)
{
	if (!recorder->launch.released)
		return;
	while (!recorder->status.ended)
		recorder_step(recorder);
	uint64_t limit_ns = monotonic_ns() + 2 * STARTUP_NS;
	while (has_starting_survivor(recorder) && monotonic_ns() < limit_ns)
		recorder_step(recorder);
}

struct error *recorder_keep_spool_after(struct recorder *recorder, struct error *cause)
{
	struct spool_writer *spool = &recorder->spool;
	struct error *loss = spool_files_gather(&spool->files, spool->directory, &spool->kept);
	struct error *err = error_new(
		"%s; %s is kept: save it with `jitscope import -o FILE %s`", error_message(cause),
		loss ? "part of the recording" : "the recording", spool->kept);
	error_destroy(loss);
	error_destroy(cause);
	return err;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	spool_reader_destroy(recorder->snapshots);
	if (recorder->sampler)
		recorder->sampler->destroy(recorder->sampler);
	if (recorder->exit_fd >= 0)
		close(recorder->exit_fd);
	tracker_deinit(&recorder->tracker);
	launch_deinit(&recorder->launch);
	inherited_files_deinit(&recorder->inherited);
	spool_writer_deinit(&recorder->spool);
	saver_stop(&recorder->saver);
	signal_relay_deinit(&recorder->signals);
	setrlimit(RLIMIT_NOFILE, &recorder->open_files);
	buffer_deinit(&recorder->batch.records);
	free(recorder->fallback);
	free(recorder);
}

void recorder_destroy_at(struct recorder **recorder)
{
	recorder_destroy(*recorder);
}
