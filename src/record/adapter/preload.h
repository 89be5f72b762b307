// Puts our library (record/preload/spool.h) into a command's LD_PRELOAD. It sets a runtime up from
// inside its own process, and so reaches one that any script starts.
#pragma once

#include "record/adapter/adapter.h"

#define PRELOAD_NAME "libjitscope-preload.so"

// To be freed; NULL if it is missing.
char *preload_find(void);
// Adds it to the command's environment. False if it is missing, or the command could not load it.
bool preload_add(struct runtime_context *runtime, struct launch *launch);
