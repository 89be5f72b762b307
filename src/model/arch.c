#include "model/arch.h"

#include "base/text.h"

#include <elf.h>

const char *arch_name(enum arch arch)
{
	return arch == ARCH_X86_64 ? "x86-64" : arch == ARCH_ARM64 ? "arm64" : NULL;
}

enum arch arch_from_name(const char *name)
{
	if (same_text(name, "x86-64") || same_text(name, "x86_64"))
		return ARCH_X86_64;
	return same_text(name, "arm64") || same_text(name, "aarch64") ? ARCH_ARM64 : ARCH_UNKNOWN;
}

enum arch arch_from_elf_machine(unsigned machine)
{
	return machine == EM_X86_64    ? ARCH_X86_64
	       : machine == EM_AARCH64 ? ARCH_ARM64
	                               : ARCH_UNKNOWN;
}
