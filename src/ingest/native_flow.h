// What a native function's flow graph needs from the rest of its file: the tables of its switches,
// and what its cold part does.
#pragma once

#include "model/profile.h"
#include "symbols/native_file.h"

// The code must have its bytes and call targets.
void native_flow_fill(struct native_file *file, const struct compilation *compilation,
                      struct code *code);
