#include "ingest/stacks.h"

#include "ingest/bodies.h"
#include "ingest/live_code.h"
#include "ingest/native_code.h"
#include "ingest/skipped_caller.h"

enum {
	ADDRESS_CACHE_BITS = 14
};
#define KERNEL_SPACE (NO_ID - 1)

struct resolved {
	uint64_t address;
	struct span valid; // Empty in an unused slot.
	uint32_t space, body, compilation, offset;
	uint32_t last_parent, last_frame; // Where it was last seen in the tree, or NO_ID.
	int8_t return_slot;
	bool is_ambiguous, is_dotnet_osr;
};

// One caller of a thread's previous sample, outermost first.
struct level {
	uint64_t return_address;
	struct span valid; // Of this level and all outside it.
	uint32_t frame;
};

struct thread_state {
	uint32_t space;
	struct span life; // Of that space.
	VEC(struct level) levels;
};

struct stacks {
	struct resolved cache[1 << ADDRESS_CACHE_BITS];
	VEC(struct thread_state) threads;
	uint32_t last_thread;
};

struct stacks *stacks_create(void)
{
	return xcalloc(1, sizeof(struct stacks));
}

static struct resolved *slot_for(struct stacks *stacks, uint32_t space, uint64_t address)
{
	uint64_t hash = (address + ((uint64_t)space << 32)) * 0x9e3779b97f4a7c15ULL;
	return &stacks->cache[hash >> (64 - ADDRESS_CACHE_BITS)];
}

static struct resolved *resolve(struct ingest *ingest, struct spot spot)
{
	struct resolved *slot = slot_for(ingest->stacks, spot.space, spot.address);
	if (slot->address == spot.address && slot->space == spot.space &&
	    span_holds(slot->valid, spot.time_ns))
		return slot;
	struct location found = {.valid = ALL_TIME};
	if (spot.space == KERNEL_SPACE)
		found.body = kernel_body(ingest, spot.address, &found.offset);
	else
		found = live_locate(ingest, spot);
	uint32_t compilation = body_compilation(ingest, found.body);
	struct body *body = body_at(ingest, found.body);
	if (!body->first_seen_ns)
		body->first_seen_ns = spot.time_ns;
	*slot = (struct resolved){.address = spot.address,
	                          .valid = found.valid,
	                          .space = spot.space,
	                          .body = found.body,
	                          .last_frame = NO_ID,
	                          .return_slot = RETURN_SLOT_UNSEEN,
	                          .compilation = compilation,
	                          .offset = found.offset,
	                          .is_ambiguous = found.is_ambiguous,
	                          .is_dotnet_osr = body->is_dotnet_osr};
	return slot;
}

static uint32_t push_frame(struct ingest *ingest, uint32_t parent, struct resolved *code)
{
	if (code->last_parent == parent && code->last_frame != NO_ID)
		return code->last_frame;
	code->last_parent = parent;
	struct profile_builder *builder = &ingest->builder;
	// .NET's OSR code takes over the frame of the Tier0 code that it replaces.
	if (code->is_dotnet_osr && parent != NO_ID) {
		const struct frame *below = &builder->frames.items[parent];
		const struct compilation *caller = &builder->compilations.items[below->compilation];
		if (caller->function == builder->compilations.items[code->compilation].function &&
		    !tier_is_optimized(caller->tier))
			parent = below->parent;
	}
	return code->last_frame =
	               profile_builder_frame(builder, parent, code->compilation, code->offset);
}

static uint32_t thread_of(struct ingest *ingest, const struct sample_event *sample)
{
	struct stacks *stacks = ingest->stacks;
	const struct thread *last =
		stacks->threads.count ? &ingest->profile->threads.items[stacks->last_thread] : NULL;
	if (!last || last->pid != sample->pid || last->tid != sample->tid)
		stacks->last_thread =
			profile_builder_thread(&ingest->builder, sample->pid, sample->tid);
	if (stacks->last_thread == stacks->threads.count)
		vec_push(&stacks->threads, (struct thread_state){0});

	struct thread_state *thread = &stacks->threads.items[stacks->last_thread];
	// Without times, the best guess is the last state of things.
	uint64_t time_ns = sample->time_ns ? sample->time_ns : END_OF_TIME - 1;
	if (!span_holds(thread->life, time_ns)) {
		thread->space = spaces_at(&ingest->spaces, sample->pid, time_ns);
		thread->life = ingest->spaces.all.items[thread->space].life;
		thread->levels.count = 0;
	}
	return stacks->last_thread;
}

