#include "record/tracker.h"

#include "base/clock.h"
#include "model/names/mapping_path.h"
#include "record/spool/live_memory.h"

#include <string.h>

#define POLL_NS (50 * NS_PER_MS)

enum {
	NOTABLE_SAMPLES = 20, // A process with fewer is not worth a warning.
	// A process that has a file already seldom begins a perf map too.
	POLLS_PER_LOOK_FOR_MORE = 10,
	// The unwinder reads a library's code only for addresses that are new to it.
	POLLS_PER_RELEASE = 20,
};

static void write_memory(void *context, const struct memory_event *event)
{
	struct spool_memory memory = {event->time_ns, event->address, event->pid, event->size};
	spool_add_memory(context, memory, event->bytes);
}

void tracker_init(struct tracker *tracker, const struct record_options *options,
                  struct spool_writer *spool)
{
	*tracker = (struct tracker){.spool = spool,
	                            .jit_copies.spool = spool,
	                            .inspections.files = &tracker->jit_copies,
	                            .live = live_memory_create(write_memory, spool)};
	runtimes_init(&tracker->runtimes, (struct runtime_context){.options = options,
	                                                           .spool = spool,
	                                                           .files = &tracker->jit_copies});
}

static void note_code(void *context, const struct sample_event *sample)
{
	struct tracker *tracker = context;
	live_memory_note_sample(tracker->live, sample);
	inspections_note_sample(&tracker->inspections, sample);
}

void tracker_expect(struct tracker *tracker, const struct perf_event_attr *attr)
{
	tracker->unwinding =
		unwinding_create(attr, tracker->spool, &tracker->mapped_files, &tracker->jit_copies,
	                         (struct caller_listener){note_code, tracker});
}

static void check_names(struct tracker *tracker, const struct process *process)
{
	if (process->samples >= NOTABLE_SAMPLES &&
	    !jit_copies_has_any(&tracker->jit_copies, process->pid))
		runtimes_call(&tracker->runtimes, explain_missing_names, process);
}

static void leave_image(struct tracker *tracker, struct process *process, uint64_t time_ns)
{
	// The runtime may have rewritten its perf map as it exited.
	jit_copies_copy(&tracker->jit_copies);
	jit_copies_look_for_map(&tracker->jit_copies, process);
	runtimes_call(&tracker->runtimes, poll, process);
	check_names(tracker, process);
	unwinding_leave_image(tracker->unwinding, process->pid, time_ns);
	runtimes_call(&tracker->runtimes, leave, process);
	inspections_leave(&tracker->inspections, process->pid);
	jit_copies_finish(&tracker->jit_copies, process->pid);
}

static void end_process(struct tracker *tracker, struct process *process, uint64_t time_ns)
{
	leave_image(tracker, process, time_ns);
	process_remove(&tracker->processes, process);
}

static struct process *process_of(struct tracker *tracker, uint32_t pid, uint64_t time_ns)
{
	struct process *process = process_find(&tracker->processes, (pid_t)pid);
	if (!process)
		process = process_add(&tracker->processes, (pid_t)pid, 0);
	process->seen_ns = MAX_OF(process->seen_ns, time_ns);
	return process;
}

static void take_fork(struct tracker *tracker, const struct task_record *record)
{
	if (record->pid == record->parent_pid) {
		process_of(tracker, record->pid, record->time_ns)->started_thread = true;
		return;
	}
	// A known process with this pid has ended, unless it is the new one and this record has
	// come late.
	struct process *known = process_find(&tracker->processes, (pid_t)record->pid);
	if (known && known->seen_ns >= record->time_ns)
		return;
	if (known)
		end_process(tracker, known, record->time_ns);
	unwinding_note_fork(tracker->unwinding, (pid_t)record->pid, (pid_t)record->parent_pid);
	process_add(&tracker->processes, (pid_t)record->pid, record->time_ns);
	tracker->newest_image_ns = record->time_ns;
}

