// The names and tiers of HotSpot's code. The shapes of symbols were observed on JDK 17 and 25.
#include "runtime/hotspot/hotspot.h"

#include "base/text.h"
#include "model/names/symbol_name.h"

// "Lpkg/Class;method(I)V", as perf's own agent writes it.
static bool parse_jvm_descriptor(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	const char *semicolon = strchr(symbol, ';'), *parameters = strchr(symbol, '(');
	if (symbol[0] != 'L' || !semicolon || !parameters || parameters < semicolon ||
	    strchr(symbol, ' '))
		return false;
	char *name = arena_strndup(arena, symbol + 1, (size_t)(parameters - symbol - 1));
	for (char *at = name; *at; at++)
		if (*at == '/' || *at == ';')
			*at = '.';
	out->function.name = name;
	out->function.signature = parameters;
	return true;
}

// A lambda's class is named like "Main$$Lambda/0x00007f0c5c000a00", which differs between runs.
static const char *without_class_address(struct arena *arena, const char *name, const char *end)
{
	const char *address = memmem(name, (size_t)(end - name), "/0x", strlen("/0x"));
	const char *rest = address ? memchr(address, '.', (size_t)(end - address)) : NULL;
	return rest ? arena_printf(arena, "%.*s%.*s", (int)(address - name), name,
	                           (int)(end - rest), rest)
	            : arena_copy_range(arena, name, end);
}

// "int pkg.Class.method(int, long)", with "[C2]" or the like behind it if our agent wrote it.
static bool parse_hotspot(const char *symbol, struct symbol_name *out, struct arena *arena)
{
	static const char *const routines[] = {
		"I2C/C2I adapters", "StubRoutines",  "vtable stub", "itable stub",
		"vtable chunks",    "Interpreter: ", NULL};
	if (!strcmp(symbol, "Interpreter") || after_any_prefix(symbol, routines) ||
	    parse_jvm_descriptor(symbol, out, arena))
		return true;
	const char *blank = strchr(symbol, ' '), *first_open = strchr(symbol, '(');
	if (!blank || !first_open || first_open < blank)
		return false;
	const char *name = blank + 1;
	if (name + strcspn(name, " :(") != first_open ||
	    !memchr(name, '.', (size_t)(first_open - name)) ||
	    symbol_split_parameters(name, out, arena) != first_open)
		return false;
	out->function.name = without_class_address(arena, name, first_open);
	return true;
}

static enum function_role role_of(const struct function_name *id)
{
	static const char *const stubs[] = {"vtable stub", "itable stub", "I2C/C2I adapters",
	                                    "InlineCacheBuffer", NULL};
	if (id->signature)
		return FUNCTION_USER;
	if (starts_with(id->name, "Interpreter"))
		return FUNCTION_INTERPRETER;
	return after_any_prefix(id->name, stubs) ? FUNCTION_STUB : FUNCTION_BUILTIN;
}

// javac names a lambda's body "Class.lambda$method$0" (LambdaToMethod.java, JDK 17 and 25).
static enum function_origin written_name(const char *name, struct buffer *out)
{
	const char *mark = strstr(name, ".lambda$");
	const char *method = mark ? mark + strlen(".lambda$") : NULL;
	if (!method || !strchr(method, '$'))
		return ORIGIN_ITSELF;
	buffer_printf(out, "%.*s.%.*s", (int)(mark - name), name, (int)strcspn(method, "$"),
	              method);
	return ORIGIN_INNER;
}

static const struct tier tiers[] = {
	{"Interpreter", TIER_INTERPRETER, UNKNOWN_RANK},
	{"C1", TIER_BASELINE, 1},
	{"C2", TIER_OPTIMIZED, 2},
	{"JVMCI", TIER_OPTIMIZED, 2},
	{NULL},
};

// A class file names its source file but not that file's folder, so a path starts at the package.
// Maven and Gradle projects keep packages under these roots.
static const char *const packaged_endings[] = {".java", ".kt", ".scala", ".groovy", NULL};
static const char *const package_roots[] = {"src/",
                                            "src/main/java/",
                                            "src/test/java/",
                                            "src/jmh/java/",
                                            "src/main/kotlin/",
                                            "src/main/scala/",
                                            NULL};

const struct symbol_rules hotspot_symbols = {
	.parse = parse_hotspot,
	.role = role_of,
	.written_name = written_name,
	.tiers = tiers,
	.packaged_endings = packaged_endings,
	.package_roots = package_roots,
};
