#include "record/spool/jit_copies.h"

#include "base/clock.h"
#include "base/text.h"
#include "record/process/stdio_tail.h"
#include "record/spool/code_follower.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	CHECKED_BYTES = 64,
	TAIL_SEARCHES = 3,
};

struct followed_file {
	pid_t pid;
	char *path;
	unsigned number; // Makes the copy's name unique.
	dev_t device;
	ino_t inode;
	int source, copy;
	off_t copied; // From the source; the copy may go on with bytes from `tail`.
	struct timespec modified;
	bool was_rewritten;
	struct stdio_tail tail;
	int tail_searches;
	struct code_follower follower;
};

struct process_code {
	pid_t pid;
	struct code_map map;
};

struct held_directory {
	pid_t pid;
	int fd;
};

static struct code_map *find_code_map(const struct jit_copies *files, pid_t pid)
{
	vec_each(code, &files->code_maps)
		if ((*code)->pid == pid)
			return &(*code)->map;
	return NULL;
}

static void forget_code_map(struct jit_copies *files, pid_t pid)
{
	vec_each(code, &files->code_maps) {
		if ((*code)->pid != pid)
			continue;
		code_map_deinit(&(*code)->map);
		free(*code);
		*code = files->code_maps.items[--files->code_maps.count];
		return;
	}
}

bool is_jitdump_marker(const char *path)
{
	const char *name = path_base_name(path);
	return starts_with(name, "jit-") &&
	       (ends_with(name, ".dump") || ends_with(name, ".dump (deleted)"));
}

static bool is_trusted(struct jit_copies *files, const struct process *process, const char *path,
                       const struct stat *status)
{
	const char *fault = NULL;
	if (!S_ISREG(status->st_mode))
		fault = "is not a regular file";
	else if (status->st_uid != process->identity.uid && status->st_uid != geteuid() &&
	         status->st_uid != 0)
		fault = "belongs to another user";
	if (fault)
		spool_add_warning(files->spool, "%s %s, so it was not read", path, fault);
	return !fault;
}

static struct held_directory *find_tmp(const struct jit_copies *files, pid_t pid)
{
	vec_each(tmp, &files->containers_tmp)
		if (tmp->pid == pid)
			return tmp;
	return NULL;
}

// An O_PATH descriptor, so that looking at a FIFO or a device does nothing to it.
static int locate(const struct jit_copies *files, const struct process *process, const char *path)
{
	const struct held_directory *tmp = find_tmp(files, process->pid);
	if (tmp && starts_with(path, "/tmp/perf-"))
		return openat(tmp->fd, path + strlen("/tmp/"), O_PATH | O_NOFOLLOW | O_CLOEXEC);
	int fd = proc_open_path(process->pid, path);
	return fd >= 0 || !is_jitdump_marker(path) ? fd : proc_open_descriptor(process->pid, path);
}

// A forked child shows its parent's dump among its own mappings, and inherits its code anyway.
static const struct followed_file *find_followed(const struct jit_copies *files,
                                                 const struct stat *status)
{
	vec_each(file, &files->followed)
		if (file->device == status->st_dev && file->inode == status->st_ino &&
		    !file->was_rewritten)
			return file;
	return NULL;
}

static char *copy_name(const struct followed_file *file)
{
	return xasprintf("%u-%s", file->number, path_base_name(file->path));
}

static void announce(struct jit_copies *files, const struct followed_file *file,
                     off_t old_code_size)
{
	struct spool_jit_file binding = {.time_ns = monotonic_ns(),
	                                 .pid = (uint32_t)file->pid,
	                                 .old_code_size =
	                                         (uint32_t)MIN_OF(old_code_size, UINT32_MAX)};
	AUTO_FREE char *name = copy_name(file);
	spool_add_jit_file(files->spool, binding, name);
}

