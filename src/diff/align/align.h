// Aligns the instructions of two compilations and says how each pair differs. docs/guide/diff.md
// has the method. Time grows about linearly with the number of instructions.
#pragma once

#include "base/containers/map.h"
#include "code/flow/graph.h"
#include "diff/pairs/equal_keys.h"
#include "diff/pointers/pointers.h"

// From ROW_MOVED on, a row is a change.
enum row_kind {
	ROW_SAME,
	ROW_RENAMED,
	ROW_MOVED,
	ROW_CHANGED,
	ROW_REMOVED,
	ROW_ADDED,
	ROW_KIND_COUNT
};

// What differs in a pair. From DIFFERS_OPERATION on, each makes it ROW_CHANGED.
enum difference {
	// A branch's condition was inverted, and its two successors swapped.
	DIFFERS_POLARITY = 1 << 0,
	DIFFERS_POINTER = 1 << 1, // Only in an address that differs from run to run.
	DIFFERS_PLACE = 1 << 2, // It is in another loop or under another condition.
	DIFFERS_OPERATION = 1 << 3,
	DIFFERS_OPERAND = 1 << 4, // In kind, size or addressing mode.
	DIFFERS_CONSTANT = 1 << 5,
	DIFFERS_CALLEE = 1 << 6,
	DIFFERS_DESTINATION = 1 << 7,
	DIFFERS_DATA_FLOW = 1 << 8,
	DIFFERS_ORDER = 1 << 9, // It changed places with a call, or an access that may overlap.
	DIFFERS_REFERENCE = 1 << 10, // It names another class, string, static and so on.
	DIFFERS_LAST = DIFFERS_REFERENCE,
};

struct aligned_row {
	// NO_ID on one side of a removed or added row, and of layout that only one side needs.
	uint32_t instruction[SIDE_COUNT];
	uint8_t kind; // enum row_kind.
	bool is_layout; // Padding, or a jump that only reflects the order of blocks.
	uint16_t differences;
	uint8_t changed_operands[SIDE_COUNT], renamed_operands[SIDE_COUNT]; // Masks.
};

struct align_input {
	const struct flow_graph *graph;
	struct pointer_clues clues;
	// The sides ran different builds of the runtime or library, so an offset in it does not
	// identify a callee.
	bool is_other_build;
	bool may_be_other_instantiation; // Of a generic method, than the other side.
};

struct alignment {
	struct arena arena;
	struct aligned_row *rows; // In the new side's order. Each instruction is in exactly one.
	uint32_t row_count;
	uint32_t kind_counts[ROW_KIND_COUNT];
	uint32_t change_count;
	uint32_t unnamed_calls; // Paired calls whose callees could not be compared.
	uint32_t unknown_constants; // Paired loads into vector registers whose values are unknown.
	uint32_t unknown_operands; // Paired pointers that lack a name on one side or both.
	uint32_t *loop_mate[SIDE_COUNT]; // By loop: the other side's, or NO_ID.
};

// Both sides must be of one architecture.
void alignment_init(struct alignment *alignment, const struct align_input inputs[SIDE_COUNT]);
void alignment_deinit(struct alignment *alignment);

// As in JSON: "same", "renamed" and so on; "operation", "data-flow" and so on.
const char *row_kind_name(enum row_kind kind);
const char *difference_name(enum difference difference);
