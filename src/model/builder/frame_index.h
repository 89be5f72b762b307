// Derives hits per offset and time beneath calls from a profile's tree of frames.
#pragma once

#include "model/profile.h"

// Borrows profile->frames, and sets the total samples of every function and compilation.
struct frame_index *frame_index_create(struct profile *profile);
// The first call builds the index.
void frame_index_fill_hits(struct frame_index *index, uint32_t compilation, struct code *code);
// Accepts NULL.
void frame_index_destroy(struct frame_index *index);
