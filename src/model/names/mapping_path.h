// What the kernel's name for a mapping says about it.
#pragma once

#include "base/text.h"
#include "model/names/symbol_name.h"

#include <inttypes.h>
#include <stdio.h>

#define MAPPING_DELETED " (deleted)"

// Whether no file on disk holds its content, as with a JIT's heap.
static inline bool mapping_is_anonymous(const char *path)
{
	static const char *const prefixes[] = {"//anon", "/memfd:", "/dev/zero", "/anon_hugepage",
	                                       "/SYSV"};
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return !*path || (*path == '[' && strcmp(path, "[vdso]") != 0);
}

// Whether it holds a runtime's precompiled code in a format other than ELF, as a .NET assembly
// does.
static inline bool mapping_is_precompiled(const char *path)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const char *suffix = runtime_table(*runtime, symbols)->precompiled_suffix;
		if (suffix && ends_with(path, suffix))
			return true;
	}
	return false;
}

// Whether the kernel's name for a file is that path, although it may have been deleted since.
static inline bool mapping_is_of(const char *name, const char *path)
{
	return name && starts_with(name, path) &&
	       (!name[strlen(path)] || !strcmp(name + strlen(path), MAPPING_DELETED));
}

struct mapping_key {
	char text[64];
};

// The key under which a spool records its copy of one mapping's file. The path alone is not enough,
// because it can name different files at different times.
static inline struct mapping_key mapping_key(uint32_t pid, uint64_t time_ns, uint64_t address)
{
	struct mapping_key key;
	snprintf(key.text, sizeof(key.text), "%" PRIu32 " %" PRIu64 " %" PRIx64, pid, time_ns,
	         address);
	return key;
}
