// The tables of a profile. Released columns never change; new ones are marked FIELD_SINCE_2.
//
// Every table has an `id` that counts from 0 without gaps, then its fields, then a `checksum`.
#pragma once

#include "base/containers/buffer.h"
#include "model/profile.h"
#include "store/field.h"

enum {
	APPLICATION_ID = 0x4a495453, // "JITS"
	FORMAT_VERSION = 2,
	MAX_FIELDS = 32,
	FRAMES_PER_BLOCK = 1 << 15,
	DETAILS_PER_BLOCK = 32,
};

enum table {
	TABLE_PROFILE, // struct summary_row
	TABLE_EVENTS,
	TABLE_THREADS,
	TABLE_SETTINGS,
	TABLE_WARNINGS,
	TABLE_FUNCTIONS,
	TABLE_COMPILATIONS,
	TABLE_CODE, // struct code_row
	TABLE_DECISIONS,
	TABLE_DETAIL_BLOCKS, // struct detail_block
	TABLE_FRAME_BLOCKS, // struct span
	TABLE_SAMPLE_BLOCKS, // struct span
	TABLE_BENCHMARKS,
	TABLE_FORKS,
	TABLE_PHASES,
	TABLE_WORKERS,
	TABLE_COUNT
};

struct summary_row {
	const char *written_by;
	int64_t samples, weight, lost;
	bool has_stacks, is_listing;
	uint64_t start_ns, end_ns;
	uint32_t events, threads, settings, warnings, functions, compilations, decisions;
	uint32_t frames, sample_blocks;
	uint32_t benchmarks, forks, phases, workers;
};

// A row of `code` has two parts. The first is known once the code is fetched, and the second may
// have to wait for the last sample.
struct code_state {
	uint32_t byte_source, patched_bytes, detail_block;
	bool changed_while_sampled, is_fragment;
	const char *why_no_bytes;
};

struct code_hits {
	struct span hits, callees;
};

struct code_row {
	struct code_state state;
	struct code_hits samples;
};

struct detail_block {
	struct span data;
	// For entries that were written before compilations had their numbers: the 32-bit number of
	// each, which then counts instead of the one in the entry. Otherwise empty.
	struct span owners;
};

const struct layout *table_layout(enum table table);
// For the records in a block of frames.
const struct layout *frame_layout(void);

// Appends its CREATE TABLE statement, less the closing parenthesis.
void table_definition(const struct layout *layout, struct buffer *out);
// The statements that make the views, which are for users: jitscope never reads through one.
const char *view_definitions(void);

// `values` has one item for each of the table's fields.
int64_t row_checksum(const struct layout *layout, uint32_t id, const struct value *values);
