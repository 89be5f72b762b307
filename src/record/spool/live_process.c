#include "record/spool/live_process.h"

#include "record/process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

// The number of ranges that end at or below the address.
static size_t ranges_below(const struct live_process *process, uint64_t address)
{
	const struct code_range *ranges = process->ranges.items;
	size_t low = 0, left = process->ranges.count;
	// Written to need no branch, since call targets defeat prediction.
	for (; left > 1; left -= left / 2)
		low += ranges[low + left / 2].end <= address ? left / 2 : 0;
	return low + (left && ranges[low].end <= address);
}

void live_process_map(struct live_process *process, struct code_range range)
{
	if (range.end <= range.start)
		return;
	size_t count = process->ranges.count;
	vec_reserve(&process->ranges, count + 2);
	struct code_range *ranges = process->ranges.items;
	size_t first = ranges_below(process, range.start), last = first;
	while (last < count && ranges[last].start < range.end)
		last++;

	struct code_range pieces[3];
	size_t used = 0;
	if (first < last && ranges[first].start < range.start)
		pieces[used++] =
			(struct code_range){ranges[first].start, range.start, ranges[first].kind};
	pieces[used++] = range;
	if (first < last && ranges[last - 1].end > range.end)
		pieces[used++] =
			(struct code_range){range.end, ranges[last - 1].end, ranges[last - 1].kind};
	memmove(ranges + first + used, ranges + last, (count - last) * sizeof(*ranges));
	memcpy(ranges + first, pieces, used * sizeof(*ranges));
	process->ranges.count = count - (last - first) + used;
}

enum code_kind live_process_kind(const struct live_process *process, uint64_t address)
{
	size_t at = ranges_below(process, address);
	return at < process->ranges.count && process->ranges.items[at].start <= address
	               ? process->ranges.items[at].kind
	               : CODE_UNMAPPED;
}

struct live_page *live_process_page(struct live_process *process, uint64_t address)
{
	uint32_t *slot = id_map_slot(&process->page_by_address, address / MEMORY_PAGE);
	if (*slot == NO_ID) {
		*slot = (uint32_t)process->pages.count;
		struct live_page *page = xcalloc(1, sizeof(*page));
		page->address = address - address % MEMORY_PAGE;
		vec_push(&process->pages, page);
	}
	return process->pages.items[*slot];
}

struct live_page *live_process_known_page(const struct live_process *process, uint64_t address)
{
	uint32_t id = id_map_get(&process->page_by_address, address / MEMORY_PAGE);
	return id != NO_ID && process->pages.items[id]->bytes ? process->pages.items[id] : NULL;
}

static bool read_through_proc(uint32_t tid, uint64_t address, void *out, size_t size)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%u/mem", tid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool is_whole = pread(fd, out, size, (off_t)address) == (ssize_t)size;
	close(fd);
	errno = 0;
	return is_whole;
}

static bool read_through(struct live_process *process, uint32_t tid, uint64_t address, void *out,
                         size_t size)
{
	struct iovec local = {out, size}, remote = {(void *)(uintptr_t)address, size};
	ssize_t got = process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0);
	if (got >= 0)
		return got == (ssize_t)size;
	// Some containers filter that call out, and it can't read code that is execute-only.
	bool is_code = live_process_kind(process, address) != CODE_UNMAPPED;
	return (errno == EPERM || errno == ENOSYS || (errno == EFAULT && is_code)) &&
	       read_through_proc(tid, address, out, size);
}

bool live_process_read(struct live_process *process, uint64_t address, void *out, size_t size)
{
	if (process->denied_errno)
		return false;
	errno = 0;
	if (read_through(process, process->reader, address, out, size))
		return true;
	if (errno == ESRCH) {
		process->reader = (uint32_t)proc_live_thread((pid_t)process->pid);
		if (read_through(process, process->reader, address, out, size))
			return true;
	}
	// A process that has just ended refuses too, but has no thread left to answer.
	int cause = errno;
	struct iovec local = {out, 1}, remote = {(void *)(uintptr_t)address, 1};
	if ((cause == EACCES || cause == EPERM) &&
	    process_vm_readv((pid_t)process->reader, &local, 1, &remote, 1, 0) < 0 &&
	    errno != ESRCH && errno != EFAULT)
		process->denied_errno = cause;
	return false;
}

void live_process_forget_pages(struct live_process *process)
{
	vec_each(page, &process->pages) {
		free((*page)->bytes);
		vec_deinit(&(*page)->detours);
		free(*page);
	}
	vec_deinit(&process->pages);
	id_map_deinit(&process->page_by_address);
	process->first_scan_ns = process->last_scan_ns = 0;
}

void live_process_deinit(struct live_process *process)
{
	live_process_forget_pages(process);
	vec_deinit(&process->ranges);
}
