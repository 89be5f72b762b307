// Turns each sample's addresses into a path in the profile's tree of frames.
#pragma once

#include "ingest/state.h"

struct stacks *stacks_create(void);
void stacks_add_sample(struct ingest *ingest, const struct sample_event *sample);
// Accepts NULL.
void stacks_destroy(struct stacks *stacks);
