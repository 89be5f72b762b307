#include "record/stacks/unwinding.h"

#include "base/clock.h"
#include "model/stack_marks.h"
#include "record/sampler/raw_sample.h"
#include "record/stacks/image.h"

// How far the watermark trails the clock. HotSpot announces code from another thread, and so a
// little after the code has begun to run.
#define WATERMARK_NS (30 * NS_PER_MS)

enum {
	MAX_HELD_BYTES = 32 << 20,
	MAX_KERNEL_FRAMES = 256,
};

struct waiting_sample {
	struct raw_sample raw; // Its head is NULL once it is written.
	void *copy; // What `raw` points into, if it outlives its batch.
	size_t copy_size;
};

struct unwinding {
	struct perf_event_attr attr;
	bool has_stacks;
	struct image_sources sources;
	struct caller_listener listener;
	struct unwinder *unwinder;
	struct unwound_stack stack;
	VEC(struct image *) images;
	VEC(struct waiting_sample) waiting;
	size_t held_bytes;
	uint64_t round; // Counts the batches.
};

struct unwinding *unwinding_create(const struct perf_event_attr *attr, struct spool_writer *spool,
                                   struct mapped_files *mapped_files, struct jit_copies *jit_copies,
                                   struct caller_listener listener)
{
	struct unwinding *self = xmalloc(sizeof(*self));
	*self = (struct unwinding){.attr = *attr,
	                           .has_stacks = attr->sample_type & PERF_SAMPLE_CALLCHAIN,
	                           .sources = {spool, mapped_files, jit_copies},
	                           .listener = listener,
	                           .unwinder = unwinder_create(ARCH_HOST)};
	return self;
}

static struct image **find_image(struct unwinding *self, pid_t pid)
{
	vec_each(image, &self->images)
		if ((*image)->pid == pid)
			return image;
	return NULL;
}

static struct image *image_of(struct unwinding *self, pid_t pid)
{
	struct image **known = find_image(self, pid);
	if (known)
		return *known;
	vec_push(&self->images, image_create(&self->sources, pid, NULL));
	return *vec_last(&self->images);
}

// NULL if the process is gone.
static struct unwind_process *process_of(struct unwinding *self, const struct sample_record *head)
{
	struct image **image = find_image(self, (pid_t)head->pid);
	return image ? image_at(*image, self->round, head->time_ns) : NULL;
}

