// The names and tiers of .NET's code. The shapes of symbols were observed on .NET 8 and 10.
#include "runtime/dotnet/dotnet.h"

#include "base/text.h"
#include "model/names/symbol_name.h"
#include "runtime/dotnet/helpers.h"
#include "runtime/dotnet/written_names.h"

// "stub<12> Kind<Owner>": the running number differs between runs.
static bool parse_dotnet_stub(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	if (!starts_with(symbol, "stub") || !ends_with(symbol, ">"))
		return false;
	const char *rest = symbol + strlen("stub");
	if (*rest == '<') {
		rest += 1 + strspn(rest + 1, "0123456789");
		if (*rest++ != '>')
			return false;
	}
	if (*rest != ' ')
		return false;
	out->function.name = arena_printf(arena, "stub%s", rest);
	return true;
}

// "void [Assembly] Type::Method(int32)[Tier]". Brackets in types never have a blank on both sides.
static bool parse_dotnet(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	if (parse_dotnet_stub(symbol, out, arena))
		return true;
	for (const char *open = symbol; (open = strstr(open, " [")); open += 2) {
		const char *close = strchr(open, ']');
		if (!close)
			return false;
		if (close[1] != ' ' || close == open + 2)
			continue;
		const char *name = close + 2, *scope = strstr(name, "::");
		const char *parameters = scope ? symbol_split_parameters(scope, out, arena) : NULL;
		if (!parameters)
			return false;
		out->function.module = arena_copy_range(arena, open + 2, close);
		out->function.name = helper_display_name(arena_copy_range(arena, name, parameters));
		return true;
	}
	return false;
}

static enum function_role role_of(const struct function_name *id)
{
	// The classes of managed helpers in src/coreclr/vm/corelib.h of .NET 8 to 10.
	static const char *const helpers[] = {
		"CastHelpers::",     "StaticsHelpers::",         "InitHelpers::",
		"GenericsHelpers::", "VirtualDispatchHelpers::", NULL};
	static const char scope[] = "System.Runtime.CompilerServices.";
	if (starts_with(id->name, "stub "))
		return FUNCTION_STUB;
	if (starts_with(id->name, "JIT_") && strstr(id->name, "WriteBarrier"))
		return FUNCTION_BARRIER;
	if ((starts_with(id->name, scope) && after_any_prefix(id->name + strlen(scope), helpers)) ||
	    (starts_with(id->name, "CORINFO_HELP_") && id->signature))
		return FUNCTION_HELPER;
	return id->signature ? FUNCTION_USER : FUNCTION_BUILTIN;
}

// The perf map's spellings come from PrepareCodeConfig's JitOptimizationTier in dotnet/runtime's
// src/coreclr/vm/prestub.cpp, .NET 8 and 10.
static const struct tier tiers[] = {
	{"PreJIT", TIER_PRECOMPILED, 0},
	{"ReadyToRun", TIER_PRECOMPILED, 0},
	{"QuickJitted", TIER_BASELINE, 0, .never_inlines = true},
	{"InstrumentedTier", TIER_INSTRUMENTED, 1, .never_inlines = true},
	{"InstrumentedTierOptimized", TIER_INSTRUMENTED, 2},
	{"OptimizedTier1OSR", TIER_OPTIMIZED, 3},
	{"OptimizedTier1", TIER_OPTIMIZED, 4},
	// A method that is compiled only once.
	{"MinOpt", TIER_BASELINE, UNKNOWN_RANK, .never_inlines = true},
	{"Optimized", TIER_OPTIMIZED, UNKNOWN_RANK},
	// As the JIT's own listings spell them.
	{"Tier0", TIER_BASELINE, UNKNOWN_RANK},
	{"Instrumented", TIER_INSTRUMENTED, 1},
	{"FullOpt", TIER_OPTIMIZED, UNKNOWN_RANK},
	{NULL},
};

const struct symbol_rules dotnet_symbols = {
	.parse = parse_dotnet,
	.role = role_of,
	.written_name = dotnet_written_name,
	.tiers = tiers,
	.precompiled_suffix = ".dll",
};
