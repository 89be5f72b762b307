// Time per execution. Counting slows the code that it counts, so the rate at which the code really
// runs is taken from one cold block alone, and what its few hits cost is subtracted.
#include "base/clock.h"
#include "record/counter_parts.h"
#include "record/proc.h"

enum {
	LEAST_HITS = 16,
	LEAST_INSTRUCTIONS_PER_HIT = 10000,
	MAX_INTERVALS = 4096,
};

#define TIMING_NS (250 * NS_PER_MS)
// Of the time measured. The cost of a hit is itself only known roughly.
#define MAX_OVERHEAD 0.25

// The coldest block that ran more than once, if enough happens between its executions.
static uint32_t choose_block(const struct flow_graph *graph, const struct execution_counts *counts,
                             size_t *index)
{
	double instructions = 0;
	const struct block_count *coldest = NULL;
	uint32_t chosen = NO_ID;
	for (uint32_t id = 0, i = 0; id < graph->block_count; id++) {
		if (graph->blocks[id].is_padding)
			continue;
		const struct block_count *block = &counts->blocks[i++];
		instructions += (double)MAX_OF(block->count, 0) * graph->blocks[id].count;
		if (block->count >= 2 && block->error <= (double)block->count / 20 &&
		    (!coldest || block->count < coldest->count)) {
			coldest = block;
			chosen = id;
			*index = i - 1;
		}
	}
	return coldest && instructions >= (double)coldest->count * LEAST_INSTRUCTIONS_PER_HIT
	               ? chosen
	               : NO_ID;
}

static int compare_intervals(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Most hits follow another after a few instructions, so the usual time between two is their cost.
static double hit_cost_ns(const struct hit_log *log)
{
	AUTO_FREE uint64_t *last_ns = xcalloc(log->thread_count, sizeof(*last_ns));
	AUTO_VEC VEC(uint64_t) intervals = {0};
	size_t stride = log->hits.count / MAX_INTERVALS + 1;
	for (size_t i = 0; i < log->hits.count; i++) {
		const struct probe_hit *hit = &log->hits.items[i];
		if (last_ns[hit->thread] && i % stride == 0)
			vec_push(&intervals, hit->time_ns - last_ns[hit->thread]);
		last_ns[hit->thread] = hit->time_ns;
	}
	vec_sort(&intervals, compare_intervals);
	return intervals.count ? (double)intervals.items[intervals.count / 2] : NAN;
}

void counter_time(struct counter *counter, struct execution_counts *counts)
{
	size_t index = 0;
	uint32_t block = choose_block(&counter->code->graph, counts, &index);
	const struct count_options *counting = counter->options;
	if (block == NO_ID || !(counting->cpu_share > 0) ||
	    (counter->end != WINDOW_BUDGET_SPENT && counter->end != WINDOW_TIME_UP))
		return;
	double cost_ns = hit_cost_ns(&counter->log);
	struct count_options timing = {.budget = MAX_OF(counting->budget / 10, LEAST_HITS),
	                               .seconds = (double)TIMING_NS / NS_PER_SECOND};
	counter->options = &timing;
	counter->log.hits.count = counter->start_ns = 0;
	counter->has_ended = false;
	counter_arm(counter, (struct probe_site[]){{block}, NO_SITE, NO_SITE, NO_SITE});
	double cpu_ns = -proc_cpu_ns(counter->code->pid);
	while (counter_wait(counter, NS_PER_MS))
		continue;
	cpu_ns += proc_cpu_ns(counter->code->pid);
	counter_stop(counter);
	counter->options = counting;

	double hits = (double)counter->log.hits.count;
	counts->hits += (int64_t)hits;
	if ((counter->end != WINDOW_BUDGET_SPENT && counter->end != WINDOW_TIME_UP) ||
	    hits < LEAST_HITS || !(hits * cost_ns < MAX_OVERHEAD * cpu_ns))
		return;
	counts->ns_per_execution = (cpu_ns / hits - cost_ns) * counting->cpu_share;
	counts->timed_block = counts->blocks[index].offset;
}
