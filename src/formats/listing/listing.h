// This folder reads machine code as text, as people paste it: from `perf annotate` or JMH's perfasm
// with samples, or from a runtime or a disassembler without. profilers/ and printouts/ read those
// two kinds into blocks (block.h), and pairs/ takes apart a text that holds two listings.
#pragma once

#include "model/profile.h"

// Each `text` has been through pasted_text_clean.

// Whether the start of the text has rows that can be read.
bool listing_recognise(const char *text, size_t size);
// Weaker evidence, for a text that no reader has recognised: some line is that of a listing.
bool listing_is_announced(const char *text, size_t size);
MUST_CHECK struct error *listing_read(const char *name, const char *text, size_t size,
                                      struct profile **out);
// Two listings in one text: a web diff's page, a unified diff, side by side, or one after the
// other.
MUST_CHECK struct error *listing_read_pair(const char *name, const char *text, size_t size,
                                           struct profile **base, struct profile **new_side);