static bool is_in_kernel(const struct sample_record *head)
{
	return (head->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
}

static struct unwind_sample sample_to_unwind(const struct raw_sample *raw)
{
	struct unwind_sample sample = unwind_sample_of(ARCH_HOST, &raw->user, raw->head->time_ns);
	// The user's part of the chain begins with its mark and the sampled address.
	size_t skipped = raw->kernel_length + 2;
	if (raw->chain_length > skipped) {
		sample.chain = raw->chain + skipped;
		sample.chain_length = raw->chain_length - skipped;
	}
	return sample;
}

// A precise sample's address is a little older than its registers, and stands unless the leaf turns
// out to be an interpreted method.
static uint64_t leaf_address(const struct raw_sample *raw, uint64_t unwound)
{
	return is_in_kernel(raw->head) || unwound == raw->user.pc ? raw->head->ip : unwound;
}

static void write_leaf(struct unwinding *self, const struct raw_sample *raw)
{
	struct sample_record head = *raw->head;
	bool may_be_interpreted = raw->user.pc && !is_in_kernel(&head) &&
	                          jit_copies_code(self->sources.jit_copies, (pid_t)head.pid);
	struct unwind_process *process = may_be_interpreted ? process_of(self, &head) : NULL;
	if (process) {
		struct unwind_sample sample = sample_to_unwind(raw);
		head.ip = leaf_address(raw, unwinder_leaf(self->unwinder, process, &sample));
	}
	struct spool_writer *spool = self->sources.spool;
	record_end(&spool->pending, spool_begin_sample(spool, &head));
}

static void write_stack(struct unwinding *self, const struct raw_sample *raw)
{
	struct buffer *out = &self->sources.spool->pending;
	struct sample_record head = *raw->head;
	uint64_t *frames = self->stack.frames.items;
	size_t count = self->stack.frames.count;
	if (count && !is_in_kernel(&head))
		head.ip = frames[0] = leaf_address(raw, frames[0]);
	size_t kernel_length = MIN_OF(raw->kernel_length, MAX_KERNEL_FRAMES);
	const uint64_t length = kernel_length + 1 + count, mark = (uint64_t)PERF_CONTEXT_USER;
	size_t start = spool_begin_sample(self->sources.spool, &head);
	buffer_append(out, &length, sizeof(length));
	buffer_append(out, raw->chain, kernel_length * sizeof(*raw->chain));
	buffer_append(out, &mark, sizeof(mark));
	buffer_append(out, frames, count * sizeof(*frames));
	record_end(out, start);
	size_t leaves = !is_in_kernel(&head);
	if (count > leaves)
		self->listener.note(
			self->listener.context,
			&(struct sample_event){.pid = head.pid,
		                               .in_kernel = true,
		                               .callers = frames + leaves,
		                               .caller_count = (uint32_t)(count - leaves)});
}

// Without registers to start from, as in a 32-bit process, only the sampled address is sure.
static void cut_at_leaf(struct unwinding *self, const struct raw_sample *raw)
{
	if (raw->chain_length < raw->kernel_length + 2 && is_in_kernel(raw->head))
		return;
	vec_push(&self->stack.frames,
	         is_in_kernel(raw->head) ? raw->chain[raw->kernel_length + 1] : raw->head->ip);
	vec_push(&self->stack.frames, STACK_CUT_ADDRESS);
}

// False if it should wait for more of its code to be announced, which it does only if it
// `may_wait`.
static bool try_to_write(struct unwinding *self, const struct raw_sample *raw, bool may_wait)
{
	if (!self->has_stacks) {
		write_leaf(self, raw);
		return true;
	}
	struct unwind_process *process = raw->user.pc ? process_of(self, raw->head) : NULL;
	self->stack.frames.count = 0;
	if (process) {
		struct unwind_sample sample = sample_to_unwind(raw);
		unwinder_walk(self->unwinder, process, &sample, &self->stack);
		if (may_wait && self->stack.met_unnamed_code)
			return false;
	} else {
		cut_at_leaf(self, raw);
	}
	write_stack(self, raw);
	return true;
}

static void hold(struct unwinding *self, struct waiting_sample *sample)
{
	struct raw_sample *raw = &sample->raw;
	size_t chain_size = raw->chain_length * sizeof(*raw->chain);
	struct buffer copy = {0};
	buffer_append(&copy, raw->head, sizeof(*raw->head));
	buffer_append(&copy, raw->chain, chain_size);
	buffer_append(&copy, raw->user.stack, raw->user.stack_size);
	sample->copy = copy.data;
	sample->copy_size = copy.capacity;
	self->held_bytes += copy.capacity;
	raw->head = sample->copy;
	raw->chain = (const uint64_t *)(raw->head + 1);
	raw->user.stack = (const uint8_t *)raw->chain + chain_size;
}

static void release(struct unwinding *self, struct waiting_sample *sample)
{
	free(sample->copy);
	self->held_bytes -= sample->copy_size;
	*sample = (struct waiting_sample){0};
}

// Writes the waiting samples from before that time: one process's, or with a `pid` of 0 everyone's.
static void write_earlier(struct unwinding *self, pid_t pid, uint64_t time_ns)
{
	vec_each(sample, &self->waiting) {
		const struct sample_record *head = sample->raw.head;
		if (!head || (pid && head->pid != (uint32_t)pid) || head->time_ns >= time_ns)
			continue;
		try_to_write(self, &sample->raw, false);
		release(self, sample);
	}
}

void unwinding_begin_batch(struct unwinding *self, const struct buffer *records)
{
	self->round++;
	const struct stack_record *stack = NULL;
	const struct perf_event_header *record;
	for (size_t offset = 0; (record = records_next(records, &offset));) {
		if (record->type == RECORD_STACK) {
			stack = (const struct stack_record *)record;
		} else if (record->type != PERF_RECORD_SAMPLE) {
			spool_add_record(self->sources.spool, record);
		} else {
			struct waiting_sample sample = {0};
			raw_sample_parse(&self->attr, record, &sample.raw);
			if (stack) {
				sample.raw.user.stack = stack->bytes;
				sample.raw.user.stack_size = (uint32_t)stack->size;
			}
			stack = NULL;
			vec_push(&self->waiting, sample);
		}
	}
}

void unwinding_note_mapping(struct unwinding *self, const struct mmap2_record *record,
                            uint32_t file)
{
	struct image *image = image_of(self, (pid_t)record->pid);
	struct image_mapping mapping = {record->address, record->address + record->size,
	                                record->file_offset,
	                                strcmp(record->path, "[vdso]") != 0 ? file : IMAGE_VDSO};
	if (image_would_replace_file(image, mapping))
		write_earlier(self, image->pid, record_trailer(&record->header)->time_ns);
	image_map(image, mapping);
}

void unwinding_note_fork(struct unwinding *self, pid_t pid, pid_t parent)
{
	struct image **original = find_image(self, parent);
	if (original && !find_image(self, pid))
		vec_push(&self->images, image_create(&self->sources, pid, *original));
}

void unwinding_leave_image(struct unwinding *self, pid_t pid, uint64_t time_ns)
{
	write_earlier(self, pid, time_ns);
	struct image **image = find_image(self, pid);
	if (!image)
		return;
	image_destroy(*image);
	*image = self->images.items[--self->images.count];
}

void unwinding_end_batch(struct unwinding *self)
{
	uint64_t now = monotonic_ns();
	size_t kept = 0;
	vec_each(sample, &self->waiting) {
		if (!sample->raw.head)
			continue;
		bool may_wait = sample->raw.head->time_ns + WATERMARK_NS > now &&
		                self->held_bytes < MAX_HELD_BYTES;
		if (!(may_wait && sample->copy) && try_to_write(self, &sample->raw, may_wait)) {
			release(self, sample);
			continue;
		}
		if (!sample->copy)
			hold(self, sample);
		self->waiting.items[kept++] = *sample;
	}
	self->waiting.count = kept;
}

void unwinding_flush(struct unwinding *self)
{
	self->round++;
	write_earlier(self, 0, UINT64_MAX);
}

void unwinding_destroy(struct unwinding *self)
{
	if (!self)
		return;
	vec_each(sample, &self->waiting)
		release(self, sample);
	vec_each(image, &self->images)
		image_destroy(*image);
	unwinder_destroy(self->unwinder);
	image_sources_deinit(&self->sources);
	vec_deinit(&self->waiting);
	vec_deinit(&self->images);
	vec_deinit(&self->stack.frames);
	free(self);
}
