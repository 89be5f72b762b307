// This folder reads a compilation's bytes before any flow graph exists: it finds instructions, call
// sites, jump tables and constants. This header tells the instructions from the data among them.
#pragma once

#include "code/disassembly.h"

// Fills in the instructions, with their texts, targets and tables, but neither jumps nor samples.
// The disassembly's other fields must be set, and the decoder prepared.
void code_finder_run(struct disassembly *disassembly, const struct code *code, enum syntax syntax);
