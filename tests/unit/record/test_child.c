// The children that work for the recorder.
#include "record/process/child.h"
#include "support/testing.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

// On a busy machine the job can get a signal before a new child has run at all.
static void drops_signals_that_were_meant_for_the_job(void **state)
{
	const int signals[] = {SIGTSTP, SIGTTIN, SIGINT, SIGTERM, SIGUSR1};
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		pid_t pid = fork();
		if (!pid) {
			sigset_t all;
			sigfillset(&all);
			sigprocmask(SIG_SETMASK, &all, NULL);
			kill(getpid(), signals[i]);
			child_reset_signals();
			_exit(7);
		}
		int status;
		assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
		if (WIFSTOPPED(status))
			kill(pid, SIGKILL);
		assert_true(WIFEXITED(status));
		assert_int_equal(WEXITSTATUS(status), 7);
	}
}

static void takes_later_signals(void **state)
{
	pid_t pid = fork();
	if (!pid) {
		child_reset_signals();
		kill(getpid(), SIGTERM);
		_exit(0);
	}
	int status;
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFSIGNALED(status));
	assert_int_equal(WTERMSIG(status), SIGTERM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(drops_signals_that_were_meant_for_the_job),
		cmocka_unit_test(takes_later_signals),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
