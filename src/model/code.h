// The detail of one compilation: its bytes or listing, and what is known at each offset.
// Offsets count from the compilation's first byte. Arrays are sorted by offset.
// A listing's rows may have no offsets, so its references, roles, constants and cases give a row's
// number.
#pragma once

#include "base/containers/arena.h"
#include "model/count.h"
#include "model/facts.h"

enum byte_source {
	BYTES_NONE,
	BYTES_JITDUMP,
	BYTES_FILE,
	BYTES_LIVE
};

struct hit {
	uint32_t offset;
	int64_t samples, weight;
};

// Samples taken beneath a call, from stacks. Recursion counts a sample once per site.
struct callee_hit {
	uint32_t offset; // Inside the call instruction: its return address less one.
	uint32_t callee; // A compilation.
	int64_t samples, weight;
};

// The final destination of a call or of a jump that leaves the compilation.
struct call_target {
	uint32_t offset; // The instruction's first byte.
	const char *name; // As function_name.name.
	const char *signature; // As function_name.signature.
};

// One instruction of a pasted listing.
struct listing_row {
	uint32_t offset; // NO_ID where the listing has none. Rows stay in the listing's order.
	const char *text; // Mnemonic and operands as printed, without arrows, symbols or comments.
	uint32_t jump_row; // The row that it jumps to; NO_ID if none, or outside the listing.
	const char *target; // The name printed for a destination outside the function, or NULL.
	int64_t samples;
	double percent; // Of this compilation's samples.
	const char *source; // Source text or comments printed before it, joined by '\n'; or NULL.
	bool follows_gap; // Instructions are missing before this one.
	// The signature of `target`, if the listing printed it; or NULL.
	const char *target_signature;
};

struct source_frame {
	const char *function; // NULL if unknown.
	const char *file; // NULL if unknown.
	uint32_t line; // 0 if unknown.
	int64_t bytecode; // Bytecode or IL offset, or UNKNOWN_COUNT.
	// What tells the function from others of its name, as in struct function_name; or NULL.
	const char *signature, *position;
	uint32_t column; // From 1; 0 if unknown. Source maps need it, and profiles do not keep it.
};

// The checksum that a source file had when it was recorded. See source_file.h.
struct source_checksum {
	const char *file, *checksum;
	const char *script; // One whose source map holds a copy of the file's text, or NULL.
};

// The source position of the code from `offset` up to the next entry. It has no frames where the
// position is unknown.
struct source_position {
	uint32_t offset;
	uint32_t frame_count;
	const struct source_frame
		*frames; // Innermost first; the rest are those it is inlined into.
};

// One entry of a switch's table that lies outside the code. A table's entries keep their order.
struct switch_case {
	uint32_t jump, destination; // Offsets.
};

// A jump to the cold part of a native function, which the compiler placed elsewhere.
struct cold_jump {
	uint32_t jump; // An offset.
	uint32_t way_back; // Where the cold part jumps back to; NO_ID if it throws instead.
};

// What an instruction loads from a fixed place outside the compilation's bytes.
struct loaded_constant {
	uint32_t offset;
	const char *hex; // Two lower-case digits a byte, in the order of memory.
};

struct block_count {
	uint32_t offset;
	int64_t count;
	double error; // Half-width of a 95% interval, in executions; 0 if exact.
};

struct edge_count {
	uint32_t from, to; // Block offsets; `to` is NO_ID from an exit back to the entry.
	int64_t count;
	double error;
	bool assumed; // It was not measured, and is assumed never to be taken.
	bool probed;
};

// Calls that were in progress in this block when counting began or ended, and so were counted only
// in part.
struct open_frames {
	uint32_t block; // An offset.
	uint32_t frames;
};

// What `jitscope count` measured, over one window of time.
struct execution_counts {
	bool minimal, exact;
	int64_t entries;
	int64_t hits; // How many times a breakpoint fired.
	double ns_per_execution; // Time without probes, per execution of `timed_block`.
	uint32_t timed_block; // A block's offset; NO_ID if the time was not measured.
	const char *caveat; // Why the counts may be off, or NULL.
	struct block_count *blocks;
	struct edge_count *edges;
	size_t block_count, edge_count;
	struct open_frames *open;
	size_t open_count;
	double entries_error;
};

struct code {
	struct arena arena; // Owns the memory below that the profile's source does not.

	const uint8_t *bytes; // compilation.size of them; NULL with BYTES_NONE.
	enum byte_source source;
	uint32_t patched_bytes; // How many live bytes differ from the dump's or the disk's.
	// Calls, jumps or loaded constants in it were patched between live reads. Code that was
	// replaced is another compilation instead.
	bool changed_while_sampled;
	// With BYTES_NONE and no rows: why there is no code and what to do about it, or NULL.
	const char *why_no_bytes;

	struct listing_row *rows;
	size_t row_count;
	bool is_fragment; // The rows are only a part of the compilation.

	struct call_target *targets;
	size_t target_count;
	struct call_target *aliases; // The other names of native targets; an offset may repeat.
	size_t alias_count;
	struct source_position *positions;
	size_t position_count;
	struct source_checksum *source_checksums;
	size_t source_checksum_count;
	struct switch_case *cases;
	size_t case_count;
	struct cold_jump *cold_jumps;
	size_t cold_jump_count;
	struct loaded_constant *constants;
	size_t constant_count;
	// An inspector examined this compilation, so a number without a reference is not known to
	// be a pointer.
	bool is_inspected;
	struct reference *references; // An offset may repeat.
	size_t reference_count;
	struct plain_number *plain_numbers;
	size_t plain_number_count;
	struct stated_role *roles;
	size_t role_count;
	struct execution_counts *counts; // NULL unless counted.

	// These two follow from the samples. The profile fills them in for a source that has none.
	struct hit *hits;
	size_t hit_count;
	struct callee_hit *callees;
	size_t callee_count;
};
