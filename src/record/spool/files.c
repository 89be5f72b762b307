#include "record/spool/files.h"

#include "base/text.h"
#include "formats/perf/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct held_file {
	char *name;
	int fd;
};

char *spool_parent_directory(void)
{
	const char *candidates[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm", "."};
	for (size_t i = 0; i < COUNT_OF(candidates); i++)
		if (candidates[i] && !access(candidates[i], W_OK | X_OK))
			return realpath(candidates[i], NULL);
	return NULL;
}

struct error *spool_make_directory(char **out)
{
	AUTO_FREE char *parent = spool_parent_directory();
	AUTO_FREE char *directory = xasprintf("%s/" SPOOL_PREFIX "XXXXXX", parent ?: "/tmp");
	if (!mkdtemp(directory))
		return error_new(
			"%s: cannot hold the recording's temporary files: %s; set TMPDIR to "
			"another directory",
			parent ?: "/tmp", strerror(errno));
	*out = xstrdup(directory);
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	remove(path);
	return 0;
}

void spool_remove_directory(const char *directory)
{
	// A child that outlives the command can add a file as we go.
	for (int tries = 0; tries < 3 && !access(directory, F_OK); tries++)
		nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

// Most descriptors are left for sampling, however many processes come and go.
static bool has_room(const struct spool_files *files)
{
	struct rlimit limit;
	return !getrlimit(RLIMIT_NOFILE, &limit) && files->held.count < limit.rlim_cur / 4;
}

static void hold(struct spool_files *files, const char *name, int fd)
{
	if (fd < 0)
		return;
	*string_map_slot(&files->known, name, strlen(name)) = 0;
	vec_push(&files->held, (struct held_file){xstrdup(name), fd});
}

static int create_in(const char *directory, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", directory, name);
	return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

int spool_files_create(struct spool_files *files, const char *directory, const char *name)
{
	int fd = create_in(directory, name);
	if (fd < 0 && errno == ENOENT && has_room(files)) {
		AUTO_FREE char *parent = spool_parent_directory();
		fd = open(parent ?: "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	}
	if (fd >= 0 && has_room(files))
		hold(files, name, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	return fd;
}

void spool_files_hold(struct spool_files *files, const char *directory, const char *name)
{
	if (*string_map_slot(&files->known, name, strlen(name)) != NO_ID || !has_room(files))
		return;
	AUTO_FREE char *path = xasprintf("%s/%s", directory, name);
	hold(files, name, open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
}

int spool_files_descriptor(const struct spool_files *files, const char *name)
{
	vec_each(file, &files->held)
		if (!strcmp(file->name, name))
			return file->fd;
	return -1;
}

bool spool_files_are_in_place(const struct spool_files *files, const char *directory)
{
	vec_each(file, &files->held) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, file->name);
		if (access(path, F_OK))
			return false;
	}
	return true;
}

// False leaves errno set.
static bool copy_to(const char *directory, const struct held_file *file)
{
	struct stat status;
	if (fstat(file->fd, &status))
		return false;
	if (S_ISDIR(status.st_mode)) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, file->name);
		return !mkdir(path, 0700);
	}
	int copy = create_in(directory, file->name);
	if (copy < 0)
		return false;
	ssize_t sent = 1;
	for (off_t at = 0; at < status.st_size && sent > 0;)
		sent = sendfile(copy, file->fd, &at, (size_t)(status.st_size - at));
	return !close(copy) && sent >= 0;
}

struct error *spool_files_gather(struct spool_files *files, const char *directory, const char **out)
{
	*out = directory;
	if (spool_files_are_in_place(files, directory))
		return NULL;
	// A profile that was read from the last copy has its files mapped, and does not miss it.
	if (files->copies.count)
		spool_remove_directory(*vec_last(&files->copies));
	char *copy = NULL;
	TRY(spool_make_directory(&copy));
	vec_push(&files->copies, copy);
	*out = copy;
	vec_each(file, &files->held)
		if (!copy_to(copy, file))
			return error_errno(
				"%s: the program deleted it, and it cannot be copied to %s",
				directory, copy);
	return NULL;
}

void spool_files_deinit(struct spool_files *files, const char *kept)
{
	vec_each(file, &files->held) {
		close(file->fd);
		free(file->name);
	}
	vec_each(copy, &files->copies) {
		if (!same_text(*copy, kept))
			spool_remove_directory(*copy);
		free(*copy);
	}
	vec_deinit(&files->held);
	vec_deinit(&files->copies);
	string_map_deinit(&files->known);
}
