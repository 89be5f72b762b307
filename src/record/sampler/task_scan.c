#include "record/sampler/task_scan.h"

#include "base/clock.h"
#include "base/containers/sort.h"

#include <string.h>
#include <unistd.h>

#define FULL_SCAN_NS (10 * NS_PER_MS)
// A thread that ran this recently is looked at on every update.
#define ACTIVE_NS (50 * NS_PER_MS)
// A process maps most of its code while young.
#define YOUNG_NS (500 * NS_PER_MS)
#define YOUNG_REMAP_NS (10 * NS_PER_MS)
#define OLD_REMAP_NS (200 * NS_PER_MS)
// Otherwise an old process's mappings are reread as often as a hundredth of our time allows.
#define REMAP_SPACING 100

struct scanned_mapping {
	uint64_t start, end, identity;
};

static struct record_trailer at(pid_t pid, pid_t tid, uint64_t time_ns)
{
	return (struct record_trailer){(uint32_t)pid, (uint32_t)tid, time_ns};
}

static struct scanned_process *find_process(const struct task_scan *scan, pid_t pid)
{
	vec_each(process, &scan->processes)
		if ((*process)->pid == pid && !(*process)->has_ended)
			return *process;
	return NULL;
}

static const struct scanned_mapping *find_mapping(const struct scanned_process *process,
                                                  uint64_t address)
{
	const struct scanned_mapping *mappings = process->mappings.items;
	size_t rank = COUNT_LEADING(i, process->mappings.count, mappings[i].start <= address);
	return rank && address < mappings[rank - 1].end ? &mappings[rank - 1] : NULL;
}

struct remapping {
	struct buffer *out;
	struct scanned_process *process;
	struct scanned_process next;
};

static void add_mapping(const struct proc_mapping *mapping, void *context)
{
	struct remapping *remapping = context;
	struct scanned_process *process = remapping->process;
	struct scanned_mapping found = {mapping->start, mapping->end,
	                                hash_mix(mapping->inode, mapping->file_offset)};
	const struct scanned_mapping *known = find_mapping(process, found.start);
	if (!known || memcmp(known, &found, sizeof(found)) != 0)
		records_add_mapping(remapping->out,
		                    at(process->pid, process->pid, process->mapped_ns), mapping);
	vec_push(&remapping->next.mappings, found);
}

// New mappings are dated to the previous reading, so that they precede any sample in them.
static void remap(struct task_scan *scan, struct scanned_process *process)
{
	uint64_t now = monotonic_ns(), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct remapping remapping = {.out = scan->out, .process = process};
	proc_each_mapping(process->pid, add_mapping, &remapping);
	vec_deinit(&process->mappings);
	process->mappings = remapping.next.mappings;
	process->mapped_ns = now;
	process->remap_cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
}

static void begin_image(struct task_scan *scan, struct scanned_process *process,
                        const struct task_stat *stat, uint64_t time_ns)
{
	if (time_ns)
		records_add_name(scan->out, at(process->pid, process->pid, time_ns), stat->name,
		                 true);
	process->image = stat->image;
	process->image_ns = time_ns;
	process->mapped_ns = time_ns ? time_ns + 1 : 0;
	process->mappings.count = 0;
	remap(scan, process);
}

// `stat` was read after `now`.
static void check_image(struct task_scan *scan, struct scanned_process *process,
                        const struct task_stat *stat, uint64_t now)
{
	if (!stat->image)
		return;
	if (stat->image != process->image)
		begin_image(scan, process, stat, process->image_seen_ns + 1);
	process->image_seen_ns = now;
}

static struct scanned_process *add_process(struct task_scan *scan, pid_t pid,
                                           struct task_stat *stat)
{
	if (find_process(scan, pid) || !proc_task_stat(pid, pid, stat) ||
	    (stat->state == 'Z' && !proc_is_alive(pid, stat->start_ticks)))
		return NULL;
	struct scanned_process *process = xcalloc(1, sizeof(*process));
	*process = (struct scanned_process){
		.pid = pid, .start_ticks = stat->start_ticks, .image_seen_ns = monotonic_ns()};
	vec_push(&process->threads,
	         (struct scanned_thread){.tid = pid, .active_ns = process->image_seen_ns});
	vec_push(&scan->processes, process);
	return process;
}

