#include "record/batch.h"

#include "base/clock.h"
#include "model/names/mapping_path.h"
#include "record/sampler/perf_records.h"

enum {
	EARLIER_SAMPLES_PER_WAITING = 64,
	MAX_WAITING_BYTES = 1 << 20, // So much still fits in a processor's cache.
	KEPT_BUFFER_BYTES = 4 << 20,
};

#define MAX_WAIT_NS (35 * NS_PER_MS)

// Any other record may tell of a file or a process that will soon be gone.
static bool record_can_wait(const struct perf_event_header *record, const struct live_memory *live)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return live_memory_has_jitdump(live, ((const struct sample_record *)record)->pid);
	const struct mmap2_record *mapping = (const struct mmap2_record *)record;
	return record->type == PERF_RECORD_MMAP2 && mapping_is_anonymous(mapping->path) &&
	       live_memory_has_jitdump(live, mapping->pid);
}

bool batch_can_wait(struct batch *batch, const struct live_memory *live, uint64_t now_ns)
{
	if (!batch->checked_size)
		batch->first_ns = now_ns;
	// With no records, there are still the inspectors' answers to take.
	bool can_wait = batch->records.size;
	const struct perf_event_header *record;
	while ((record = records_next(&batch->records, &batch->checked_size))) {
		can_wait = can_wait && record_can_wait(record, live);
		batch->samples += record->type == PERF_RECORD_SAMPLE;
		if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
			batch->earlier_samples = 0;
	}
	return can_wait && batch->samples < batch->earlier_samples / EARLIER_SAMPLES_PER_WAITING &&
	       batch->records.size < MAX_WAITING_BYTES && now_ns - batch->first_ns < MAX_WAIT_NS;
}

void batch_clear(struct batch *batch)
{
	// A backlog of copied stacks must not set our size for the rest of the recording.
	if (batch->records.capacity > MAX_OF(KEPT_BUFFER_BYTES, 8 * batch->records.size))
		buffer_deinit(&batch->records);
	buffer_truncate(&batch->records, 0);
	*batch = (struct batch){batch->records,
	                        .earlier_samples = batch->earlier_samples + batch->samples};
}
