// Mono. Its symbols come from mono_method_full_name in mono/metadata/debug-helpers.c, and were
// checked on Mono 6.8.
#include "base/text.h"
#include "model/known_settings.h"
#include "model/names/symbol_name.h"
#include "record/adapter/adapter.h"

// Whether the text is "Type:Method". Only a list of type arguments may have a blank.
static bool is_method(const char *text, const char *end)
{
	int depth = 0, colons = 0;
	for (const char *at = text; at < end; at++) {
		depth += (*at == '<') - (*at == '>');
		colons += *at == ':';
		if (*at == ' ' && !depth)
			return false;
	}
	return colons == 1 && *text != ':' && end[-1] != ':';
}

// "Type:Method (int,string)", perhaps after "(wrapper KIND) ".
static bool parse(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	const char *wrapper_end = starts_with(symbol, "(wrapper ") ? strstr(symbol, ") ") : NULL;
	const char *name = wrapper_end ? wrapper_end + 2 : symbol, *blank = strstr(name, " (");
	if (!blank || !ends_with(blank, ")") || strchr(blank, ':') || !is_method(name, blank))
		return false;
	out->function.name = arena_copy_range(arena, symbol, blank);
	out->function.signature = blank + 1;
	return true;
}

static enum function_role role_of(const struct function_name *id)
{
	if (starts_with(id->name, "(wrapper write-barrier)"))
		return FUNCTION_BARRIER;
	bool is_generated = starts_with(id->name, "(wrapper ") &&
	                    !starts_with(id->name, "(wrapper dynamic-method)");
	return is_generated ? FUNCTION_BUILTIN : FUNCTION_USER;
}

static const struct symbol_rules symbols = {.parse = parse, .role = role_of};

static const struct known_settings settings = {.programs = PATTERNS("mono", "mono-sgen"),
                                               .scripts = PATTERNS("*.exe")};

static const struct runtime_adapter adapter = {
	.own_files = PATTERNS("mono", "mono-sgen"),
	.naming_advice = "a Mono process wrote no perf map, so its methods have no names; start it "
			 "with `mono --jitmap`",
};

const struct runtime mono_runtime = {
	.name = "mono", .symbols = &symbols, .settings = &settings, .adapter = &adapter};