static void add_child(struct task_scan *scan, struct scanned_process *parent, pid_t pid)
{
	struct task_stat stat;
	struct scanned_process *child = add_process(scan, pid, &stat);
	if (!child)
		return;
	// A child that has exec'd needs a time before all that it did; one that has not, a time
	// after all that it inherited.
	bool has_execd = stat.image && stat.image != parent->image;
	uint64_t time_ns = has_execd ? scan->previous_scan_ns : child->image_seen_ns;
	// Otherwise a dump that the parent has just announced would pass for the child's.
	if (!has_execd)
		task_scan_cover(scan, parent->pid, 0);
	records_add_task(scan->out, PERF_RECORD_FORK, at(pid, pid, time_ns), parent->pid);
	if (has_execd) {
		begin_image(scan, child, &stat, time_ns + 1);
		return;
	}
	child->image = parent->image;
	child->image_ns = child->mapped_ns = time_ns + 1;
	vec_each(mapping, &parent->mappings)
		vec_push(&child->mappings, *mapping);
}

static void look_for_children(struct task_scan *scan, struct scanned_process *process, pid_t tid)
{
	AUTO_VEC struct pid_list children = {0};
	proc_thread_children(process->pid, tid, &children);
	vec_each(child, &children)
		if (*child != getpid())
			add_child(scan, process, *child);
}

