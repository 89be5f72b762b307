#include "record/process/child.h"

#include "base/containers/vec.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int compare_descriptors(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

void child_keep_descriptors(int *kept, size_t count, bool keeps_errors)
{
	int null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd <= (keeps_errors ? STDOUT_FILENO : STDERR_FILENO); fd++)
		dup2(null, fd);
	sort_items(kept, count, sizeof(*kept), compare_descriptors);
	int next = STDERR_FILENO + 1;
	for (size_t i = 0; i < count; next = kept[i++] + 1)
		while (next < kept[i])
			close(next++);
	closefrom(next);
}

void child_reset_signals(void)
{
	// Signals from the terminal are the recorder's to act on.
	setpgid(0, 0);
	for (int number = 1; number < NSIG; number++) {
		// Ignoring it drops one that came while we were in the group. A Ctrl-Z would stop
		// us for good, since the shell resumes only that group.
		signal(number, SIG_IGN);
		signal(number, SIG_DFL);
	}
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

bool child_kill(pid_t pid)
{
	// The ptrace sampler reaps any child that ends, and then the pid is no longer ours.
	return !waitpid(pid, NULL, WNOHANG) && !kill(pid, SIGKILL);
}
