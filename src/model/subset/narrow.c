#include "base/clock.h"
#include "base/text.h"
#include "model/subset/copy.h"
#include "model/subset/subset.h"

#include <stdio.h>

enum {
	KERNEL_NAME_LENGTH = 15, // The kernel cuts a thread's name here.
	MAX_CHOICES = 8,
};

struct narrowing {
	struct profile_copy copy;
	bool *threads, *events; // For each one, whether the filter keeps it.
	bool has_time;
	double from_ns, to_ns;
	struct benchmark_cut benchmarks;
	bool keeps_only_phases; // Of those benchmarks.
	struct phase_index phases;
	const bool *is_left_out; // By frame; or NULL.
};

static bool thread_matches(const struct thread *thread, const char *wanted)
{
	char number[16];
	(void)snprintf(number, sizeof(number), "%u", thread->tid);
	return same_text(wanted, number) || same_text(wanted, thread->name) ||
	       (thread->name && strlen(thread->name) == KERNEL_NAME_LENGTH &&
	        starts_with(wanted, thread->name));
}

static int compare_thread_heat(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;
	return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->tid, b->tid);
}

// The busiest threads of that process or of all, or the busiest processes.
static char *list_choices(const struct profile *profile, uint32_t pid, bool by_process)
{
	AUTO_VEC VEC(struct thread) choices = {0};
	vec_reserve(&choices, profile->threads.count);
	CLEANUP(id_map_deinit) struct id_map choice_by_id = {0};
	vec_each(thread, &profile->threads) {
		if (!thread->samples || (pid && thread->pid != pid))
			continue;
		uint32_t id = by_process ? thread->pid : thread->tid;
		uint32_t *slot = id_map_slot(&choice_by_id, id);
		if (*slot == NO_ID) {
			*slot = (uint32_t)choices.count;
			vec_push(&choices, (struct thread){.tid = id, .name = thread->name});
		}
		choices.items[*slot].samples += thread->samples;
		if (thread->tid == id)
			choices.items[*slot].name = thread->name;
	}
	vec_sort(&choices, compare_thread_heat);
	struct buffer text = {0};
	for (size_t i = 0; i < MIN_OF(choices.count, MAX_CHOICES); i++) {
		buffer_printf(&text, "%s%u", i ? ", " : "", choices.items[i].tid);
		if (choices.items[i].name)
			buffer_printf(&text, " (%s)", choices.items[i].name);
	}
	if (choices.count > MAX_CHOICES)
		buffer_printf(&text, " and %zu more", choices.count - MAX_CHOICES);
	return text.data ? text.data : xstrdup("none");
}

static struct error *choose_threads(const struct profile *profile,
                                    const struct sample_filter *filter, bool *passes)
{
	bool has_process = false, has_thread = false;
	for (size_t id = 0; id < profile->threads.count; id++) {
		const struct thread *thread = &profile->threads.items[id];
		bool in_process = thread->samples && (!filter->pid || thread->pid == filter->pid);
		passes[id] =
			in_process && (!filter->thread || thread_matches(thread, filter->thread));
		has_process |= in_process;
		has_thread |= passes[id];
	}
	if (filter->pid && !has_process) {
		AUTO_FREE char *choices = list_choices(profile, 0, true);
		return error_new("%s: no samples in process %u; its processes are %s",
		                 profile->name, filter->pid, choices);
	}
	if (filter->thread && !has_thread) {
		AUTO_FREE char *choices = list_choices(profile, filter->pid, false);
		return error_new("%s: no samples in thread '%s'; %s threads are %s", profile->name,
		                 filter->thread, filter->pid ? "that process's" : "its", choices);
	}
	return NULL;
}

static void choose_events(const struct profile *profile, const char *wanted, bool *passes)
{
	for (uint32_t id = 0; id < profile->events.count; id++)
		passes[id] = !wanted || profile_event_is(profile, id, wanted);
}

static void copy_if_passing(const struct sample *sample, void *context)
{
	struct narrowing *narrowing = context;
	double since_start = (double)(sample->time_ns - narrowing->copy.input->start_ns);
	uint32_t pid = narrowing->copy.input->threads.items[sample->thread].pid;
	if (narrowing->is_left_out && narrowing->is_left_out[sample->frame])
		return;
	if (narrowing->keeps_only_phases &&
	    phase_index_find(&narrowing->phases, pid, sample->time_ns) == NO_ID)
		return;
	if (narrowing->threads[sample->thread] && narrowing->events[sample->event] &&
	    (!narrowing->has_time || (sample->time_ns && since_start >= narrowing->from_ns &&
	                              since_start < narrowing->to_ns)))
		profile_copy_sample(&narrowing->copy, sample);
}

static void note_filter(struct profile *profile, const struct sample_filter *filter)
{
	AUTO_FREE char *time = xasprintf("%g-%g", filter->from_seconds, filter->to_seconds);
	AUTO_FREE char *pid = xasprintf("%u", filter->pid);
	const struct setting settings[] = {{"narrowed.time", filter->has_time ? time : NULL},
	                                   {"narrowed.thread", filter->thread},
	                                   {"narrowed.pid", filter->pid ? pid : NULL},
	                                   {"narrowed.event", filter->event}};
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		if (settings[i].value)
			profile_add_setting(profile, settings[i].key, settings[i].value);
}

