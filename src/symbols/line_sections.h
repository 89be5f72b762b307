// Distributions compress their debug files with zlib. libdw would unpack every section, at less
// than half of libdeflate's speed, and nearly every profile has some of libc.
#pragma once

#include "symbols/elf_image.h"

// Makes an image in memory that has only what source lines need, unpacked. False if the file has
// nothing to unpack or is of an unusual kind, in which case libdw should read the file itself.
bool line_sections_unpack(const struct elf_image *file, struct elf_image *out);
