// The names and tiers of V8's code. CodeEventLogger in src/logging/log.cc makes the symbols, whose
// shapes were observed on Node 20 and 26.
#include "runtime/v8/v8.h"

#include "base/text.h"
#include "model/names/symbol_name.h"

#include <ctype.h>

// Reads a tier's mark such as "*", "o+" or "*'" and returns what follows it. The marks come from
// CodeKindToMarker in V8's src/objects/code-kind.cc. Node 26 adds "o" for OSR code, and "'" for
// code that is specialised for one closure's context.
static const char *read_tier_mark(const char *text, const char **tier)
{
	static const char marks[] = "~^+*";
	static const char *const tiers[][2] = {{"Ignition", "Ignition"},
	                                       {"Sparkplug", "Sparkplug OSR"},
	                                       {"Maglev", "Maglev OSR"},
	                                       {"TurboFan", "TurboFan OSR"}};
	bool osr = text[0] == 'o';
	const char *mark = text[osr] ? strchr(marks, text[osr]) : NULL;
	if (!mark)
		return text;
	*tier = tiers[mark - marks][osr];
	text += osr + 1;
	return text + (*text == '\'');
}

// The ':' before a trailing "LINE" or "LINE:COLUMN", or the end of the text.
static const char *position_start(const char *text)
{
	const char *end = text + strlen(text);
	for (int field = 0; field < 2; field++) {
		const char *digits = end;
		while (digits > text && isdigit((unsigned char)digits[-1]))
			digits--;
		if (digits == end || digits == text || digits[-1] != ':')
			break;
		end = digits - 1;
	}
	return end;
}

static const char *const script_roots[] = {
	"/", "node:", "file:", "http:", "https:", "native ", NULL};

// The blank between a name and its script. Either may hold blanks of its own.
static const char *script_start(const char *text, const char *end)
{
	const char *last = NULL;
	for (const char *at = text; at < end; at++) {
		if (*at != ' ')
			continue;
		if (at == text || after_any_prefix(at + 1, script_roots))
			return at;
		last = at;
	}
	return last;
}

bool symbol_is_v8_without_file(const char *symbol)
{
	static const char *const kinds[] = {
		"JS:", "LazyCompile:", "Function:", "Script:", "Eval:", NULL};
	if (!after_any_prefix(symbol, kinds))
		return false;
	for (const char *blank = symbol; (blank = strchr(blank, ' ')); blank++)
		if (after_any_prefix(blank + 1, script_roots))
			return false;
	return true;
}

static bool parse_wasm(const char *text, struct symbol_name *out, struct arena *arena)
{
	if (!ends_with(text, "-liftoff") && !ends_with(text, "-turbofan"))
		return false;
	out->tier = ends_with(text, "-liftoff") ? "Liftoff" : "TurboFan";
	out->function.name = arena_copy_range(arena, text, strrchr(text, '-'));
	return true;
}

// "JS:*name script:line:column", or one of the engine's own routines.
static bool parse_v8(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	static const char *const routines[] = {
		"Builtin:", "BytecodeHandler:", "RegExp:",   "RegExp.",
		"Stub:",    "Handler:",         "Callback:", NULL};
	static const char *const kinds[] = {"JS:",   "LazyCompile:",         "Function:", "Script:",
	                                    "Eval:", "InterpretedFunction:", NULL};
	if (after_any_prefix(symbol, routines))
		return true;
	const char *text = after_any_prefix(symbol, kinds);
	if (!text || *text == ':')
		return false;
	if (parse_wasm(text, out, arena))
		return true;
	if (starts_with(symbol, "InterpretedFunction:"))
		out->tier = "Ignition";
	text = read_tier_mark(text, &out->tier);

	const char *position = position_start(text);
	const char *script = *position ? script_start(text, position) : NULL;
	if (script) {
		out->function.position = position + 1;
		out->function.module = script + 1 < position
		                               ? arena_copy_range(arena, script + 1, position)
		                               : NULL;
		text = arena_copy_range(arena, text, script);
	}
	out->function.name = *text ? text : "(anonymous)";
	return true;
}

static enum function_role role_of(const struct function_name *id)
{
	if (id->position)
		return FUNCTION_USER;
	if (starts_with(id->name, "BytecodeHandler:") ||
	    starts_with(id->name, "Builtin:Interpreter"))
		return FUNCTION_INTERPRETER;
	return starts_with(id->name, "Builtin:RecordWrite") ? FUNCTION_BARRIER : FUNCTION_BUILTIN;
}

static const struct tier tiers[] = {
	{"Ignition", TIER_INTERPRETER, 0},
	{"Sparkplug", TIER_BASELINE, 1, .never_inlines = true},
	{"Maglev", TIER_MIDDLE, 2},
	{"TurboFan", TIER_OPTIMIZED, 3},
	{"Liftoff", TIER_BASELINE, UNKNOWN_RANK, .never_inlines = true},
	{NULL},
};

const struct symbol_rules v8_symbols = {.parse = parse_v8, .role = role_of, .tiers = tiers};
