// Looks up what a program or library exports, without loading its symbols.
#pragma once

#include <stdint.h>

// The symbol's address in the file at that path. 0 if it has none, or is not an ELF file.
uint64_t exported_symbol(const char *path, const char *name);
