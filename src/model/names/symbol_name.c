#include "model/names/symbol_name.h"

#include "base/text.h"

// The '(' that the ')' at `close` closes, or NULL.
static const char *opening_parenthesis(const char *start, const char *close)
{
	int depth = 0;
	for (const char *at = close + 1; at-- > start;) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at;
	}
	return NULL;
}

const char *symbol_split_parameters(const char *symbol, struct symbol_name *out,
                                    struct arena *arena)
{
	const char *close = strrchr(symbol, ')');
	if (!close)
		return NULL;
	const char *mark = close + 1 + (close[1] == ' '), *end = close + strlen(close);
	bool has_tier = mark[0] == '[' && end[-1] == ']' && end - mark > 2;
	const char *open = has_tier || !close[1] ? opening_parenthesis(symbol, close) : NULL;
	if (!open)
		return NULL;
	out->function.signature = arena_copy_range(arena, open, close + 1);
	out->tier = has_tier ? arena_copy_range(arena, mark + 1, end - 1) : NULL;
	if (same_text(out->tier, "Unknown"))
		out->tier = NULL;
	return open;
}

const char *after_any_prefix(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (*text == **prefixes && starts_with(text, *prefixes))
			return text + strlen(*prefixes);
	return NULL;
}

struct symbol_name symbol_name_parse(const char *symbol, struct arena *arena)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const struct symbol_rules *rules = runtime_table(*runtime, symbols);
		struct symbol_name parsed = {.function = {.name = symbol, .runtime = *runtime}};
		if (rules->parse && rules->parse(symbol, &parsed, arena))
			return parsed;
	}
	return (struct symbol_name){
		.function = {.name = *symbol ? symbol : "(unnamed)", .runtime = &generic_runtime}};
}

enum function_role function_role(const struct function_name *id)
{
	if (!id->runtime || starts_with(id->name, UNNAMED_CODE_PREFIX))
		return FUNCTION_UNKNOWN;
	if (id->runtime == &native_runtime || id->runtime == &kernel_runtime)
		return FUNCTION_NATIVE;
	const struct symbol_rules *rules = runtime_table(id->runtime, symbols);
	return rules->role ? rules->role(id) : FUNCTION_USER;
}

const char *function_role_name(enum function_role role)
{
	static const char *const names[] = {
		[FUNCTION_UNKNOWN] = "unknown",
		[FUNCTION_USER] = "user",
		[FUNCTION_HELPER] = "helper",
		[FUNCTION_BUILTIN] = "builtin",
		[FUNCTION_STUB] = "stub",
		[FUNCTION_BARRIER] = "barrier",
		[FUNCTION_INTERPRETER] = "interpreter",
		[FUNCTION_NATIVE] = "native",
	};
	return names[role];
}

// Skips the return type. Only a template's symbol has one, and perf and debuggers leave it out.
static const char *after_return_type(const char *symbol, const char *end)
{
	const char *name = symbol;
	int depth = 0;
	for (const char *at = symbol; end[-1] == '>' && at < end; at++) {
		if (!depth && starts_with(at, "operator"))
			break;
		depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
		if (!depth && *at == ' ' && !starts_with(at, " const::"))
			name = at + 1;
	}
	return name;
}

struct symbol_name symbol_name_native(const char *symbol, const char *module, struct arena *arena)
{
	struct symbol_name parsed = {
		.function = {.name = symbol, .module = module, .runtime = &native_runtime},
		.tier = "native",
	};
	// Only qualifiers and a clone's mark can follow a parameter list. Go's "(*T).Method" has
	// none.
	const char *close = strrchr(symbol, ')');
	if (!close || (close[1] && close[1] != ' ') || strpbrk(close, ">}"))
		return parsed;
	const char *open = opening_parenthesis(symbol, close);
	if (open && open > symbol && open[-1] != ' ' && !ends_with(symbol, "::operator()")) {
		parsed.function.name =
			arena_copy_range(arena, after_return_type(symbol, open), open);
		parsed.function.signature = open;
	}
	return parsed;
}
