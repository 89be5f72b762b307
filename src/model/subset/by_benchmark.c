#include "model/subset/by_benchmark.h"

#include "model/decision_index.h"
#include "model/subset/copy.h"

typedef VEC(struct sample) sample_list;

struct splitter {
	struct profile *whole;
	struct phase_index phases;
	sample_list *samples; // By benchmark.
	struct decision_index decisions;
	// The parts are made one after another with this copy's tables, so that each costs only
	// what it holds.
	struct profile_copy tables;
};

static void give_to_its_benchmark(const struct sample *sample, void *context)
{
	struct splitter *splitter = context;
	const struct benchmarks *benchmarks = &splitter->whole->benchmarks;
	uint32_t pid = splitter->whole->threads.items[sample->thread].pid;
	uint32_t phase = phase_index_find(&splitter->phases, pid, sample->time_ns);
	if (phase == NO_ID)
		return;
	uint32_t fork = benchmarks->phases.items[phase].fork;
	vec_push(&splitter->samples[benchmarks->forks.items[fork].benchmark], *sample);
}

static void borrow_tables(struct profile_copy *copy, const struct profile_copy *tables)
{
	copy->input = tables->input;
	copy->compilations = tables->compilations;
	copy->frames = tables->frames;
	copy->threads = tables->threads;
	copy->events = tables->events;
}

// Leaves them as if nothing had been copied.
static void return_tables(struct profile_copy *copy, const sample_list *samples)
{
	const struct frame *frames = copy->input->frames.items;
	vec_each(sample, samples) {
		copy->threads[sample->thread] = NO_ID;
		for (uint32_t id = sample->frame; id != NO_ID && copy->frames[id] != NO_ID;
		     id = frames[id].parent)
			copy->frames[id] = NO_ID;
	}
	vec_each(owner, &copy->owners)
		copy->compilations[owner->compilation] = NO_ID;
	for (size_t id = 0; id < copy->input->events.count; id++)
		copy->events[id] = NO_ID;
	borrow_tables(copy, &(struct profile_copy){0});
}

static struct profile *make_part(struct splitter *splitter, uint32_t benchmark)
{
	struct profile *whole = splitter->whole;
	CLEANUP(profile_copy_deinit) struct profile_copy copy;
	profile_copy_init(&copy, whole->name);
	borrow_tables(&copy, &splitter->tables);
	struct profile *part = copy.builder.profile;
	part->has_stacks = whole->has_stacks;
	part->lost = whole->lost ? UNKNOWN_COUNT : 0;
	for (uint32_t id = 0; id < whole->events.count; id++)
		profile_copy_event(&copy, id);
	benchmarks_copy(part, whole, (struct benchmark_cut){benchmark, .to_ns = UINT64_MAX});
	AUTO_VEC sample_list samples = splitter->samples[benchmark];
	vec_each(sample, &samples)
		profile_copy_sample(&copy, sample);
	profile_copy_settings(&copy, false);
	vec_each(owner, &copy.owners)
		decisions_each(id, &splitter->decisions, whole, owner->compilation)
			profile_copy_decision(&copy, whole->decisions.items[id]);
	return_tables(&copy, &samples);
	return profile_copy_finish(&copy, NULL, 0);
}

void profile_split_by_benchmark(struct profile *whole, struct profile **parts)
{
	size_t count = whole->benchmarks.list.count;
	AUTO_FREE sample_list *samples = xcalloc(count, sizeof(*samples));
	struct splitter splitter = {whole, .samples = samples};
	phase_index_init(&splitter.phases, &whole->benchmarks);
	profile_each_sample(whole, give_to_its_benchmark, &splitter);
	phase_index_deinit(&splitter.phases);
	profile_copy_init(&splitter.tables, whole->name);
	profile_copy_from(&splitter.tables, whole);
	for (uint32_t id = 0; id < count; id++)
		parts[id] = make_part(&splitter, id);
	profile_copy_deinit(&splitter.tables);
	decision_index_deinit(&splitter.decisions);
}
