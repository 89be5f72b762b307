// Whether a series of --stdio2 rows can be one function's. The instructions between two labels must
// fill the distance between them, and perf labels exactly the places that jumps lead to.
#pragma once

#include "formats/listing/line.h"
#include "isa/insn.h"

enum {
	LABEL_SET_BITS = 1024
};

// What one row tells.
struct row_extent {
	unsigned shortest;
	uint64_t extras; // Bit N: it can be N bytes longer.
	bool has_label, jumps_back, jumps_forward;
	uint64_t label, destination;
};

// Zeroed, it knows nothing.
struct label_check {
	uint64_t offset, extras; // Of the next row, as in row_extent. No extras: unknown.
	uint64_t labels[LABEL_SET_BITS / 64], destinations[LABEL_SET_BITS / 64];
	int unmatched; // Labels without a jump, and jumps without a label.
};

enum label_fit {
	FITS,
	FITS_UNUSUALLY, // Only if some instruction has a longer encoding than it needs.
	FITS_NOT
};

// `insn` is NULL if the row could not be parsed.
struct row_extent row_extent_of(const struct listing_line *line, const struct insn *insn,
                                enum arch arch);
enum label_fit label_check_add(struct label_check *check, const struct row_extent *row);