static void take_task(struct tracker *tracker, const struct task_record *record)
{
	bool is_fork = record->header.type == PERF_RECORD_FORK;
	live_memory_note_task(tracker->live,
	                      &(struct task_event){.change = is_fork ? TASK_FORK : TASK_EXIT,
	                                           .time_ns = record->time_ns,
	                                           .pid = record->pid,
	                                           .tid = record->tid,
	                                           .parent_pid = record->parent_pid,
	                                           .parent_tid = record->parent_tid});
	struct process *process = process_find(&tracker->processes, (pid_t)record->pid);
	if (is_fork)
		take_fork(tracker, record);
	else if (process && record->tid == record->pid)
		process->main_thread_ended = true;
}

static void take_name(struct tracker *tracker, const struct comm_record *record)
{
	if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return;
	uint64_t time_ns = record_trailer(&record->header)->time_ns;
	live_memory_note_task(tracker->live, &(struct task_event){.change = TASK_EXEC,
	                                                          .time_ns = time_ns,
	                                                          .pid = record->pid,
	                                                          .tid = record->tid,
	                                                          .name = record->name});
	struct process *process = process_find(&tracker->processes, (pid_t)record->pid);
	unwinding_leave_image(tracker->unwinding, (pid_t)record->pid, time_ns);
	// No perf map is looked for here, since one that has appeared by now belongs to the new
	// image.
	if (process) {
		runtimes_call(&tracker->runtimes, leave, process);
		inspections_leave(&tracker->inspections, process->pid);
		jit_copies_finish(&tracker->jit_copies, process->pid);
	} else {
		process = process_add(&tracker->processes, (pid_t)record->pid, time_ns);
	}
	process->image_ns = process->seen_ns = tracker->newest_image_ns = time_ns;
	process->main_thread_ended = process->has_anonymous_code = false;
	process->samples = 0;
}

static void take_mapping(struct tracker *tracker, const struct mmap2_record *record)
{
	uint64_t time_ns = record_trailer(&record->header)->time_ns;
	live_memory_note_mapping(tracker->live,
	                         &(struct mapping_event){.time_ns = time_ns,
	                                                 .pid = record->pid,
	                                                 .address = record->address,
	                                                 .size = record->size,
	                                                 .file_offset = record->file_offset,
	                                                 .path = record->path});
	struct process *process = process_of(tracker, record->pid, time_ns);
	bool is_file = record->path[0] == '/' && record->path[1] != '/';
	process->has_anonymous_code |= mapping_is_anonymous(record->path) && *record->path != '[';
	uint32_t file = NO_ID;
	if (is_file && is_jitdump_marker(record->path))
		jit_copies_follow(&tracker->jit_copies, process, record->path, false);
	else if (is_file)
		file = mapped_files_note(&tracker->mapped_files, record);
	unwinding_note_mapping(tracker->unwinding, record, file);
	if (is_file)
		runtimes_call(&tracker->runtimes, mapping, process, record->path);
}

static void take_sample(struct tracker *tracker, const struct sample_record *record)
{
	uint16_t mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct sample_event sample = {.time_ns = record->time_ns,
	                              .period = record->period,
	                              .pid = record->pid,
	                              .tid = record->tid,
	                              .ip = record->ip,
	                              .in_kernel = mode != PERF_RECORD_MISC_USER};
	note_code(tracker, &sample);
	tracker->samples++;
	struct process *process = process_find(&tracker->processes, (pid_t)record->pid);
	if (process && record->time_ns >= process->image_ns) {
		process->samples++;
		process->seen_ns = MAX_OF(process->seen_ns, record->time_ns);
	}
}

static void take_change(struct tracker *tracker, const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_task(tracker, (const struct task_record *)record);
		break;
	case PERF_RECORD_COMM:
		take_name(tracker, (const struct comm_record *)record);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping(tracker, (const struct mmap2_record *)record);
		break;
	case PERF_RECORD_LOST:
		tracker->lost += (int64_t)((const struct lost_record *)record)->count;
		break;
	default:
		break;
	}
}

