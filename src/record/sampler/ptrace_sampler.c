// Samples where perf events are refused: stops a running thread, reads its registers, lets it go.
//
// A thread is traced only for the moment of its sample. So signals, job control and exec go by as
// they would without us, sleeping threads are never woken, and our death leaves nothing stopped.
// A thread of our own does this, so that nothing else we do keeps the program waiting.
#include "base/clock.h"
#include "base/stop_signals.h"
#include "record/sampler/ptrace_exec.h"
#include "record/sampler/ptrace_syscall.h"
#include "record/sampler/raw_sample.h"
#include "record/sampler/sampler.h"
#include "record/sampler/task_scan.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	DEFAULT_HZ = 999,
	MAX_HZ = 10000,
	SYSCALL_STOP = SIGTRAP | 0x80,
	INTERRUPT_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8,
	EXEC_STOP = SIGTRAP | PTRACE_EVENT_EXEC << 8,
	OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC,
};

// The kernel adds up a running thread's time only at each tick.
#define MAX_OWED_NS (10 * NS_PER_MS)
#define MAX_KERNEL_OWED_NS (30 * NS_PER_MS)
#define RETRY_NS (NS_PER_MS / 4)
#define IDLE_PERIOD_NS (5 * NS_PER_MS)
// How long a thread that we have interrupted may take to stop, when we must let go of it.
#define LEAVING_NS (1000 * NS_PER_MS)

struct tracee {
	pid_t pid, tid;
	struct unfinished_call call;
	bool lost_privileges; // By an exec, which is to be repeated at its next stop.
};

struct ptrace_sampler {
	struct sampler base;
	pid_t pid;
	bool is_our_child, stacks;
	uint64_t period_ns, created_ns;
	pthread_t thread;
	bool has_thread;
	atomic_bool sampling, leaving;
	atomic_bool is_idle; // Sampling is off and no thread is traced. Cleared to ask again.
	sem_t started;
	pthread_mutex_t lock;
	struct buffer ready; // Under the lock.

	// The sampling thread's own.
	struct task_scan scan;
	struct buffer records;
	VEC(struct tracee) tracees;
	bool child_ended;
	bool gives_up; // On calls that are still blocked.
};

static struct ptrace_sampler *self_of(struct sampler *sampler)
{
	return (struct ptrace_sampler *)sampler;
}

static struct tracee *find_tracee(struct ptrace_sampler *self, pid_t tid)
{
	vec_each(tracee, &self->tracees)
		if (tracee->tid == tid)
			return tracee;
	return NULL;
}

static void forget(struct ptrace_sampler *self, struct tracee *tracee)
{
	if (tracee)
		*tracee = self->tracees.items[--self->tracees.count];
}

// A thread is sampled once for each period of CPU time that it uses.
static void interrupt(pid_t pid, struct scanned_thread *thread, void *context)
{
	struct ptrace_sampler *self = context;
	thread->owed_ns = MIN_OF(thread->owed_ns, self->period_ns + MAX_OWED_NS);
	if (!self->sampling)
		thread->owed_ns = 0;
	if (thread->owed_ns < self->period_ns || thread->cpu_ns < thread->retry_cpu_ns ||
	    find_tracee(self, thread->tid) || ptrace(PTRACE_SEIZE, thread->tid, 0L, (long)OPTIONS))
		return;
	ptrace(PTRACE_INTERRUPT, thread->tid, 0L, 0L);
	thread->owed_ns -= self->period_ns;
	vec_push(&self->tracees, (struct tracee){.pid = pid, .tid = thread->tid});
}

// On a busy machine threads tend to wait for a CPU just after a system call, which says nothing of
// where they spend their time. So calls get only as many samples as the kernel's accounts allow,
// and any other is put off until the thread has moved on.
static bool put_off_in_syscall(struct ptrace_sampler *self, const struct tracee *tracee)
{
	struct scanned_thread *thread =
		task_scan_find_thread(&self->scan, tracee->pid, tracee->tid);
	if (!thread)
		return false;
	if (thread->kernel_ns > thread->kernel_sampled_ns + MAX_KERNEL_OWED_NS)
		thread->kernel_sampled_ns = thread->kernel_ns - MAX_KERNEL_OWED_NS;
	if (thread->kernel_sampled_ns < thread->kernel_ns) {
		thread->kernel_sampled_ns += self->period_ns;
		return false;
	}
	thread->owed_ns += self->period_ns;
	thread->retry_cpu_ns = thread->cpu_ns ? thread->cpu_ns + RETRY_NS : 0;
	return true;
}

