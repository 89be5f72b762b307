#include "record/process/proc.h"

#include "base/clock.h"
#include "base/containers/map.h"
#include "base/text.h"
#include "model/names/mapping_path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define FORMAT_PATH(path, format) \
	char path[PATH_MAX]; \
	va_list arguments; \
	va_start(arguments, format); \
	vsnprintf(path, sizeof(path), format, arguments); \
	va_end(arguments)

bool pid_list_has(const struct pid_list *list, pid_t pid)
{
	vec_each(item, list)
		if (*item == pid)
			return true;
	return false;
}

bool pid_list_remove(struct pid_list *list, pid_t pid)
{
	vec_each(item, list) {
		if (*item == pid) {
			*item = list->items[--list->count];
			return true;
		}
	}
	return false;
}

// Turns /proc/PID/NAME into /proc/TID/NAME. False unless the main thread has left another behind.
static bool redirect_to_live_thread(char path[PATH_MAX])
{
	if (!starts_with(path, "/proc/"))
		return false;
	char *name;
	pid_t pid = (pid_t)strtol(path + strlen("/proc/"), &name, 10);
	pid_t tid = pid > 0 && !starts_with(name, "/task/") ? proc_live_thread(pid) : pid;
	if (tid == pid)
		return false;
	AUTO_FREE char *rest = xstrdup(name);
	snprintf(path, PATH_MAX, "/proc/%d%s", tid, rest);
	return true;
}

static bool read_whole(struct buffer *out, const char *path)
{
	buffer_truncate(out, 0);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	char block[4096];
	ssize_t size;
	while ((size = read(fd, block, sizeof(block))) > 0)
		buffer_append(out, block, (size_t)size);
	close(fd);
	return size == 0;
}

bool proc_read(struct buffer *out, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	bool was_read = read_whole(out, path);
	return !out->size && redirect_to_live_thread(path) ? read_whole(out, path) : was_read;
}

bool proc_read_number(int64_t *out, const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	AUTO_BUFFER struct buffer text = {0};
	if (!proc_read(&text, "%s", path) || !text.size)
		return false;
	*out = strtoll(text.data, NULL, 10);
	return true;
}

char *proc_read_link(const char *path_format, ...)
{
	FORMAT_PATH(path, path_format);
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));
	if (length < 0 && redirect_to_live_thread(path))
		length = readlink(path, target, sizeof(target));
	return length > 0 ? xstrndup(target, (size_t)length) : NULL;
}

bool proc_task_stat(pid_t pid, pid_t tid, struct task_stat *out)
{
	// Numbered as in proc(5).
	enum {
		PARENT = 4,
		KERNEL_TIME = 15,
		START_TIME = 22,
		START_CODE = 26,
		END_CODE,
		START_STACK
	};
	AUTO_BUFFER struct buffer text = {0};
	if (!proc_read(&text, "/proc/%d/task/%d/stat", pid, tid) || !text.size)
		return false;
	char *name = strchr(text.data, '('), *next = strrchr(text.data, ')');
	if (!name || !next || strlen(next) < 4)
		return false;
	*out = (struct task_stat){.state = next[2]};
	snprintf(out->name, sizeof(out->name), "%.*s", (int)(next - name - 1), name + 1);
	next += 3;
	uint64_t fields[START_STACK + 1];
	for (int i = PARENT; i <= START_STACK; i++)
		fields[i] = strtoull(next, &next, 10);
	out->parent = (pid_t)fields[PARENT];
	out->kernel_ns = fields[KERNEL_TIME] * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	out->start_ticks = fields[START_TIME];
	if (fields[START_STACK] && fields[END_CODE])
		out->image = hash_bytes(&fields[START_CODE], 3 * sizeof(fields[0]));
	return true;
}

