#include "store/code_writer.h"

#include "store/stash_contents.h"

enum {
	ROWS_PER_STEP = 512,
	STEPS_PER_SYNC = 32,
};

// The disk then has little left to do when the file is committed.
static void count_step(struct code_writer *writer)
{
	if (++writer->steps % STEPS_PER_SYNC == 0)
		output_file_start_sync(&writer->rows->file);
}

static struct error *write_batch(struct code_writer *writer, const struct code_batch *batch)
{
	if (writer->unwritten_stash)
		TRY(detail_stash_write(writer->unwritten_stash, writer->rows));
	writer->unwritten_stash = NULL;
	for (size_t i = 0; i < batch->block_count; i++) {
		struct detail_block block = {blob_finish(&writer->codec, &batch->blocks[i])};
		TRY(row_writer_add(writer->rows, TABLE_DETAIL_BLOCKS, &block, 1));
	}
	count_step(writer);
	return row_writer_add(writer->rows, TABLE_CODE, batch->rows.items, batch->rows.count);
}

static void take_batch(void *context, size_t slot)
{
	struct code_writer *writer = context;
	if (!writer->failure)
		writer->failure = write_batch(writer, &writer->batches[slot]);
	writer->batches[slot].has_failed = writer->failure;
}

// False if the table was complete already.
static bool write_some_rows(struct code_writer *writer, enum table table, const void *records,
                            size_t count)
{
	size_t done = writer->rows->row_counts[table];
	if (done == count)
		return false;
	const char *next = (const char *)records + done * table_layout(table)->record_size;
	writer->failure =
		row_writer_add(writer->rows, table, next, MIN_OF(count - done, ROWS_PER_STEP));
	return true;
}

// Whichever thread runs out of other work first packs the frames.
static bool take_frames(struct code_writer *writer)
{
	return !atomic_exchange(&writer->are_frames_taken, true);
}

static void pack_frames(struct code_writer *writer)
{
	const struct frame_table *frames = &writer->profile->frames;
	AUTO_BUFFER struct buffer content = {0};
	CLEANUP(blob_codec_deinit) struct blob_codec codec = {0};
	for (size_t done = 0; done < frames->count; done += FRAMES_PER_BLOCK) {
		pack_records(blob_begin(&content), frame_layout(), &frames->items[done],
		             MIN_OF(frames->count - done, FRAMES_PER_BLOCK));
		struct span blob = blob_finish(&codec, &content);
		blob.data = arena_copy(&writer->frame_bytes, blob.data, blob.size);
		vec_push(&writer->frame_blocks, blob);
	}
}

static void write_packed_frames(struct code_writer *writer)
{
	if (!writer->failure)
		writer->failure =
			row_writer_add(writer->rows, TABLE_FRAME_BLOCKS, writer->frame_blocks.items,
		                       writer->frame_blocks.count);
	vec_deinit(&writer->frame_blocks);
	arena_deinit(&writer->frame_bytes);
}

static bool write_tables(void *context)
{
	struct code_writer *writer = context;
	const struct profile *profile = writer->profile;
	if (writer->failure)
		return false;
	count_step(writer);
	if (write_some_rows(writer, TABLE_FUNCTIONS, profile->functions, profile->function_count) ||
	    write_some_rows(writer, TABLE_COMPILATIONS, profile->compilations,
	                    profile->compilation_count))
		return true;
	if (take_frames(writer)) {
		pack_frames(writer);
		write_packed_frames(writer);
	}
	return false;
}

void code_writer_init(struct code_writer *writer, struct row_writer *rows,
                      const struct profile *profile, struct detail_stash *stash)
{
	*writer = (struct code_writer){rows, profile, stash, {take_batch, writer, write_tables}};
	// An empty batch starts the thread.
	code_writer_send(writer);
}

struct code_batch *code_writer_next_batch(struct code_writer *writer)
{
	struct code_batch *batch = &writer->batches[conveyor_slot(&writer->conveyor)];
	batch->block_count = batch->rows.count = 0;
	arena_deinit(&batch->hits);
	return batch->has_failed ? NULL : batch;
}

void code_writer_send(struct code_writer *writer)
{
	conveyor_send(&writer->conveyor);
}

void code_writer_help(struct code_writer *writer)
{
	if (take_frames(writer))
		pack_frames(writer);
}

struct error *code_writer_finish(struct code_writer *writer)
{
	conveyor_drain(&writer->conveyor);
	write_packed_frames(writer);
	for (size_t slot = 0; slot < CONVEYOR_SLOTS; slot++) {
		struct code_batch *batch = &writer->batches[slot];
		for (size_t i = 0; i < BLOCKS_PER_BATCH; i++)
			buffer_deinit(&batch->blocks[i]);
		vec_deinit(&batch->rows);
		arena_deinit(&batch->hits);
	}
	blob_codec_deinit(&writer->codec);
	return writer->failure;
}
