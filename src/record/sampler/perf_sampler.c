// Samples through perf_event_open. Inherited events need a ring per CPU. On each CPU, each thread
// gets the events that sample, and one more that reports tasks and mappings and so can stay on
// while sampling is off. The sampling events form no group: each takes its own samples, so that
// they land where that event happens.
#include "base/clock.h"
#include "record/sampler/perf_drain.h"
#include "record/sampler/perf_event.h"
#include "record/sampler/raw_sample.h"
#include "record/sampler/sampler.h"
#include "unwind/rules.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	DEFAULT_HZ = 3999, // Not round, so that it does not beat against timers.
	DEFAULT_HZ_WITH_STACKS = 999,
	// An ordinary user may lock 512 KiB for each CPU, and usually 8 MiB more in all. The rings
	// shrink to what is allowed.
	MIN_RING_BYTES = 512 << 10,
	RING_BYTES = 2 << 20,
	RING_BYTES_WITH_STACKS = 8 << 20,
	ALL_RINGS_BYTES = 128 << 20,
	// A record holds under 64 KiB, and the kernel shortens the copy to make it fit.
	MAX_STACK_BYTES = (64 << 10) - 8,
	MIN_STACK_BYTES = 2 << 10,
	MIN_RING_MS = 30, // How long a ring must last without being read.
	NO_SKID = 2,
	READ_FORMAT_LOST = 1 << 4, // Linux 6.0.
	ATTACH_PASSES = 5,
};

struct perf_sampler {
	struct sampler base;
	struct perf_event_attr tracking;
	char *event_names; // What the events' names point into.
	pid_t pid;
	struct perf_rings rings;
	struct perf_drain drain;
	VEC(int) sampling_fds, tracking_fds;
	struct buffer early; // Records from before the first read.
	uint64_t reported_lost; // Losses that we reported before the kernel's records did.
	uint64_t kernel_lost;
	bool just_paused;
};

static struct perf_sampler *self_of(struct sampler *sampler)
{
	return (struct perf_sampler *)sampler;
}

