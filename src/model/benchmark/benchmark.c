#include "model/benchmark/benchmark.h"

#include "base/containers/sort.h"
#include "base/text.h"
#include "model/profile.h"

enum {
	NAMES_LISTED = 8
};

void benchmarks_deinit(struct benchmarks *benchmarks)
{
	vec_deinit(&benchmarks->list);
	vec_deinit(&benchmarks->forks);
	vec_deinit(&benchmarks->phases);
	vec_deinit(&benchmarks->workers);
}

uint32_t benchmark_fork_count(const struct benchmarks *benchmarks, uint32_t benchmark)
{
	uint32_t count = 0;
	vec_each(fork, &benchmarks->forks)
		count += fork->benchmark == benchmark;
	return count;
}

static bool matches(const struct benchmark *benchmark, const char *pattern)
{
	return strcasestr(benchmark->name, pattern) ||
	       (benchmark->method && strcasestr(benchmark->method, pattern));
}

// Appends the names that match, other than that of `skipped`.
static void list_names(struct buffer *out, const struct benchmarks *benchmarks, const char *pattern,
                       uint32_t skipped)
{
	size_t count = 0;
	for (uint32_t id = 0; id < benchmarks->list.count; id++)
		if (id != skipped && matches(&benchmarks->list.items[id], pattern) &&
		    count++ < NAMES_LISTED)
			buffer_printf(out, "%s'%s'", count > 1 ? ", " : "",
			              benchmarks->list.items[id].name);
	if (count > NAMES_LISTED)
		buffer_printf(out, " and %zu more", count - NAMES_LISTED);
}

static uint32_t longest_match(const struct benchmarks *benchmarks, const char *pattern)
{
	AUTO_FREE uint64_t *lengths = xcalloc(benchmarks->list.count, sizeof(*lengths));
	vec_each(phase, &benchmarks->phases)
		lengths[benchmarks->forks.items[phase->fork].benchmark] +=
			phase->end_ns - phase->start_ns;
	uint32_t best = NO_ID;
	for (uint32_t id = 0; id < benchmarks->list.count; id++)
		if (matches(&benchmarks->list.items[id], pattern) &&
		    (best == NO_ID || lengths[id] > lengths[best]))
			best = id;
	return best;
}

struct error *benchmark_find(struct profile *profile, const char *pattern, uint32_t *benchmark)
{
	const struct benchmarks *benchmarks = &profile->benchmarks;
	if (!benchmarks->list.count)
		return error_new("%s: has no benchmarks; record it with `jitscope bench`",
		                 profile->name);
	for (*benchmark = 0; *benchmark < benchmarks->list.count; ++*benchmark)
		if (same_text(benchmarks->list.items[*benchmark].name, pattern))
			return NULL;
	*benchmark = longest_match(benchmarks, pattern);
	AUTO_BUFFER struct buffer names = {0};
	list_names(&names, benchmarks, *benchmark == NO_ID ? "" : pattern, *benchmark);
	if (*benchmark == NO_ID)
		return error_new("%s: no benchmark matches '%s'; it has %s", profile->name, pattern,
		                 buffer_text(&names));
	if (names.size)
		profile_warn(profile, "%s: showing the benchmark '%s'; '%s' also matches %s",
		             profile->name, benchmarks->list.items[*benchmark].name, pattern,
		             names.data);
	return NULL;
}

static double mean_of_forks(const struct benchmarks *benchmarks, uint32_t benchmark)
{
	double sum = 0;
	vec_each(fork, &benchmarks->forks)
		sum += fork->benchmark == benchmark ? fork->ns_per_op : 0;
	return sum / benchmark_fork_count(benchmarks, benchmark);
}

// Returns its number in `to`.
static uint32_t find_or_add(struct profile *to, struct benchmark benchmark)
{
	const char **texts[] = {&benchmark.name, &benchmark.harness, &benchmark.method,
	                        &benchmark.function};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = profile_intern(to, *texts[i]);
	for (uint32_t id = 0; id < to->benchmarks.list.count; id++)
		if (to->benchmarks.list.items[id].name == benchmark.name)
			return id;
	vec_push(&to->benchmarks.list, benchmark);
	return (uint32_t)to->benchmarks.list.count - 1;
}

