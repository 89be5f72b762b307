#include "ingest/unwind/stacks.h"

#include "ingest/address/kernel_code.h"
#include "ingest/bodies.h"
#include "ingest/focus.h"
#include "ingest/live/code.h"
#include "ingest/unwind/imported.h"
#include "ingest/unwind/marks.h"
#include "ingest/unwind/stack_queue.h"
#include "model/stack_marks.h"

enum {
	// A larger cache would not fit in the processor's own, and is no faster.
	ADDRESS_CACHE_BITS = 14
};
#define KERNEL_SPACE (NO_ID - 1)

struct resolved {
	uint64_t address;
	struct span valid; // Empty in an unused slot.
	uint32_t space, body, offset;
	uint32_t compilation; // NO_ID while later records could change the answer.
	bool is_ambiguous, inherits_frame;
};

// One frame of a thread's latest stack. Level 0 stands for "no caller".
struct level {
	uint64_t return_address;
	struct span valid; // Of this level and all outside it.
	uint64_t hash; // Of the path to it.
	uint32_t compilation;
	uint16_t parent_level;
};

struct thread_state {
	uint32_t space;
	struct span life; // Of that space.
	VEC(struct level) levels;
	size_t caller_count; // How many levels after the first came from user return addresses.
};

// What resolving needs of a body that was met before. Bodies themselves are too large to stay in
// the processor's cache.
struct met_body {
	uint32_t compilation : 30;
	bool is_met : 1, inherits_frame : 1;
};

struct stacks {
	VEC(struct met_body) met; // By body.
	struct resolved cache[1 << ADDRESS_CACHE_BITS];
	VEC(struct thread_state) threads;
	uint32_t last_thread;
	struct stack_queue queue;
	struct imported_unwinding unwinding;
};

struct stacks *stacks_create(void)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));
	stack_queue_init(&stacks->queue);
	return stacks;
}

void stacks_spill_to(struct stacks *stacks, int fd)
{
	sample_log_spill_to(&stacks->queue.tree.log, fd);
}

static struct resolved *slot_for(struct stacks *stacks, uint32_t space, uint64_t address)
{
	uint64_t hash = (address + ((uint64_t)space << 32)) * 0x9e3779b97f4a7c15ULL;
	return &stacks->cache[hash >> (64 - ADDRESS_CACHE_BITS)];
}

// A slot may straddle two cache lines.
static void prefetch_slot(struct stacks *stacks, uint32_t space, uint64_t address)
{
	const struct resolved *slot = slot_for(stacks, space, address);
	__builtin_prefetch(slot);
	__builtin_prefetch((const char *)(slot + 1) - 1);
}

static struct met_body meet(struct ingest *ingest, uint32_t id, uint64_t time_ns)
{
	struct stacks *stacks = ingest->stacks;
	while (stacks->met.count <= id)
		vec_push(&stacks->met, (struct met_body){0});
	struct met_body *met = &stacks->met.items[id];
	if (met->is_met)
		return *met;
	uint32_t compilation = body_compilation(ingest, id);
	struct body *body = body_at(ingest, id);
	body->first_seen_ns = body->first_seen_ns ?: time_ns;
	return *met = (struct met_body){compilation, true, body->traits.inherits_frame};
}

static void fill_slot(struct ingest *ingest, struct spot spot, struct resolved *slot)
{
	struct location found = {.valid = ALL_TIME, .is_settled = true};
	if (spot.space == KERNEL_SPACE)
		found.body = kernel_body(ingest, spot.address, &found.offset);
	else if (is_stack_mark(spot.address))
		found = marks_locate(ingest, spot.address);
	else
		found = live_locate(ingest, spot);
	bool must_wait = ingest->expects_more && !found.is_settled;
	struct met_body met =
		must_wait ? (struct met_body){0} : meet(ingest, found.body, spot.time_ns);
	*slot = (struct resolved){.address = spot.address,
	                          .valid = found.valid,
	                          .space = spot.space,
	                          .body = found.body,
	                          .compilation = met.is_met ? met.compilation : NO_ID,
	                          .offset = found.offset,
	                          .is_ambiguous = found.is_ambiguous,
	                          .inherits_frame = met.inherits_frame};
}

