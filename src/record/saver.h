// A child process that follows the spool while it is written, so that little is left to do once the
// program has ended, and that then saves the profile.
//
// It uses only the time in which a CPU would be idle. It changes nothing in the spool, so if it
// fails or crashes, as when a file that it has mapped is truncated, the recorder can still save the
// profile itself.
#pragma once

#include "record/options.h"

#include <sys/types.h>

// A zeroed one is not running.
struct saver {
	pid_t pid;
	int socket;
};

// Call it before any thread is started, since the child could inherit a lock that one holds.
void saver_fork(struct saver *saver, const char *spool_directory,
                const struct record_options *options);
// For when the spool has its events.
void saver_begin(struct saver *saver);
// For when the spool is complete. False if the saver is not running.
bool saver_complete(struct saver *saver);
// Returns whether the profile was saved.
bool saver_wait(struct saver *saver, const char *path);
void saver_stop(struct saver *saver);
