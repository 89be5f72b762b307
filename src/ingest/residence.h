// A pass over all samples or all code would end with every mapped dump and library resident. These
// give their pages back to the kernel. The bytes stay readable.
#pragma once

#include "ingest/state.h"

// Keeps the symbols and debug information, which are read at random and would be back at once.
void residence_release(struct ingest *ingest);
// Releases them if a few megabytes have become resident since the last time. Call it before each
// step that reads them. `reach` is about how many 4 KiB pages the step may make resident.
void residence_limit(struct ingest *ingest, unsigned reach);
// Releases the symbols too. From then on, so does residence_limit once many are resident.
void residence_release_all(struct ingest *ingest);
// Releases all of the file that the body lies in, if any, and frees its debug information.
void residence_leave(struct ingest *ingest, const struct body *body);