static inline struct resolved *resolve(struct ingest *ingest, struct spot spot)
{
	struct resolved *slot = slot_for(ingest->stacks, spot.space, spot.address);
	if (slot->address != spot.address || slot->space != spot.space ||
	    !span_holds(slot->valid, spot.time_ns))
		fill_slot(ingest, spot, slot);
	return slot;
}

// Code that took over the frame of a slower tier stands in that tier's place in the stack.
static bool replaces_frame(const struct ingest *ingest, const struct resolved *code,
                           const struct level *below)
{
	if (!code->inherits_frame || below->compilation == NO_ID)
		return false;
	const struct compilation *all = ingest->builder.compilations.items;
	return all[below->compilation].function == all[code->compilation].function &&
	       !tier_is_optimized(all[below->compilation].tier);
}

static inline void push_frame(struct ingest *ingest, struct thread_state *thread,
                              const struct resolved *code)
{
	// A record has under 64 KiB and unwinding has a limit, so a stack has under 2^15 levels.
	uint16_t number = (uint16_t)thread->levels.count;
	vec_reserve(&thread->levels, (size_t)number + 1);
	struct level *levels = thread->levels.items, *level = &levels[thread->levels.count++];
	const struct level *below = level - 1;
	level->parent_level =
		replaces_frame(ingest, code, below) ? below->parent_level : number - 1;
	level->compilation = code->compilation;
	level->hash = hash_mix(levels[level->parent_level].hash,
	                       (uint64_t)code->compilation << 32 | code->offset);
	level->valid = below->valid;
	span_narrow(&level->valid, code->valid.from, code->valid.until);
	stack_queue_step(&ingest->stacks->queue,
	                 (struct stack_step){code->compilation, code->offset, (uint32_t)level->hash,
	                                     number, level->parent_level});
}

static uint32_t thread_of(struct ingest *ingest, const struct sample_event *sample)
{
	struct stacks *stacks = ingest->stacks;
	const struct thread *last =
		stacks->threads.count ? &ingest->profile->threads.items[stacks->last_thread] : NULL;
	if (!last || last->pid != sample->pid || last->tid != sample->tid)
		stacks->last_thread =
			profile_builder_thread(&ingest->builder, sample->pid, sample->tid);
	if (stacks->last_thread == stacks->threads.count) {
		vec_push(&stacks->threads, (struct thread_state){0});
		vec_push(&vec_last(&stacks->threads)->levels,
		         (struct level){.valid = ALL_TIME, .hash = 1, .compilation = NO_ID});
	}

	struct thread_state *thread = &stacks->threads.items[stacks->last_thread];
	// Without times, the best guess is the last state of things.
	uint64_t time_ns = sample->time_ns ? sample->time_ns : END_OF_TIME - 1;
	if (!span_holds(thread->life, time_ns)) {
		thread->space = spaces_at(&ingest->spaces, sample->pid, time_ns);
		thread->life = ingest->spaces.all.items[thread->space].life;
		thread->caller_count = 0;
	}
	return stacks->last_thread;
}

// Most of a stack is the same as in the thread's previous sample, and needs no lookup.
static bool push_user_callers(struct ingest *ingest, struct thread_state *thread,
                              const uint64_t *callers, size_t count, uint64_t time_ns)
{
	const struct level *previous = thread->levels.items + 1;
	size_t kept = 0, comparable = MIN_OF(count, thread->caller_count);
	while (kept < comparable && previous[kept].return_address == callers[count - 1 - kept])
		kept++;
	while (kept && !span_holds(previous[kept - 1].valid, time_ns))
		kept--;
	thread->levels.count = 1 + kept;
	thread->caller_count = count;
	// Cache misses are most of the cost, so all the slots are prefetched together.
	for (size_t i = count - kept; i-- > 0;)
		prefetch_slot(ingest->stacks, thread->space, callers[i] - 1);
	for (size_t i = count - kept; i-- > 0;) {
		struct spot spot = {thread->space, callers[i] - 1, time_ns, true};
		const struct resolved *code = resolve(ingest, spot);
		if (code->compilation == NO_ID)
			return false;
		push_frame(ingest, thread, code);
		vec_last(&thread->levels)->return_address = callers[i];
	}
	return true;
}

