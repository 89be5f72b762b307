// This folder makes an annotation, which is one compilation, ready to draw: its instructions with
// all that is known about each, and the rows that show them, with cold stretches folded and jump
// arrows in lanes.
//
// An "instruction" is an index into disassembly.instructions and into `lines`.
#pragma once

#include "code/calls.h"
#include "code/flow/skid.h"
#include "code/roles.h"
#include "view/source/holders.h"

// From this share up a loop is called hot, and is not folded.
#define HOT_LOOP_PERCENT 5.0

struct annotation_line {
	// To show. A jump's operand is its label, a direct call's is the callee, and a pointer is
	// the name of what it points at, in angle brackets.
	const char *mnemonic, *operands;
	const bool *reference_in_operands; // For each of its references; NULL if none is.
	uint32_t label; // From 1, shown as L1; 0 if nothing jumps here.
	const char *target; // The instruction's, or else the one callee that stacks show.
	const char *constant; // The value that it loads from a fixed place, or NULL.
	bool target_from_stacks, target_in_operands;
	const struct callee_total *callees; // Hottest first.
	uint32_t callee_count;
	const struct inlining_decision *not_inlined; // Why this call remains, or NULL.

	const struct event_shares *events; // NULL unless the profile has columns.
	struct skid_cause cause; // For a hot instruction under skid; else SKID_UNKNOWN.
	uint32_t blamed_for; // The hottest instruction whose cause this is, or NO_ID.

	const struct source_position *position; // NULL if unknown.
	uint32_t source_line; // Of its innermost frame, in annotation.source_lines; or NO_ID.
	const char *listing_source; // What a listing printed before it, or NULL.
	bool is_marked; // It comes from the inlined function that the annotation focuses on.

	int64_t executions;
	double executions_error; // Half-width of a 95% interval; 0 if exact.
	double taken_percent; // Of a conditional branch's executions.
};

// For the loop of the same number in the flow graph.
struct annotation_loop {
	uint32_t first, last; // Instructions. Others may lie between.
	double own_percent; // Without its inner loops.
	struct event_shares events; // With them.
	int64_t iterations; // See counted_loop.
	double trips; // Iterations per entry.
	double trips_error; // Half-width of a 95% interval; 0 if exact.
	double ns_per_iteration;
};

// A sampled offset that belongs to no instruction.
struct bare_offset {
	uint32_t offset;
	int64_t samples;
	double percent;
	const struct event_shares *events; // NULL unless the profile has columns.
};

struct annotation_source_line {
	const char *file;
	uint32_t line;
	const char *text; // Without indentation; NULL if the file cannot be read here.
	double percent;
};

struct annotation_sibling {
	uint32_t id;
	const struct compilation *compilation;
	double percent; // Of the function's samples.
};

enum note_kind {
	NOTE_UNPATCHED_TEMPLATE,
	NOTE_PATCHED,
	NOTE_FEW_SAMPLES,
	NOTE_SKID,
	NOTE_KIND_COUNT
};

struct annotation_note {
	enum note_kind kind;
	const char *text;
};

// A stretch of cold instructions.
struct annotation_fold {
	uint32_t first, count;
	uint32_t loops; // That begin in it.
	double percent;
	struct event_shares events;
	bool throws; // It holds nothing but throwing blocks and padding.
	bool open; // The caller may change this, then call annotation_lay_out.
};

enum annotation_row_kind {
	ROW_OF_INSTRUCTION,
	ROW_OF_FOLD, // `index` is a fold.
	ROW_OF_LOOP, // `index` is a loop that begins here.
	ROW_OF_SOURCE, // `text` is a line of source.
	ROW_OF_GAP, // Bytes that are no code, or rows missing from a listing, before `instruction`.
	ROW_OF_CALLEE, // `index` is one of the callees of `instruction`.
	ROW_OF_DECISION, // Why `instruction` was not inlined.
};

// The sides of a character cell that an arrow touches.
enum {
	CELL_UP = 1,
	CELL_DOWN = 2,
	CELL_LEFT = 4,
	CELL_RIGHT = 8,
	CELL_SIDES = 15,
	CELL_LOOP = 16, // The arrow closes a loop.
};

enum {
	MAX_LANES = 6
};

struct annotation_row {
	enum annotation_row_kind kind;
	uint32_t instruction; // The one that it shows or belongs to; a fold's first.
	uint32_t index;
	const char *text;
	uint8_t cells[MAX_LANES]; // Lane 0 is nearest to the code, which is on the right.
	bool arrow_starts, arrow_ends;
	bool new_position; // Its source position is not that of the instruction shown above.
};

// Must not be moved: the graph points at the disassembly. Borrows from the profile.
struct annotation {
	struct arena arena;
	struct profile *profile;
	uint32_t compilation_id;
	const struct function *function;
	const struct compilation *compilation;
	const struct code *code; // Without instructions, its hits are all there is to show.
	double run_percent;
	struct event_shares events; // Of the run.
	double ns_per_op; // Of the whole compilation, under one benchmark; else NAN.
	bool is_one_of_all; // As in its options.

	struct disassembly disassembly;
	struct flow_graph graph;
	struct annotation_line *lines;
	struct annotation_loop *loops;
	struct role_counts *loop_roles;
	uint32_t hottest_instruction, hottest_loop; // NO_ID without samples there.
	VEC(struct bare_offset) bare_offsets; // In order.
	bool has_skid;
	struct annotation_note notes[NOTE_KIND_COUNT]; // The gravest first.
	uint32_t note_count;
	VEC(struct annotation_source_line) source_lines;
	// Some lines were inlined, and the runtime doesn't say from which file.
	bool files_in_doubt;
	const char *newer_source; // A source file that was changed after the profile, or NULL.
	// A file whose text is not shown because its checksum differs, and one that lies outside
	// the allowed directories. Either may be NULL.
	const char *changed_source, *withheld_source;

	// NULL unless the options had a focus that this compilation holds.
	const struct inlined_focus *focus;
	struct amount marked;
	uint32_t marked_instructions;

	VEC(struct annotation_fold) folds;
	VEC(struct annotation_row) rows;
	uint32_t *row_of; // By instruction: its row, or its closed fold's.
	uint32_t lane_count;
};

struct decision_index;

struct annotation_options {
	enum syntax syntax;
	bool unfolded;
	bool no_source; // Reads no source file.
	const struct inlined_focus *focus; // An inlined function to mark, or NULL.
	struct decision_index *decisions; // For many annotations of one profile to share, or NULL.
	bool is_one_of_all; // The function's other compilations are shown too, and need no summary.
};

// One of its function's compilations, this one included, counting from 0.
struct annotation_sibling annotation_sibling_at(const struct annotation *annotation,
                                                uint32_t index);

MUST_CHECK struct error *annotation_init(struct annotation *annotation, struct profile *profile,
                                         uint32_t compilation,
                                         const struct annotation_options *options);
// The cost per operation of a loop, line or instruction that has this share of the compilation.
static inline double annotation_ns_per_op(const struct annotation *annotation, double percent)
{
	return annotation->ns_per_op * percent / 100;
}

// By offset.
int bare_offset_compare(const void *a, const void *b);

// Makes the rows and arrows anew, for the folds that are open now.
void annotation_lay_out(struct annotation *annotation);
// Accepts a zeroed struct.
void annotation_deinit(struct annotation *annotation);

// "skid", "unpatched-template", "patched" or "few-samples".
const char *note_kind_name(enum note_kind kind);
