// This folder works out a compilation's bytes, source positions and call targets, when they are
// first asked for.
#pragma once

#include "ingest/state.h"

// While the ingest expects more, this sets its `has_doubt` and adds to its `named_callees`.
// With a doubt, the result is incomplete.
void code_detail_fill(struct ingest *ingest, const struct compilation *compilation,
                      struct code *code);
// A hash of what else the result depends on that later events can change. Never 0.
uint64_t code_detail_basis(struct ingest *ingest, const struct compilation *compilation);
