#include "record/process/stdio_tail.h"

#include "base/text.h"
#include "record/process/exports.h"
#include "record/process/proc.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_STREAMS = 1024,
	MAX_BUFFER = 4 << 20,
};

// The start of glibc's FILE, which is part of its ABI.
struct their_stream {
	uint64_t flags, read[3], write_base, write_next, write_end, buffer[2], saved[4], next;
	int32_t fd;
};

struct libc_search {
	pid_t pid;
	uint64_t list_address;
};

static void find_stream_list(const struct proc_mapping *mapping, void *context)
{
	struct libc_search *search = context;
	const char *name = path_base_name(mapping->path);
	if (search->list_address ||
	    (strcmp(name, "libc.so.6") != 0 && !starts_with(name, "libc-2.")))
		return;
	AUTO_FREE char *path =
		xasprintf("/proc/%d/root%s", proc_live_thread(search->pid), mapping->path);
	uint64_t offset = exported_symbol(path, "_IO_list_all");
	// libc's code lies at the same offset in memory as in its file.
	if (offset)
		search->list_address = mapping->start - mapping->file_offset + offset;
}

static bool read_stream(pid_t pid, uint64_t address, struct their_stream *out)
{
	return proc_read_memory(pid, address, out, sizeof(*out)) == sizeof(*out);
}

void stdio_tail_find(struct stdio_tail *tail, pid_t pid, int their_fd)
{
	struct libc_search search = {.pid = pid};
	proc_each_mapping(pid, find_stream_list, &search);
	uint64_t address = 0;
	proc_read_memory(pid, search.list_address, &address, sizeof(address));
	struct their_stream stream;
	for (int i = 0; i < MAX_STREAMS && address && read_stream(pid, address, &stream); i++) {
		if (stream.fd == their_fd) {
			*tail = (struct stdio_tail){
				.pid = pid, .their_fd = their_fd, .stream = address};
			return;
		}
		address = stream.next;
	}
}

// True in the middle of a flush, when the bytes are written but the buffer is not yet emptied.
static bool ends_file(int fd, uint64_t file_size, const struct buffer *bytes)
{
	AUTO_FREE char *end = xmalloc(bytes->size);
	return file_size >= bytes->size &&
	       pread(fd, end, bytes->size, (off_t)(file_size - bytes->size)) ==
	               (ssize_t)bytes->size &&
	       !memcmp(end, bytes->data, bytes->size);
}

void stdio_tail_update(struct stdio_tail *tail, int fd)
{
	struct stat before, after;
	struct their_stream stream, again;
	if (!tail->stream || fstat(fd, &before) || !read_stream(tail->pid, tail->stream, &stream) ||
	    stream.fd != tail->their_fd)
		return;
	uint64_t size = stream.write_next - stream.write_base, offset = (uint64_t)before.st_size;
	if (!size || size > MAX_BUFFER || (offset == tail->offset && size == tail->bytes.size))
		return;
	AUTO_BUFFER struct buffer bytes = {0};
	if (proc_read_memory(tail->pid, stream.write_base, buffer_extend(&bytes, size), size) !=
	            size ||
	    !read_stream(tail->pid, tail->stream, &again) || again.write_next < stream.write_next ||
	    fstat(fd, &after) || after.st_size != before.st_size || ends_file(fd, offset, &bytes))
		return;
	struct buffer previous = tail->bytes;
	tail->bytes = bytes;
	tail->offset = offset;
	bytes = previous;
}

void stdio_tail_deinit(struct stdio_tail *tail)
{
	buffer_deinit(&tail->bytes);
	*tail = (struct stdio_tail){0};
}
