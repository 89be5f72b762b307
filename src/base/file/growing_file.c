#include "base/file/growing_file.h"

#include "base/alloc.h"
#include "base/file/files_read.h"
#include "base/file/input_limits.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	// Each mapping is so many times the last, which keeps them few.
	GROWTH = 4
};

static struct error *map_anew(struct growing_file *file, size_t size, struct input_file *mapping)
{
	size_t room = file->room ? MAX_OF(file->room * GROWTH, size) : size;
	int fd = open(file->view.name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return error_errno("%s", file->view.name);
	files_read_add(fd);
	void *data = mmap(NULL, room, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (data == MAP_FAILED)
		return error_errno("%s: cannot map %zu MiB", file->view.name, room >> 20);
	*mapping = (struct input_file){.data = data, .size = room, .mapped = true};
	file->view.data = data;
	file->view.mapped = true;
	file->room = room;
	return NULL;
}

struct error *growing_file_update(struct growing_file *file, const char *kind, size_t max_mib,
                                  struct input_file *mapping)
{
	*mapping = (struct input_file){0};
	struct stat status;
	if (stat(file->view.name, &status))
		return error_errno("%s", file->view.name);
	if (!S_ISREG(status.st_mode))
		return error_new("%s: not a regular file", file->view.name);
	size_t size = (size_t)status.st_size;
	TRY(input_check_size(file->view.name, size, kind, max_mib));
	if (size < file->view.size)
		return error_new("%s: was cut short while it was being read", file->view.name);
	if (size > file->room)
		TRY(map_anew(file, size, mapping));
	file->view.size = size;
	return NULL;
}
