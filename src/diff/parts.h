// What the files that make up a diff share.
#pragma once

#include "diff/diff.h"

// One compilation, analysed.
struct compared_side {
	struct profile *profile;
	struct decision_index *decisions; // The diff's.
	const struct code *code;
	struct disassembly disassembly;
	struct flow_graph graph;
	struct loop_profiles profiles;
	uint32_t *view_loop; // By the graph's loop: its index in diff_function.loops.
};

struct comparison {
	struct arena *arena; // The diff's.
	struct diff_function *function;
	struct compared_side sides[SIDE_COUNT];
	struct alignment alignment;
	struct arena scratch;
	VEC(struct diff_finding) findings;
	const char *subject; // Of the last heading.
};

// Sets the function's `code`, and adds details if it changed and `if_changed`, or if `always`.
MUST_CHECK struct error *diff_compare_function(struct diff *diff, struct diff_function *function,
                                               bool if_changed, bool always);

void diff_add_loops(struct comparison *comparison);
void diff_add_rows(struct comparison *comparison, uint32_t context);
void diff_add_counts(struct comparison *comparison);
void diff_add_findings(struct comparison *comparison);
// `loop` is in diff_function.loops, or NO_ID for the code outside them.
void diff_say_edits(struct comparison *comparison, uint32_t loop);
void diff_say_named_edits(struct comparison *comparison);
void diff_say_calls(struct comparison *comparison, enum side side);
void diff_find_inlining_changes(struct comparison *comparison);
PRINTF_LIKE(3, 4)
void diff_say(struct comparison *comparison, enum finding_kind kind, const char *format, ...);

void diff_warn_of_settings(struct diff *diff);
bool diff_runtimes_differ(const struct profile *base, const struct profile *new_side);

// NULL if the row has none on that side.
static inline const struct instruction *instruction_of(const struct comparison *c, uint32_t row,
                                                       enum side side)
{
	uint32_t index = c->alignment.rows[row].instruction[side];
	return index == NO_ID ? NULL : &c->sides[side].disassembly.instructions[index];
}

// The loop that a row is reported in, or NO_ID.
static inline uint32_t home_of(const struct diff_row *row)
{
	return row->cells[row->cells[SIDE_NEW].text ? SIDE_NEW : SIDE_BASE].loop;
}

static inline uint32_t depth_of(const struct comparison *c, const struct diff_row *row,
                                enum side side)
{
	uint32_t loop = row->cells[side].loop;
	return loop == NO_ID ? 0 : c->function->loops[loop].sides[side].depth;
}
