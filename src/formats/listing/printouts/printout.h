// Reads the listings of runtimes and disassemblers: see dialect.h.
#pragma once

#include "formats/listing/printouts/dialect.h"

// Those that belong to no runtime. The list ends with a NULL name.
extern const struct listing_dialect disassembler_dialects[];

// Who printed a text, going by its lines.
struct printer_evidence {
	const struct listing_dialect *dialect; // NULL if a profiler did, or if nothing shows who.
	// A printer of other lines, which are then not read; or NULL.
	const struct listing_dialect *other;
	uint32_t line_number, other_line_number;
};

// The dialect that claims the line, or NULL.
const struct listing_dialect *dialect_of_line(const char *text, size_t length);
struct printer_evidence printer_of(const char *text, size_t size);
// Adds a block for each function.
void printout_read(struct listing *listing, const struct listing_dialect *dialect, const char *text,
                   size_t size);
// Adds the block for the function that has just ended.
void printed_code_add(struct printout *printout);
