#include "record/preload/ending.h"

#include "formats/perf/spool.h"
#include "record/adapter/preload_target.h"
#include "record/preload/imports.h"
#include "record/preload/number.h"
#include "record/preload/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Both are empty if the recorder was out of sight from the start.
static char recorder_link[64];
static char spool_path[PATH_MAX]; // With a slash at its end.

void spool_watch_recorder(void)
{
	const char *link = getenv(SPOOL_LINK_VARIABLE);
	char *slash = link && readlink(link, spool_path, sizeof(spool_path) - 1) > 0
	                      ? strrchr(spool_path, '/')
	                      : NULL;
	if (!slash)
		return;
	slash[1] = 0;
	snprintf(recorder_link, sizeof(recorder_link), "%s", link);
}

bool spool_recorder_has_left(int fd)
{
	if (*recorder_link) {
		char target[PATH_MAX] = "",
		     note[sizeof(recorder_link) + sizeof(RECORDING_ENDED_NOTE)];
		snprintf(note, sizeof(note), "%s/" RECORDING_ENDED_NOTE, recorder_link);
		if (!access(note, F_OK))
			return true;
		if (readlink(recorder_link, target, sizeof(target) - 1) > 0)
			return strncmp(target, spool_path, strlen(spool_path)) != 0;
		// Any other error means that this process has changed its user.
		if (errno == ENOENT)
			return true;
	}
	struct stat status;
	return fd >= 0 && (fstat(fd, &status) || !status.st_nlink);
}

static char other_logs[64]; // A pattern for those outside the spool's folder of logs.

void spool_abandon_logs(void)
{
	char logs[PATH_MAX + 32];
	int length = snprintf(logs, sizeof(logs), "%s" SPOOL_LOGS_NAME "/", spool_path);
	DIR *descriptors = opendir("/proc/self/fd");
	if (!descriptors)
		return;
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	for (struct dirent *entry; null >= 0 && (entry = readdir(descriptors));) {
		char target[PATH_MAX] = "";
		if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof(target) - 1) > 0 &&
		    (!strncmp(target, logs, (size_t)length) || !fnmatch(other_logs, target, 0)))
			dup3(null, leading_number(entry->d_name), O_CLOEXEC);
	}
	if (null >= 0)
		close(null);
	closedir(descriptors);
}

// A runtime may open a log at any time, as when it adds a compiler thread, so this never ends.
static void *stop_logs(void *unused)
{
	enum {
		CHECK_INTERVAL_US = 250 * 1000,
		MAX_PAUSE_SECONDS = 64
	};
	pthread_setname_np(pthread_self(), "jitscope");
	while (!spool_recorder_has_left(-1))
		usleep(CHECK_INTERVAL_US);
	for (unsigned seconds = 1;; seconds *= seconds < MAX_PAUSE_SECONDS ? 2 : 1) {
		spool_abandon_logs();
		sleep(seconds);
	}
	return NULL;
}

// False if this process could not tell when the recording ends.
static bool watch_logs(const char *pattern)
{
	spool_watch_recorder();
	const char *mark = strstr(pattern, "PID");
	if (mark)
		snprintf(other_logs, sizeof(other_logs), "%.*s%d%s", (int)(mark - pattern), pattern,
		         getpid(), mark + strlen("PID"));
	else
		snprintf(other_logs, sizeof(other_logs), "%s", pattern);
	return *recorder_link;
}

void spool_stop_logs_later(const char *pattern)
{
	if (!watch_logs(pattern))
		return;
	// The thread must take none of the program's signals.
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_t thread;
	if (!pthread_create(&thread, NULL, stop_logs, NULL))
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static ssize_t write_stream(void *file, const char *bytes, size_t size)
{
	static bool has_stopped;
	static time_t checked;
	time_t now = time(NULL);
	if (!has_stopped && now != checked && spool_recorder_has_left(-1)) {
		has_stopped = true;
		spool_abandon_logs();
	}
	checked = now;
	return (ssize_t)fwrite(bytes, 1, size, file);
}

static int close_stream(void *file)
{
	return fclose(file);
}

static FILE *watched_stream(FILE *file)
{
	cookie_io_functions_t functions = {.write = write_stream, .close = close_stream};
	FILE *stream = fopencookie(file, "w", functions);
	if (!stream)
		return file;
	// Mono never flushes its map, and the recorder needs the latest names at any moment.
	setlinebuf(stream);
	setbuf(file, NULL);
	return stream;
}

static FILE *open_diverted(const char *path, const char *mode)
{
	if (!path || *mode != 'w' || fnmatch(other_logs, path, 0))
		return fopen(path, mode);
	const char *directory = spool_usable_directory();
	char diverted[PATH_MAX + NAME_MAX];
	FILE *file = NULL;
	if (directory) {
		snprintf(diverted, sizeof(diverted), "%s%s", directory, strrchr(path, '/'));
		file = fopen(diverted, "w+e");
	}
	if (!file)
		return fopen("/dev/null", mode);
	return strchr(mode, '+') ? file : watched_stream(file);
}

void spool_divert_stream(const char *pattern)
{
	if (!watch_logs(pattern))
		return;
	imports_redirect("fopen", (void *)open_diverted);
	imports_redirect("fopen64", (void *)open_diverted);
}
