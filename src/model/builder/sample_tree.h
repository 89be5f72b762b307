// The part of a profile under construction that grows with stacks and samples. It refers to
// compilations only by number, so one thread can fill it while another finds those.
#pragma once

#include "model/profile.h"

struct sample_tree {
	VEC(struct frame) frames;
	struct sample_log log;
	struct frame_slot *slots;
	size_t slot_count;
};

// A slot of the hash table that finds frames. It stores the hash so that probing and rehashing need
// not read the frame, which is seldom in cache.
struct frame_slot {
	uint32_t hash;
	uint32_t number; // The frame's plus one, so that zeroed memory is empty.
};

// Finds or adds a frame; `wanted` must have no samples. The caller supplies the hash, so that it
// can use one that is known early enough for sample_tree_prefetch.
uint32_t sample_tree_frame(struct sample_tree *tree, uint32_t hash, struct frame wanted);
void sample_tree_add(struct sample_tree *tree, const struct sample *sample);
// Frees the table that finds frames. None may be added afterwards.
void sample_tree_seal(struct sample_tree *tree);
// Accepts a zeroed tree, which is empty.
void sample_tree_deinit(struct sample_tree *tree);

static inline void sample_tree_prefetch(const struct sample_tree *tree, uint32_t hash)
{
	if (tree->slots)
		__builtin_prefetch(&tree->slots[hash & (tree->slot_count - 1)]);
}
