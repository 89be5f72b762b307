// This folder gives samples their stacks. It unwinds those that perf recorded with registers
// (imported.h), and turns each sample's addresses into a path in the profile's tree of frames.
#pragma once

#include "ingest/state.h"

struct stacks *stacks_create(void);
// See sample_log_spill_to. Call before the first sample.
void stacks_spill_to(struct stacks *stacks, int fd);
void stacks_add_sample(struct ingest *ingest, const struct sample_event *sample);
// Completes the builder's frames and counts, and destroys ingest->stacks.
void stacks_finish(struct ingest *ingest);
// Accepts NULL.
void stacks_destroy(struct stacks *stacks);
