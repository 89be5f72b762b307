#include "base/file/input_file.h"

#include "base/alloc.h"
#include "base/file/files_read.h"
#include "base/file/input_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	READ_SIZE = 1 << 18,
	CHECKED_HEAD = 1 << 20,
	RELEASE_STEP = 2 << 20,
	CHECK_STEP = 16 << 20,
};

struct error *input_check_size(const char *name, uint64_t size, const char *kind, size_t max_mib)
{
	if (size <= (uint64_t)max_mib << 20)
		return NULL;
	bool in_gib = max_mib >= 1024;
	return error_new("%s: is larger than %zu %s, the limit for a %s", name,
	                 in_gib ? max_mib >> 10 : max_mib, in_gib ? "GiB" : "MiB", kind);
}

struct error *input_check_lines(const struct input_file *file, const char *kind, size_t max_lines)
{
	if (file->size <= max_lines)
		return NULL;
	for (size_t lines = 0, at = 0; at < file->size; lines++) {
		if (lines == max_lines)
			return error_new("%s: has more than %zu lines, the limit for a %s",
			                 file->name, max_lines, kind);
		const uint8_t *newline = memchr(file->data + at, '\n', file->size - at);
		size_t next = newline ? (size_t)(newline + 1 - file->data) : file->size;
		if (next / RELEASE_STEP != at / RELEASE_STEP)
			input_file_release(file, at - at % RELEASE_STEP, next);
		at = next;
	}
	return NULL;
}

struct error *input_check_growth(const struct input_file *file, const struct buffer *content,
                                 size_t before, input_check *check)
{
	if (!check || content->size / CHECK_STEP == before / CHECK_STEP)
		return NULL;
	return check(&(struct input_file){file->name, (const uint8_t *)content->data, CHECKED_HEAD},
	             content->size);
}

static struct error *check_file(const struct input_file *file, int fd, uint64_t size,
                                input_check *check)
{
	if (!check || size < CHECK_STEP)
		return NULL;
	AUTO_FREE uint8_t *head = xmalloc(CHECKED_HEAD);
	ssize_t got = pread(fd, head, CHECKED_HEAD, 0);
	return got < 0 ? error_errno("%s", file->name)
	               : check(&(struct input_file){file->name, head, (size_t)got}, size);
}

static struct error *read_stream(struct input_file *file, int fd, input_check *check)
{
	struct buffer content = {0};
	struct error *err = NULL;
	for (ssize_t got = 1; got && !err;) {
		size_t before = content.size;
		got = read(fd, buffer_extend(&content, READ_SIZE), READ_SIZE);
		if (got < 0 && errno != EINTR)
			err = error_errno("%s", file->name);
		buffer_truncate(&content, before + (got > 0 ? (size_t)got : 0));
		err = err ?: input_check_growth(file, &content, before, check);
		if (!err && content.size > (size_t)MAX_STREAM_MIB << 20)
			err = error_new("%s: more than %d GiB from a pipe; save it to a file first",
			                file->name, MAX_STREAM_MIB >> 10);
	}
	file->data = (const uint8_t *)content.data;
	file->size = content.size;
	return err;
}

static struct error *load(struct input_file *file, int fd, bool regular_only, input_check *check)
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
		TRY(check_file(file, fd, (uint64_t)status.st_size, check));
		void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (data != MAP_FAILED) {
			file->data = data;
			file->size = (size_t)status.st_size;
			file->mapped = true;
			return NULL;
		}
		if (errno == ENOMEM)
			return error_new("%s: its %zu MiB do not fit in the address space; raise "
			                 "'ulimit -v'",
			                 file->name, (size_t)status.st_size >> 20);
	}
	// Files under /proc claim to be empty, and some of them never end.
	if (regular_only && !status.st_size) {
		file->data = xcalloc(1, 1);
		return NULL;
	}
	return read_stream(file, fd, check);
}

static struct error *open_and_load(struct input_file *file, const char *path, bool regular_only,
                                   input_check *check)
{
	bool is_stdin = !regular_only && !strcmp(path, "-");
	*file = (struct input_file){.name = xstrdup(is_stdin ? "standard input" : path)};
	int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | (regular_only ? O_NONBLOCK : 0);
	int fd = is_stdin ? STDIN_FILENO : open(path, flags);
	struct error *err = load(file, fd, regular_only, check);
	if (fd >= 0 && !is_stdin)
		close(fd);
	if (err)
		input_file_deinit(file);
	return err;
}

struct error *input_file_init(struct input_file *file, const char *path)
{
	return open_and_load(file, path, false, NULL);
}

struct error *input_file_init_checked(struct input_file *file, const char *path, input_check *check)
{
	return open_and_load(file, path, false, check);
}

struct error *input_file_init_regular(struct input_file *file, const char *path)
{
	// Opening a device can have effects of its own, so look before opening too.
	struct stat status;
	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		*file = (struct input_file){0};
		return error_new("%s: not a regular file", path);
	}
	return open_and_load(file, path, true, NULL);
}

struct error *input_file_init_within(struct input_file *file, const char *path, const char *kind,
                                     size_t max_mib)
{
	*file = (struct input_file){0};
	struct stat status;
	if (!stat(path, &status))
		TRY(input_check_size(path, (uint64_t)status.st_size, kind, max_mib));
	return input_file_init_regular(file, path);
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
