#include "ingest/unwind/stack_queue.h"

enum {
	STEPS_PER_BATCH = 1 << 13,
	PREFETCH_STEPS = 12,
};

static uint32_t enter_step(struct sample_tree *tree, struct thread_path *path,
                           const struct stack_step *step)
{
	vec_reserve(&path->frames, (size_t)step->level + 1);
	uint32_t parent = step->parent_level ? path->frames.items[step->parent_level] : NO_ID;
	return path->frames.items[step->level] = sample_tree_frame(
		       tree, step->hash, (struct frame){parent, step->compilation, step->offset});
}

static void enter_batch(struct stack_queue *queue, const struct stack_batch *batch)
{
	const struct stack_step *steps = batch->steps.items;
	size_t at = 0, count = batch->steps.count;
	vec_each(queued, &batch->samples) {
		struct sample sample = queued->sample;
		while (queue->paths.count <= sample.thread)
			vec_push(&queue->paths, (struct thread_path){0});
		for (; at < queued->steps_end; at++) {
			if (at + PREFETCH_STEPS < count)
				sample_tree_prefetch(&queue->tree, steps[at + PREFETCH_STEPS].hash);
			sample.frame = enter_step(&queue->tree, &queue->paths.items[sample.thread],
			                          &steps[at]);
		}
		sample_tree_add(&queue->tree, &sample);
	}
}

static void enter_sent_batch(void *context, size_t slot)
{
	struct stack_queue *queue = context;
	enter_batch(queue, &queue->sent[slot]);
}

// Counting here, in one tight loop, lets the cache misses overlap.
static void count_batch(struct stack_queue *queue, struct profile_builder *builder)
{
	vec_each(queued, &queue->filling.samples) {
		if (vec_last(&queue->filling.samples) - queued >= PREFETCH_STEPS)
			profile_builder_prefetch(builder, queued[PREFETCH_STEPS].compilation);
		profile_builder_count(builder, queued->compilation, &queued->sample);
	}
}

static void send_batch(struct stack_queue *queue)
{
	struct stack_batch *slot = &queue->sent[conveyor_slot(&queue->conveyor)], spare = *slot;
	*slot = queue->filling;
	queue->filling = spare;
	queue->filling.steps.count = queue->filling.samples.count = 0;
	conveyor_send(&queue->conveyor);
}

void stack_queue_init(struct stack_queue *queue)
{
	*queue = (struct stack_queue){.conveyor = {enter_sent_batch, queue}};
}

void stack_queue_sample(struct stack_queue *queue, struct profile_builder *builder,
                        const struct sample *sample)
{
	struct stack_batch *batch = &queue->filling;
	vec_push(&batch->samples,
	         (struct queued_sample){*sample, vec_last(&batch->steps)->compilation,
	                                (uint32_t)batch->steps.count});
	if (batch->steps.count < STEPS_PER_BATCH)
		return;
	count_batch(queue, builder);
	send_batch(queue);
}

void stack_queue_abandon(struct stack_queue *queue)
{
	struct stack_batch *batch = &queue->filling;
	batch->steps.count = batch->samples.count ? vec_last(&batch->samples)->steps_end : 0;
}

void stack_queue_flush(struct stack_queue *queue, struct profile_builder *builder)
{
	count_batch(queue, builder);
	conveyor_drain(&queue->conveyor);
	enter_batch(queue, &queue->filling);
	queue->filling.steps.count = queue->filling.samples.count = 0;
}

void stack_queue_finish(struct stack_queue *queue, struct profile_builder *builder)
{
	stack_queue_flush(queue, builder);
	sample_tree_deinit(&builder->tree);
	builder->tree = queue->tree;
	queue->tree = (struct sample_tree){0};
}

static void batch_deinit(struct stack_batch *batch)
{
	vec_deinit(&batch->steps);
	vec_deinit(&batch->samples);
}

void stack_queue_deinit(struct stack_queue *queue)
{
	conveyor_drain(&queue->conveyor);
	batch_deinit(&queue->filling);
	for (size_t slot = 0; slot < CONVEYOR_SLOTS; slot++)
		batch_deinit(&queue->sent[slot]);
	sample_tree_deinit(&queue->tree);
	vec_each(path, &queue->paths)
		vec_deinit(&path->frames);
	vec_deinit(&queue->paths);
}
