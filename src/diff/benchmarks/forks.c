// Judges each benchmark with its forks as the unit. The iterations of one process share its
// compiled code and its memory layout, so they are not independent.
#include "base/text.h"
#include "diff/benchmarks/steps.h"
#include "model/benchmark/cost.h"

// The time on the CPU is a second chance of a false alarm, so it gets a fifth of the first one's.
enum {
	CPU_RISK_PARTS = 5
};

// The runs of one round on one machine.
struct fork_block {
	VEC(double) times[SIDE_COUNT], cpu_times[SIDE_COUNT];
	const struct profile *machine;
};

typedef VEC(struct fork_block) fork_block_list;

static void blocks_deinit(fork_block_list *blocks)
{
	vec_each(block, blocks)
		for (int side = 0; side < SIDE_COUNT; side++) {
			vec_deinit(&block->times[side]);
			vec_deinit(&block->cpu_times[side]);
		}
	vec_deinit(blocks);
}

static bool has_both_sides(const struct fork_block *block)
{
	return block->times[SIDE_BASE].count && block->times[SIDE_NEW].count;
}

static bool has_time(const struct benchmark_fork *fork)
{
	return fork->ns_per_op > 0 && isfinite(fork->ns_per_op);
}

static uint32_t timed_forks(const struct benchmark_run *run)
{
	uint32_t count = 0;
	vec_each(fork, &run->profile->benchmarks.forks)
		count += has_time(fork);
	return count;
}

static void form_blocks(struct compared_benchmark *benchmark, fork_block_list *blocks)
{
	vec_each(run, &benchmark->runs) {
		const struct benchmark_run *peer = benchmark->runs.items;
		while (peer < run && !(peer->input->round == run->input->round &&
		                       on_same_machine(peer->profile, run->profile)))
			peer++;
		run->block = peer < run ? peer->block : (uint32_t)blocks->count;
		if (peer == run)
			vec_push(blocks, (struct fork_block){.machine = run->profile});
		struct fork_block *block = &blocks->items[run->block];
		for (uint32_t id = 0; id < run->profile->benchmarks.forks.count; id++) {
			const struct benchmark_fork *fork =
				&run->profile->benchmarks.forks.items[id];
			if (!has_time(fork))
				continue;
			vec_push(&block->times[run->input->side], fork->ns_per_op);
			vec_push(&block->cpu_times[run->input->side],
			         fork_on_cpu(run->profile, id));
		}
	}
}

static uint32_t count_machines(const fork_block_list *blocks)
{
	uint32_t count = 0;
	vec_each(block, blocks) {
		const struct fork_block *earlier = blocks->items;
		while (earlier < block && !(has_both_sides(earlier) &&
		                            on_same_machine(earlier->machine, block->machine)))
			earlier++;
		count += has_both_sides(block) && earlier == block;
	}
	return count;
}

// Each block weighs the same on both sides, so that a slow machine which ran more forks of one side
// does not pass for a change. With no block in common, each side's mean is still worth showing.
static void take_means(struct compared_benchmark *benchmark, const fork_block_list *blocks)
{
	double totals[SIDE_COUNT] = {0};
	vec_each(run, &benchmark->runs) {
		const struct fork_block *block = &blocks->items[run->block];
		enum side side = run->input->side;
		if (benchmark->machines && !has_both_sides(block))
			continue;
		run->weight = timed_forks(run);
		if (benchmark->machines)
			run->weight *= block_weight(block->times[SIDE_BASE].count,
			                            block->times[SIDE_NEW].count) /
			               (double)block->times[side].count;
		totals[side] += run->weight;
		vec_each(fork, &run->profile->benchmarks.forks)
			if (has_time(fork))
				vec_push(&benchmark->forks[side], fork->ns_per_op);
	}
	for (int side = 0; side < SIDE_COUNT; side++)
		benchmark->ns_per_op[side] = totals[side] > 0 ? 0 : NAN;
	vec_each(run, &benchmark->runs) {
		if (!run->weight)
			continue;
		run->weight /= totals[run->input->side];
		benchmark->ns_per_op[run->input->side] +=
			run->weight * run->profile->benchmarks.list.items->ns_per_op;
	}
}

