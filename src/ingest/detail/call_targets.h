// Names the final destination of each call, and of each jump that leaves a compilation.
#pragma once

#include "ingest/state.h"

// Fills that body's code->targets from code->bytes, with things as they were at that time.
void call_targets_fill(struct ingest *ingest, uint32_t id, uint64_t time_ns, struct code *code);
// A hash of what is known about the tables through which that body's runtime calls.
uint64_t call_targets_basis(struct ingest *ingest, uint32_t id);
// Accepts NULL.
void call_targets_destroy(struct target_cache *cache);
