// This folder works out a compilation's bytes, source positions and call targets, when they are
// first asked for.
#pragma once

#include "ingest/state.h"

void code_detail_fill(struct ingest *ingest, const struct compilation *compilation,
                      struct code *code);
