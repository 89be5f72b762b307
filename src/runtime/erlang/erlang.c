// Erlang's JIT, BeamAsm. Its symbols are made by register_metadata in beam_jit_common.cpp, and
// written by beam_jit_metadata.cpp. Both are in erts/emulator/beam/jit, OTP 25.2.
#include "base/text.h"
#include "code/idioms.h"
#include "model/known_settings.h"
#include "model/names/symbol_name.h"
#include "record/adapter/adapter.h"

#include <ctype.h>

#define PROLOGUE_SUFFIX "-CodeInfoPrologue"

// "global::name" is code that all modules share, and each module has a header and a footer.
static bool is_routine(const char *name)
{
	const char *scope = strstr(name, "::");
	if (!scope)
		return false;
	if (starts_with(name, "global::"))
		return !scope[2 + strspn(scope + 2, "abcdefghijklmnopqrstuvwxyz0123456789_")];
	return !strcmp(scope, "::codeHeader") || !strcmp(scope, "::codeFooter");
}

// Whether the text is "module:function/arity". An atom starts with a small letter or a quote.
static bool is_function(const char *text, const char *end)
{
	const char *arity = end, *colon = text + strcspn(text, ":/ ");
	while (arity > text && isdigit((unsigned char)arity[-1]))
		arity--;
	return (islower((unsigned char)*text) || *text == '\'') && *colon == ':' &&
	       (islower((unsigned char)colon[1]) || colon[1] == '\'') && arity < end &&
	       arity[-1] == '/' &&
	       (strchr(colon, '\'') || colon + 1 + strcspn(colon + 1, ":/ ") == arity - 1);
}

// A perf map puts a '$' before each name. Calls enter a function at the end of its prologue, which
// has a symbol of its own.
static bool parse(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	const char *name = symbol + (*symbol == '$'), *end = name + strlen(name);
	if (ends_with(name, PROLOGUE_SUFFIX))
		end -= strlen(PROLOGUE_SUFFIX);
	if (!is_routine(name) && !is_function(name, end))
		return false;
	out->function.name = arena_copy_range(arena, name, end);
	return true;
}

static enum function_role role_of(const struct function_name *id)
{
	return is_routine(id->name) ? FUNCTION_BUILTIN : FUNCTION_USER;
}

static const struct symbol_rules symbols = {.parse = parse, .role = role_of};

// The prologue ends in a jump over a call for breakpoints, which takes 8 bytes on x86-64
// (BEAM_ASM_FUNC_PROLOGUE_SIZE in beam_asm.h). A function loops by jumping there.
static const struct code_idioms code = {.entry_distance = 8};

static const struct runtime_adapter adapter = {
	.own_files = PATTERNS("beam.smp"),
	.naming_advice = "an Erlang process wrote no jitdump, so its functions have no names; if "
			 "it has a JIT, start it with `+JPperf dump`",
};

const struct runtime erlang_runtime = {
	.name = "erlang", .symbols = &symbols, .code = &code, .adapter = &adapter};
