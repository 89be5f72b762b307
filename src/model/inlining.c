#include "model/inlining.h"

#include "base/text.h"

struct inlining_decision inlining_decision_once(bool inlined)
{
	return (struct inlining_decision){.root = UNKNOWN_ROOT,
	                                  .inlined = inlined,
	                                  .site = UNKNOWN_COUNT,
	                                  .static_count = 1,
	                                  .dynamic_count = UNKNOWN_COUNT,
	                                  .warmup_count = UNKNOWN_COUNT,
	                                  .compilation = NO_ID,
	                                  .offset = NO_ID};
}

bool reason_is_virtual(const char *reason)
{
	static const char *const phrases[] = {
		"virtual call",        "no static binding",      "target not direct",
		"generic virtual",     "abstract method",        "polymorphic",
		"No_Single_Interface", "Not_Profiled_Interface", "No_Inlineable_Targets"};
	for (size_t i = 0; reason && i < COUNT_OF(phrases); i++)
		if (strcasestr(reason, phrases[i]))
			return true;
	return false;
}

int tier_rank(const char *tier)
{
	// The first prefix that matches is taken.
	static const struct {
		const char *prefix;
		int rank;
	} ranks[] = {
		{"PreJIT", 0},
		{"ReadyToRun", 0},
		{"QuickJitted", 0},
		{"InstrumentedTierOptimized", 2},
		{"Instrumented", 1},
		{"OptimizedTier1OSR", 3},
		{"OptimizedTier1", 4},
		{"Ignition", 0},
		{"Sparkplug", 1},
		{"Maglev", 2},
		{"TurboFan", 3},
		{"C1", 1},
		{"C2", 2},
		{"JVMCI", 2},
		{"no-opt", 0},
		{"cold", 1},
		{"warm", 2},
		{"hot", 3},
		{"very-hot", 4},
		{"scorching", 5},
	};
	for (size_t i = 0; tier && i < COUNT_OF(ranks); i++)
		if (starts_with(tier, ranks[i].prefix))
			return ranks[i].rank;
	return -1;
}

bool tier_is_osr(const char *tier)
{
	return tier && ends_with(tier, "OSR");
}
