// The names that libjitscope writes, and the tiers of JITs that have no folder of their own.
#include "runtime/generic/generic.h"

#include "base/text.h"
#include "model/names/symbol_name.h"

// "name [tier: Baseline]", as libjitscope writes it.
static bool parse_library(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	const char *opening = " [tier: ",
		   *mark = ends_with(symbol, "]") ? strstr(symbol, opening) : NULL;
	if (!mark || mark == symbol || !mark[strlen(opening) + 1])
		return false;
	out->function.name = arena_copy_range(arena, symbol, mark);
	out->tier = arena_copy_range(arena, mark + strlen(opening), mark + strlen(mark) - 1);
	return true;
}

static const struct tier tiers[] = {
	{"Interpreter", TIER_INTERPRETER, UNKNOWN_RANK},
	{"Baseline", TIER_BASELINE, UNKNOWN_RANK},
	{"Optimized", TIER_OPTIMIZED, UNKNOWN_RANK},
	// OpenJ9's optimisation levels (compiler/compile/OMRCompilation.cpp, Eclipse OMR 0.10).
	{"no-opt", TIER_UNKNOWN, 0},
	{"cold", TIER_UNKNOWN, 1},
	{"warm", TIER_UNKNOWN, 2},
	{"hot", TIER_UNKNOWN, 3},
	{"very-hot", TIER_UNKNOWN, 4},
	{"scorching", TIER_UNKNOWN, 5},
	{NULL},
};

const struct symbol_rules generic_symbols = {.parse = parse_library, .tiers = tiers};