static int try_open(struct perf_event_attr *attr, pid_t tid)
{
	int fd = perf_event_open(attr, tid, -1);
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

// Gives up what this kernel, CPU or user cannot have, until the event opens. Returns the errno.
static int negotiate(struct perf_event_attr *attr)
{
	struct perf_event_attr wanted = *attr;
	for (;;) {
		// Recent kernels refuse an ordinary user's stacks unless they say this too.
		attr->exclude_callchain_kernel = attr->exclude_kernel;
		int failure = try_open(attr, 0);
		if (!failure)
			return 0;
		if ((failure == EACCES || failure == EPERM) && !attr->exclude_kernel &&
		    !attr->exclude_user) {
			attr->exclude_kernel = attr->exclude_hv = 1;
		} else if (attr->precise_ip) {
			attr->precise_ip--;
		} else if (attr->read_format || attr->build_id) {
			attr->build_id = attr->read_format && attr->build_id;
			attr->read_format = 0;
			attr->precise_ip = wanted.precise_ip;
		} else {
			return failure;
		}
	}
}

static struct error *choose_frequency(const struct record_options *options, uint64_t *hz)
{
	int64_t limit = INT64_MAX;
	proc_read_number(&limit, "/proc/sys/kernel/perf_event_max_sample_rate");
	if (options->frequency_hz > limit)
		return error_new("-F %lld is above this kernel's limit of %lld "
		                 "(kernel.perf_event_max_sample_rate)",
		                 (long long)options->frequency_hz, (long long)limit);
	int64_t usual =
		options->stacks && !options->keeps_full_rate ? DEFAULT_HZ_WITH_STACKS : DEFAULT_HZ;
	*hz = (uint64_t)(options->frequency_hz ?: MIN_OF(usual, limit));
	return NULL;
}

static struct error *choose_event(struct sampler_event *out, const struct record_options *options,
                                  const char *name)
{
	struct perf_event_attr attr = {
		.freq = 1, .disabled = 1, .inherit = 1, .read_format = READ_FORMAT_LOST};
	uint64_t hz = 0;
	TRY(choose_frequency(options, &hz));
	TRY(perf_event_parse(name, &attr));
	attr.sample_freq = hz;
	raw_sample_set_layout(&attr, options->stacks, LEAF_STACK_BYTES);
#ifdef __x86_64__
	// Only here does an event that opens with this have it: arm64's driver ignores the request.
	if (attr.type != PERF_TYPE_SOFTWARE && !attr.precise_ip)
		attr.precise_ip = NO_SKID;
#endif
	int failure = negotiate(&attr);
	if (failure == EACCES || failure == EPERM)
		return error_new("event '%s' is not allowed here: kernel events need root or "
		                 "kernel.perf_event_paranoid=1",
		                 name);
	if (failure)
		return error_new("this machine cannot sample '%s' (virtual machines often have no "
		                 "hardware counters); use -e cpu-clock",
		                 name);
	if (attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
	    attr.exclude_kernel)
		return error_new("event '%s' happens in the kernel, which needs root or "
		                 "kernel.perf_event_paranoid=1",
		                 name);
	*out = (struct sampler_event){name, attr};
	return NULL;
}

// With two kinds of core, a plain `cycles` event counts on only one of them.
static bool has_mixed_cores(void)
{
	return !access("/sys/bus/event_source/devices/cpu_atom", F_OK);
}

static bool is_same_event(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->type == b->type && a->config == b->config && a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel;
}

static struct error *choose_named_events(struct perf_sampler *self,
                                         const struct record_options *options)
{
	struct sampler *base = &self->base;
	char *rest = self->event_names = xstrdup(options->events);
	if (strpbrk(rest, "{}"))
		return error_new(
			"-e takes no groups; list the events with commas and without braces");
	for (const char *name; (name = strsep(&rest, ","));) {
		if (base->event_count == MAX_RECORDED_EVENTS)
			return error_new("-e takes at most %d events", MAX_RECORDED_EVENTS);
		struct sampler_event *added = &base->events[base->event_count++];
		TRY(choose_event(added, options, name + strspn(name, " ")));
		for (const struct sampler_event *other = base->events; other < added; other++)
			if (is_same_event(&other->attr, &added->attr))
				return error_new("-e: '%s' and '%s' are the same event",
				                 other->name, added->name);
	}
	return NULL;
}

static struct error *choose_events(struct perf_sampler *self, const struct record_options *options)
{
	if (*options->events)
		return choose_named_events(self, options);
	struct sampler_event *event = self->base.events;
	self->base.event_count = 1;
	// Imprecise cycles skid as the clock does, and are costly to sample in a virtual machine.
	struct error *err = choose_event(event, options, "cycles");
	bool is_better = !err && event->attr.precise_ip && !has_mixed_cores();
	error_destroy(err);
	return is_better ? NULL : choose_event(event, options, "cpu-clock");
}

static int choose_tracking(struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
	                                 .config = PERF_COUNT_SW_DUMMY,
	                                 .disabled = 1,
	                                 .inherit = 1,
	                                 .exclude_kernel = 1,
	                                 .exclude_hv = 1,
	                                 .mmap = 1,
	                                 .mmap2 = 1,
	                                 .build_id = 1,
	                                 .comm = 1,
	                                 .comm_exec = 1,
	                                 .task = 1};
	records_set_layout(attr);
	return negotiate(attr);
}

static int open_event(const struct perf_sampler *self, const struct perf_ring *ring,
                      struct perf_event_attr attr, pid_t tid)
{
	attr.sample_type |= self->drain.has_ids ? PERF_SAMPLE_IDENTIFIER : 0;
	return perf_ring_open_event(ring, &attr, tid);
}

