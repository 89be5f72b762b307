// What a tier's name means. Each runtime lists its tiers in its `struct symbol_rules`.
//
// A tier is looked up by name alone, because logs and listings often give nothing else. So two
// runtimes that use the same name must describe it alike, which a test checks.
#pragma once

#include <stdbool.h>

enum tier_kind {
	TIER_UNKNOWN,
	TIER_INTERPRETER,
	TIER_PRECOMPILED, // Compiled ahead of time, and replaced if it gets hot.
	TIER_BASELINE, // Compiled quickly, with little optimisation.
	TIER_INSTRUMENTED, // Gathers a profile for the next tier.
	TIER_MIDDLE, // Optimised, but not by the runtime's best compiler.
	TIER_OPTIMIZED,
	TIER_NATIVE, // Not from a JIT.
};

#define UNKNOWN_RANK (-1)

struct tier {
	const char *name; // Also covers longer names, such as "C2 OSR". The longest match is taken.
	enum tier_kind kind;
	int rank; // A tier replaces those of its runtime that have a lower rank.
	bool never_inlines;
};

// These all accept NULL, and names that no runtime lists.
enum tier_kind tier_kind(const char *name);
int tier_rank(const char *name);
// False for interpreters and for precompiled, baseline and instrumented code.
bool tier_is_optimized(const char *name);
// False only for tiers whose code is known to come from one function alone.
bool tier_may_inline(const char *name);
// Whether it was compiled to be entered in the middle of a loop (on-stack replacement). Every
// runtime's parser ends the name of such a tier with "OSR".
bool tier_is_osr(const char *name);

const char *tier_kind_name(enum tier_kind kind);
