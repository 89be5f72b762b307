// Ruby's YJIT. Its switch, --yjit-perf, prints a line and turns the JIT on, so it is left to the
// user. The symbols come from jit_perf_symbol_push in yjit/src/codegen.rs, and were checked on Ruby
// 4.0.
#include "base/text.h"
#include "model/known_settings.h"
#include "model/names/symbol_name.h"
#include "record/adapter/adapter.h"

// "[JIT] method@file:line". Each basic block of a method has an entry, and all have the same name.
static bool parse(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	if (!starts_with(symbol, "[JIT] "))
		return false;
	const char *name = symbol + strlen("[JIT] "), *at = strchr(name, '@'),
		   *line = strrchr(name, ':');
	// The operators -@ and +@ end in that sign.
	if (at && at[1] == '@')
		at++;
	if (!at || at == name || !line || line < at)
		return false;
	out->function.name = arena_copy_range(arena, name, at);
	out->function.module = arena_copy_range(arena, at + 1, line);
	out->function.position = line + 1;
	out->tier = "YJIT";
	return true;
}

static const struct tier tiers[] = {{"YJIT", TIER_OPTIMIZED, UNKNOWN_RANK}, {NULL}};

static const struct symbol_rules symbols = {
	.parse = parse, .tiers = tiers, .maps_each_block = true};

static const struct runtime_adapter adapter = {
	.own_files = PATTERNS("ruby", "libruby*.so*"),
	.naming_advice = "Ruby's methods have no names; add `--yjit-perf`, which also turns YJIT "
			 "on (Ruby 3.3 or later)",
};

const struct runtime ruby_runtime = {.name = "ruby", .symbols = &symbols, .adapter = &adapter};
