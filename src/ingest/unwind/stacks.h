// This folder gives samples their stacks. It unwinds those that perf recorded with registers
// (imported.h), and turns each sample's addresses into a path in the profile's tree of frames.
#pragma once

#include "ingest/state.h"

struct stacks *stacks_create(void);
// See sample_log_spill_to. Call before the first sample.
void stacks_spill_to(struct stacks *stacks, int fd);
// False if more events are expected, and they could change the result. The sample is then left out.
bool stacks_add_sample(struct ingest *ingest, const struct sample_event *sample);
// For when the spaces are about to change.
void stacks_forget_addresses(struct stacks *stacks);
// Brings the builder's counts and the tree up to date, and returns the tree.
struct sample_tree *stacks_flush(struct ingest *ingest);
// Completes the builder's frames and counts, and destroys ingest->stacks.
void stacks_finish(struct ingest *ingest);
// Accepts NULL.
void stacks_destroy(struct stacks *stacks);
