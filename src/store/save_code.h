// Writes the tables of functions, compilations, code, details and frames.
//
// Code is fetched in the source's own order, which for a recording is one pass over its dumps. A
// second thread encodes, compresses and inserts each batch while the next is fetched.
#pragma once

#include "store/detail_stash.h"
#include "store/row_writer.h"

// Only a recording has a stash, and then each compilation gets the checksums of its source files.
MUST_CHECK struct error *save_code(struct row_writer *writer, struct profile *profile,
                                   struct detail_stash *stash);
