#include "bench/measured.h"

#include "base/text.h"
#include "bench/evidence.h"
#include "model/benchmark/cost.h"
#include "model/subset/subset.h"

// A method with under a tenth of its stub's samples was inlined, and ran only now and then as
// itself.
enum {
	INLINED_RATIO = 10,
	// Set-up between operations may go unnoticed up to one sample in so many.
	NEGLIGIBLE_RATIO = 100,
};

struct assembly {
	struct profile *profile;
	const struct harness_log *log;
	const struct harness_run *run;
	struct evidence evidence;
	struct iteration_list *iterations; // By fork of the log; add_forks frees each.
	// Of the benchmark at hand.
	struct weighted_mean ns_per_op;
	int64_t *worker_samples; // By function, without set-up.
};

// The samples of one fork's workers.
struct fork_samples {
	int64_t all, in_set_up;
	int64_t elsewhere; // Outside the benchmark's method and stub, and what stacks show beneath
	                   // them.
};

static void add_phase(struct assembly *assembly, const struct harness_iteration *iteration,
                      const bool *is_worker, struct fork_samples *samples)
{
	struct benchmarks *benchmarks = &assembly->profile->benchmarks;
	uint64_t start_ns = MAX_OF(iteration->from_ns, assembly->run->from_ns);
	uint64_t end_ns = MAX_OF(start_ns, MIN_OF(iteration->to_ns, assembly->run->to_ns));
	vec_push(&benchmarks->phases,
	         (struct benchmark_phase){(uint32_t)benchmarks->forks.count, start_ns, end_ns,
	                                  iteration->ns_per_op});
	const struct evidence *evidence = &assembly->evidence;
	struct sample_range range = evidence_between(evidence, start_ns, end_ns);
	for (const struct keyed *sample = range.first; sample < range.end; sample++) {
		if (!is_worker[sample->extra])
			continue;
		samples->all++;
		samples->in_set_up += evidence->in_set_up[sample->id];
		samples->elsewhere += !evidence->in_benchmark[sample->id];
		assembly->worker_samples[evidence->functions[sample->id]] +=
			!evidence->in_set_up[sample->id];
	}
}

// Without stacks, set-up shows only where it was inlined into the stub. Samples elsewhere may then
// be its callees' as well as the benchmark's.
static double set_up_share(struct assembly *assembly, const struct harness_fork *fork,
                           struct fork_samples samples)
{
	if (!samples.in_set_up)
		return 0;
	if (assembly->profile->has_stacks || samples.elsewhere * NEGLIGIBLE_RATIO <= samples.all)
		return (double)samples.in_set_up / (double)samples.all;
	profile_warn(assembly->profile,
	             "the benchmark '%s' has set-up between its operations, which only stacks can "
	             "tell from its own calls; its shares include some set-up and its costs are "
	             "unknown, so record it with -g",
	             assembly->log->benchmarks.items[fork->benchmark].name);
	return 1;
}

static void add_fork(struct assembly *assembly, const struct harness_fork *fork, uint32_t pid,
                     struct iteration_list *iterations)
{
	struct profile *profile = assembly->profile;
	struct benchmarks *benchmarks = &profile->benchmarks;
	AUTO_FREE bool *is_worker = xcalloc(profile->threads.count, sizeof(bool));
	choose_workers(&assembly->evidence, iterations, pid, fork->threads, is_worker);
	for (size_t id = 0; id < profile->threads.count; id++)
		if (is_worker[id])
			vec_push(&benchmarks->workers,
			         (struct benchmark_worker){(uint32_t)benchmarks->forks.count,
			                                   profile->threads.items[id].tid});
	trim_iterations(&assembly->evidence, is_worker, iterations);
	struct weighted_mean mean = {0};
	struct fork_samples samples = {0};
	vec_each(iteration, iterations) {
		add_phase(assembly, iteration, is_worker, &samples);
		mean_add(&mean, iteration->ns_per_op, iteration->weight);
	}
	if (fork->result.weight > 0)
		mean = fork->result;
	mean_add(&assembly->ns_per_op, mean.sum / mean.weight, mean.weight);
	vec_push(&benchmarks->forks,
	         (struct benchmark_fork){(uint32_t)benchmarks->list.count, pid,
	                                 MAX_OF(fork->threads, 1), mean.sum / mean.weight,
	                                 set_up_share(assembly, fork, samples)});
}

// Begins a new fork wherever another process has taken over.
static void add_fork_per_process(struct assembly *assembly, const struct harness_fork *fork,
                                 const struct iteration_list *iterations)
{
	struct iteration_list part = {iterations->items};
	uint32_t pid = 0;
	vec_each(iteration, iterations) {
		uint32_t own =
			choose_process(&assembly->evidence, &(struct iteration_list){iteration, 1},
		                       pid, &assembly->run->silences);
		if (pid && own && own != pid) {
			add_fork(assembly, fork, pid, &part);
			part = (struct iteration_list){iteration};
		}
		pid = own ?: pid;
		part.count++;
	}
	add_fork(assembly, fork, pid, &part);
}

static void add_forks(struct assembly *assembly, uint32_t benchmark)
{
	const struct harness_log *log = assembly->log;
	for (uint32_t id = 0; id < log->forks.count; id++) {
		const struct harness_fork *fork = &log->forks.items[id];
		if (fork->benchmark != benchmark)
			continue;
		AUTO_VEC struct iteration_list iterations = assembly->iterations[id];
		if (log->benchmarks.items[benchmark].reader->hides_forks)
			add_fork_per_process(assembly, fork, &iterations);
		else
			add_fork(assembly, fork,
			         choose_process(&assembly->evidence, &iterations, fork->pid, NULL),
			         &iterations);
	}
}