static void take_sample(struct ptrace_sampler *self, struct tracee *tracee)
{
	thread_registers registers;
	if (!thread_get_registers(tracee->tid, &registers))
		return;
	syscall_repair(&tracee->call, tracee->tid, &registers);
	if (thread_is_in_syscall(tracee->tid, &registers) && put_off_in_syscall(self, tracee))
		return;
	task_scan_cover(&self->scan, tracee->pid, registers_ip(&registers));
	struct record_trailer thread = {(uint32_t)tracee->pid, (uint32_t)tracee->tid,
	                                monotonic_ns()};
	if (self->sampling)
		thread_add_sample(&self->records, thread, &registers, self->period_ns,
		                  self->stacks);
}

static void follow_stop(struct ptrace_sampler *self, struct tracee *tracee, int status)
{
	struct unfinished_call *call = &tracee->call;
	bool is_our_doing = status == INTERRUPT_STOP ||
	                    (status < NSIG && signal_is_ignored(tracee->tid, status));
	if (tracee->lost_privileges) {
		exec_repeat(tracee->tid);
	} else if (!call->active) {
		if (is_our_doing)
			take_sample(self, tracee);
	} else if (status == SYSCALL_STOP) {
		syscall_continue(call, tracee->tid);
	} else if (!is_our_doing || self->gives_up) {
		syscall_end(call, tracee->tid);
	}
}

// An exec ends the process's other threads, and gives this one the process's id.
static void handle_exec(struct ptrace_sampler *self, pid_t pid)
{
	// If its id has changed, or seems to have from within a pid namespace, ptrace refuses it
	// until this stop is consumed (looks_like_a_spurious_pid in Linux 6.1's kernel/ptrace.c).
	waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
	for (size_t i = self->tracees.count; i-- > 0;)
		if (self->tracees.items[i].pid == pid)
			forget(self, &self->tracees.items[i]);
	if (!exec_lost_privileges(pid)) {
		ptrace(PTRACE_DETACH, pid, 0L, 0L);
		return;
	}
	// The call has yet to store its result in a register, so they are set at the next stop.
	vec_push(&self->tracees, (struct tracee){pid, pid, .lost_privileges = true});
	ptrace(PTRACE_INTERRUPT, pid, 0L, 0L);
	ptrace(PTRACE_CONT, pid, 0L, 0L);
}

static void handle_stop(struct ptrace_sampler *self, pid_t tid, int status)
{
	if (status == EXEC_STOP) {
		handle_exec(self, tid);
		return;
	}
	struct tracee *tracee = find_tracee(self, tid);
	long signal = status < NSIG ? status : 0;
	if (tracee)
		follow_stop(self, tracee, status);
	if (tracee && tracee->call.active) {
		ptrace(PTRACE_SYSCALL, tid, 0L, 0L);
		return;
	}
	ptrace(PTRACE_DETACH, tid, 0L, signal);
	forget(self, tracee);
}

// Stops are only looked at, not consumed, so that a signal is still delivered if we die here.
static bool handle_next_change(struct ptrace_sampler *self)
{
	siginfo_t info = {0};
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD))
		self->tracees.count = 0;
	if (!info.si_pid)
		return false;
	if (info.si_code == CLD_TRAPPED) {
		handle_stop(self, info.si_pid, info.si_status);
		return true;
	}
	// The command's status is the launcher's to collect.
	self->child_ended = self->is_our_child && info.si_pid == self->pid;
	if (!self->child_ended)
		waitpid(info.si_pid, NULL, __WALL | __WNOTHREAD);
	forget(self, find_tracee(self, info.si_pid));
	return !self->child_ended;
}

static void handle_changes_until(struct ptrace_sampler *self, uint64_t deadline_ns)
{
	sigset_t child_signal;
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	vec_each(tracee, &self->tracees)
		if (syscall_is_overdue(&tracee->call, tracee->tid))
			ptrace(PTRACE_INTERRUPT, tracee->tid, 0L, 0L);
	for (;;) {
		// Also with no tracee on the list: one that was killed in its stop could not be
		// detached, and its process cannot end until we have waited for it.
		while (handle_next_change(self))
			continue;
		uint64_t now = monotonic_ns();
		if (now >= deadline_ns)
			return;
		uint64_t rest = deadline_ns - now;
		sigtimedwait(&child_signal, NULL,
		             &(struct timespec){(time_t)(rest / NS_PER_SECOND),
		                                (long)(rest % NS_PER_SECOND)});
	}
}

static void publish(struct ptrace_sampler *self)
{
	pthread_mutex_lock(&self->lock);
	buffer_append(&self->ready, self->records.data, self->records.size);
	pthread_mutex_unlock(&self->lock);
	buffer_truncate(&self->records, 0);
}

static bool is_completing_a_call(const struct ptrace_sampler *self)
{
	vec_each(tracee, &self->tracees)
		if (tracee->call.active)
			return true;
	return false;
}

