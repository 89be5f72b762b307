// Holds the details of compilations that were encoded and compressed before the profile was
// complete, so that saving need not fetch them. A compilation is known here by its `origin`.
#pragma once

#include "model/code.h"

// It keeps them in a nameless file in that directory. With NULL, it keeps none.
struct detail_stash *detail_stash_create(const char *directory);
// Accepts NULL.
void detail_stash_destroy(struct detail_stash *stash);
// Replaces what the stash held for that origin. It first adds the checksums of the source files.
void detail_stash_put(struct detail_stash *stash, uint32_t origin, struct code *code,
                      uint32_t code_size);
void detail_stash_drop(struct detail_stash *stash, uint32_t origin);