// The function that should open first, or NULL. Without a method or stub, it is the hottest one.
static const char *choose_function(const struct assembly *assembly)
{
	uint32_t hottest[CODE_OF_STUB + 1] = {0};
	int64_t samples[CODE_OF_STUB + 1] = {0};
	for (uint32_t id = 0; id < assembly->profile->function_count; id++) {
		enum benchmark_code code = assembly->evidence.codes[id];
		if (assembly->worker_samples[id] > samples[code] &&
		    profile_function(assembly->profile, id)->id.runtime &&
		    profile_function(assembly->profile, id)->id.runtime != &kernel_runtime) {
			samples[code] = assembly->worker_samples[id];
			hottest[code] = id;
		}
	}
	enum benchmark_code code = samples[CODE_OF_METHOD] * INLINED_RATIO < samples[CODE_OF_STUB]
	                                   ? CODE_OF_STUB
	                                   : CODE_OF_METHOD;
	// Code that only calls the function that does the work has nothing to show.
	if (!samples[code] ||
	    samples[code] * INLINED_RATIO * INLINED_RATIO < samples[CODE_UNRELATED])
		code = CODE_UNRELATED;
	return samples[code] ? profile_function(assembly->profile, hottest[code])->id.name : NULL;
}

// Adds to a name only what it takes to tell it from the others.
static const char *distinct_name(struct assembly *assembly, const struct harness_benchmark *own)
{
	bool needs_variant = false, needs_method = false, needs_harness = false;
	vec_each(other, &assembly->log->benchmarks) {
		if (other == own || !same_text(other->name, own->name))
			continue;
		needs_variant |= !same_text(other->variant, own->variant);
		needs_method |= !same_text(other->method, own->method);
		needs_harness |= other->reader != own->reader;
	}
	AUTO_BUFFER struct buffer name = {0};
	buffer_puts(&name, own->name);
	const char *additions[] = {needs_method ? own->method : NULL,
	                           needs_variant ? own->variant : NULL,
	                           needs_harness ? own->reader->name : NULL};
	for (size_t i = 0; i < COUNT_OF(additions); i++)
		if (additions[i])
			buffer_printf(&name, " [%s]", additions[i]);
	return profile_intern(assembly->profile, buffer_text(&name));
}

static void add_benchmark(struct assembly *assembly, uint32_t id)
{
	struct profile *profile = assembly->profile;
	const struct harness_benchmark *benchmark = &assembly->log->benchmarks.items[id];
	AUTO_FREE int64_t *worker_samples = xcalloc(profile->function_count, sizeof(int64_t));
	assembly->worker_samples = worker_samples;
	assembly->ns_per_op = (struct weighted_mean){0};
	evidence_turn_to(&assembly->evidence, benchmark);
	evidence_find_set_up(&assembly->evidence, benchmark->reader);
	add_forks(assembly, id);
	double mean = assembly->ns_per_op.sum / assembly->ns_per_op.weight;
	vec_push(&profile->benchmarks.list,
	         (struct benchmark){.name = distinct_name(assembly, benchmark),
	                            .harness = benchmark->reader->name,
	                            .method = profile_intern(profile, benchmark->method),
	                            .function = profile_intern(profile, choose_function(assembly)),
	                            .ns_per_op = benchmark->ns_per_op ?: mean});
	assembly->worker_samples = NULL;
}

// Returns whether any has samples.
static bool check_sampled(struct profile *profile)
{
	bool any = false;
	for (uint32_t id = 0; id < profile->benchmarks.list.count; id++) {
		if (profile_benchmark_cost(profile, id)->samples)
			any = true;
		else
			profile_warn(
				profile,
				"the benchmark '%s' has no samples: its iterations were too short, "
				"or ran outside the recording, or their lines were held in a "
				"buffer",
				profile->benchmarks.list.items[id].name);
	}
	return any;
}

struct error *keep_measured_phases(struct profile **profile, const struct harness_run *run)
{
	const struct harness_log *log = &run->transcript.log;
	vec_each(warning, &log->warnings)
		profile_warn(*profile, "%s", *warning);
	if (!log->iterations.count) {
		AUTO_BUFFER struct buffer formats = {0};
		transcript_describe_readers(&run->transcript, &formats);
		profile_warn(*profile,
		             "found no measured iteration in the command's output, so the whole "
		             "recording is kept; bench looks for %s",
		             buffer_text(&formats));
		return NULL;
	}
	AUTO_FREE struct iteration_list *iterations =
		xcalloc(log->forks.count, sizeof(*iterations));
	vec_each(iteration, &log->iterations)
		vec_push(&iterations[iteration->fork], *iteration);
	struct assembly assembly = {*profile, log, run, .iterations = iterations};
	evidence_init(&assembly.evidence, *profile);
	for (uint32_t id = 0; id < log->benchmarks.count; id++)
		add_benchmark(&assembly, id);
	struct error *err = NULL;
	if (check_sampled(*profile))
		err = profile_keep_phases(profile, assembly.evidence.in_set_up);
	else
		profile_warn(*profile,
		             "no measured iteration has samples, so the whole recording is kept");
	evidence_deinit(&assembly.evidence);
	return err;
}
