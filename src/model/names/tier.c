#include "model/names/tier.h"

#include "base/text.h"
#include "model/names/symbol_name.h"

static const struct tier *find_tier(const char *name)
{
	static const struct tier unknown = {"", TIER_UNKNOWN, UNKNOWN_RANK};
	static const struct tier native = {"native", TIER_NATIVE, UNKNOWN_RANK};
	if (!name)
		return &unknown;
	if (starts_with(name, native.name))
		return &native;
	const struct tier *best = &unknown;
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const struct tier *tier = runtime_table(*runtime, symbols)->tiers;
		for (; tier && tier->name; tier++)
			if (*name == *tier->name && starts_with(name, tier->name) &&
			    strlen(tier->name) > strlen(best->name))
				best = tier;
	}
	return best;
}

enum tier_kind tier_kind(const char *name)
{
	return find_tier(name)->kind;
}

int tier_rank(const char *name)
{
	return find_tier(name)->rank;
}

bool tier_is_optimized(const char *name)
{
	enum tier_kind kind = tier_kind(name);
	return kind == TIER_MIDDLE || kind == TIER_OPTIMIZED || kind == TIER_NATIVE;
}

bool tier_may_inline(const char *name)
{
	const struct tier *tier = find_tier(name);
	return tier->kind != TIER_INTERPRETER && !tier->never_inlines;
}

bool tier_is_osr(const char *name)
{
	return name && ends_with(name, "OSR");
}

const char *tier_kind_name(enum tier_kind kind)
{
	static const char *const names[] = {
		[TIER_UNKNOWN] = "unknown",           [TIER_INTERPRETER] = "interpreter",
		[TIER_PRECOMPILED] = "precompiled",   [TIER_BASELINE] = "baseline",
		[TIER_INSTRUMENTED] = "instrumented", [TIER_MIDDLE] = "middle",
		[TIER_OPTIMIZED] = "optimized",       [TIER_NATIVE] = "native",
	};
	return names[kind];
}
