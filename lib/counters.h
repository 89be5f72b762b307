// The tree of debug counters, shared by the code that bumps them and the code that reports them.
#pragma once

#include "pattern.h"

#include <jitscope/counters.h>

#include <pthread.h>

// Only `own` and the links to later counters ever change.
struct counter {
	uint64_t own; // Without its children's. Generated code adds to it at any time.
	struct counter *parent, *first_child, *next_sibling;
	struct counter *older; // Parents are older than their children.
	size_t number; // In order of creation.
	bool adds_to_parent;
	uint64_t hash;
	size_t length;
	const char *name; // Not terminated: ancestors share the text of their first descendant.
};

struct counter_group {
	struct pattern pattern;
	struct counter *newest;
	size_t count;
	struct counter **slots; // Open addressing; at most half full.
	size_t slot_count;
	struct pool slot_pool;
};

struct jitscope_counters {
	struct pool pool;
	pthread_mutex_t lock;
	struct counter_group groups[2]; // By kind.
};

static inline uint64_t counter_own(const struct counter *counter)
{
	return __atomic_load_n(&counter->own, __ATOMIC_RELAXED);
}
