#include "record/saver.h"

#include "base/clock.h"
#include "base/progress.h"
#include "ingest/spool/save_ahead.h"
#include "record/process/child.h"
#include "record/process/load.h"

#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	BUSY_WAIT_MS = 50,
	PROGRESS_MS = 100,
	EXIT_WAIT_MS = 100,
};

#define LEAST_PATIENCE_NS (20 * NS_PER_MS)

struct idle_work {
	struct save_ahead *ahead;
	struct pollfd order; // Readable once the spool is complete, or the recorder is gone.
	bool is_attached;
};

// A process that we attach to is probably in another scheduling group, and our priority counts
// only within ours.
static bool may_work(const struct idle_work *work)
{
	return work->is_attached ? processors_in_demand() <= 1 : !has_processor_quota();
}

// This is a thread of its own because only root can raise a priority again.
static void *work_while_idle(void *context)
{
	struct idle_work *work = context;
	if (sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}))
		return NULL;
	for (int wait_ms = 0; poll(&work->order, 1, wait_ms) <= 0;)
		wait_ms = may_work(work) ? save_ahead_work(work->ahead) : BUSY_WAIT_MS;
	return NULL;
}

// On a busy machine the thread may take seconds to end a short step. It is given up once it has
// been kept waiting for half as long as its work would take to do again.
static bool join_idle_thread(pthread_t thread)
{
	uint64_t start_ns = monotonic_ns(), cpu_before_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	while (pthread_tryjoin_np(thread, NULL)) {
		uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		if (monotonic_ns() - start_ns >
		    cpu_ns - cpu_before_ns + cpu_ns / 2 + LEAST_PATIENCE_NS)
			return false;
		poll(NULL, 0, 1);
	}
	return true;
}

static void run_child(int socket, const char *spool_directory, const struct record_options *options)
{
	child_keep_descriptors(&socket, 1, false);
	child_reset_signals();
	// A write past the limit on file size then fails, and the temporary file is removed.
	signal(SIGXFSZ, SIG_IGN);
	prctl(PR_SET_NAME, "jitscope-saver");
	// The two threads take turns, and the second should reuse what the first has freed.
	mallopt(M_ARENA_MAX, 1);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	struct rlimit files;
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

	// The recorder sends a byte when the spool begins, and one when it is complete. If the
	// recorder is killed instead, the spool is left for the user to recover.
	struct idle_work work = {
		save_ahead_create(spool_directory), {socket, POLLIN}, !options->argv};
	pthread_t thread;
	char byte;
	if (read(socket, &byte, 1) == 1 && !pthread_create(&thread, NULL, work_while_idle, &work) &&
	    recv(socket, &byte, 1, MSG_PEEK) == 1 && join_idle_thread(thread) &&
	    read(socket, &byte, 1) == 1 && !save_ahead_finish(work.ahead, options->own_outputs[0]))
		send(socket, &byte, 1, MSG_NOSIGNAL);
	else
		shutdown(socket,
		         SHUT_WR); // The process ends only once the idle thread has run again.
	_exit(0);
}

void saver_fork(struct saver *saver, const char *spool_directory,
                const struct record_options *options)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	pid_t pid = fork();
	if (!pid)
		run_child(ends[1], spool_directory, options);
	close(ends[1]);
	if (pid > 0)
		*saver = (struct saver){pid, ends[0]};
	else
		close(ends[0]);
}

static bool nudge(const struct saver *saver)
{
	return saver->pid && send(saver->socket, "", 1, MSG_NOSIGNAL) == 1;
}

void saver_begin(struct saver *saver)
{
	nudge(saver);
}

bool saver_complete(struct saver *saver)
{
	return nudge(saver);
}

bool saver_wait(struct saver *saver, const char *path)
{
	CLEANUP(progress_clear) struct progress progress = {0};
	while (poll(&(struct pollfd){.fd = saver->socket, .events = POLLIN}, 1, PROGRESS_MS) <= 0)
		progress_update(&progress, "saving %s", path);
	char byte;
	return read(saver->socket, &byte, 1) == 1;
}

void saver_stop(struct saver *saver)
{
	if (!saver->pid)
		return;
	// On a busy machine its idle thread may need seconds even to die, and is then left to do
	// so.
	if (child_kill(saver->pid) && poll(&(struct pollfd){saver->socket}, 1, EXIT_WAIT_MS) > 0)
		waitpid(saver->pid, NULL, 0);
	close(saver->socket);
	*saver = (struct saver){0};
}
