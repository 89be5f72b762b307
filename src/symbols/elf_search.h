// Where a recorded file and its debug information are on this machine. Only local files are tried.
#pragma once

#include "symbols/elf_image.h"
#include "symbols/native_file.h"

MUST_CHECK struct error *elf_search_binary(const struct native_request *request,
                                           struct elf_image *out);
// The separate debug file of `binary`, which was mapped as `path`. `path` and `symfs` may be NULL.
bool elf_search_debug_file(const struct elf_image *binary, const char *path, const char *symfs,
                           struct elf_image *out);
// The file that dwz moved the shared part of `debug` to, as its .gnu_debugaltlink describes it.
bool elf_search_supplement(const struct elf_image *debug, const char *name,
                           const struct build_id *id, const char *symfs, struct elf_image *out);
