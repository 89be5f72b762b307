// Empties the kernel's rings into memory. A sample takes the room of a full stack copy in its ring,
// however shallow the stack, so with -g a ring lasts only some tens of milliseconds. A thread of
// its own then empties the rings, whatever else the recorder is doing.
#pragma once

#include "base/background.h"
#include "base/containers/map.h"
#include "record/sampler/perf_ring.h"

struct perf_drain {
	struct perf_rings *rings; // Borrowed.
	const struct perf_event_attr *attr; // Of the samples. Borrowed.
	int ready_fd; // Readable when a ring is filling up.
	int stop_fd;
	bool has_ids;
	struct background thread;
	pthread_t owner;
	pthread_mutex_t lock;
	struct buffer taken, scratch, without_id; // Under the lock, as is reading the rings.
	// With several events, the kernel adds an id to each record. This gives the event's index
	// for an id, and is under the lock too.
	struct id_map event_by_id;
};

// The rings must be mapped. The drain must not move afterwards.
void perf_drain_init(struct perf_drain *drain, struct perf_rings *rings,
                     const struct perf_event_attr *attr, bool has_ids, bool wants_thread);
// For each descriptor that samples, if there are several events. False leaves errno set.
bool perf_drain_add_event(struct perf_drain *drain, int fd, uint32_t index);
// Appends every record so far. Samples lose the unused part of their stack copy.
void perf_drain_read(struct perf_drain *drain, struct buffer *out);
// Accepts a zeroed struct.
void perf_drain_deinit(struct perf_drain *drain);