static bool begin_copy(struct jit_copies *files, struct followed_file file, off_t old_code_size)
{
	file.number = ++files->count;
	AUTO_FREE char *name = copy_name(&file);
	file.copy = file.source < 0 ? -1 : spool_create_file(files->spool, name);
	if (file.copy < 0) {
		spool_add_warning(files->spool, "%s could not be copied: %s", file.path,
		                  strerror(errno));
		if (file.source >= 0)
			close(file.source);
		free(file.path);
		return false;
	}
	announce(files, &file, old_code_size);
	vec_push(&files->followed, file);
	if (!find_code_map(files, file.pid)) {
		vec_push(&files->code_maps, xcalloc(1, sizeof(struct process_code)));
		(*vec_last(&files->code_maps))->pid = file.pid;
	}
	return true;
}

static bool follow_located(struct jit_copies *files, const struct process *process,
                           const char *path, int located, bool is_attach)
{
	struct stat status;
	if (fstat(located, &status))
		return false;
	// The marker of a dump that we asked for comes before its list is complete.
	const struct followed_file *known = find_followed(files, &status);
	if (known && is_attach)
		announce(files, known, status.st_size);
	if (known)
		return true;
	struct process current = *process;
	process_refresh(&current);
	if (!is_trusted(files, &current, path, &status) ||
	    !process_could_have_written(&current, status.st_mtim))
		return false;
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", located);
	struct followed_file file = {.pid = process->pid,
	                             .path = xstrdup(path),
	                             .device = status.st_dev,
	                             .inode = status.st_ino,
	                             .source = open(link, O_RDONLY | O_CLOEXEC)};
	return begin_copy(files, file, is_attach ? status.st_size : 0);
}

bool jit_copies_follow(struct jit_copies *files, const struct process *process, const char *path,
                       bool is_attach)
{
	int located = locate(files, process, path);
	if (located < 0) {
		if (is_jitdump_marker(path))
			spool_add_warning(files->spool, "%s was gone before it could be read",
			                  path);
		return false;
	}
	bool followed = follow_located(files, process, path, located, is_attach);
	close(located);
	return followed;
}

static void release_tmp(struct jit_copies *files, pid_t pid)
{
	struct held_directory *tmp = find_tmp(files, pid);
	if (!tmp)
		return;
	close(tmp->fd);
	*tmp = files->containers_tmp.items[--files->containers_tmp.count];
}

// A runtime may write its map as it exits, and no path then leads into its container any more. A
// directory that is held cannot be unmounted, so this is done for no other process.
static void hold_tmp(struct jit_copies *files, const struct process *process)
{
	if (!process->has_anonymous_code || process->identity.inner_pid == process->pid)
		return;
	AUTO_FREE char *path = xasprintf("/proc/%d/root/tmp", proc_live_thread(process->pid));
	int fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return;
	release_tmp(files, process->pid);
	vec_push(&files->containers_tmp, (struct held_directory){process->pid, fd});
}

void jit_copies_look_for_map(struct jit_copies *files, const struct process *process)
{
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", process->identity.inner_pid);
	hold_tmp(files, process);
	jit_copies_follow(files, process, path, false);
}

bool jit_copies_has_any(const struct jit_copies *files, pid_t pid)
{
	vec_each(file, &files->followed)
		if (file->pid == pid)
			return true;
	return false;
}

static bool still_continues_copy(const struct followed_file *file)
{
	char theirs[CHECKED_BYTES], ours[CHECKED_BYTES];
	ssize_t size = MIN_OF(file->copied, CHECKED_BYTES);
	return pread(file->source, theirs, (size_t)size, file->copied - size) == size &&
	       pread(file->copy, ours, (size_t)size, file->copied - size) == size &&
	       !memcmp(theirs, ours, (size_t)size);
}

// These two leave errno set when they fail.
static bool copy_growth(struct followed_file *file)
{
	struct stat status;
	if (fstat(file->source, &status) ||
	    (status.st_size == file->copied &&
	     !memcmp(&status.st_mtim, &file->modified, sizeof(file->modified))))
		return true;
	file->modified = status.st_mtim;
	file->was_rewritten = !still_continues_copy(file);
	lseek(file->copy, file->copied, SEEK_SET);
	while (!file->was_rewritten && file->copied < status.st_size) {
		ssize_t sent = sendfile(file->copy, file->source, &file->copied,
		                        (size_t)(status.st_size - file->copied));
		if (sent <= 0)
			return !sent;
	}
	return true;
}