static struct error *check_narrowable(const struct profile *profile,
                                      const struct sample_filter *filter)
{
	if (profile->is_listing)
		return error_new(
			"%s: a listing has no times, threads or single samples to narrow by; "
			"use the recording instead",
			profile->name);
	if (profile->samples <= 0)
		return error_new("%s: it has no samples to narrow", profile->name);
	if (filter->has_time && !profile->end_ns)
		return error_new("%s: its samples have no times to narrow by", profile->name);
	return NULL;
}

static struct error *nothing_passes(const struct profile *profile,
                                    const struct sample_filter *filter)
{
	if (filter->benchmark)
		return error_new("%s: no samples of that benchmark%s", profile->name,
		                 filter->has_time || filter->thread || filter->pid || filter->event
		                         ? " pass the other filters"
		                         : "");
	if (!filter->has_time)
		return error_new("%s: no samples of that event in that thread or process",
		                 profile->name);
	return error_new("%s: no samples%s in that time range; its samples span 0 to %.3f s",
	                 profile->name,
	                 filter->thread || filter->pid || filter->event ? " of that choice" : "",
	                 (double)(profile->end_ns - profile->start_ns) / NS_PER_SECOND);
}

static void narrowing_deinit(struct narrowing *narrowing)
{
	profile_copy_deinit(&narrowing->copy);
	free(narrowing->threads);
	free(narrowing->events);
	phase_index_deinit(&narrowing->phases);
}

static struct narrowing narrowing_for(const struct profile *input)
{
	return (struct narrowing){.threads = xcalloc(input->threads.count, sizeof(bool)),
	                          .events = xcalloc(input->events.count, sizeof(bool)),
	                          .benchmarks = ALL_BENCHMARKS};
}

static uint64_t time_after_start(const struct profile *profile, double ns)
{
	return ns < (double)(UINT64_MAX / 2) ? profile->start_ns + (uint64_t)ns : UINT64_MAX;
}

static struct error *choose_benchmarks(struct narrowing *narrowing, struct profile *input,
                                       const struct sample_filter *filter)
{
	narrowing->benchmarks.pid = filter->pid;
	if (filter->has_time) {
		narrowing->benchmarks.from_ns = time_after_start(input, narrowing->from_ns);
		narrowing->benchmarks.to_ns = time_after_start(input, narrowing->to_ns);
	}
	narrowing->keeps_only_phases = filter->benchmark;
	return filter->benchmark
	               ? benchmark_find(input, filter->benchmark, &narrowing->benchmarks.benchmark)
	               : NULL;
}

static struct error *copy_passing(struct narrowing *narrowing, struct profile *input, bool cuts_run)
{
	struct profile_copy *copy = &narrowing->copy;
	profile_copy_init(copy, input->name);
	profile_copy_from(copy, input);
	copy->builder.profile->has_stacks = input->has_stacks;
	// Events keep their order, since the first is the one that is shown.
	for (uint32_t id = 0; id < input->events.count; id++)
		if (narrowing->events[id])
			profile_copy_event(copy, id);
	benchmarks_copy(copy->builder.profile, input, narrowing->benchmarks);
	phase_index_init(&narrowing->phases, &copy->builder.profile->benchmarks);
	profile_each_sample(input, copy_if_passing, narrowing);
	profile_copy_unsampled_functions(copy);
	profile_copy_notes(copy, !cuts_run);
	return profile_check(input);
}

struct error *profile_narrow(struct profile **profile, const struct sample_filter *filter)
{
	struct profile *input = *profile;
	bool cuts_run = filter->has_time || filter->thread || filter->pid || filter->benchmark;
	if (!cuts_run && !filter->event)
		return NULL;
	TRY(check_narrowable(input, filter));
	CLEANUP(narrowing_deinit) struct narrowing narrowing = narrowing_for(input);
	narrowing.has_time = filter->has_time;
	narrowing.from_ns = round(filter->from_seconds * NS_PER_SECOND);
	narrowing.to_ns = round(filter->to_seconds * NS_PER_SECOND);
	TRY(choose_threads(input, filter, narrowing.threads));
	TRY(profile_check_event(input, filter->event));
	choose_events(input, filter->event, narrowing.events);
	TRY(choose_benchmarks(&narrowing, input, filter));
	TRY(copy_passing(&narrowing, input, cuts_run));
	struct profile_copy *copy = &narrowing.copy;
	if (!copy->builder.tree.frames.count)
		return nothing_passes(input, filter);

	struct profile *narrowed = copy->builder.profile;
	narrowed->lost = input->lost ? UNKNOWN_COUNT : 0;
	note_filter(narrowed, filter);
	if (filter->benchmark)
		profile_add_setting(narrowed, "narrowed.benchmark",
		                    narrowed->benchmarks.list.items[0].name);
	if (cuts_run)
		copy->counts_caveat =
			"counts cover all that was counted, not only the narrowed part";
	*profile = profile_copy_finish(copy, &input, 1);
	return NULL;
}

struct error *profile_keep_phases(struct profile **profile, const bool *is_left_out)
{
	struct profile *input = *profile;
	CLEANUP(narrowing_deinit) struct narrowing narrowing = narrowing_for(input);
	memset(narrowing.threads, true, input->threads.count);
	memset(narrowing.events, true, input->events.count);
	narrowing.keeps_only_phases = true;
	narrowing.is_left_out = is_left_out;
	TRY(copy_passing(&narrowing, input, false));
	narrowing.copy.builder.profile->lost = input->lost;
	*profile = profile_copy_finish(&narrowing.copy, &input, 1);
	return NULL;
}
