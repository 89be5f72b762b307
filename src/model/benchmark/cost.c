#include "model/benchmark/cost.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/names/event_name.h"

struct split_weight {
	double workers, others;
};

// One allocation, which the profile frees.
struct benchmark_costs {
	double ns_per_weight; // Per operation. NAN unless there is exactly one benchmark.
	struct split_weight *compilations, *frames, *threads, *forks;
	double *forks_on_cpu;
	struct benchmark_cost benchmarks[];
};

struct benchmark_tally {
	struct split_weight weight;
	double worker_ns; // The length of its phases without set-up, times its workers.
	bool has_unknown_set_up;
};

struct tally {
	struct profile *profile;
	const struct frame *frames;
	struct phase_index phases;
	struct id_map workers; // By fork and thread.
	struct benchmark_tally *benchmarks;
};

static void count_sample(const struct sample *sample, void *context)
{
	struct tally *tally = context;
	const struct benchmarks *benchmarks = &tally->profile->benchmarks;
	const struct thread *thread = &tally->profile->threads.items[sample->thread];
	uint32_t phase = phase_index_find(&tally->phases, thread->pid, sample->time_ns);
	if (phase == NO_ID)
		return;
	uint32_t fork = benchmarks->phases.items[phase].fork;
	uint32_t benchmark = benchmarks->forks.items[fork].benchmark;
	bool is_worker = id_map_get(&tally->workers, (uint64_t)fork << 32 | thread->tid) != NO_ID;
	struct benchmark_costs *costs = tally->profile->benchmark_costs;
	struct split_weight *sums[] = {
		&tally->benchmarks[benchmark].weight,
		&costs->compilations[tally->frames[sample->frame].compilation],
		&costs->frames[sample->frame], &costs->threads[sample->thread],
		&costs->forks[fork]};
	for (size_t i = 0; i < COUNT_OF(sums); i++)
		*(is_worker ? &sums[i]->workers : &sums[i]->others) +=
			(double)sample_weight(sample);
	costs->benchmarks[benchmark].samples++;
}

// A clock's periods are nanoseconds. For cycles, the kernel adjusts the period so that a running
// thread is sampled at the frequency that was asked for.
static double cpu_ns_per_weight(const struct profile *profile)
{
	double ns = 0;
	vec_each(event, &profile->events) {
		if (event_name_matches(event->name, "cpu-clock") ||
		    event_name_matches(event->name, "task-clock"))
			return profile->events.count == 1 ? 1 : NAN;
		if (event->frequency_hz <= 0 || !(event_name_matches(event->name, "cycles") ||
		                                  event_name_matches(event->name, "ref-cycles")))
			return NAN;
		ns += (double)event->samples * NS_PER_SECOND / (double)event->frequency_hz;
	}
	return profile->weight > 0 ? ns / (double)profile->weight : NAN;
}

static void price(struct profile *profile, uint32_t id, const struct benchmark_tally *tally)
{
	struct benchmark_costs *costs = profile->benchmark_costs;
	struct benchmark_cost *cost = &costs->benchmarks[id];
	double figure = profile->benchmarks.list.items[id].ns_per_op;
	double ns_per_weight =
		cost->samples && !tally->has_unknown_set_up ? cpu_ns_per_weight(profile) : NAN;
	// Sampling error can make the samples add up to a little more time than really passed.
	double whole_ns = fmax(tally->worker_ns, tally->weight.workers * ns_per_weight);
	double rate = figure * ns_per_weight / whole_ns;
	cost->on_cpu = tally->weight.workers * rate;
	cost->extra = tally->weight.others * rate;
	// Time that has no samples is off the CPU only if no samples are missing.
	bool is_whole = !profile->lost && !profile_setting(profile, "narrowed.thread");
	cost->off_cpu = is_whole && !isnan(rate) ? fmax(0, figure - cost->on_cpu) : NAN;
	if (profile->benchmarks.list.count == 1)
		costs->ns_per_weight = rate;
}

static void price_fork(struct profile *profile, uint32_t id, double worker_ns)
{
	struct benchmark_costs *costs = profile->benchmark_costs;
	const struct benchmark_fork *fork = &profile->benchmarks.forks.items[id];
	double cpu_ns = costs->forks[id].workers * cpu_ns_per_weight(profile);
	bool is_known = cpu_ns > 0 && !isnan(costs->benchmarks[fork->benchmark].off_cpu);
	costs->forks_on_cpu[id] = is_known ? fork->ns_per_op * fmin(cpu_ns / worker_ns, 1) : NAN;
}

