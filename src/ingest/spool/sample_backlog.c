#include "ingest/spool/sample_backlog.h"

#include "base/clock.h"
#include "formats/perf/samples.h"
#include "ingest/address/range_index.h"

enum {
	SAMPLES_PER_TURN = 1024
};

// The recorder reads a sampled page again within a second, and that often settles the matter.
#define RETRY_NS (2 * NS_PER_SECOND)

// Holds a record back, as part of the last run if nothing was resolved in between.
static void hold(struct sample_backlog *backlog, struct held_run run, bool is_retry, bool follows)
{
	if (is_retry && follows)
		vec_last(&backlog->last)->end = run.end;
	else if (is_retry)
		vec_push(&backlog->last, run);
	else if (follows)
		vec_last(&backlog->waiting)->end = run.end;
	else
		vec_push(&backlog->waiting, run);
}

// Returns how many samples it tried, and moves run->start past them.
static size_t try_run(struct sample_backlog *backlog, struct perf_samples *samples,
                      struct ingest *ingest, struct held_run *run, uint64_t watermark_ns)
{
	bool is_retry = run->retry_ns, was_held = false;
	size_t tried = 0;
	perf_samples_seek(samples, run->start, run->end);
	for (struct sample_event sample; tried < SAMPLES_PER_TURN; tried++) {
		bool has_sample = perf_samples_next(samples, &sample);
		if (has_sample && sample.time_ns >= watermark_ns)
			break;
		struct held_run own = {run->start, perf_samples_position(samples),
		                       watermark_ns + RETRY_NS};
		run->start = has_sample ? own.end : run->end;
		if (!has_sample)
			break;
		bool is_held = !ingest_try_sample(ingest, &sample);
		if (is_held)
			hold(backlog, own, is_retry, was_held);
		was_held = is_held;
	}
	return tried;
}

bool sample_backlog_work(struct sample_backlog *backlog, struct perf_data *data,
                         struct ingest *ingest, uint64_t watermark_ns)
{
	AUTO_PERF_SAMPLES struct perf_samples *samples = perf_samples_create(data);
	size_t tried = 0;
	while (tried < SAMPLES_PER_TURN && backlog->retried < backlog->waiting.count &&
	       backlog->waiting.items[backlog->retried].retry_ns <= watermark_ns) {
		struct held_run *run = &backlog->waiting.items[backlog->retried];
		tried += try_run(backlog, samples, ingest, run, END_OF_TIME);
		backlog->retried += run->start == run->end;
	}
	if (backlog->retried > backlog->waiting.count / 2) {
		backlog->waiting.count -= backlog->retried;
		memmove(backlog->waiting.items, backlog->waiting.items + backlog->retried,
		        backlog->waiting.count * sizeof(struct held_run));
		backlog->retried = 0;
	}
	if (tried)
		return true;
	struct held_run fresh = {backlog->next, data->structure_end};
	tried = try_run(backlog, samples, ingest, &fresh, watermark_ns);
	backlog->next = fresh.start;
	return tried;
}

void sample_backlog_drain(struct sample_backlog *backlog, struct perf_data *data)
{
	AUTO_PERF_SAMPLES struct perf_samples *samples = perf_samples_create(data);
	for (size_t i = backlog->retried; i < backlog->waiting.count; i++)
		vec_push(&backlog->last, backlog->waiting.items[i]);
	vec_push(&backlog->last, (struct held_run){backlog->next, data->structure_end});
	vec_each(run, &backlog->last) {
		perf_samples_seek(samples, run->start, run->end);
		perf_samples_emit(samples);
	}
	sample_backlog_deinit(backlog);
	*backlog = (struct sample_backlog){.next = data->structure_end};
}

void sample_backlog_deinit(struct sample_backlog *backlog)
{
	vec_deinit(&backlog->waiting);
	vec_deinit(&backlog->last);
}
