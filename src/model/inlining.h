// What a JIT's log says about the calls in its compilations.
#pragma once

#include "base/attributes.h"
#include "model/count.h"

struct inlining_decision {
	const char *root; // The method being compiled.
	const char *tier, *caller, *callee;
	const char *reason; // As the runtime wrote it.
	const char *doubt; // Why it can't be tied to one compilation or site, or NULL.
	bool inlined;
	int64_t site; // Bytecode or IL offset.
	int64_t static_count, dynamic_count;
	uint32_t compilation; // In the profile, or NO_ID.
	uint32_t offset; // The first byte of the call that remains, or NO_ID.
};
