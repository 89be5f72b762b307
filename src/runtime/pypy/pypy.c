#include "runtime/pypy/pypy.h"

#include "base/text.h"
#include "model/names/symbol_name.h"

// After the prefix comes the place where the trace starts. In Python code that is
// "function;file:FIRST-LINE~#OFFSET OPCODE", with the function's first line and the trace's
// (get_printable_location in pypy/module/pypyjit/interp_jit.py, PyPy 7.3).
static bool parse(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	if (!starts_with(symbol, PYPY_SYMBOL_PREFIX))
		return false;
	const char *name = symbol + strlen(PYPY_SYMBOL_PREFIX), *file = strchr(name, ';');
	bool is_bridge = starts_with(name, PYPY_BRIDGE_MARK);
	name += is_bridge ? strlen(PYPY_BRIDGE_MARK) : 0;
	if (!*name || file == name)
		return false;
	const char *end = file ? strstr(file, "~#") : NULL;
	const char *lines = end ? memrchr(file, ':', (size_t)(end - file)) : NULL;
	out->tier = is_bridge ? "Bridge" : "Trace";
	out->function.name = lines ? arena_copy_range(arena, name, file) : name;
	if (lines) {
		out->function.module = arena_copy_range(arena, file + 1, lines);
		out->function.position =
			arena_strndup(arena, lines + 1, strspn(lines + 1, "0123456789"));
	}
	return true;
}

static const struct tier tiers[] = {
	{"Trace", TIER_OPTIMIZED, UNKNOWN_RANK}, {"Bridge", TIER_OPTIMIZED, UNKNOWN_RANK}, {NULL}};

static const struct symbol_rules symbols = {.parse = parse, .tiers = tiers};

const struct runtime pypy_runtime = {.name = "pypy", .symbols = &symbols, .adapter = &pypy_adapter};
