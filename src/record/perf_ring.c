#include "record/perf_ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

bool perf_ring_init(struct perf_ring *ring, int fd, size_t size)
{
	size_t page = (size_t)getpagesize();
	for (size = MAX_OF(size, page); size >= page; size /= 2) {
		void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (memory != MAP_FAILED) {
			*ring = (struct perf_ring){memory, page + size, fd};
			return true;
		}
	}
	return false;
}

void perf_ring_read(struct perf_ring *ring, struct buffer *out)
{
	struct perf_event_mmap_page *control = ring->control;
	if (!control)
		return;
	uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	size_t size = head - control->data_tail;
	if (!size)
		return;
	const char *data = (const char *)control + control->data_offset;
	size_t start = control->data_tail % control->data_size;
	size_t before_wrap = MIN_OF(size, control->data_size - start);
	buffer_append(out, data + start, before_wrap);
	buffer_append(out, data, size - before_wrap);
	__atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

void perf_ring_deinit(struct perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, ring->mapped_size);
	*ring = (struct perf_ring){0};
}
