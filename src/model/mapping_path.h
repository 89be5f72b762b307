// What the kernel's name for a mapping says about it.
#pragma once

#include "base/text.h"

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

// .NET maps its precompiled assemblies as code. They are not ELF files.
static inline bool mapping_is_assembly(const char *path)
{
	return ends_with(path, ".dll");
}
