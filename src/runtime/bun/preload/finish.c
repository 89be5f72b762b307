// JavaScriptCore hands each jitdump record to a thread of its own
// (Source/JavaScriptCore/assembler/PerfLog.cpp, WebKit at 06dcb620), and Bun 1.3 exits without
// waiting for that thread. A slow disk or a busy machine would then cost the names of the latest
// code, often the hottest.
#include "runtime/bun/preload/finish.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WRITER_IN_STAT "(JSC PerfLog) "

enum {
	MAX_WAIT_MS = 5000
};

// The writer sleeps only when it has no record left. While it waits for the disk, its state is 'D'.
static bool is_busy_writer(DIR *threads, const char *id)
{
	char path[NAME_MAX + sizeof("/stat")], stat[64] = "";
	snprintf(path, sizeof(path), "%s/stat", id);
	int fd = openat(dirfd(threads), path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t size = read(fd, stat, sizeof(stat) - 1);
	close(fd);
	const char *name = size > 0 ? strstr(stat, WRITER_IN_STAT) : NULL;
	return name && name[strlen(WRITER_IN_STAT)] != 'S';
}

static void wait_for_writer(void)
{
	DIR *threads = opendir("/proc/self/task");
	if (!threads)
		return;
	int waited_ms = 0;
	for (struct dirent *thread; (thread = readdir(threads));)
		while (is_busy_writer(threads, thread->d_name) && waited_ms++ < MAX_WAIT_MS)
			usleep(1000);
	closedir(threads);
}

void finish_dump_at_exit(void)
{
	// Bun leaves through quick_exit. A call of at_quick_exit would link in this name of
	// glibc's, and a musl program that was handed the library could then not start.
	int (*add_handler)(void (*handler)(void), void *library) =
		dlsym(RTLD_DEFAULT, "__cxa_at_quick_exit");
	if (add_handler)
		add_handler(wait_for_writer, NULL);
}
