// This folder finds what changed between two profiles: it pairs their functions, aligns the
// instructions of each pair (align/), and sums up the edits. The result is computed once, for every
// renderer, and borrows from both profiles. Arrays of SIDE_COUNT are indexed by SIDE_BASE and
// SIDE_NEW.
#pragma once

#include "code/flow/loop_profile.h"
#include "code/roles.h"
#include "diff/align/align.h"
#include "model/decision_index.h"

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_FASTER,
	VERDICT_SLOWER,
	VERDICT_NO_DIFFERENCE
};

enum code_change {
	CODE_NOT_COMPARED,
	CODE_SAME,
	CODE_CHANGED
};

// How to draw one byte of a cell's text.
enum diff_mark {
	MARK_NONE,
	MARK_RENAMED,
	MARK_CHANGED
};

// One side of a row.
struct diff_cell {
	const char *text; // As disassembled. NULL if this side has no instruction here.
	// To show: with the mnemonic padded, a jump's destination as an offset, and the names of
	// its callee and references.
	const char *shown;
	const uint8_t *marks; // An enum diff_mark for each byte of `shown`; NULL if all are none.
	const char *target;
	const char *constant; // The value that it loads from a fixed place, or NULL.
	const struct reference *references;
	uint32_t reference_count;
	enum instruction_role role;
	const char *guard_reason;
	uint32_t offset; // NO_ID where a listing has none.
	uint32_t loop; // The innermost around it, in diff_function.loops; or NO_ID.
	bool is_label; // Something jumps here.
	int64_t samples, executions;
	double percent; // Of its compilation.
	const struct event_shares *events; // NULL unless the profiles have columns.
};

struct diff_row {
	enum row_kind kind;
	bool is_layout; // Padding or a jump that is no change, even if only one side has it.
	unsigned differences; // enum difference.
	struct diff_cell cells[SIDE_COUNT];
};

// A stretch of unchanged rows that a renderer may show as one line.
struct diff_fold {
	uint32_t first, count;
	uint32_t renamed;
	double percent[SIDE_COUNT];
};

struct diff_loop_side {
	bool exists;
	bool is_innermost;
	uint32_t header; // An offset, or NO_ID.
	uint32_t depth;
	struct loop_profile profile;
	struct role_counts roles;
	double percent, own_percent; // With and without its inner loops.
	double executed_per_iteration; // Instructions, where counted; else NAN.
};

struct diff_loop {
	struct diff_loop_side sides[SIDE_COUNT];
};

enum finding_kind {
	FINDING_HEADING,
	FINDING_DETAIL, // Of the heading before it.
	FINDING_CAVEAT, // What could not be compared.
};

struct diff_finding {
	enum finding_kind kind;
	const char *text; // One line.
	const char *standalone; // The same, worded to be read without its heading.
	uint32_t loop; // That a detail is about, in diff_function.loops; or NO_ID.
};

struct diff_side {
	uint32_t function_id, compilation_id; // NO_ID if this side lacks the function.
	const struct function *function;
	const struct compilation *compilation;
	bool is_listing;
	double percent; // The function's share of its profile.
	// NULL unless the profiles have columns and this side has the function.
	const struct event_shares *events, *compilation_events;
	struct loop_profile profile; // Of the whole compilation, if it has details.
	double executed_per_call; // Instructions, where counted; else NAN.
	bool executed_is_estimate; // Here, in its loops and in its rows.
	double ns_per_op, compilation_ns_per_op; // Only if the function has a benchmark.
};

struct diff_function {
	const char *name;
	// The benchmark that its costs refer to, or NULL. With one, hot rows are never folded.
	const char *benchmark;
	bool shares_name; // With another function of the diff.
	struct diff_side sides[SIDE_COUNT];
	enum code_change code;
	bool lacks_tier; // A side has no compilation in options.tier.
	const char *why_not_compared; // With CODE_NOT_COMPARED.
	enum verdict verdict; // Unknown; repeated runs can fill it in.
	uint32_t kind_counts[ROW_KIND_COUNT];
	bool has_facts; // The runtime was asked about the code of both sides.
	// Pointers and callees that could not be compared. Not counted if the bytes are the same.
	uint32_t unknown_operands;

	bool has_details; // Otherwise all below is empty.
	struct diff_row *rows;
	struct diff_fold *folds; // In order.
	struct diff_loop *loops; // Hottest first, by the time outside their inner loops.
	struct diff_finding *findings; // Hottest first.
	uint32_t row_count, fold_count, loop_count, finding_count;
};

struct diff_options {
	enum syntax syntax;
	uint32_t context; // Unchanged rows to leave unfolded around a change. NO_ID folds nothing.
	// For a whole program, hottest first: how many functions to compare the code of, how many
	// of the changed ones get details, and how many get them whether changed or not.
	uint32_t compared, detailed_if_changed, detailed;
	// Past this many changed ones, kind_counts may be left empty, which is quicker. 0 is no
	// limit.
	uint32_t counted_if_changed;
	const char *tier; // Picks the compilations, as select_tier does; or NULL.
	bool only_pairs; // Compare no code until diff_add_details is called.
};

enum {
	DIFF_DEFAULT_CONTEXT = 2
};

// One function on each side, and optionally its compilation's index from 1.
struct diff_choice {
	uint32_t function[SIDE_COUNT], index[SIDE_COUNT];
};

struct diff {
	struct arena arena;
	struct profile *profiles[SIDE_COUNT];
	struct diff_options options;
	bool is_whole_program;
	enum verdict verdict;
	const char *verdict_reason;
	struct diff_function *functions; // Hottest first, by the larger of the two shares.
	uint32_t function_count;
	uint32_t changed_count, same_count; // Functions, by their code.
	uint32_t skipped_count; // Those on both sides but beyond options.compared.
	// See pointers_find_heap. Each profile is searched once, when a function first needs it.
	struct id_map heaps[SIDE_COUNT];
	bool knows_heaps;
	struct decision_index decisions[SIDE_COUNT];
	VEC(const char *) warnings; // How the two recordings differ.
};

// With `choice` NULL, the whole program. Fails if a chosen compilation does not exist or cannot be
// decoded here. Call diff_deinit either way.
MUST_CHECK struct error *diff_init(struct diff *diff, struct profile *base,
                                   struct profile *new_side, const struct diff_choice *choice,
                                   const struct diff_options *options);
void diff_deinit(struct diff *diff);

// Compares one function's code now, with details, if diff_init did not.
MUST_CHECK struct error *diff_add_details(struct diff *diff, struct diff_function *function);

// Is this the same code? Takes compilation ids.
enum code_change diff_compare_code(struct profile *base, uint32_t base_compilation,
                                   struct profile *new_side, uint32_t new_compilation);

// "inner loop at 60". `loop` is in function->loops, or NO_ID for the code outside them.
const char *diff_loop_name(struct arena *arena, const struct diff_function *function,
                           uint32_t loop);

// The largest share that either side has of an event that is a column; 0 if there is none.
double diff_event_peak(const struct diff_function *function);

// Whether the row has a notable share of its compilation's samples on either side.
bool diff_row_is_hot(const struct diff_row *row);

// As in JSON: "unknown", "faster", "slower", "no-difference".
const char *verdict_name(enum verdict verdict);

// In bytes. UNKNOWN_COUNT if the side lacks the function, or its input does not tell.
int64_t diff_code_size(const struct diff_side *side);

// The larger of two shares, either of which may be unknown; 0 if both are.
static inline double larger_share(double base, double new_one)
{
	return fmax(fmax(base, new_one), 0);
}
