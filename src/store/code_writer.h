// The second thread of a save. It compresses and inserts the batches of code that the first thread
// encodes, and in between inserts the functions and the compilations.
#pragma once

#include "base/conveyor.h"
#include "store/packed.h"
#include "store/row_writer.h"

#include <stdatomic.h>

enum {
	BLOCKS_PER_BATCH = 2
};

struct code_batch {
	struct buffer blocks[BLOCKS_PER_BATCH]; // The content of the next blocks of details.
	size_t block_count;
	VEC(struct code_row) rows; // The next rows of `code`.
	struct arena hits; // Of those rows.
	bool has_failed; // Set by the writer, so that no more is sent.
};

// The thread owns all but the batch that is being filled. It never changes the profile.
struct code_writer {
	struct row_writer *rows;
	const struct profile *profile;
	struct detail_stash *unwritten_stash; // Or NULL.
	struct conveyor conveyor;
	struct code_batch batches[CONVEYOR_SLOTS];
	struct blob_codec codec;
	atomic_bool are_frames_taken;
	VEC(struct span) frame_blocks;
	struct arena frame_bytes;
	uint32_t steps;
	struct error *failure;
};

// All the profile's functions, compilations and frames must be loaded. The writer must not move.
void code_writer_init(struct code_writer *writer, struct row_writer *rows,
                      const struct profile *profile, struct detail_stash *stash);
// An empty batch to fill and then send; NULL after a failure.
struct code_batch *code_writer_next_batch(struct code_writer *writer);
void code_writer_send(struct code_writer *writer);
// Packs the frames on the calling thread, unless either thread has begun that.
void code_writer_help(struct code_writer *writer);
// Waits until all is written, and frees the writer's memory.
MUST_CHECK struct error *code_writer_finish(struct code_writer *writer);
