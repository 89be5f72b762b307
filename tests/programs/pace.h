// A clock for programs that work for a set time under jitscope, so that a stall on a busy machine
// does not change what is recorded.
//
// It counts the thread's CPU time, and keeps in step with the jitscope among the program's
// ancestors: while that is held up, so is the caller. With UNPACED in the environment it never
// waits.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	// Callers read the clock more often than this. A longer step means that a virtual machine
	// stood still, which counts as CPU time but gives no samples.
	PACE_LONGEST_STEP_NS = 10 * 1000 * 1000,
	PACE_CHECK_NS = 15 * 1000 * 1000, // The recorder wakes every 10 ms or sooner.
	PACE_PAUSE_MS = 20, // Long enough that waiting adds few samples.
	PACE_PATIENCE_MS = 5000,
};

struct task_status {
	char name[16], state;
	long parent, sleeps;
};

struct pace {
	int64_t cpu_ns, worked_ns, checked_ns;
	int waited_ms;
	bool has_searched;
	// The recorder's main thread and its ptrace sampler; an id is 0 if there is none.
	struct watched_thread {
		long id, sleeps;
	} watched[2];
};

// An id of 0 stands for this process, whose own id in /proc may be that of another pid namespace.
static bool read_task_status(long id, struct task_status *out)
{
	char text[8192];
	snprintf(text, sizeof(text), id ? "/proc/%ld/status" : "/proc/self/status", id);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t size = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[size > 0 ? size : 0] = '\0';
	const char *state = strstr(text, "\nState:\t"), *parent = strstr(text, "\nPPid:"),
		   *sleeps = strstr(text, "\nvoluntary_ctxt_switches:");
	if (!state || !parent || !sleeps || sscanf(text, "Name: %15s", out->name) != 1)
		return false;
	out->state = strchr(state, '\t')[1];
	out->parent = strtol(strchr(parent, ':') + 1, NULL, 10);
	out->sleeps = strtol(strchr(sleeps, ':') + 1, NULL, 10);
	return out->state != 'Z';
}

static void find_recorder(struct pace *pace)
{
	struct task_status status;
	long id = 0;
	for (;; id = status.parent) {
		if (!read_task_status(id, &status))
			return;
		if (!strcmp(status.name, "jitscope"))
			break;
		if (!status.parent)
			return;
	}
	pace->watched[0] = (struct watched_thread){id, status.sleeps};
	char path[64];
	snprintf(path, sizeof(path), "/proc/%ld/task", id);
	DIR *tasks = opendir(path);
	if (!tasks)
		return;
	for (struct dirent *task; (task = readdir(tasks));) {
		id = strtol(task->d_name, NULL, 10);
		if (id && read_task_status(id, &status) && !strcmp(status.name, "jitscope-ptrace"))
			pace->watched[1] = (struct watched_thread){id, status.sleeps};
	}
	closedir(tasks);
}

// A thread that has gone to sleep again has done a turn of its loop.
static void await_turn(struct pace *pace, struct watched_thread *thread)
{
	for (struct task_status status; thread->id && read_task_status(thread->id, &status);) {
		if (status.sleeps != thread->sleeps || pace->waited_ms >= PACE_PATIENCE_MS) {
			thread->sleeps = status.sleeps;
			return;
		}
		usleep(PACE_PAUSE_MS * 1000);
		pace->waited_ms += PACE_PAUSE_MS;
	}
}

static __attribute__((noinline)) int64_t paced_cpu_ms(void)
{
	static _Thread_local struct pace pace;
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	int64_t cpu_ns = now.tv_sec * 1000000000 + now.tv_nsec, step_ns = cpu_ns - pace.cpu_ns;
	pace.cpu_ns = cpu_ns;
	// After a fork, the CPU time starts again at 0.
	if (step_ns > 0)
		pace.worked_ns += step_ns < PACE_LONGEST_STEP_NS ? step_ns : PACE_LONGEST_STEP_NS;
	if (pace.worked_ns - pace.checked_ns >= PACE_CHECK_NS && !getenv("UNPACED")) {
		pace.checked_ns = pace.worked_ns;
		for (size_t i = 0; i < 2; i++)
			await_turn(&pace, &pace.watched[i]);
		if (!pace.has_searched)
			find_recorder(&pace);
		pace.has_searched = true;
	}
	return pace.worked_ns / 1000000;
}