// Fills `numbers` with each fork's number in `to`, or NO_ID.
static void copy_forks(struct profile *to, const struct benchmarks *source,
                       struct benchmark_cut cut, uint32_t *numbers)
{
	struct benchmarks *target = &to->benchmarks;
	size_t earlier = target->list.count;
	AUTO_FREE uint32_t *copies = xcalloc(source->list.count, sizeof(*copies));
	AUTO_FREE uint32_t *copied_forks = xcalloc(source->list.count, sizeof(*copied_forks));
	for (size_t id = 0; id < source->forks.count; id++) {
		struct benchmark_fork fork = source->forks.items[id];
		uint32_t original = fork.benchmark;
		numbers[id] = NO_ID;
		if ((cut.benchmark != NO_ID && original != cut.benchmark) ||
		    (cut.pid && fork.pid != cut.pid))
			continue;
		if (!copied_forks[original]++)
			copies[original] = find_or_add(to, source->list.items[original]);
		fork.benchmark = copies[original];
		numbers[id] = (uint32_t)target->forks.count;
		vec_push(&target->forks, fork);
	}
	// The harness's figure is a mean over all forks, so it is dropped if the set of forks
	// changes.
	for (uint32_t id = 0; id < source->list.count; id++)
		if (copied_forks[id] &&
		    (copies[id] < earlier ||
		     (cut.pid && copied_forks[id] != benchmark_fork_count(source, id))))
			target->list.items[copies[id]].ns_per_op =
				mean_of_forks(target, copies[id]);
}

void benchmarks_copy(struct profile *to, const struct profile *from, struct benchmark_cut cut)
{
	const struct benchmarks *source = &from->benchmarks;
	AUTO_FREE uint32_t *forks = xcalloc(source->forks.count, sizeof(*forks));
	copy_forks(to, source, cut, forks);
	vec_each(phase, &source->phases) {
		uint64_t start_ns = MAX_OF(phase->start_ns, cut.from_ns);
		uint64_t end_ns = MAX_OF(start_ns, MIN_OF(phase->end_ns, cut.to_ns));
		if (forks[phase->fork] != NO_ID)
			vec_push(&to->benchmarks.phases,
			         (struct benchmark_phase){forks[phase->fork], start_ns, end_ns,
			                                  phase->ns_per_op});
	}
	vec_each(worker, &source->workers)
		if (forks[worker->fork] != NO_ID)
			vec_push(&to->benchmarks.workers,
			         (struct benchmark_worker){forks[worker->fork], worker->tid});
}

static int compare_phases(const void *left, const void *right)
{
	const struct indexed_phase *a = left, *b = right;
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->start_ns, b->start_ns);
}

void phase_index_init(struct phase_index *index, const struct benchmarks *benchmarks)
{
	*index = (struct phase_index){0};
	for (uint32_t id = 0; id < benchmarks->phases.count; id++) {
		const struct benchmark_phase *phase = &benchmarks->phases.items[id];
		if (phase->start_ns < phase->end_ns)
			vec_push(&index->phases,
			         (struct indexed_phase){benchmarks->forks.items[phase->fork].pid,
			                                id, phase->start_ns, phase->end_ns});
	}
	vec_sort(&index->phases, compare_phases);
}

uint32_t phase_index_find(const struct phase_index *index, uint32_t pid, uint64_t time_ns)
{
	const struct indexed_phase *phases = index->phases.items;
	size_t begun = COUNT_LEADING(
		i, index->phases.count,
		phases[i].pid < pid || (phases[i].pid == pid && phases[i].start_ns <= time_ns));
	return begun && phases[begun - 1].pid == pid && time_ns < phases[begun - 1].end_ns
	               ? phases[begun - 1].phase
	               : NO_ID;
}

void phase_index_deinit(struct phase_index *index)
{
	vec_deinit(&index->phases);
}
