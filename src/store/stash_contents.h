// What saving takes from a detail_stash.
#pragma once

#include "model/source_file.h"
#include "store/detail_stash.h"
#include "store/row_writer.h"

struct source_checksummer *detail_stash_checksummer(struct detail_stash *stash);
// Gives the stashed details to that compilation, and fills in its state. False if there are none.
bool detail_stash_claim(struct detail_stash *stash, uint32_t origin, uint32_t compilation,
                        struct code_state *state);
// Once all claims are made, these count and write the first rows of the table of detail blocks.
uint32_t detail_stash_block_count(const struct detail_stash *stash);
MUST_CHECK struct error *detail_stash_write(struct detail_stash *stash, struct row_writer *rows);