static int compare_times(const void *left, const void *right)
{
	const struct perf_event_header *const *a = left, *const *b = right;
	int by_time = COMPARE(record_trailer(*a)->time_ns, record_trailer(*b)->time_ns);
	return by_time ? by_time : COMPARE(*a, *b);
}

static void poll_processes(struct tracker *tracker, bool is_due)
{
	if (is_due)
		jit_copies_copy(&tracker->jit_copies);
	for (size_t i = tracker->processes.live.count; i--;) {
		struct process *process = &tracker->processes.live.items[i];
		// The record of a process's exit may have been lost.
		bool may_have_ended = process->main_thread_ended || (is_due && tracker->lost);
		if (may_have_ended && !proc_is_alive(process->pid, process->start_ticks)) {
			live_memory_note_end(tracker->live, (uint32_t)process->pid);
			end_process(tracker, process, UINT64_MAX);
			continue;
		}
		if (is_due && process->samples &&
		    (tracker->poll_count % POLLS_PER_LOOK_FOR_MORE == 0 ||
		     !jit_copies_has_any(&tracker->jit_copies, process->pid)))
			jit_copies_look_for_map(&tracker->jit_copies, process);
		if (is_due || process->started_thread)
			runtimes_call(&tracker->runtimes, poll, process);
		process->started_thread = false;
	}
}

void tracker_take(struct tracker *tracker, const struct buffer *records)
{
	unwinding_begin_batch(tracker->unwinding, records);
	// Each CPU has its own ring, so only the times give the order.
	AUTO_VEC VEC(const struct perf_event_header *) changes = {0};
	const struct perf_event_header *record;
	for (size_t offset = 0; (record = records_next(records, &offset));)
		if (record->type != PERF_RECORD_SAMPLE && record->type != RECORD_STACK)
			vec_push(&changes, record);
	vec_sort(&changes, compare_times);
	vec_each(change, &changes)
		take_change(tracker, *change);
	for (size_t offset = 0; (record = records_next(records, &offset));)
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(tracker, (const struct sample_record *)record);
	unwinding_end_batch(tracker->unwinding);

	uint64_t now = monotonic_ns();
	live_memory_poll(tracker->live, now);
	inspections_poll(&tracker->inspections);
	bool is_due = now >= tracker->next_poll_ns;
	if (is_due) {
		tracker->next_poll_ns = now + POLL_NS;
		if (++tracker->poll_count % POLLS_PER_RELEASE == 0)
			mapped_files_release_code(&tracker->mapped_files);
	}
	poll_processes(tracker, is_due);
}

void tracker_collect(struct tracker *tracker, bool final)
{
	unwinding_flush(tracker->unwinding);
	live_memory_flush(tracker->live, monotonic_ns());
	if (final) {
		live_memory_release(tracker->live);
		inspections_finish(&tracker->inspections);
	}
	poll_processes(tracker, true);
	vec_each(process, &tracker->processes.live) {
		jit_copies_look_for_map(&tracker->jit_copies, process);
		// Before the end, a runtime may just not have begun its dump.
		if (final)
			check_names(tracker, process);
	}
	jit_copies_copy(&tracker->jit_copies);
	runtimes_call(&tracker->runtimes, collect, final);
	mapped_files_write_aliases(&tracker->mapped_files, tracker->spool);
	const char *warning = live_memory_warning(tracker->live);
	if (warning)
		spool_add_warning(tracker->spool, "%s", warning);
}

void tracker_deinit(struct tracker *tracker)
{
	vec_each(process, &tracker->processes.live)
		leave_image(tracker, process, 0);
	unwinding_destroy(tracker->unwinding);
	inspections_deinit(&tracker->inspections);
	runtimes_deinit(&tracker->runtimes);
	live_memory_destroy(tracker->live);
	jit_copies_deinit(&tracker->jit_copies);
	mapped_files_deinit(&tracker->mapped_files);
	process_table_deinit(&tracker->processes);
	*tracker = (struct tracker){0};
}