// Why no difference in time, however large, could get a verdict; or NULL.
static const char *why_never_judged(const struct compared_benchmark *benchmark)
{
	size_t fewest = MIN_OF(benchmark->forks[SIDE_BASE].count, benchmark->forks[SIDE_NEW].count);
	if (!benchmark_is_paired(benchmark))
		return benchmark->runs.items->input->side == SIDE_BASE ? "only in base"
		                                                       : "only in new";
	if (!fewest)
		return "a side's time per operation is unknown";
	if (!benchmark->machines)
		return "the sides ran on different machines, or across a restart";
	return fewest < 2 ? "a verdict needs two or more forks a side" : NULL;
}

static struct interval change_within(const fork_block_list *blocks, bool on_cpu, double confidence)
{
	AUTO_VEC VEC(struct measurement_block) shared = {0};
	vec_each(block, blocks) {
		typeof(&block->times[0]) times = on_cpu ? block->cpu_times : block->times;
		if (has_both_sides(block))
			vec_push(&shared, (struct measurement_block){
						  times[SIDE_BASE].items, times[SIDE_NEW].items,
						  times[SIDE_BASE].count, times[SIDE_NEW].count});
	}
	return blocked_ratio_change(shared.items, shared.count, confidence);
}

// Waiting for a CPU comes in bursts that last longer than a fork, so samples say nothing of its
// error.
static double off_cpu_error(const fork_block_list *blocks)
{
	double variance = 0;
	for (int side = 0; side < SIDE_COUNT; side++) {
		AUTO_VEC VEC(double) waits = {0};
		vec_each(block, blocks)
			for (size_t i = 0; has_both_sides(block) && i < block->times[side].count;
			     i++)
				vec_push(&waits, block->times[side].items[i] -
				                         block->cpu_times[side].items[i]);
		if (waits.count < 2)
			return NAN;
		double mean = mean_of(waits.items, waits.count);
		vec_each(wait, &waits)
			variance +=
				pow(*wait - mean, 2) / (double)(waits.count * (waits.count - 1));
	}
	return sqrt(variance);
}

static void give_verdict(struct compared_benchmark *benchmark, double threshold_percent)
{
	struct interval change = benchmark->change, on_cpu = benchmark->cpu_change;
	benchmark->is_judged_by_cpu = !interval_is_settled(change, threshold_percent) &&
	                              interval_shows_change(on_cpu, threshold_percent) &&
	                              change.low <= on_cpu.estimate &&
	                              on_cpu.estimate <= change.high;
	if (benchmark->is_judged_by_cpu)
		change = on_cpu;
	if (interval_shows_change(change, threshold_percent))
		benchmark->verdict = change.estimate > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	else if (interval_is_settled(change, threshold_percent))
		benchmark->verdict = VERDICT_NO_DIFFERENCE;
	else
		benchmark->why_unknown = "too noisy to tell; run more forks";
}

static void warn_of_runs_left_out(struct benchmark_diff *diff,
                                  const struct compared_benchmark *benchmark)
{
	vec_each(run, &benchmark->runs)
		if (benchmark->machines && !run->weight && timed_forks(run))
			vec_push(&diff->warnings,
			         arena_printf(&diff->arena,
			                      "%s: its forks of '%s' are left out, since the other "
			                      "side did not run beside them on that machine",
			                      run->profile->name, benchmark->name));
}

void judge_benchmarks(struct benchmark_diff *diff)
{
	AUTO_FREE fork_block_list *blocks = xcalloc(diff->benchmarks.count, sizeof(*blocks));
	for (size_t id = 0; id < diff->benchmarks.count; id++) {
		struct compared_benchmark *benchmark = &diff->benchmarks.items[id];
		form_blocks(benchmark, &blocks[id]);
		benchmark->machines = count_machines(&blocks[id]);
		take_means(benchmark, &blocks[id]);
		warn_of_runs_left_out(diff, benchmark);
		benchmark->why_unknown = why_never_judged(benchmark);
		diff->judged_count += !benchmark->why_unknown;
	}
	for (size_t id = 0; id < diff->benchmarks.count; id++) {
		struct compared_benchmark *benchmark = &diff->benchmarks.items[id];
		size_t count = MAX_OF(diff->judged_count, 1);
		benchmark->change = change_within(&blocks[id], false, confidence_of_each(count));
		benchmark->cpu_change = change_within(&blocks[id], true,
		                                      confidence_of_each(CPU_RISK_PARTS * count));
		benchmark->off_cpu_error = off_cpu_error(&blocks[id]);
		if (benchmark->why_unknown)
			benchmark->change.low = benchmark->change.high = benchmark->cpu_change.low =
				benchmark->cpu_change.high = NAN;
		else
			give_verdict(benchmark, diff->options.threshold_percent);
		blocks_deinit(&blocks[id]);
	}
}
