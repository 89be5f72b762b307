// What a JIT's log says about the calls in its compilations.
#pragma once

#include "base/attributes.h"
#include "model/count.h"
#include "model/names/tier.h"

// The root of a decision that the log does not tie to a compilation.
#define UNKNOWN_ROOT ""

// Keys of profile settings. All may repeat.
#define SETTING_INLINING_LOG "inlining.log" // The kind of a log that was joined.
#define SETTING_INLINING_NOTE "inlining.note" // What holds for all of a log's decisions.
#define SETTING_INLINING_EFFECT "inlining.effect" // How logging changed the run.

// A decision that stands for several call instructions appears once for each of them. All but the
// first have a static count of 0.
struct inlining_decision {
	const char *root; // The method being compiled.
	const char *tier, *caller, *callee;
	const char *reason; // As the runtime wrote it.
	// If `reason` only refers to an earlier, cached decision, this is that decision's reason.
	const char *first_reason;
	const char *doubt; // Why it can't be tied to one compilation or site, or NULL.
	bool inlined;
	bool superseded; // A higher tier compiled the root later, or the compiler gave up.
	int64_t site; // Bytecode or IL offset.
	int64_t static_count; // How often the JIT made this decision.
	int64_t dynamic_count; // How often the call ran.
	int64_t warmup_count; // How often the runtime had seen the call run when it decided.
	uint32_t compile_id; // The runtime's number for the compilation, else the log's; or 0.
	uint32_t compilation; // In the profile, or NO_ID.
	uint32_t offset; // The first byte of the call that remains, or NO_ID.
};

// A decision that was made once, and of which nothing else is known.
struct inlining_decision inlining_decision_once(bool inlined);
