// Finds a compilation's inlining decisions without reading all of the profile's.
#pragma once

#include "model/profile.h"

// A zeroed index is ready. It serves one profile, and catches up when that gains decisions.
struct decision_index {
	struct id_map first_by_compilation;
	VEC(uint32_t) next; // By decision: the following one of its compilation, or NO_ID.
};

// Visits the numbers in profile->decisions of that compilation's, in order.
#define decisions_each(id, index, profile, compilation) \
	for (uint32_t id = decision_index_first(index, profile, compilation); id != NO_ID; \
	     id = (index)->next.items[id])

uint32_t decision_index_first(struct decision_index *index, struct profile *profile,
                              uint32_t compilation);
void decision_index_deinit(struct decision_index *index);
