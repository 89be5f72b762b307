// Acts on the sampler's records while the processes they speak of still live: reads their code,
// opens their files, and tells the runtime adapters.
#pragma once

#include "record/adapter/adapter.h"
#include "record/inspect/inspections.h"
#include "record/spool/mapped_files.h"
#include "record/stacks/unwinding.h"

struct tracker {
	struct spool_writer *spool;
	struct process_table processes;
	struct jit_copies jit_copies;
	struct mapped_files mapped_files;
	struct runtimes runtimes;
	struct live_memory *live;
	struct inspections inspections;
	struct unwinding *unwinding; // Writes the records to the spool.
	int64_t samples, lost;
	uint64_t next_poll_ns, poll_count;
	uint64_t newest_image_ns; // The latest fork or exec.
};

// The tracker must not move afterwards.
void tracker_init(struct tracker *tracker, const struct record_options *options,
                  struct spool_writer *spool);
// Call it once, before any records. `attr` describes the samples.
void tracker_expect(struct tracker *tracker, const struct perf_event_attr *attr);
// Call it every few milliseconds, even with no records.
void tracker_take(struct tracker *tracker, const struct buffer *records);
// Brings the spool up to date, for reading.
void tracker_collect(struct tracker *tracker, bool final);
// Accepts a zeroed struct.
void tracker_deinit(struct tracker *tracker);