static bool open_on_thread(struct perf_sampler *self, pid_t tid)
{
	vec_each(ring, &self->rings) {
		int fd = open_event(self, ring, self->tracking, tid);
		if (fd < 0)
			return errno == ESRCH;
		vec_push(&self->tracking_fds, fd);
		for (uint32_t i = 0; i < self->base.event_count; i++) {
			fd = open_event(self, ring, self->base.events[i].attr, tid);
			if (fd < 0)
				return errno == ESRCH;
			vec_push(&self->sampling_fds, fd);
			if (self->drain.has_ids && !perf_drain_add_event(&self->drain, fd, i))
				return false;
		}
	}
	return true;
}

static struct error *cannot_open(pid_t pid)
{
	if (errno == EACCES || errno == EPERM)
		return error_new("process %d: not allowed to sample it; run as its user or as root",
		                 pid);
	if (errno == EMFILE)
		return error_new(
			"process %d has too many threads for the limit on open files; raise "
			"`ulimit -n` or use --sampler ptrace",
			pid);
	return error_errno("process %d: cannot open perf events", pid);
}

// Threads started by one that we had already reached have inherited its events.
static void add_heirs(struct perf_sampler *self, struct pid_list *covered)
{
	size_t offset = self->early.size;
	perf_drain_read(&self->drain, &self->early);
	for (const struct perf_event_header *r; (r = records_next(&self->early, &offset));)
		if (r->type == PERF_RECORD_FORK)
			vec_push(covered, (pid_t)((const struct task_record *)r)->tid);
}

static struct error *attach_to_family(struct perf_sampler *self)
{
	AUTO_VEC struct pid_list covered = {0};
	size_t covered_before = SIZE_MAX;
	for (int pass = 0; pass < ATTACH_PASSES && covered.count != covered_before; pass++) {
		AUTO_VEC struct pid_list family = {0}, threads = {0};
		proc_family(self->pid, &family);
		vec_each(member, &family)
			proc_threads(*member, &threads);
		add_heirs(self, &covered);
		covered_before = covered.count;
		vec_each(tid, &threads) {
			if (pid_list_has(&covered, *tid))
				continue;
			// A descendant may run as another user.
			if (!open_on_thread(self, *tid) && (*tid == self->pid || errno != EACCES))
				return cannot_open(self->pid);
			vec_push(&covered, *tid);
		}
	}
	records_describe_family(&self->early, self->pid, 0);
	return NULL;
}

static void set_sampling(struct sampler *sampler, bool on)
{
	vec_each(fd, &self_of(sampler)->sampling_fds)
		ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	self_of(sampler)->just_paused = !on;
}

// The kernel reports a loss only with the next record that fits, which may never come.
static void add_unreported_loss(struct perf_sampler *self, struct buffer *out)
{
	uint64_t lost = 0;
	vec_each(fd, &self->sampling_fds) {
		uint64_t value_and_lost[2];
		if (read(*fd, value_and_lost, sizeof(value_and_lost)) == sizeof(value_and_lost))
			lost += value_and_lost[1];
	}
	if (lost <= self->kernel_lost + self->reported_lost)
		return;
	records_add_loss(out, lost - self->kernel_lost - self->reported_lost);
	self->reported_lost = lost - self->kernel_lost;
}

// Returns whether anything was lost. Takes off what add_unreported_loss has already counted.
static bool settle_losses(struct perf_sampler *self, struct buffer *records, size_t offset)
{
	bool any = false;
	for (const struct perf_event_header *r; (r = records_next(records, &offset));) {
		if (r->type != PERF_RECORD_LOST)
			continue;
		struct lost_record *loss = (struct lost_record *)r;
		uint64_t counted = MIN_OF(loss->count, self->reported_lost);
		self->kernel_lost += loss->count;
		self->reported_lost -= counted;
		loss->count -= counted;
		any = true;
	}
	return any;
}

