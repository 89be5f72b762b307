#include "base/file/input_file.h"

#include "base/alloc.h"
#include "base/containers/buffer.h"
#include "base/file/files_read.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	READ_SIZE = 1 << 18,
	MAX_STREAM_GIB = 4
};

static struct error *read_stream(struct input_file *file, int fd)
{
	struct buffer content = {0};
	struct error *err = NULL;
	for (ssize_t got = 1; got && !err;) {
		size_t before = content.size;
		got = read(fd, buffer_extend(&content, READ_SIZE), READ_SIZE);
		if (got < 0 && errno != EINTR)
			err = error_errno("%s", file->name);
		buffer_truncate(&content, before + (got > 0 ? (size_t)got : 0));
		if (!err && content.size > (size_t)MAX_STREAM_GIB << 30)
			err = error_new("%s: more than %d GiB from a pipe; save it to a file first",
			                file->name, MAX_STREAM_GIB);
	}
	file->data = (const uint8_t *)content.data;
	file->size = content.size;
	return err;
}

static struct error *load(struct input_file *file, int fd, bool regular_only)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return error_errno("%s", file->name);
	files_read_add(fd);
	if (S_ISDIR(status.st_mode))
		return error_new("%s: is a directory", file->name);
	if (regular_only && !S_ISREG(status.st_mode))
		return error_new("%s: not a regular file", file->name);
	if ((S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) && fd != STDIN_FILENO &&
	    !isatty(fd))
		return error_new("%s: is a device, not a file", file->name);
	if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(fd, 0, SEEK_CUR) == 0) {
		void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (data != MAP_FAILED) {
			file->data = data;
			file->size = (size_t)status.st_size;
			file->mapped = true;
			return NULL;
		}
	}
	// Files under /proc claim to be empty, and some of them never end.
	if (regular_only && !status.st_size) {
		file->data = xcalloc(1, 1);
		return NULL;
	}
	return read_stream(file, fd);
}

static struct error *open_and_load(struct input_file *file, const char *path, bool regular_only)
{
	bool is_stdin = !regular_only && !strcmp(path, "-");
	*file = (struct input_file){.name = xstrdup(is_stdin ? "standard input" : path)};
	int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | (regular_only ? O_NONBLOCK : 0);
	int fd = is_stdin ? STDIN_FILENO : open(path, flags);
	struct error *err = load(file, fd, regular_only);
	if (fd >= 0 && !is_stdin)
		close(fd);
	if (err)
		input_file_deinit(file);
	return err;
}

struct error *input_file_init(struct input_file *file, const char *path)
{
	return open_and_load(file, path, false);
}

struct error *input_file_init_regular(struct input_file *file, const char *path)
{
	// Opening a device can have effects of its own, so look before opening too.
	struct stat status;
	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		*file = (struct input_file){0};
		return error_new("%s: not a regular file", path);
	}
	return open_and_load(file, path, true);
}

void input_file_release(const struct input_file *file, size_t start, size_t end)
{
	size_t page_mask = ~((size_t)sysconf(_SC_PAGESIZE) - 1);
	start &= page_mask;
	end = MIN_OF(end, file->size) & page_mask;
	if (file->mapped && start < end)
		madvise((void *)(file->data + start), end - start, MADV_DONTNEED);
}

void input_file_deinit(struct input_file *file)
{
	if (file->mapped)
		munmap((void *)file->data, file->size);
	else
		free((void *)file->data);
	free(file->name);
	*file = (struct input_file){0};
}
