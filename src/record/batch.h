// Gathers the sampler's records until it is worth acting on them.
//
// Acting costs nearly as much for few samples as for many: it takes some system calls for each
// file, and one for each sampled page. It can wait where a jitdump keeps the code that a process
// may lose meanwhile. If the process then exits, the code that was first sampled in the last batch
// is neither read nor inspected. So a batch holds only a small share of the samples so far.
#pragma once

#include "base/containers/buffer.h"
#include "record/spool/live_memory.h"

// A zeroed batch is empty.
struct batch {
	struct buffer records;
	size_t checked_size; // Of the records that batch_can_wait has seen.
	uint64_t samples; // Among those.
	uint64_t first_ns; // When it saw the first.
	uint64_t earlier_samples; // In the batches since a process last started a program.
};

// Call it each time that records may have been appended.
bool batch_can_wait(struct batch *batch, const struct live_memory *live, uint64_t now_ns);
// Call it once the records have been acted on.
void batch_clear(struct batch *batch);
