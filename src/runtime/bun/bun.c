// Bun, whose engine is JavaScriptCore. Its symbols are made in
// Source/JavaScriptCore/assembler/LinkBuffer.cpp of WebKit, and were checked on Bun 1.3.
#include "base/text.h"
#include "model/known_settings.h"
#include "model/names/symbol_name.h"
#include "record/adapter/adapter.h"

static const struct tier tiers[] = {
	{"Baseline", TIER_BASELINE, UNKNOWN_RANK},
	{"DFG", TIER_MIDDLE, 1},
	{"FTL", TIER_OPTIMIZED, 2},
	{NULL},
};

// "JSC-FTL: name#HASH", where the hash is that of the function's source. Any other kind than a tier
// is one of the engine's own routines.
static bool parse(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	const char *colon = starts_with(symbol, "JSC-") ? strstr(symbol, ": ") : NULL;
	if (!colon)
		return false;
	const char *kind = arena_copy_range(arena, symbol + strlen("JSC-"), colon),
		   *name = colon + 2;
	const char *hash = strrchr(name, '#');
	for (const struct tier *tier = tiers; hash && tier->name; tier++) {
		if (strcmp(kind, tier->name) != 0)
			continue;
		out->tier = tier->name;
		out->function.name =
			hash == name ? "(anonymous)" : arena_copy_range(arena, name, hash);
		// The hash tells functions of one name apart. It is kept as their position, since
		// it too changes when the program is edited.
		out->function.position = hash;
	}
	return true;
}

static enum function_role role_of(const struct function_name *id)
{
	return starts_with(id->name, "JSC-") ? FUNCTION_BUILTIN : FUNCTION_USER;
}

static const struct symbol_rules symbols = {.parse = parse, .role = role_of, .tiers = tiers};

static const struct runtime_adapter adapter = {
	.own_files = PATTERNS("bun", "bun.exe"),
	.naming_advice = "a Bun process wrote no jitdump, so its JavaScript has no names; start a "
			 "recent Bun under `jitscope record`",
};

const struct runtime bun_runtime = {.name = "bun", .symbols = &symbols, .adapter = &adapter};
