// Adds up a profile's tree of frames, to tell the time in each function with its callees.
#pragma once

#include "model/profile.h"

// By frame, the samples in it and in all beneath it. The caller frees them.
struct amount *frame_totals_by_subtree(const struct frame_table *frames);
// Sets the totals of every function and compilation. Returns, by frame, whether its compilation is
// also among its callers. The caller frees that.
bool *frame_totals_set(struct profile *profile);
