// Keeps track of which samples in a spool are still to be resolved.
#pragma once

#include "formats/perf/data.h"
#include "ingest/ingest.h"

// Consecutive records, by their positions in the file.
struct held_run {
	size_t start, end;
	uint64_t retry_ns; // When the watermark passes this, they are tried once more.
};

// Zero it, and set `next` to the position of the first record.
struct sample_backlog {
	size_t next;
	VEC(struct held_run) waiting; // Oldest first.
	size_t retried; // How many of those are done with.
	VEC(struct held_run) last; // Held twice, and so left for the end.
};

// Resolves a few samples from before the watermark. False if there were none left.
bool sample_backlog_work(struct sample_backlog *backlog, struct perf_data *data,
                         struct ingest *ingest, uint64_t watermark_ns);
// Gives every remaining sample to the sink.
void sample_backlog_drain(struct sample_backlog *backlog, struct perf_data *data);
void sample_backlog_deinit(struct sample_backlog *backlog);