// A transfer that we are completing is waited for, however long it blocks. Only if the user asks us
// to stop does it get the short result that a signal would have given it.
static void let_all_go(struct ptrace_sampler *self)
{
	uint64_t deadline_ns = monotonic_ns() + LEAVING_NS;
	while (self->tracees.count && !self->child_ended) {
		handle_changes_until(self, monotonic_ns() + IDLE_PERIOD_NS);
		if (monotonic_ns() < deadline_ns)
			continue;
		if (self->gives_up || !is_completing_a_call(self))
			return;
		if (!stop_signal_is_pending())
			continue;
		self->gives_up = true;
		deadline_ns = monotonic_ns() + LEAVING_NS;
		vec_each(tracee, &self->tracees)
			ptrace(PTRACE_INTERRUPT, tracee->tid, 0L, 0L);
	}
}

static void *run(void *context)
{
	struct ptrace_sampler *self = context;
	prctl(PR_SET_TIMERSLACK, 1000L);
	while (sem_wait(&self->started))
		continue;
	uint64_t next_ns = monotonic_ns();
	while (!self->leaving) {
		task_scan_update(&self->scan, interrupt, self);
		// A little faster than the rate, to make up for turns that come late.
		uint64_t step = self->sampling ? self->period_ns * 7 / 8 : IDLE_PERIOD_NS;
		next_ns = MAX_OF(next_ns + MIN_OF(step, IDLE_PERIOD_NS), monotonic_ns());
		handle_changes_until(self, next_ns);
		publish(self);
		self->is_idle = !self->sampling && !self->tracees.count;
	}
	let_all_go(self);
	return NULL;
}

static void start(struct sampler *sampler)
{
	struct ptrace_sampler *self = self_of(sampler);
	task_scan_init(&self->scan, &self->records, self->pid,
	               self->is_our_child ? self->created_ns : 0);
	publish(self);
	sem_post(&self->started);
}

static void let_go(struct sampler *sampler)
{
	struct ptrace_sampler *self = self_of(sampler);
	self->is_idle = false;
	for (uint64_t end = monotonic_ns() + LEAVING_NS; !self->is_idle && monotonic_ns() < end;)
		usleep(1000);
}

static void set_sampling(struct sampler *sampler, bool on)
{
	self_of(sampler)->sampling = on;
}

static void read_records(struct sampler *sampler, struct buffer *out)
{
	struct ptrace_sampler *self = self_of(sampler);
	pthread_mutex_lock(&self->lock);
	buffer_append(out, self->ready.data, self->ready.size);
	buffer_truncate(&self->ready, 0);
	pthread_mutex_unlock(&self->lock);
}

static void destroy(struct sampler *sampler)
{
	struct ptrace_sampler *self = self_of(sampler);
	self->leaving = true;
	sem_post(&self->started);
	if (self->has_thread)
		pthread_join(self->thread, NULL);
	task_scan_deinit(&self->scan);
	vec_deinit(&self->tracees);
	buffer_deinit(&self->records);
	buffer_deinit(&self->ready);
	free(self);
}

struct error *ptrace_sampler_create(const struct record_options *options, pid_t pid, bool sampling,
                                    struct sampler **out)
{
	if (*options->events && strcmp(options->events, "cpu-clock") != 0 &&
	    strcmp(options->events, "task-clock") != 0)
		return error_new("the ptrace sampler has only cpu-clock, not '%s'",
		                 options->events);
	if (options->frequency_hz > MAX_HZ)
		return error_new("the ptrace sampler takes at most -F %d", MAX_HZ);
	TRY(ptrace_check(pid));
	struct ptrace_sampler *self = xcalloc(1, sizeof(*self));
	uint64_t hz = (uint64_t)(options->frequency_hz ?: DEFAULT_HZ);
	self->base = (struct sampler){.name = "ptrace",
	                              .events[0].name = "cpu-clock",
	                              .events[0].attr = {.type = PERF_TYPE_SOFTWARE,
	                                                 .config = PERF_COUNT_SW_CPU_CLOCK,
	                                                 .sample_freq = hz,
	                                                 .freq = 1,
	                                                 .exclude_kernel = 1},
	                              .event_count = 1,
	                              .ready_fd = -1,
	                              .polls = true,
	                              .start = start,
	                              .set_sampling = set_sampling,
	                              .let_go = let_go,
	                              .read = read_records,
	                              .destroy = destroy};
	raw_sample_set_layout(&self->base.events->attr, options->stacks, 0);
	self->pid = pid;
	self->is_our_child = options->argv;
	self->stacks = options->stacks;
	self->period_ns = NS_PER_SECOND / hz;
	self->created_ns = monotonic_ns();
	self->sampling = sampling;
	pthread_mutex_init(&self->lock, NULL);
	sem_init(&self->started, 0, 0);
	// The thread starts now, so that a failure comes before the command has run.
	struct error *err = ptrace_start_thread(&self->thread, run, self);
	self->has_thread = !err;
	if (err) {
		destroy(&self->base);
		return err;
	}
	pthread_setname_np(self->thread, "jitscope-ptrace");
	*out = &self->base;
	return NULL;
}
