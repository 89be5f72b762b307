// This folder reads printouts. A printout is a listing that a runtime or a disassembler printed.
// Unlike a profiler's, it has no samples. Each printer has a dialect: a table of patterns
// (pattern.h) that says what its lines are. printout.c reads lines by that table, and
// printed_code.c makes a block of each function.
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

// A number or an entry of a switch's table, printed apart from the code. Rows refer to it by its
// label or its address. One without a label continues the one before it.
struct printed_data {
	const char *label;
	uint64_t address; // 0 if it is not printed.
	const char *destination; // The label of a case, or NULL.
	uint8_t bytes[sizeof(uint64_t)], size;
	bool is_referred_to;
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
	const char *data_label; // Of the data that it refers to, or NULL.
};

struct printout {
	struct arena *arena;
	const char *line; // The current one, without the blanks around it.
	uint32_t line_number;
	bool is_indented;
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

// The first rule that matches a line, and applies, reads it. The table ends with a NULL pattern.
struct line_rule {
	const char *pattern;
	void (*read)(struct printout *printout,
	             const struct fields *fields); // NULL skips the line.
	bool (*applies)(const struct printout *printout, const struct fields *fields); // Or NULL.
};

struct listing_dialect {
	const char *name; // For messages: "V8's --print-opt-code".
	const char *const *signs; // Patterns of lines that no other printer writes. Ends with NULL.
	// For a format that is known and not read: what to do instead. Nothing below is then set.
	const char *advice;

	const struct runtime *runtime;
	const struct line_rule *lines;
	// The bytes are final, so they are decoded and the printer's text is not parsed.
	bool decodes_bytes;
	// A row's bytes are cut without regard to instructions. Its comments are then passed to
	// each instruction that `comment_applies` accepts, given the row's address.
	bool (*comment_applies)(const char *comment, uint64_t row, uint64_t address,
	                        const struct insn *insn);
	// Returns the text in a spelling that isa_parse reads. May be NULL.
	const char *(*respell)(const char *text, int variant, struct arena *arena);
	// May be NULL. `row->text` is as printed.
	void (*read_names)(const struct printed_row *row, const struct insn *insn,
	                   struct arena *arena, struct printed_names *out);
};

#define SIGNS(...) ((const char *const[]){__VA_ARGS__, NULL})

// What precedes the bytes and the text in the rows of most disassemblers.
#define ROW_ADDRESS "$art$hex{ <*>|}: $art"

// Actions and conditions for the rules of any dialect.

// Takes the row from $hex, $bytes, $text and $comment. Outside a function, it begins a fragment.
void printout_add_row(struct printout *printout, const struct fields *fields);
// The whole line is source text for the next row.
void printout_add_source(struct printout *printout, const struct fields *fields);
// $comment is about the last row.
void printout_add_comment(struct printout *printout, const struct fields *fields);
void printout_end(struct printout *printout, const struct fields *fields);
// Fails the whole listing, because jitscope does not know the processor in $name.
void printout_refuse_arch(struct printout *printout, const struct fields *fields);
bool printout_has_rows(const struct printout *printout, const struct fields *fields);

// Ends the function before, if that is still open.
void printout_begin(struct printout *printout, const char *symbol, struct symbol_name name);
void printout_add_data(struct printout *printout, struct printed_data data, uint64_t value,
                       size_t size);
// NULL if the function has no rows yet.
struct printed_row *printout_last_row(const struct printout *printout);
// Remembers how much has been read, and forgets all that was read since.
void printout_set_mark(struct printout *printout);
void printout_discard_since_mark(struct printout *printout);

// The table ends with a NULL pattern.
struct reference_rule {
	const char *pattern;
	enum reference_kind kind;
	const char *name; // As rewrite.replacement.
	const char *noun;
};

// By the first rule that matches. The name is NULL if none does, or if the text is NULL.
struct reference printed_reference(const char *text, const struct reference_rule *rules,
                                   struct arena *arena);
