// Rebuilds a program or library from what the loader mapped of it, for when its file is gone and
// only a privileged user could still open it. The result has the code, the exported symbols, the
// unwind data and the build id. The full symbol table and DWARF are never loaded.
#pragma once

#include "base/containers/buffer.h"

#include <sys/types.h>

// `base` is where the process has the file's first byte. False if no ELF file is loaded there.
bool loaded_elf_rebuild(pid_t pid, uint64_t base, struct buffer *out);
