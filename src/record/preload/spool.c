#include "record/preload/spool.h"

#include "formats/perf/spool.h"
#include "record/adapter/preload_target.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
	NOTE_SIZE = PATH_MAX + 64
};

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

// False if there is no usable directory.
static bool name_note(char note[static NOTE_SIZE])
{
	const char *directory = spool_usable_directory();
	if (directory)
		snprintf(note, NOTE_SIZE, "%s/" SWITCH_NOTE, directory, getpid());
	return directory;
}

bool spool_note_switch(void)
{
	char note[NOTE_SIZE];
	int fd = name_note(note) ? open(note, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
	return fd >= 0 && !close(fd);
}

bool spool_switch_is_ours(void)
{
	char note[NOTE_SIZE];
	return name_note(note) && !access(note, F_OK);
}
