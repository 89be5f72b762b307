// Lays the collected tasks, mappings, loads and moves out in address spaces.
#pragma once

#include "ingest/state.h"

// Call it before samples, and again whenever other events have come since.
void placement_build(struct ingest *ingest);
// Gives each sampled thread the last name that it had or inherited.
void placement_name_threads(struct ingest *ingest);
