#pragma once

enum arch {
	ARCH_UNKNOWN,
	ARCH_X86_64,
	ARCH_ARM64
};

// "x86-64" or "arm64"; NULL for any other.
const char *arch_name(enum arch arch);
// Takes arch_name's spellings and uname's. NULL gives ARCH_UNKNOWN.
enum arch arch_from_name(const char *name);
enum arch arch_from_elf_machine(unsigned machine);

#if defined(__x86_64__)
#define ARCH_HOST ARCH_X86_64
#elif defined(__aarch64__)
#define ARCH_HOST ARCH_ARM64
#else
#define ARCH_HOST ARCH_UNKNOWN
#endif