// False if one of its addresses has to wait.
static bool push_user_stack(struct ingest *ingest, struct thread_state *thread,
                            const struct sample_event *sample, uint64_t time_ns)
{
	size_t first = MIN_OF(sample->kernel_callers, sample->caller_count);
	struct spot top = {thread->space, sample->ip, time_ns};
	if (sample->in_kernel && first == sample->caller_count) {
		thread->levels.count = 1;
		thread->caller_count = 0;
		return true;
	}
	if (sample->in_kernel)
		top.address = sample->callers[first++];
	prefetch_slot(ingest->stacks, top.space, top.address);
	size_t count = sample->caller_count - first;
	if (!push_user_callers(ingest, thread, count ? sample->callers + first : NULL, count,
	                       time_ns))
		return false;
	struct resolved *code = resolve(ingest, top);
	if (code->compilation == NO_ID)
		return false;
	ingest->ambiguous_samples += code->is_ambiguous && !sample->in_kernel;
	push_frame(ingest, thread, code);
	return true;
}

static void push_kernel_stack(struct ingest *ingest, struct thread_state *thread,
                              const struct sample_event *sample)
{
	uint32_t nameless = NO_ID;
	for (size_t i = MIN_OF(sample->kernel_callers, sample->caller_count) + 1; i-- > 0;) {
		uint64_t address = i ? sample->callers[i - 1] - 1 : sample->ip;
		struct resolved *code = resolve(ingest, (struct spot){KERNEL_SPACE, address});
		// Without kernel symbols, consecutive kernel frames all look alike, so one is kept.
		if (code->compilation != nameless)
			push_frame(ingest, thread, code);
		nameless = code->body == ingest->kernel.unknown_body ? code->compilation : NO_ID;
	}
}

// Adds a sample outside the focus to the totals, without a stack.
static void count_elsewhere(struct ingest *ingest, const struct sample *sample)
{
	uint32_t compilation = body_compilation(ingest, body_unmapped(ingest));
	profile_builder_count(&ingest->builder, compilation, sample);
}

bool stacks_add_sample(struct ingest *ingest, const struct sample_event *sample)
{
	uint32_t id = thread_of(ingest, sample);
	struct thread_state *thread = &ingest->stacks->threads.items[id];
	uint64_t time_ns = sample->time_ns ? sample->time_ns : END_OF_TIME - 1;
	struct sample counted = {sample->time_ns, sample->period, .thread = id,
	                         .event = sample->event};
	struct sample_event stack = *sample;
	if (sample->user)
		stack = imported_unwind(ingest, &ingest->stacks->unwinding, sample, thread->space,
		                        time_ns);
	if (ingest->focus && !focus_trim(ingest->focus, &stack)) {
		count_elsewhere(ingest, &counted);
		return true;
	}
	if (!push_user_stack(ingest, thread, &stack, time_ns)) {
		stack_queue_abandon(&ingest->stacks->queue);
		thread->caller_count = 0;
		return false;
	}
	if (stack.in_kernel)
		push_kernel_stack(ingest, thread, &stack);
	stack_queue_sample(&ingest->stacks->queue, &ingest->builder, &counted);
	return true;
}

void stacks_forget_addresses(struct stacks *stacks)
{
	if (!stacks->threads.count)
		return;
	memset(stacks->cache, 0, sizeof(stacks->cache));
	stacks->met.count = 0;
	vec_each(thread, &stacks->threads)
		thread->life = (struct span){0};
}

struct sample_tree *stacks_flush(struct ingest *ingest)
{
	stack_queue_flush(&ingest->stacks->queue, &ingest->builder);
	return &ingest->stacks->queue.tree;
}

void stacks_finish(struct ingest *ingest)
{
	stack_queue_finish(&ingest->stacks->queue, &ingest->builder);
	stacks_destroy(ingest->stacks);
	ingest->stacks = NULL;
}

void stacks_destroy(struct stacks *stacks)
{
	if (!stacks)
		return;
	vec_each(thread, &stacks->threads)
		vec_deinit(&thread->levels);
	vec_deinit(&stacks->threads);
	vec_deinit(&stacks->met);
	stack_queue_deinit(&stacks->queue);
	imported_unwinding_deinit(&stacks->unwinding);
	free(stacks);
}
