// The cost of each callee at each call site, without the calls that it makes in turn.
//
// The samples beneath a call include all deeper calls, so the outermost call always has the most.
// Here a sample counts only for the innermost call into the program's own code. That includes the
// built-ins and native code that ran for the call, but not the JIT compiler. A constructor counts
// for its `new`.
#pragma once

#include "model/profile.h"

struct call_costs {
	struct string_map by_call;
	VEC(struct amount) amounts;
};

void call_costs_init(struct call_costs *costs, struct profile *profile);
// Accepts a zeroed struct.
void call_costs_deinit(struct call_costs *costs);
// `hit` is one of the caller's.
struct amount call_costs_get(const struct call_costs *costs, uint32_t caller,
                             const struct callee_hit *hit);