static void read_records(struct sampler *sampler, struct buffer *out)
{
	struct perf_sampler *self = self_of(sampler);
	size_t start = out->size;
	buffer_append(out, self->early.data, self->early.size);
	buffer_deinit(&self->early);
	uint64_t now = monotonic_ns();
	perf_drain_read(&self->drain, out);
	// Mappings may have been lost with the samples.
	if (settle_losses(self, out, start))
		records_describe_family(out, self->pid, now);
	if (self->just_paused)
		add_unreported_loss(self, out);
	self->just_paused = false;
}

static void start(struct sampler *sampler)
{
	// The kernel enabled the events at the exec.
}

static void destroy(struct sampler *sampler)
{
	struct perf_sampler *self = self_of(sampler);
	vec_each(fd, &self->sampling_fds)
		close(*fd);
	vec_each(fd, &self->tracking_fds)
		close(*fd);
	perf_drain_deinit(&self->drain);
	vec_deinit(&self->sampling_fds);
	vec_deinit(&self->tracking_fds);
	buffer_deinit(&self->early);
	perf_rings_deinit(&self->rings);
	free(self->event_names);
	free(self);
}

// Each sample takes the room of a full stack copy, so the size of the rings decides that of the
// copy.
static uint32_t choose_stack_bytes(size_t ring_bytes, uint64_t hz)
{
	size_t samples = MAX_OF(hz, DEFAULT_HZ_WITH_STACKS) * MIN_RING_MS / 1000;
	size_t bytes = ring_bytes / samples & ~(sizeof(uint64_t) - 1);
	return (uint32_t)MIN_OF(MAX_OF(bytes, MIN_STACK_BYTES), MAX_STACK_BYTES);
}

static struct error *map_rings(struct perf_sampler *self, const struct record_options *options)
{
	struct sampler_event *events = self->base.events;
	uint32_t count = self->base.event_count;
	perf_rings_add_online_cpus(&self->rings);
	size_t size = options->stacks ? RING_BYTES_WITH_STACKS : RING_BYTES;
	while (size > MIN_RING_BYTES && size * self->rings.count > ALL_RINGS_BYTES)
		size /= 2;
	TRY(perf_rings_map(&self->rings, size, options->leaves_locked_memory));
	for (uint32_t i = 0; options->stacks && i < count; i++)
		events[i].attr.sample_stack_user = choose_stack_bytes(
			self->rings.items[0].control->data_size, count * events->attr.sample_freq);
	perf_drain_init(&self->drain, &self->rings, &events->attr, count > 1, options->stacks);
	if (!options->stacks)
		self->base.ready_fd = self->drain.ready_fd;
	return NULL;
}

static struct error *open_events(struct perf_sampler *self, const struct record_options *options,
                                 bool sampling)
{
	TRY(choose_events(self, options));
	TRY(map_rings(self, options));
	if (options->argv) {
		self->tracking.enable_on_exec = 1;
		for (uint32_t i = 0; i < self->base.event_count; i++)
			self->base.events[i].attr.enable_on_exec = sampling;
		return open_on_thread(self, self->pid) ? NULL : cannot_open(self->pid);
	}
	self->tracking.disabled = 0;
	TRY(attach_to_family(self));
	set_sampling(&self->base, sampling);
	return NULL;
}

struct error *perf_sampler_create(const struct record_options *options, pid_t pid, bool sampling,
                                  bool *refused, struct sampler **out)
{
	struct perf_event_attr tracking;
	int failure = choose_tracking(&tracking);
	*refused = failure;
	if (failure) {
		AUTO_FREE char *reason = perf_event_explain_refusal(failure);
		return error_new("%s", reason);
	}
	struct perf_sampler *self = xcalloc(1, sizeof(*self));
	self->base = (struct sampler){.name = "perf",
	                              .ready_fd = -1,
	                              .start = start,
	                              .set_sampling = set_sampling,
	                              .read = read_records,
	                              .destroy = destroy};
	self->tracking = tracking;
	self->pid = pid;
	struct error *err = open_events(self, options, sampling);
	if (err)
		destroy(&self->base);
	else
		*out = &self->base;
	return err;
}
