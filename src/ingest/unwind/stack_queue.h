// Takes resolved stacks in batches, and enters each batch into the tree of frames on a second
// thread while the next is being resolved.
#pragma once

#include "base/conveyor.h"
#include "model/builder/profile_builder.h"

// One frame of a stack. Levels count from 1, outermost first, and a thread's levels stay as they
// are until a later stack of that thread sets them again.
struct stack_step {
	uint32_t compilation, offset;
	uint32_t hash; // Of the whole path to it.
	uint16_t level, parent_level; // The parent's is 0 for a root.
};

struct queued_sample {
	struct sample sample; // Without its frame, which is that of its last step.
	uint32_t compilation; // The leaf's.
	uint32_t steps_end;
};

struct stack_batch {
	VEC(struct stack_step) steps;
	VEC(struct queued_sample) samples;
};

struct thread_path {
	VEC(uint32_t) frames; // By level.
};

struct stack_queue {
	struct stack_batch filling;
	struct conveyor conveyor;
	struct stack_batch sent[CONVEYOR_SLOTS];

	// While the thread runs, the rest is its alone, on cache lines of its own.
	char gap[128];
	struct sample_tree tree;
	VEC(struct thread_path) paths;
};

// The queue must not move afterwards.
void stack_queue_init(struct stack_queue *queue);

static inline void stack_queue_step(struct stack_queue *queue, struct stack_step step)
{
	vec_push(&queue->filling.steps, step);
}

// Ends a stack, which needs at least one step.
void stack_queue_sample(struct stack_queue *queue, struct profile_builder *builder,
                        const struct sample *sample);
// Takes back the steps of a stack that was not ended.
void stack_queue_abandon(struct stack_queue *queue);
// Completes the builder's counts and the queue's tree, so far.
void stack_queue_flush(struct stack_queue *queue, struct profile_builder *builder);
// Gives the builder its tree, and completes its counts.
void stack_queue_finish(struct stack_queue *queue, struct profile_builder *builder);
void stack_queue_deinit(struct stack_queue *queue);
