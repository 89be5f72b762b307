// Distributions compress their debug files with zlib. libdw would unpack every section, at a third
// of libdeflate's speed, which for libc takes longer than all else in a small profile.
#pragma once

#include "symbols/elf_image.h"

// Makes an image in memory that has only what source lines need, unpacked. False if the file has
// nothing to unpack or is of an unusual kind, in which case libdw should read the file itself.
bool line_sections_unpack(const struct elf_image *file, struct elf_image *out);
