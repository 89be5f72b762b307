// This folder reads the listings of perf and of JMH's perfasm, whose rows have samples. divide.c
// finds the lines of each block, heading.c what they say about the whole, rows.c its instructions,
// and resolve.c their offsets, jumps and shares.
#pragma once

#include "formats/listing/block.h"

void profiler_read(struct listing *listing, const char *text, size_t size);
enum arch listing_vote_on_arch(const struct listing_line *lines, size_t count);

// `before` is the line that precedes the block's, or NULL.
void block_read_heading(struct listing_block *block, const struct listing_line *before,
                        struct arena *arena);
// Sets block->name from its symbol and DSO.
void block_parse_name(struct listing_block *block, struct arena *arena);
void block_read_rows(struct listing_block *block, struct listing *listing);
// Joins the regions of each compilation among the blocks from `first` on, in address order.
void regions_merge(struct listing *listing, size_t first, const listing_lines *lines);
void block_resolve(struct listing_block *block);

// A row's text, with '?' for what --stdio2 and the TUI lost of it.
struct instruction_text block_row_text(const struct listing_block *block, const char *body,
                                       struct arena *arena);
// Whether they cut off the end of the row.
bool row_is_clipped(const char *body, const char *text);
