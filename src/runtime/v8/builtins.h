// V8 calls some builtins through tables at fixed offsets from its root register. The offsets differ
// between versions, so they are worked out from calls whose destination is known by their place.
#pragma once

#include "ingest/rules.h"

// Finds the short table of the first few builtins, and the full one.
struct root_tables v8_find_builtin_tables(const struct code_records *records);
