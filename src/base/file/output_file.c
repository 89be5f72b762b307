#include "base/file/output_file.h"

#include "base/alloc.h"
#include "base/file/files_read.h"
#include "base/stop_signals.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	READER_POLL_MS = 20,
	PATIENT_POLLS = 50, // How often to poll a FIFO's reader after a signal asked us to stop.
};

// Waits briefly for a FIFO to get a reader or, given `fd`, for the reader to make room. It polls
// because a recording blocks signals, so the user could not interrupt a blocking call. On failure,
// errno is set.
static bool wait_for_reader(int fd, int *polls)
{
	if (stop_signal_is_pending() && ++*polls > PATIENT_POLLS) {
		errno = EINTR;
		return false;
	}
	poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, READER_POLL_MS);
	return true;
}

bool write_all(int fd, const void *data, size_t size)
{
	int polls = 0;
	for (const char *next = data; size;) {
		ssize_t written = write(fd, next, size);
		if (written < 0 && errno != EINTR &&
		    (errno != EAGAIN || !wait_for_reader(fd, &polls)))
			return false;
		if (written > 0) {
			polls = 0;
			next += written;
			size -= (size_t)written;
		}
	}
	return true;
}

static struct error *cannot_write(const struct output_file *file)
{
	return error_errno("%s: cannot write", file->name);
}

bool output_file_is_stream(const char *path)
{
	struct stat status;
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr") ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static int open_stream(const char *path)
{
	struct stat status;
	bool is_fifo = !stat(path, &status) && S_ISFIFO(status.st_mode);
	int flags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | (is_fifo ? O_NONBLOCK : 0);
	for (int polls = 0;;) {
		int fd = open(path, flags);
		if (fd >= 0 || !is_fifo || errno != ENXIO || !wait_for_reader(-1, &polls))
			return fd;
	}
}

static int open_temporary(struct output_file *file, const char *path)
{
	struct stat status;
	if (!*path || (!stat(path, &status) && S_ISDIR(status.st_mode))) {
		errno = *path ? EISDIR : ENOENT;
		return -1;
	}
	file->destination = realpath(path, NULL);
	if (!file->destination)
		file->destination = xstrdup(path);
	else if (access(path, W_OK))
		return -1;
	int directory_length = (int)(path_base_name(file->destination) - file->destination);
	char *temporary = xasprintf("%.*s.jitscope-XXXXXX", directory_length, file->destination);
	int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd >= 0)
		file->temporary = temporary;
	else
		free(temporary);
	return fd;
}

struct error *output_file_init(struct output_file *file, const char *path)
{
	bool is_stdout = !path || !strcmp(path, "-");
	*file = (struct output_file){.name = xstrdup(is_stdout ? "standard output" : path)};
	if (!is_stdout && files_read_include(path)) {
		file->fd = -1;
		output_file_deinit(file);
		return error_new("%s: is an input too; name another file to write", path);
	}
	if (is_stdout)
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else if (output_file_is_stream(path))
		file->fd = open_stream(path);
	else
		file->fd = open_temporary(file, path);
	if (file->fd >= 0)
		return NULL;
	struct error *err = cannot_write(file);
	output_file_deinit(file);
	return err;
}

// An empty file is not kept as FILE.old. perf has the same rule.
static bool is_worth_keeping(const char *path)
{
	struct stat status;
	return !stat(path, &status) && status.st_size;
}

struct error *output_file_keep_old(struct output_file *file)
{
	if (!file->temporary)
		return NULL;
	file->old = xasprintf("%s" OLD_FILE_SUFFIX, file->destination);
	struct stat status;
	bool is_directory = !lstat(file->old, &status) && S_ISDIR(status.st_mode);
	if (!is_worth_keeping(file->destination) ||
	    !(is_directory || files_read_include(file->old)))
		return NULL;
	return error_new("%s: is %s, so the present %s cannot be kept there; name another file to "
	                 "write",
	                 file->old, is_directory ? "a directory" : "an input too", file->name);
}

struct error *output_file_write(struct output_file *file, const void *data, size_t size)
{
	return write_all(file->fd, data, size) ? NULL : cannot_write(file);
}

static mode_t final_mode(const char *destination)
{
	struct stat status;
	if (!stat(destination, &status))
		return status.st_mode & 0777;
	mode_t mask = umask(077);
	umask(mask);
	return 0666 & ~mask;
}

void output_file_start_sync(const struct output_file *file)
{
	if (file->temporary)
		sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

struct error *output_file_commit(struct output_file *file)
{
	if (!file->temporary)
		return NULL;
	// Some file systems have no modes; the content matters more.
	(void)fchmod(file->fd, file->is_private ? 0600 : final_mode(file->destination));
	if (fsync(file->fd))
		return cannot_write(file);
	if (file->old && is_worth_keeping(file->destination) &&
	    rename(file->destination, file->old))
		return error_errno("%s: cannot keep it as %s", file->name, file->old);
	if (rename(file->temporary, file->destination))
		return cannot_write(file);
	free(file->temporary);
	file->temporary = NULL;
	return NULL;
}

void output_file_deinit(struct output_file *file)
{
	if (file->name && file->fd >= 0)
		close(file->fd);
	if (file->temporary)
		unlink(file->temporary);
	free(file->name);
	free(file->destination);
	free(file->old);
	free(file->temporary);
	*file = (struct output_file){0};
}

struct error *output_file_save(const char *path, const void *data, size_t size)
{
	CLEANUP(output_file_deinit) struct output_file file = {0};
	TRY(output_file_init(&file, path));
	TRY(output_file_write(&file, data, size));
	return output_file_commit(&file);
}

struct error *output_file_check(const char *path)
{
	// Opening and closing a FIFO would end its reader's input.
	if (path && output_file_is_stream(path))
		return NULL;
	CLEANUP(output_file_deinit) struct output_file file = {0};
	return output_file_init(&file, path);
}
