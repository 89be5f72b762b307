// What the ranking of inlining failures needs to know about a runtime.
#pragma once

#include "model/names/symbol_name.h"

// Why a call was not inlined. If a reason fits several causes, the first of them counts.
enum inlining_cause {
	CAUSE_THROWS,
	CAUSE_BUILT_IN_OR_UNRUN, // Mostly logged for built-ins that are expanded in other ways.
	CAUSE_NO_FEEDBACK,
	CAUSE_FORBIDDEN,
	CAUSE_RECURSION,
	CAUSE_BUDGET,
	CAUSE_SIZE,
	CAUSE_EXCEPTION_HANDLING,
	CAUSE_LOCK,
	CAUSE_NO_BYTECODE,
	CAUSE_RARE_CALL,
	CAUSE_NOT_LOADED,
	CAUSE_OTHER,
};

struct known_reason {
	const char *phrase; // A part of the reason. Case is ignored.
	enum inlining_cause cause;
	const char *advice; // NULL to give the usual advice for the cause.
};

// A saved decision does not name its runtime, so every runtime is asked about reasons and callees.
struct inlining_rules {
	// Ends with a NULL phrase. Those for virtual calls are in log_rules instead.
	const struct known_reason *reasons;
	// The tier, if only one of the runtime's compilers gives this reason; else NULL.
	const char *(*tier_of_reason)(const char *reason);
	// Whether a function of this name is called only in order to throw.
	bool (*callee_only_throws)(const char *name);
	// Whether this native function is the JIT compiler, running on one of the program's
	// threads.
	bool (*is_compiler)(const struct function_name *id);

	// The suffix of a callee that only forwards the call, and so is never on a stack.
	const char *forwarder_suffix;
	// What the runtime's tools print before a bytecode offset in hexadecimal.
	const char *bytecode_prefix;
	// A call's position gives its exact bytecode, and the inlined function that it is in.
	bool positions_are_exact;
	// A block that never returns really throws. Where code can deoptimise, such a block may be
	// hot.
	bool dead_ends_throw;
};