// Most of a stack is the same as in the thread's previous sample, and needs no lookup.
static uint32_t push_user_callers(struct ingest *ingest, struct thread_state *thread,
                                  const uint64_t *callers, size_t count, uint64_t time_ns)
{
	size_t kept = 0, comparable = MIN_OF(count, thread->levels.count);
	while (kept < comparable &&
	       thread->levels.items[kept].return_address == callers[count - 1 - kept])
		kept++;
	while (kept && !span_holds(thread->levels.items[kept - 1].valid, time_ns))
		kept--;
	struct level level = {.valid = ALL_TIME, .frame = NO_ID};
	if (kept)
		level = thread->levels.items[kept - 1];
	if (kept < count)
		thread->levels.count = kept;
	// Waiting for memory is most of the cost, so wait for all the slots at once.
	for (size_t i = count - kept; i-- > 0;)
		__builtin_prefetch(slot_for(ingest->stacks, thread->space, callers[i] - 1));
	for (size_t i = count - kept; i-- > 0;) {
		struct resolved *code = resolve(
			ingest, (struct spot){thread->space, callers[i] - 1, time_ns, true});
		level.return_address = callers[i];
		level.frame = push_frame(ingest, level.frame, code);
		span_narrow(&level.valid, code->valid.from, code->valid.until);
		vec_push(&thread->levels, level);
	}
	return level.frame;
}

static uint32_t push_trusted_callers(struct ingest *ingest, struct thread_state *thread,
                                     const struct sample_event *sample, size_t first,
                                     struct spot top)
{
	const struct resolved *code =
		sample->sp && sample->fp == sample->sp ? resolve(ingest, top) : NULL;
	uint64_t caller;
	if (code && frame_is_half_built(ingest, sample, code->body, code->offset, &caller)) {
		// A stale link often leads back to the real chain.
		while (first < sample->caller_count && sample->callers[first] != caller)
			first++;
		if (first == sample->caller_count)
			return push_user_callers(ingest, thread, &caller, caller != 0, top.time_ns);
	}
	return push_user_callers(ingest, thread, sample->callers + first,
	                         sample->caller_count - first, top.time_ns);
}

static uint32_t push_user_stack(struct ingest *ingest, struct thread_state *thread,
                                const struct sample_event *sample, uint64_t time_ns)
{
	size_t first = MIN_OF(sample->kernel_callers, sample->caller_count);
	struct spot top = {thread->space, sample->ip, time_ns};
	if (sample->in_kernel) {
		if (first == sample->caller_count)
			return NO_ID;
		top.address = sample->callers[first++];
	}
	__builtin_prefetch(slot_for(ingest->stacks, top.space, top.address));
	uint32_t frame = NO_ID;
	if (first < sample->caller_count)
		frame = push_trusted_callers(ingest, thread, sample, first, top);
	struct resolved *code = resolve(ingest, top);
	struct spot caller = {thread->space, 0, time_ns, true};
	if (ingest->profile->has_stacks && (sample->stack_size || sample->lr))
		caller.address = skipped_caller(ingest, sample, top, code->body, code->offset,
		                                &code->return_slot);
	if (caller.address--) {
		frame = push_frame(ingest, frame, resolve(ingest, caller));
		code = resolve(ingest, top); // The caller may have taken its slot.
	}
	ingest->ambiguous_samples += code->is_ambiguous && !sample->in_kernel;
	return push_frame(ingest, frame, code);
}

static uint32_t push_kernel_stack(struct ingest *ingest, uint32_t frame,
                                  const struct sample_event *sample)
{
	uint32_t nameless = NO_ID;
	for (size_t i = MIN_OF(sample->kernel_callers, sample->caller_count) + 1; i-- > 0;) {
		uint64_t address = i ? sample->callers[i - 1] - 1 : sample->ip;
		struct resolved *code = resolve(ingest, (struct spot){KERNEL_SPACE, address});
		// Without symbols, a run of kernel frames says no more than one does.
		if (code->compilation != nameless)
			frame = push_frame(ingest, frame, code);
		nameless = code->body == ingest->kernel.unknown_body ? code->compilation : NO_ID;
	}
	return frame;
}

void stacks_add_sample(struct ingest *ingest, const struct sample_event *sample)
{
	uint32_t thread = thread_of(ingest, sample);
	uint32_t frame = push_user_stack(ingest, &ingest->stacks->threads.items[thread], sample,
	                                 sample->time_ns ? sample->time_ns : END_OF_TIME - 1);
	if (sample->in_kernel)
		frame = push_kernel_stack(ingest, frame, sample);
	profile_builder_sample(&ingest->builder, &(struct sample){.time_ns = sample->time_ns,
	                                                          .period = sample->period,
	                                                          .frame = frame,
	                                                          .thread = thread,
	                                                          .event = sample->event});
}

void stacks_destroy(struct stacks *stacks)
{
	if (!stacks)
		return;
	vec_each(thread, &stacks->threads)
		vec_deinit(&thread->levels);
	vec_deinit(&stacks->threads);
	free(stacks);
}