bool proc_is_alive(pid_t pid, uint64_t start_ticks)
{
	struct task_stat stat;
	if (!proc_task_stat(pid, pid, &stat) || (start_ticks && stat.start_ticks != start_ticks))
		return false;
	if (stat.state != 'Z' && stat.state != 'X')
		return true;
	// The first thread can end before the others.
	AUTO_VEC struct pid_list threads = {0};
	proc_threads(pid, &threads);
	return threads.count > 1;
}

// A thread that is ending gives up its memory well before it becomes a zombie.
static bool has_memory(pid_t pid, pid_t tid)
{
	AUTO_BUFFER struct buffer text = {0};
	return proc_read(&text, "/proc/%d/task/%d/statm", pid, tid) && text.size &&
	       text.data[0] != '0';
}

pid_t proc_live_thread(pid_t pid)
{
	if (has_memory(pid, pid))
		return pid;
	AUTO_VEC struct pid_list threads = {0};
	proc_threads(pid, &threads);
	vec_each(tid, &threads)
		if (has_memory(pid, *tid))
			return *tid;
	return pid;
}

static int64_t last_number_of_line(const char *text, const char *label, int64_t fallback)
{
	const char *line = strstr(text, label);
	if (!line)
		return fallback;
	const char *end = strchrnul(line + 1, '\n');
	const char *tab = memrchr(line, '\t', (size_t)(end - line));
	return tab ? strtoll(tab, NULL, 10) : fallback;
}

double proc_thread_cpu_ns(pid_t tid)
{
	AUTO_BUFFER struct buffer text = {0};
	if (!proc_read(&text, "/proc/%d/task/%d/schedstat", tid, tid) || !text.size)
		return NAN;
	return (double)strtoull(text.data, NULL, 10);
}

bool proc_identity(pid_t pid, struct process_identity *out)
{
	AUTO_BUFFER struct buffer text = {0};
	if (!proc_read(&text, "/proc/%d/status", pid) || !text.size)
		return false;
	out->pid = (pid_t)last_number_of_line(text.data, "\nTgid:", pid);
	out->inner_pid = (pid_t)last_number_of_line(text.data, "\nNStgid:", out->pid);
	out->uid = (uid_t)last_number_of_line(text.data, "\nUid:", geteuid());
	return true;
}

static void list_numbered_entries(const char *path, struct pid_list *out)
{
	DIR *directory = opendir(path);
	if (!directory)
		return;
	for (struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
			vec_push(out, (pid_t)strtol(entry->d_name, NULL, 10));
	closedir(directory);
}

void proc_threads(pid_t pid, struct pid_list *out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
	list_numbered_entries(path, out);
}

// For kernels built without the `children` files.
static void search_for_children(pid_t pid, struct pid_list *out)
{
	AUTO_VEC struct pid_list all = {0};
	list_numbered_entries("/proc", &all);
	vec_each(other, &all) {
		struct task_stat stat;
		if (proc_task_stat(*other, *other, &stat) && stat.parent == pid)
			vec_push(out, *other);
	}
}

void proc_thread_children(pid_t pid, pid_t tid, struct pid_list *out)
{
	AUTO_BUFFER struct buffer text = {0};
	if (!proc_read(&text, "/proc/%d/task/%d/children", pid, tid)) {
		if (pid == tid && access("/proc/thread-self/children", F_OK))
			search_for_children(pid, out);
		return;
	}
	long child;
	for (char *next = text.data; next && (child = strtol(next, &next, 10)) > 0;)
		vec_push(out, (pid_t)child);
}

void proc_family(pid_t pid, struct pid_list *out)
{
	AUTO_VEC struct pid_list queue = {0};
	vec_push(&queue, pid);
	for (size_t i = 0; i < queue.count; i++) {
		pid_t member = queue.items[i];
		if (member == getpid())
			continue;
		vec_push(out, member);
		AUTO_VEC struct pid_list threads = {0};
		proc_threads(member, &threads);
		vec_each(tid, &threads)
			proc_thread_children(member, *tid, &queue);
	}
}

// "START-END rwxp OFFSET MAJOR:MINOR INODE PATH".
bool proc_parse_mapping(char *line, struct proc_mapping *out)
{
	const char *permissions = strchr(line, ' ');
	if (!permissions || strlen(permissions) < 20)
		return false;
	out->is_executable = permissions[3] == 'x';
	out->start = strtoull(line, &line, 16);
	out->end = strtoull(line + 1, &line, 16);
	out->file_offset = strtoull(line + strlen(" rwxp"), &line, 16);
	out->major = (uint32_t)strtoul(line, &line, 16);
	out->minor = (uint32_t)strtoul(line + 1, &line, 16);
	out->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	out->path = *line && !starts_with(line, "[anon:") ? line : "//anon";
	return true;
}

bool proc_each_mapping(pid_t pid, void (*visit)(const struct proc_mapping *, void *), void *context)
{
	AUTO_BUFFER struct buffer text = {0};
	if (!proc_read(&text, "/proc/%d/maps", pid))
		return false;
	char *rest = text.data;
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct proc_mapping mapping;
		if (proc_parse_mapping(line, &mapping) && mapping.is_executable)
			visit(&mapping, context);
	}
	return true;
}

