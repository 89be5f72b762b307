// The ring buffer through which the kernel delivers an event's records.
#pragma once

#include "base/buffer.h"

struct perf_ring {
	struct perf_event_mmap_page *control; // NULL until mapped.
	size_t mapped_size;
	int fd; // Borrowed.
};

// Takes less than `size`, a power of two, if locked memory is short. False leaves errno set.
MUST_CHECK bool perf_ring_init(struct perf_ring *ring, int fd, size_t size);
// Appends the waiting records and frees their room.
void perf_ring_read(struct perf_ring *ring, struct buffer *out);
void perf_ring_deinit(struct perf_ring *ring);