static int compare_threads(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

static void list_threads(struct task_scan *scan, struct scanned_process *process, uint64_t now)
{
	AUTO_VEC struct pid_list tids = {0};
	proc_threads(process->pid, &tids);
	size_t known_count = process->threads.count;
	vec_each(tid, &tids) {
		struct scanned_thread *known = bsearch(tid, process->threads.items, known_count,
		                                       sizeof(*known), compare_threads);
		if (known) {
			known->is_listed = true;
			continue;
		}
		records_add_task(scan->out, PERF_RECORD_FORK, at(process->pid, *tid, now),
		                 process->pid);
		vec_push(&process->threads,
		         (struct scanned_thread){.tid = *tid, .is_listed = true});
	}
	size_t kept = 0;
	vec_each(thread, &process->threads) {
		bool stays = thread->is_listed || thread->tid == process->pid;
		thread->is_listed = false;
		if (stays)
			process->threads.items[kept++] = *thread;
	}
	process->threads.count = kept;
	vec_sort(&process->threads, compare_threads);
}

// Whether it has run since the last look. True also where the kernel keeps no such figure.
static bool update_cpu_time(pid_t pid, struct scanned_thread *thread)
{
	AUTO_BUFFER struct buffer text = {0};
	proc_read(&text, "/proc/%d/task/%d/schedstat", pid, thread->tid);
	uint64_t cpu_ns = strtoull(buffer_text(&text), NULL, 10);
	if (!cpu_ns) {
		thread->owed_ns = UINT32_MAX;
		return true;
	}
	uint64_t used = cpu_ns - MIN_OF(thread->cpu_ns, cpu_ns);
	thread->cpu_ns = cpu_ns;
	thread->owed_ns += used;
	return used;
}

// Returns whether it is running.
static bool look_at_thread(struct task_scan *scan, struct scanned_process *process,
                           struct scanned_thread *thread)
{
	uint64_t now = monotonic_ns();
	bool has_run = update_cpu_time(process->pid, thread);
	struct task_stat stat;
	if ((!has_run && now > thread->active_ns + ACTIVE_NS) ||
	    !proc_task_stat(process->pid, thread->tid, &stat))
		return false;
	if (stat.state == 'R' || (has_run && thread->cpu_ns))
		thread->active_ns = now;
	thread->kernel_ns = stat.kernel_ns;
	check_image(scan, process, &stat, now);
	if (strcmp(thread->name, stat.name) != 0) {
		memcpy(thread->name, stat.name, sizeof(thread->name));
		records_add_name(scan->out, at(process->pid, thread->tid, now), stat.name, false);
	}
	if (has_run)
		look_for_children(scan, process, thread->tid);
	return stat.state == 'R';
}

static void review_process(struct task_scan *scan, struct scanned_process *process, uint64_t now)
{
	process->has_ended = !proc_is_alive(process->pid, process->start_ticks);
	if (process->has_ended) {
		records_add_task(scan->out, PERF_RECORD_EXIT, at(process->pid, process->pid, now),
		                 process->pid);
		return;
	}
	list_threads(scan, process, now);
	bool has_run = false;
	vec_each(thread, &process->threads)
		has_run |= thread->active_ns + FULL_SCAN_NS >= process->mapped_ns;
	uint64_t interval = MIN_OF(REMAP_SPACING * process->remap_cost_ns, OLD_REMAP_NS);
	if (now < process->image_ns + YOUNG_NS || interval < YOUNG_REMAP_NS)
		interval = YOUNG_REMAP_NS;
	if (has_run && now >= process->mapped_ns + interval)
		task_scan_cover(scan, process->pid, 0);
}

static void destroy_process(struct scanned_process *process)
{
	vec_deinit(&process->threads);
	vec_deinit(&process->mappings);
	free(process);
}

static void forget_ended(struct task_scan *scan)
{
	size_t kept = 0;
	vec_each(process, &scan->processes) {
		if ((*process)->has_ended)
			destroy_process(*process);
		else
			scan->processes.items[kept++] = *process;
	}
	scan->processes.count = kept;
}

void task_scan_update(struct task_scan *scan,
                      void (*visit)(pid_t pid, struct scanned_thread *, void *), void *context)
{
	uint64_t now = monotonic_ns();
	bool is_full = now >= scan->next_full_scan_ns;
	for (size_t i = 0; i < scan->processes.count; i++) {
		struct scanned_process *process = scan->processes.items[i];
		if (is_full)
			review_process(scan, process, now);
		vec_each(thread, &process->threads)
			if (!process->has_ended &&
			    (is_full || now <= thread->active_ns + ACTIVE_NS) &&
			    look_at_thread(scan, process, thread))
				visit(process->pid, thread, context);
	}
	if (!is_full)
		return;
	forget_ended(scan);
	scan->previous_scan_ns = now;
	// With many threads, leave most of the time for sampling.
	uint64_t end = monotonic_ns();
	scan->next_full_scan_ns = end + MIN_OF(MAX_OF(FULL_SCAN_NS, 4 * (end - now)), ACTIVE_NS);
}

struct scanned_thread *task_scan_find_thread(const struct task_scan *scan, pid_t pid, pid_t tid)
{
	struct scanned_process *process = find_process(scan, pid);
	return process ? bsearch(&tid, process->threads.items, process->threads.count,
	                         sizeof(struct scanned_thread), compare_threads)
	               : NULL;
}

void task_scan_cover(struct task_scan *scan, pid_t pid, uint64_t address)
{
	struct scanned_process *process = find_process(scan, pid);
	struct task_stat stat;
	uint64_t now = monotonic_ns();
	if (!process || find_mapping(process, address) || !proc_task_stat(pid, pid, &stat))
		return;
	check_image(scan, process, &stat, now);
	if (process->mapped_ns < now)
		remap(scan, process);
}

void task_scan_init(struct task_scan *scan, struct buffer *out, pid_t pid, uint64_t exec_ns)
{
	*scan = (struct task_scan){.out = out, .previous_scan_ns = exec_ns ?: monotonic_ns()};
	AUTO_VEC struct pid_list family = {0};
	if (exec_ns)
		vec_push(&family, pid);
	else
		proc_family(pid, &family);
	vec_each(member, &family) {
		struct task_stat stat;
		struct scanned_process *process = add_process(scan, *member, &stat);
		if (process)
			begin_image(scan, process, &stat, exec_ns);
	}
}

void task_scan_deinit(struct task_scan *scan)
{
	vec_each(process, &scan->processes)
		destroy_process(*process);
	vec_deinit(&scan->processes);
}
