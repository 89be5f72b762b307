// The ring buffers through which the kernel delivers records: one for each CPU, all of one size.
// They count as locked memory, of which an ordinary user has little.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/vec.h"
#include "base/error.h"

#include <linux/perf_event.h>
#include <sys/types.h>

struct perf_ring {
	int cpu;
	int fd; // Readable when the ring is a quarter full.
	struct perf_event_mmap_page *control; // NULL until mapped.
	size_t mapped_size;
};

struct perf_rings {
	struct perf_ring *items;
	size_t count, capacity;
};

// Adds an unmapped ring for each CPU in a list such as "0-3,8".
void perf_rings_add_cpus(struct perf_rings *rings, const char *list);
void perf_rings_add_online_cpus(struct perf_rings *rings);
// Gives each ring `size` bytes, a power of two, or the most that the limit on locked memory allows.
// With `leaves_half`, as much again stays free.
MUST_CHECK struct error *perf_rings_map(struct perf_rings *rings, size_t size, bool leaves_half);
void perf_rings_deinit(struct perf_rings *rings);

// Opens an event, which must use CLOCK_MONOTONIC, on a thread and the ring's CPU. Its records go to
// the ring. Returns its descriptor, or -1 with errno set.
int perf_ring_open_event(const struct perf_ring *ring, struct perf_event_attr *attr, pid_t tid);
// Appends the waiting records and frees their room.
void perf_ring_read(struct perf_ring *ring, struct buffer *out);
// The same, one record at a time. One that wraps around the ring's end is put together in
// `scratch`.
void perf_ring_each(struct perf_ring *ring, struct buffer *scratch,
                    void (*visit)(const struct perf_event_header *, void *), void *context);
