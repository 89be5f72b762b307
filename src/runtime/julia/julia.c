// Julia. jl_demangle in its src/debuginfo.cpp takes these symbols apart too. They were checked on
// Julia 1.12.
#include "base/text.h"
#include "diff/idioms.h"
#include "model/known_settings.h"
#include "model/names/symbol_name.h"
#include "record/adapter/adapter.h"

#include <ctype.h>

// A function's body, by its calling convention; and the wrapper that unboxes its arguments.
static const char *const bodies[] = {"julia_", "japi1_", "japi3_", NULL};
#define WRAPPER_PREFIX "jfptr_"

// "julia_name_12". The number counts all that the process has compiled, so it is left out, and a
// function's methods and specialisations become its compilations.
static bool parse(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	const char *name =
		starts_with(symbol, WRAPPER_PREFIX) ? symbol : after_any_prefix(symbol, bodies);
	const char *number = name ? strrchr(name, '_') : NULL;
	if (!number || number == name || !isdigit((unsigned char)number[1]) ||
	    number[1 + strspn(number + 1, "0123456789")])
		return false;
	out->function.name = arena_copy_range(arena, name, number);
	return true;
}

static enum function_role role_of(const struct function_name *id)
{
	return starts_with(id->name, WRAPPER_PREFIX) ? FUNCTION_BUILTIN : FUNCTION_USER;
}

static const struct symbol_rules symbols = {.parse = parse, .role = role_of};

// Listings and older profiles still have the numbers.
static const struct diff_idioms diff = {.numbered_names =
                                                PATTERNS("julia_", WRAPPER_PREFIX, "japi")};

static const struct runtime_adapter adapter = {
	.own_files = PATTERNS("libjulia.so*"),
	.naming_advice = "a Julia process wrote no jitdump, so its functions have no names; start "
			 "it with ENABLE_JITPROFILING=1",
};

const struct runtime julia_runtime = {
	.name = "julia", .symbols = &symbols, .diff = &diff, .adapter = &adapter};
