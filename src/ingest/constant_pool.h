// Keeps the constants that code loads from outside its own bytes, so that a diff can compare them.
#pragma once

#include "ingest/state.h"

// Fills code->constants: for native code from its file's read-only data, and for a JIT's from the
// live bytes around it at that time. Needs code->bytes.
void constant_pool_fill(struct ingest *ingest, const struct compilation *compilation,
                        uint64_t time_ns, struct code *code);
