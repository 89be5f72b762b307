// Finds the runtime in a process, and the DAC (dac.h) of the very same build.
#pragma once

#include "record/inspect/target.h"

// libcoreclr.so, or the program itself if it is a single-file app. NULL if there is neither.
const struct target_module *find_runtime_module(struct target *target);
// A path that the caller frees, or NULL.
char *find_dac(struct target *target, const struct target_module *runtime);
