// A pass over all samples or all code would end with every mapped dump and library resident. These
// give their pages back to the kernel. The bytes stay readable.
#pragma once

#include "ingest/state.h"

void residence_release(struct ingest *ingest);
// Releases them if several megabytes have become resident since the last time.
void residence_limit(struct ingest *ingest);