static struct benchmark_costs *costs_of(struct profile *profile)
{
	if (profile->benchmark_costs)
		return profile->benchmark_costs;
	const struct benchmarks *benchmarks = &profile->benchmarks;
	size_t count = benchmarks->list.count;
	size_t frame_count = profile_frames(profile)->count;
	size_t weight_count = profile->compilation_count + frame_count + profile->threads.count +
	                      benchmarks->forks.count;
	struct benchmark_costs *costs = profile->benchmark_costs =
		xcalloc(1, sizeof(*costs) + count * sizeof(*costs->benchmarks) +
	                           weight_count * sizeof(struct split_weight) +
	                           benchmarks->forks.count * sizeof(double));
	costs->compilations = (struct split_weight *)&costs->benchmarks[count];
	costs->frames = costs->compilations + profile->compilation_count;
	costs->threads = costs->frames + frame_count;
	costs->forks = costs->threads + profile->threads.count;
	costs->forks_on_cpu = (double *)(costs->forks + benchmarks->forks.count);

	AUTO_FREE struct benchmark_tally *sums = xcalloc(count, sizeof(*sums));
	struct tally tally = {profile, profile_frames(profile)->items, .benchmarks = sums};
	phase_index_init(&tally.phases, benchmarks);
	vec_each(worker, &benchmarks->workers)
		*id_map_slot(&tally.workers, (uint64_t)worker->fork << 32 | worker->tid) = 0;
	AUTO_FREE double *worker_ns = xcalloc(benchmarks->forks.count, sizeof(*worker_ns));
	vec_each(phase, &benchmarks->phases) {
		const struct benchmark_fork *fork = &benchmarks->forks.items[phase->fork];
		double ns = (double)(phase->end_ns - phase->start_ns) * fork->threads *
		            (1 - fmax(fork->set_up_share, 0));
		worker_ns[phase->fork] += ns;
		sums[fork->benchmark].worker_ns += ns;
		sums[fork->benchmark].has_unknown_set_up |= fork->set_up_share >= 1;
	}
	profile_each_sample(profile, count_sample, &tally);
	phase_index_deinit(&tally.phases);
	id_map_deinit(&tally.workers);

	costs->ns_per_weight = NAN;
	for (uint32_t id = 0; id < count; id++)
		price(profile, id, &sums[id]);
	for (uint32_t id = 0; id < benchmarks->forks.count; id++)
		price_fork(profile, id, worker_ns[id]);
	return costs;
}

const struct benchmark_cost *profile_benchmark_cost(struct profile *profile, uint32_t benchmark)
{
	return &costs_of(profile)->benchmarks[benchmark];
}

double fork_on_cpu(struct profile *profile, uint32_t fork)
{
	return costs_of(profile)->forks_on_cpu[fork];
}

bool profile_has_costs(struct profile *profile)
{
	return profile->benchmarks.list.count == 1 && !isnan(costs_of(profile)->ns_per_weight);
}

// The weight of the function's compilations in one process, or in all if the pid is 0.
static struct split_weight function_weight(struct profile *profile, uint32_t id, uint32_t pid)
{
	const struct function *function = profile_function(profile, id);
	const struct split_weight *weights = costs_of(profile)->compilations;
	struct split_weight sum = {0};
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		uint32_t compilation = function->first_compilation + i;
		if (pid && profile_compilation(profile, compilation)->pid != pid)
			continue;
		sum.workers += weights[compilation].workers;
		sum.others += weights[compilation].others;
	}
	return sum;
}

double function_ns_per_op(struct profile *profile, uint32_t function)
{
	if (!profile_has_costs(profile))
		return NAN;
	return function_weight(profile, function, 0).workers * costs_of(profile)->ns_per_weight;
}

double function_extra_ns_per_op(struct profile *profile, uint32_t function)
{
	if (!profile_has_costs(profile))
		return NAN;
	return function_weight(profile, function, 0).others * costs_of(profile)->ns_per_weight;
}

static struct cost priced(struct profile *profile, struct split_weight weight, double share)
{
	double rate = share * costs_of(profile)->ns_per_weight;
	return (struct cost){weight.workers * rate, weight.others * rate};
}

struct cost cost_in_compilation(struct profile *profile, uint32_t compilation)
{
	return profile_has_costs(profile)
	               ? priced(profile, costs_of(profile)->compilations[compilation], 1)
	               : UNKNOWN_COST;
}

struct cost cost_in_frame(struct profile *profile, uint32_t frame)
{
	return profile_has_costs(profile) ? priced(profile, costs_of(profile)->frames[frame], 1)
	                                  : UNKNOWN_COST;
}

struct cost cost_on_thread(struct profile *profile, uint32_t thread, int64_t weight)
{
	if (!profile_has_costs(profile))
		return UNKNOWN_COST;
	struct split_weight whole = costs_of(profile)->threads[thread];
	return priced(profile, whole, (double)weight / fmax(whole.workers + whole.others, 1));
}

double compilation_ns_per_op(struct profile *profile, uint32_t id)
{
	if (!profile_has_costs(profile))
		return NAN;
	const struct compilation *compilation = profile_compilation(profile, id);
	double own = costs_of(profile)->compilations[id].workers;
	if (!own)
		return 0;
	return function_ns_per_op(profile, compilation->function) * own /
	       function_weight(profile, compilation->function, compilation->pid).workers;
}
