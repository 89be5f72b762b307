// This folder reads printouts. A printout is a listing that a runtime or a disassembler printed.
// Unlike a profiler's, it has no samples. Each printer has a dialect, which says what its lines
// are. All else is shared: see printout.c for the reading, and printed_code.c for what becomes of
// each function.
#pragma once

#include "formats/listing/block.h"

// One row as it was printed. Any part may be missing.
struct printed_row {
	uint32_t line_number;
	bool has_address, follows_gap;
	bool is_data; // Its bytes are a table or a constant.
	uint64_t address;
	const char *bytes; // Hex digits, perhaps with blanks and bars among them.
	const char *text;
	// Each of these is lines joined by '\n', or NULL.
	const char *labels;
	const char *before; // Source lines and markers.
	const char *comments;
};

// Bytes that are printed apart from the code.
struct printed_data {
	const char *label, *hex; // As in struct loaded_constant.
};

struct printed_function {
	uint32_t line_number;
	const char *symbol; // NULL in a fragment that has no heading.
	struct symbol_name name;
	bool has_start; // Otherwise it starts at the first row, if it has a heading.
	bool counts_from_start; // Its addresses are offsets.
	uint64_t start, size; // The size is 0 unless the listing states it.
	int variant; // Which of the dialect's layouts or spellings it has. It starts at 0.
	VEC(struct printed_row) rows;
	VEC(struct printed_data) data;
};

// What a row's text and comments name. Names are spelled as in a recording, where that is possible.
struct printed_names {
	struct function_name target;
	bool is_relocated; // The destination that its operand gives is only a placeholder.
	struct reference reference; // The reader fills in its offset and operand.
	struct stated_role role; // And this one's offset.
	const char *data_label; // Of the constant that it loads, or NULL.
};

struct printout {
	struct arena *arena;
	uint32_t line_number;
	bool is_indented; // The current line was.
	bool is_open; // `function` has begun and not yet ended.
	struct printed_function function;
	struct printed_row next; // What is known of the next row before its line.
	int state; // The dialect's own. It is 0 at the start, and after a code fence.
	const char *file; // The program that the code is from, or NULL.
	struct listing *listing;
	struct {
		size_t blocks, warnings;
		struct unread_lines unreadable;
		uint32_t line_number;
	} mark;
	const struct listing_dialect *dialect;
};

struct listing_dialect {
	const char *name; // For messages: "V8's --print-opt-code".
	// Whether no other printer writes this line. Lines come without the blanks around them.
	bool (*claims)(const char *line);
	// For a format that is known and not read: what to do instead. Nothing below is then set.
	const char *advice;

	const struct runtime *runtime;
	// Returns false if the line is none of the dialect's. May change it, and keep parts of it.
	bool (*read_line)(struct printout *printout, char *line);
	// The bytes are final, so they are decoded and the printer's text is not parsed.
	bool decodes_bytes;
	// A row's bytes are cut without regard to instructions. Its comments are then passed to
	// each instruction that `comment_applies` accepts, given the row's address.
	bool (*comment_applies)(const char *comment, uint64_t row, uint64_t address,
	                        const struct insn *insn);
	// Appends the text in a spelling that isa_parse reads. May be NULL.
	void (*respell)(const char *text, int variant, enum arch arch, struct buffer *out);
	// May be NULL. `row->text` is as printed.
	void (*read_names)(const struct printed_row *row, const struct insn *insn,
	                   struct arena *arena, struct printed_names *out);
};

// For dialects. Texts are kept, not copied.

// Ends the function before, if that is still open.
void printout_begin(struct printout *printout, const char *symbol, struct symbol_name name);
void printout_end(struct printout *printout);
// Completes the row from `next`. Outside a function, it begins a fragment.
void printout_add_row(struct printout *printout, struct printed_row row);
void printout_add_label(struct printout *printout, const char *label);
// These two are for the next row.
void printout_add_source(struct printout *printout, const char *text);
void printout_add_early_comment(struct printout *printout, const char *text);
// For the last row.
void printout_add_comment(struct printout *printout, const char *text);
// Whether the text is a known instruction once the dialect has respelled it.
bool printout_knows(struct printout *printout, const char *text);
// Remembers how much has been read, and forgets all that was read since.
void printout_set_mark(struct printout *printout);
void printout_discard_since_mark(struct printout *printout);
// Fails the whole listing, because its code is for a processor that jitscope does not know.
void printout_refuse_arch(struct printout *printout, const char *arch);

// Reads "ADDRESS [<symbol+offset>]: [jump art] [bytes] text". The row points into the line.
bool printed_row_read(const char *line, struct printed_row *out);
// Cuts the line at the first `mark`, and returns the comment that began there; or NULL.
const char *printed_comment_cut(char *line, const char *mark, struct arena *arena);
