// PHP's JIT. Traces are named by zend_jit_trace_name in ext/opcache/jit/zend_jit_trace.c, and
// functions by zend_jit_func_name in zend_jit.c beside it, PHP 8.2.
#include "base/text.h"
#include "model/names/symbol_name.h"

static const char *const routines[] = {"JIT$$", "jit$$", NULL};

// "TRACE-1$function$line" from the tracing JIT, "JIT$function" from the other, or "JIT$$routine".
// Code outside any function has its file's path for a name.
static bool parse(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	if (after_any_prefix(symbol, routines))
		return true;
	if (starts_with(symbol, "JIT$") && symbol[strlen("JIT$")]) {
		out->function.name = symbol + strlen("JIT$");
		out->tier = "Function";
		return true;
	}
	if (!starts_with(symbol, "TRACE-"))
		return false;
	const char *number = symbol + strlen("TRACE-"),
		   *name = number + strspn(number, "0123456789-");
	const char *line = strrchr(symbol, '$');
	if (*name != '$' || line <= name + 1)
		return false;
	out->function.name = arena_copy_range(arena, name + 1, line);
	out->tier = "Trace";
	return true;
}

static enum function_role role_of(const struct function_name *id)
{
	return after_any_prefix(id->name, routines) ? FUNCTION_BUILTIN : FUNCTION_USER;
}

static const struct tier tiers[] = {
	{"Function", TIER_OPTIMIZED, UNKNOWN_RANK},
	{"Trace", TIER_OPTIMIZED, UNKNOWN_RANK},
	{NULL},
};

static const struct symbol_rules symbols = {.parse = parse, .role = role_of, .tiers = tiers};

const struct runtime php_runtime = {.name = "php", .symbols = &symbols};
