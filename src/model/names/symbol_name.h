// This folder says what names mean: those of functions, tiers, events and mapped files. This header
// splits a symbol, as a runtime wrote it, into the function that the programmer wrote and its tier.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/buffer.h"
#include "model/names/tier.h"
#include "model/runtime.h"

// All five fields together identify a function within one profile.
struct function_name {
	const char *name; // "Bench::Copy", "hot", "Tiers.mix", "memcpy". Never NULL.
	const char *module; // Assembly, script or ELF path; NULL if unknown.
	const char *signature; // What tells overloads apart, such as "(int32,int32)"; or NULL.
	// "LINE:COLUMN" in the module, which may shift between runs. For native code, it is
	// whatever distinguishes functions of one name in a module, such as their source file. It
	// may be NULL.
	const char *position;
	const struct runtime *runtime;
};

struct symbol_name {
	struct function_name function;
	const char *tier; // NULL if the symbol has no mark.
};

// What a function is for. It follows from the name alone, so profiles do not store it.
enum function_role {
	FUNCTION_UNKNOWN, // Nothing names the code.
	FUNCTION_USER, // The JIT compiled it from the source of the program or its libraries.
	// Compiled from source too, but the JIT adds the calls to it. It has no overloads, and the
	// types of its parameters may change between versions of the runtime.
	FUNCTION_HELPER,
	FUNCTION_STUB, // Glue that the runtime generates. Many unrelated stubs share one name.
	FUNCTION_BARRIER, // A garbage collector's read or write barrier.
	FUNCTION_INTERPRETER, // The interpreter's loop, or its handler for one bytecode.
	FUNCTION_BUILTIN, // Any other routine of the runtime.
	FUNCTION_NATIVE, // From an ELF file or the kernel.
};

// The prefix of the name that jitscope makes up for a routine that its runtime did not name.
#define UNNAMED_CODE_PREFIX "jit_code_"

// How a function comes from a method in the source.
enum function_origin {
	ORIGIN_ITSELF,
	ORIGIN_BODY, // The compiler moved the method's body here, as for an async method.
	ORIGIN_INNER, // A lambda or local function in the method, or other code made for it.
};

// A runtime's answers about its symbols.
struct symbol_rules {
	// Returns false if the symbol is not of this runtime. `out` arrives with the whole symbol
	// as its name, and may be left pointing into `symbol` or the arena.
	bool (*parse)(const char *symbol, struct symbol_name *out, struct arena *arena);
	// Without this, every function is user code.
	enum function_role (*role)(const struct function_name *id);
	// Appends the name of the method in the source that a function comes from, without type
	// arguments. It may append nothing if that is the function's own name.
	enum function_origin (*written_name)(const char *name, struct buffer *out);
	const struct tier *tiers; // Ends with a NULL name.
	// Its perf map has an entry for each basic block, under the name of the function.
	bool maps_each_block;
	// The suffix of the files that hold its precompiled code, if those are not ELF
	// files.
	const char *precompiled_suffix;
	// Some line tables give a file's path only from its package down, as "a/b/C.java". These
	// are the extensions of such files, and the folders in a project where packages start. Both
	// lists end with NULL.
	const char *const *packaged_endings, *const *package_roots;
};

// Asks each runtime in turn. A symbol that none accepts becomes a function of the generic runtime.
// The result points into the arena, into `symbol`, or at constants.
struct symbol_name symbol_name_parse(const char *symbol, struct arena *arena);
// For a demangled ELF symbol: a C++ parameter list becomes the signature.
struct symbol_name symbol_name_native(const char *symbol, const char *module, struct arena *arena);

enum function_role function_role(const struct function_name *id);
const char *function_role_name(enum function_role role);

// Whether a JIT compiled it from source, and so could have inlined it.
static inline bool function_has_source(const struct function_name *id)
{
	enum function_role role = function_role(id);
	return role == FUNCTION_USER || role == FUNCTION_HELPER;
}

// For the runtimes' parsers.

// Reads an ending "(parameters)" or "(parameters)[tier]" into `out`. Returns its '(', or NULL.
const char *symbol_split_parameters(const char *symbol, struct symbol_name *out,
                                    struct arena *arena);
// What follows the first of the prefixes that the text starts with, or NULL. NULL ends the list.
const char *after_any_prefix(const char *text, const char *const *prefixes);

static inline const char *arena_copy_range(struct arena *arena, const char *start, const char *end)
{
	return arena_strndup(arena, start, (size_t)(end - start));
}
