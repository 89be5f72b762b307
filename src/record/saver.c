#include "record/saver.h"

#include "base/attributes.h"
#include "base/progress.h"
#include "ingest/spool/save_ahead.h"
#include "record/process/child.h"
#include "record/process/load.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	// How long the child waits before it looks for a free CPU again. Each miss doubles that.
	SHORTEST_WAIT_MS = 10,
	LONGEST_WAIT_MS = 160,
	PROGRESS_MS = 100,
};

static void run_child(int socket, const char *spool_directory, const char *path)
{
	child_keep_descriptors(&socket, 1, false);
	child_reset_signals();
	// A write past the limit on file size then fails, and the temporary file is removed.
	signal(SIGXFSZ, SIG_IGN);
	prctl(PR_SET_NAME, "jitscope-saver");
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	struct rlimit files;
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
	// The recorder sends a byte when the spool begins, and one when it is complete.
	char byte;
	if (read(socket, &byte, 1) != 1)
		_exit(0);
	struct save_ahead *ahead = save_ahead_create(spool_directory);
	struct pollfd order = {.fd = socket, .events = POLLIN};
	int busy_wait_ms = SHORTEST_WAIT_MS;
	for (int wait_ms = busy_wait_ms; poll(&order, 1, wait_ms) <= 0;) {
		// A lower priority would do this better, but only root could raise it again.
		bool is_free = processors_in_demand() <= 1;
		wait_ms = is_free ? save_ahead_work(ahead) : busy_wait_ms;
		busy_wait_ms =
			is_free ? SHORTEST_WAIT_MS : MIN_OF(2 * busy_wait_ms, LONGEST_WAIT_MS);
	}
	// If the recorder was killed, the spool is left for the user to recover.
	if (read(socket, &byte, 1) == 1 && !save_ahead_finish(ahead, path))
		send(socket, &byte, 1, MSG_NOSIGNAL);
	_exit(0);
}

void saver_fork(struct saver *saver, const char *spool_directory, const char *path)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	pid_t pid = fork();
	if (!pid)
		run_child(ends[1], spool_directory, path);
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

bool saver_finish(struct saver *saver, const char *path)
{
	if (!nudge(saver))
		return false;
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
	child_stop(saver->pid);
	close(saver->socket);
	*saver = (struct saver){0};
}
