// CPython. With `-X perf` it calls each function through a trampoline of its own, which then shows
// in stacks. That changes what runs, so the switch is left to the user.
#include "base/text.h"
#include "model/known_settings.h"
#include "model/names/symbol_name.h"
#include "record/adapter/adapter.h"

// "py::Class.method:file", from perf_map_write_entry in Python/perf_trampoline.c, CPython 3.13.
static bool parse(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	if (!starts_with(symbol, "py::"))
		return false;
	const char *name = symbol + strlen("py::"), *colon = strchr(name, ':');
	if (!colon || colon == name || colon[1] == ':')
		return false;
	out->function.name = arena_copy_range(arena, name, colon);
	out->function.module = colon + 1;
	return true;
}

static const struct symbol_rules symbols = {.parse = parse};

static const struct runtime_adapter adapter = {
	.own_files = PATTERNS("python3.[0-9]", "python3.[0-9][0-9]", "libpython3*.so*"),
	.naming_advice = "Python's functions have no names; to see them in stacks, record with -g "
			 "and add `-X perf` (Python 3.12 or later)",
};

const struct runtime cpython_runtime = {
	.name = "cpython", .symbols = &symbols, .adapter = &adapter};
