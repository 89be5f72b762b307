// Do two calls, in two profiles, name the same function?
#pragma once

#include "code/disassembly.h"

// `runtime` is the callers'. Both calls must have a target. Allows for aliases, and for counters in
// generated names.
bool name_same_callee(const struct runtime *runtime, const struct instruction *a,
                      const struct instruction *b);
// For two calls of which only one was inspected: whether that alone could explain why their callees
// have different names.
bool may_differ_by_inspection(const struct runtime *runtime, const struct instruction *a,
                              const struct instruction *b);
