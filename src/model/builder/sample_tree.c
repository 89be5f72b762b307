#include "model/builder/sample_tree.h"

static void grow_slots(struct sample_tree *tree)
{
	AUTO_FREE struct frame_slot *old = tree->slots;
	size_t old_count = tree->slot_count, count = MAX_OF(old_count * 2, 1024);
	struct frame_slot *slots = xcalloc_resident(count, sizeof(*slots));
	for (size_t i = 0; i < old_count; i++) {
		if (!old[i].number)
			continue;
		size_t at = old[i].hash & (count - 1);
		while (slots[at].number)
			at = (at + 1) & (count - 1);
		slots[at] = old[i];
	}
	tree->slots = slots;
	tree->slot_count = count;
}

static bool is_same_frame(const struct frame *a, const struct frame *b)
{
	return a->parent == b->parent && a->compilation == b->compilation && a->offset == b->offset;
}

uint32_t sample_tree_frame(struct sample_tree *tree, uint32_t hash, struct frame wanted)
{
	if (tree->frames.count * 4 >= tree->slot_count * 3)
		grow_slots(tree);
	size_t mask = tree->slot_count - 1;
	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct frame_slot *slot = &tree->slots[at];
		if (!slot->number) {
			vec_push(&tree->frames, wanted);
			*slot = (struct frame_slot){hash, (uint32_t)tree->frames.count};
			return slot->number - 1;
		}
		if (slot->hash == hash &&
		    is_same_frame(&tree->frames.items[slot->number - 1], &wanted))
			return slot->number - 1;
	}
}

void sample_tree_add(struct sample_tree *tree, const struct sample *sample)
{
	struct frame *leaf = &tree->frames.items[sample->frame];
	leaf->samples++;
	leaf->weight = count_add(leaf->weight, sample_weight(sample));
	sample_log_append(&tree->log, sample);
}

void sample_tree_seal(struct sample_tree *tree)
{
	free(tree->slots);
	tree->slots = NULL;
	tree->slot_count = 0;
}

void sample_tree_deinit(struct sample_tree *tree)
{
	vec_deinit(&tree->frames);
	sample_log_deinit(&tree->log);
	free(tree->slots);
	*tree = (struct sample_tree){0};
}
