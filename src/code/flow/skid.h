// Skid: a sample of an imprecise event lands on the next instruction to run, and not on the slow
// one. This finds the instruction that probably ran just before.
#pragma once

#include "code/flow/graph.h"

enum skid_kind {
	SKID_UNKNOWN, // Nothing is known to lead there.
	SKID_PREVIOUS, // The instruction above.
	SKID_BRANCH, // A jump from elsewhere.
	SKID_CALL, // The call above, or the end of its callee.
	SKID_CALLER, // The call that entered this code.
};

struct skid_cause {
	enum skid_kind kind;
	uint32_t instruction; // NO_ID with SKID_UNKNOWN and SKID_CALLER.
	bool ambiguous; // Several ways lead there; this is the likeliest.
};

bool profile_has_skid(const struct profile *profile);
struct skid_cause skid_find_cause(const struct flow_graph *graph, uint32_t instruction);
