// Every sample in arrival order, compressed in blocks to about four bytes each.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/vec.h"
#include "base/error.h"

struct sample {
	uint64_t time_ns; // 0 if the input has no times.
	uint64_t period; // How many events the sample stands for; nanoseconds for a clock.
	uint32_t frame; // The leaf of its stack.
	uint32_t thread, event;
};

// The sample's weight is its period, capped so that sums cannot overflow. No real period comes near
// the cap.
static inline int64_t sample_weight(const struct sample *sample)
{
	const uint64_t limit = 1ULL << 40;
	return !sample->period ? 1 : (int64_t)(sample->period < limit ? sample->period : limit);
}

enum {
	SAMPLES_PER_BLOCK = 1 << 15
};

// One checksummed zstd frame. Per sample, five varints: the zigzag differences of time and period
// from the sample before (0 at the start), then frame, thread and event.
struct sample_block {
	void *data; // NULL once the block has moved to the file.
	uint64_t spill_offset;
	uint32_t size, sample_count;
};

// A zeroed log is empty.
struct sample_log {
	VEC(struct sample_block) blocks;
	struct buffer pending;
	uint32_t pending_count;
	struct sample previous;
	bool spills;
	int spill_fd;
	uint64_t spill_size;
};

// Keeps later blocks in that file, which it takes over, so that memory does not grow with samples.
// A block that cannot be written there stays in memory.
void sample_log_spill_to(struct sample_log *log, int fd);
void sample_log_append(struct sample_log *log, const struct sample *sample);
void sample_log_flush(struct sample_log *log);
// Replaces the buffer's content with a block's compressed bytes.
MUST_CHECK struct error *sample_log_block(const struct sample_log *log, size_t index,
                                          struct buffer *out);
void sample_log_deinit(struct sample_log *log);

// `out` has room for SAMPLES_PER_BLOCK. Ids are not checked against any table.
MUST_CHECK struct error *sample_block_decode(const void *data, size_t size, struct sample *out,
                                             size_t *count);