uint64_t proc_file_base(pid_t pid, uint64_t address, const char *path)
{
	AUTO_BUFFER struct buffer text = {0};
	proc_read(&text, "/proc/%d/maps", pid);
	struct proc_mapping mapping, first = {0};
	char *rest = text.data;
	for (char *line; (line = strsep(&rest, "\n"));) {
		if (!proc_parse_mapping(line, &mapping) || !mapping_is_of(mapping.path, path))
			continue;
		// With lld, every segment of a small file can begin in its first page.
		if (!mapping.file_offset &&
		    (mapping.inode != first.inode || mapping.start != first.end))
			first = mapping;
		first.end = mapping.end;
		if (address >= mapping.start && address < mapping.end)
			return mapping.inode == first.inode ? first.start : 0;
	}
	return 0;
}

int proc_open_path(pid_t pid, const char *path)
{
	const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
	AUTO_FREE char *root = xasprintf("/proc/%d/root", proc_live_thread(pid));
	AUTO_FREE char *inside = xasprintf("%s%s", root, path);
	int fd = open(inside, flags);
	if (fd >= 0)
		return fd;
	// Under chroot, /proc/PID/maps gives paths as we see them.
	AUTO_FREE char *root_path = proc_read_link("%s", root);
	return same_text(root_path, "/") ? -1 : open(path, flags);
}

int proc_find_descriptor(pid_t pid, const char *path)
{
	AUTO_FREE char *directory = xasprintf("/proc/%d/fd", proc_live_thread(pid));
	AUTO_VEC struct pid_list descriptors = {0};
	list_numbered_entries(directory, &descriptors);
	int best = -1;
	off_t best_size = -1;
	vec_each(fd, &descriptors) {
		AUTO_FREE char *link = xasprintf("%s/%d", directory, *fd);
		AUTO_FREE char *target = proc_read_link("%s", link);
		struct stat status;
		if (mapping_is_of(target, path) && !stat(link, &status) &&
		    status.st_size > best_size) {
			best = *fd;
			best_size = status.st_size;
		}
	}
	return best;
}

int proc_open_descriptor(pid_t pid, const char *path)
{
	AUTO_FREE char *link =
		xasprintf("/proc/%d/fd/%d", proc_live_thread(pid), proc_find_descriptor(pid, path));
	return open(link, O_PATH | O_CLOEXEC);
}

size_t proc_read_memory(pid_t pid, uint64_t address, void *out, size_t size)
{
	struct iovec local = {out, size};
	struct iovec remote = {(void *)(uintptr_t)address,
	                       size}; // NOLINT(performance-no-int-to-ptr)
	ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);
	if (got < 0 && errno == ESRCH)
		got = process_vm_readv(proc_live_thread(pid), &local, 1, &remote, 1, 0);
	return got > 0 ? (size_t)got : 0;
}
