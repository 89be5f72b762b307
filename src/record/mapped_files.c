#include "record/mapped_files.h"

#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct held_file {
	char *path;
	int fd;
	bool has_alias;
};

static int open_mapped(const struct mmap2_record *mapping)
{
	if (!ends_with(mapping->path, " (deleted)"))
		return proc_open_path((pid_t)mapping->pid, mapping->path);
	AUTO_FREE char *program = proc_read_link("/proc/%u/exe", mapping->pid);
	AUTO_FREE char *link =
		same_text(program, mapping->path)
			? xasprintf("/proc/%u/exe", mapping->pid)
			: xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
	                            mapping->address, mapping->address + mapping->size);
	return open(link, O_PATH | O_CLOEXEC);
}

// Half of the descriptors are left for everything else.
static bool can_spare(int fd)
{
	struct rlimit limit;
	return !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd < limit.rlim_cur / 2;
}

void mapped_files_note(struct mapped_files *files, const struct mmap2_record *mapping)
{
	const char *path = mapping->path;
	if (path[0] != '/' || path[1] == '/' || starts_with(path, "/memfd:") ||
	    starts_with(path, "/dev/zero") ||
	    string_map_get(&files->seen, path, strlen(path)) != NO_ID)
		return;
	int fd = open_mapped(mapping);
	if (fd < 0)
		return;
	*string_map_slot(&files->seen, path, strlen(path)) = 0;
	if (can_spare(fd))
		vec_push(&files->held, (struct held_file){.path = xstrdup(path), .fd = fd});
	else
		close(fd);
}

void mapped_files_write_aliases(struct mapped_files *files, struct spool_writer *spool)
{
	vec_each(file, &files->held) {
		struct stat held, named;
		if (file->has_alias || fstat(file->fd, &held) ||
		    (!stat(file->path, &named) && named.st_dev == held.st_dev &&
		     named.st_ino == held.st_ino))
			continue;
		AUTO_FREE char *alias = xasprintf("/proc/self/fd/%d", file->fd);
		spool_add_alias(spool, file->path, alias);
		file->has_alias = true;
	}
}

void mapped_files_deinit(struct mapped_files *files)
{
	vec_each(file, &files->held) {
		close(file->fd);
		free(file->path);
	}
	vec_deinit(&files->held);
	string_map_deinit(&files->seen);
}
