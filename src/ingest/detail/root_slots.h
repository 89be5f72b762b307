// Tells where a call through a runtime's table of entry points leads: see struct root_table.
#pragma once

#include "ingest/state.h"

// The tables found so far. A zeroed one is empty. It is outdated once more code is placed.
struct root_slots {
	VEC(struct roots) all;
	uint32_t last;
	struct string_map by_owner; // By address space and runtime.
};

// The body in the slot at that offset from the caller's root register, or NO_ID.
uint32_t root_slots_body(struct root_slots *slots, struct ingest *ingest, uint32_t caller,
                         uint64_t offset);
// A hash of the places of the caller's tables; 0 if its runtime has none.
uint64_t root_slots_basis(struct root_slots *slots, struct ingest *ingest, uint32_t caller);
void root_slots_deinit(struct root_slots *slots);