static bool copy_unflushed(struct followed_file *file)
{
	struct stdio_tail *tail = &file->tail;
	// The stream is made just after the marker, so the first search can be early.
	if (!tail->stream && file->tail_searches++ < TAIL_SEARCHES) {
		int theirs = proc_find_descriptor(file->pid, file->path);
		if (theirs >= 0)
			stdio_tail_find(tail, file->pid, theirs);
	}
	uint64_t end_before = tail->offset + tail->bytes.size;
	stdio_tail_update(tail, file->source);
	if (!copy_growth(file))
		return false;
	if (file->was_rewritten || tail->offset + tail->bytes.size == end_before ||
	    tail->offset != (uint64_t)file->copied)
		return true;
	errno = ENOSPC; // For a short write.
	return pwrite(file->copy, tail->bytes.data, tail->bytes.size, file->copied) ==
	       (ssize_t)tail->bytes.size;
}

static void copy_file(struct jit_copies *files, struct followed_file *file)
{
	struct spool_writer *spool = files->spool;
	if (!spool->is_complete && !file->was_rewritten && !copy_unflushed(file) && !spool->failure)
		spool->failure = errno;
}

void jit_copies_copy(struct jit_copies *files)
{
	vec_each(file, &files->followed)
		copy_file(files, file);
}

const struct code_map *jit_copies_code(const struct jit_copies *files, pid_t pid)
{
	return find_code_map(files, pid);
}

void jit_copies_update_code(struct jit_copies *files, pid_t pid)
{
	vec_each(file, &files->followed) {
		if (file->pid != pid)
			continue;
		// This comes too often to count as one of the few searches.
		int searches = file->tail_searches;
		copy_file(files, file);
		file->tail_searches = searches;
		code_follower_read(&file->follower, file->copy, !ends_with(file->path, ".map"),
		                   find_code_map(files, pid));
	}
}

static void release(struct followed_file *file)
{
	close(file->source);
	close(file->copy);
	stdio_tail_deinit(&file->tail);
	free(file->path);
}

static void note_if_spent(struct jit_copies *files, const struct followed_file *file)
{
	const char *name = path_base_name(file->path);
	AUTO_FREE char *own_path =
		xasprintf("%s/" SPOOL_RUNTIMES_NAME "/%s", files->spool->directory, name);
	if (!files->spool->failure && !strcmp(file->path, own_path))
		vec_push(&files->spent, xstrdup(name));
}

void jit_copies_finish(struct jit_copies *files, pid_t pid)
{
	size_t kept = 0;
	vec_each(file, &files->followed) {
		if (file->pid != pid) {
			files->followed.items[kept++] = *file;
			continue;
		}
		// The process's memory is gone, or belongs to another program after an exec.
		file->tail.stream = 0;
		file->tail_searches = TAIL_SEARCHES;
		copy_file(files, file);
		note_if_spent(files, file);
		release(file);
	}
	files->followed.count = kept;
	forget_code_map(files, pid);
	release_tmp(files, pid);
}

void jit_copies_remove_spent(const struct jit_copies *files)
{
	int directory = spool_files_descriptor(&files->spool->files, SPOOL_RUNTIMES_NAME);
	vec_each(name, &files->spent)
		unlinkat(directory, *name, 0);
}

void jit_copies_deinit(struct jit_copies *files)
{
	vec_each(name, &files->spent)
		free(*name);
	vec_deinit(&files->spent);
	vec_each(file, &files->followed)
		release(file);
	vec_deinit(&files->followed);
	while (files->code_maps.count)
		forget_code_map(files, files->code_maps.items[0]->pid);
	vec_deinit(&files->code_maps);
	vec_each(tmp, &files->containers_tmp)
		close(tmp->fd);
	vec_deinit(&files->containers_tmp);
}
