#include "record/preload/spool.h"

#include "formats/perf/spool.h"
#include "record/adapter/leftovers.h"
#include "record/adapter/preload_target.h"
#include "record/preload/number.h"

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
#include <sys/statvfs.h>
#include <unistd.h>

// A script may empty $TMPDIR and then start a runtime, which would have nowhere to write its dump.
// The recorder cannot put the directories back in time, and could make the script's `rm` fail.
static void restore(void)
{
	// The link leads nowhere once the recorder has gone, and nobody would then clean up.
	static const char ending[] = "/" SPOOL_RUNTIMES_NAME " (deleted)";
	const char *link = getenv(SPOOL_LINK_VARIABLE);
	char spool[PATH_MAX] = "", path[PATH_MAX + 32];
	ssize_t length =
		link ? readlink(link, spool, sizeof(spool) - 1) - (ssize_t)strlen(ending) : 0;
	if (length <= 0 || strcmp(spool + length, ending) != 0)
		return;
	spool[length] = 0;
	mkdir(spool, 0700);
	struct stat status;
	if (lstat(spool, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
		return;
	const char *const names[] = {SPOOL_RUNTIMES_NAME, SPOOL_LOGS_NAME};
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		snprintf(path, sizeof(path), "%s/%s", spool, names[i]);
		mkdir(path, 0700);
	}
}

void spool_restore_directories(void)
{
	int old_errno = errno;
	restore();
	errno = old_errno;
}

bool spool_recording_has_ended(void)
{
	const char *link = getenv(SPOOL_LINK_VARIABLE);
	char note[PATH_MAX];
	snprintf(note, sizeof(note), "%s/" RECORDING_ENDED_NOTE, link ? link : "");
	return link && !access(note, F_OK);
}

const char *spool_usable_directory(void)
{
	static char path[PATH_MAX];
	const char *link = getenv(SPOOL_LINK_VARIABLE);
	restore();
	ssize_t length = link ? readlink(link, path, sizeof(path) - 1) : 0;
	if (length <= 0 || spool_recording_has_ended())
		return NULL;
	path[length] = 0;
	// If a script deleted the directory, the kernel has put a remark after its name.
	char *name = strrchr(path, '/');
	if (!name || strncmp(name + 1, SPOOL_RUNTIMES_NAME, strlen(SPOOL_RUNTIMES_NAME)) != 0)
		return NULL;
	name[1 + strlen(SPOOL_RUNTIMES_NAME)] = 0;
	struct statvfs mount;
	return !access(path, W_OK) && !statvfs(path, &mount) && !(mount.f_flag & ST_NOEXEC) ? path
	                                                                                    : NULL;
}

bool spool_leave_in_tmp(const char *prefix, const char *suffix)
{
	const char *directory = spool_usable_directory();
	char file[64], note[PATH_MAX + sizeof(file) + sizeof(LEFTOVER_PREFIX)];
	snprintf(file, sizeof(file), "/tmp/%s-%d.%s", prefix, getpid(), suffix);
	// Another user's process with this pid may have left one, and the runtime would complain.
	if (!directory || access("/tmp", W_OK) || (access(file, W_OK) && errno != ENOENT))
		return false;
	snprintf(note, sizeof(note), "%s/" LEFTOVER_PREFIX "%s", directory, file + strlen("/tmp/"));
	int fd = open(note, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	return fd >= 0 && !close(fd);
}

void spool_keep_in_tmp(const char *prefix, const char *suffix)
{
	const char *directory = spool_usable_directory();
	if (!directory)
		return;
	char note[PATH_MAX + 64];
	snprintf(note, sizeof(note), "%s/" LEFTOVER_PREFIX "%s-%d.%s", directory, prefix, getpid(),
	         suffix);
	unlink(note);
}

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

static char other_logs[64]; // A pattern for those outside the spool.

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

void spool_stop_logs_later(const char *pattern)
{
	spool_watch_recorder();
	if (!*recorder_link)
		return;
	snprintf(other_logs, sizeof(other_logs), "%s", pattern);
	// The thread must take none of the program's signals.
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_t thread;
	if (!pthread_create(&thread, NULL, stop_logs, NULL))
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
