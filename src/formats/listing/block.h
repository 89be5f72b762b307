// A block is the part of a listing that shows one compilation. The readers in profilers/ and
// printouts/ both make blocks, and profile.c makes a profile of them.
#pragma once

#include "formats/listing/line.h"
#include "formats/listing/pattern.h"
#include "formats/listing/rules.h"
#include "formats/text/unread_lines.h"
#include "isa/insn.h"
#include "model/code.h"
#include "model/names/symbol_name.h"

enum value_unit {
	UNIT_UNSTATED,
	UNIT_PERCENT, // Of the compilation.
	UNIT_RUN_PERCENT,
	UNIT_SAMPLES,
	UNIT_WEIGHT, // Periods, or events per operation.
};

struct block_row {
	struct listing_row row;
	uint32_t line_number;
	double value;
	bool has_address, readable, has_destination;
	bool ends_function; // Control does not run on into a next instruction.
	bool is_zero_byte; // See insn_is_zero_byte.
	uint8_t flow; // enum flow.
	enum arrow arrow;
	uint64_t address, destination; // Both as the block's rows count: absolute, or from 0.
};

struct listing_block {
	const struct listing_line *lines; // Valid only while the block is being read.
	size_t line_count;
	uint32_t first_line_number;

	const char *symbol; // NULL if nothing names it.
	const char *alias; // The nearest symbol, if objdump knew none for the function itself.
	const char *dso, *event, *run_header;
	struct symbol_name name;
	bool has_header;
	bool is_region; // It is from a report of hot regions; see profilers/regions.c.
	uint32_t run; // How many perfasm reports began before it.
	int64_t frequency_hz, code_index;
	uint32_t pid;
	enum value_unit unit;
	bool is_addressed; // Rows have absolute addresses, rather than offsets or nothing.
	bool has_start, shows_start; // The first byte's address is known; its row is shown.
	uint64_t start;

	enum arch arch;
	VEC(struct block_row) rows;
	int64_t samples;
	double run_percent;
	double percent_shown; // What the rows add up to.
	bool is_fragment, is_cut; // Cut: it begins like a whole function, and is not one.
	bool has_doubtful_columns, lacks_total;
	bool exceeds_header; // Its rows have more samples than its header claims.

	// These are only for a printout: see dialect.h.
	bool is_printout;
	uint32_t size; // 0 if unknown.
	const uint8_t *bytes; // All of them, or NULL.
	// The offsets of these are the numbers of their rows.
	VEC(struct reference) references;
	VEC(struct stated_role) roles;
	VEC(struct loaded_constant) constants;
	VEC(struct switch_case) cases;
};

// Everything read from one text.
struct listing {
	struct arena arena;
	VEC(struct listing_block) blocks;
	VEC(const char *) warnings;
	struct unread_lines unreadable;
	bool ends_mid_line;
	const char *refusal; // Why the text cannot be read at all, or NULL.
};

// `text` has been through listing_unwrap. Adds to whatever `listing` holds.
void listing_read_blocks(struct listing *listing, const char *text, size_t size);
void listing_deinit(struct listing *listing);
#define AUTO_LISTING CLEANUP(listing_deinit)
PRINTF_LIKE(3, 4)
void listing_warn(struct listing *listing, uint32_t line_number, const char *format, ...);
void listing_count_unreadable(struct listing *listing, uint32_t line_number);

// These serve both a profiler's blocks and a printout's.

struct listing_block block_new(uint32_t line_number);
void block_deinit(struct listing_block *block);
// Adds a row with what its instruction tells, and returns it. `insn` is NULL if it cannot be read.
struct block_row *block_add_row(struct listing_block *block, uint32_t line_number, const char *text,
                                const struct insn *insn);
size_t block_count_readable(const struct listing_block *block);
// Links the jumps that have an address for a destination. Returns whether a branch leads to a part
// of the function after the last row.
bool block_link_jumps(struct listing_block *block);
// 1 if the text is an instruction only on x86-64, -1 if only on arm64, and otherwise 0.
int vote_for_arch(const char *text);
// Adds a line to the source or comments of a row, which are NULL at first. Empty lines are dropped.
void notes_append(const char **notes, const char *line, struct arena *arena);

#define NO_ROWS_FORMAT "no instructions follow the heading of %s"

enum {
	CLEAR_LEAD = 8 // In the vote on the architecture.
};

static inline bool insn_can_end_function(const struct insn *insn)
{
	return (insn->flow != FLOW_NEXT && insn->flow != FLOW_BRANCH) ||
	       (insn->traits & INSN_PADDING);
}

// The name of an ELF symbol as a recording has it: demangled, and without a version.
struct symbol_name listed_native_name(const char *symbol, const char *file, struct arena *arena);

// An instruction's text taken apart. Texts are in the arena.
struct instruction_text {
	char *text; // With single spaces.
	const char *symbol; // Inside the <> after an address, or in a comment; or NULL.
	const char *comment; // From a ';' on, or NULL.
};

struct instruction_text instruction_text_split(const char *body, struct arena *arena);
// Parses parts->text. If that fails and `body` is not NULL, a reader's remark may follow a wide
// space in it, and *parts becomes the instruction before that.
bool instruction_parse(enum arch arch, const char *body, struct instruction_text *parts,
                       struct insn *insn, struct arena *arena);
char *with_single_spaces(const char *text, struct arena *arena);
// Splits "name+0x1f". Returns the name's length.
size_t symbol_split_offset(const char *symbol, uint64_t *offset);
// Whether "name" or "name+0x1f" is relative to the block's own function, and if so how far in.
bool block_owns_symbol(const struct listing_block *block, const char *symbol, uint64_t *offset);
// The function that a call or jump to `symbol` reaches, with a NULL name if it names none.
struct function_name block_name_target(const struct listing_block *block, const char *symbol,
                                       enum flow flow, struct arena *arena);
