// This folder takes apart a text that holds two listings. split.c handles the layouts that mark the
// sides, panes.c the page of a web diff, which does not, and pairs.c chooses among them.
#pragma once

#include "formats/listing/block.h"

// Reads both listings if their lines are mixed, and sets *boundary to the second one's first block.
bool pairs_read_mixed(struct listing *listing, const struct buffer *text, bool is_printout,
                      size_t *boundary);
// Where the second of two listings that follow each other starts, or 0.
size_t pairs_find_boundary(const struct listing *listing);

// Each side keeps the text's line numbers, with blank lines where the other side's were.
struct sides {
	struct buffer texts[2];
};

void sides_deinit(struct sides *sides);
#define AUTO_SIDES CLEANUP(sides_deinit)
// Adds a line to each side.
void sides_add(struct sides *sides, const char *left, size_t left_length, const char *right,
               size_t right_length);

// These return false, and leave `sides` alone, if the text is not of their kind.
bool split_unified(const struct buffer *text, struct sides *sides);
bool split_cells(const struct buffer *text, struct sides *sides);
bool split_columns(const struct buffer *text, struct sides *sides);

// A web diff's page gives the lines of its two panes in turn, unmarked. Where one pane has lines
// that the other lacks, addresses tell whose they are, or else the likeness of neighbours.
enum pane_order {
	PANES_LINE_BY_LINE,
	PANES_ALIGNED_BY_LINE,
	PANES_ALIGNED_BY_MNEMONIC,
	PANES_MERGED, // Unchanged lines once; removed lines, then added ones.
	PANE_ORDER_COUNT
};

struct pane_fit {
	int misfits; // With the labels of --stdio2; see labels.h.
	size_t departures; // Lines that came out of turn.
	bool is_regular; // The lines took turns throughout, and nothing speaks against that.
};

bool split_panes(const struct buffer *text, enum pane_order order, struct sides *sides,
                 struct pane_fit *fit);

#define LINES_OF(buffer) \
	{ \
		buffer_text(buffer), buffer_text(buffer) + (buffer)->size \
	}
