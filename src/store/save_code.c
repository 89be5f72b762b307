#include "store/save_code.h"

#include "base/containers/sort.h"
#include "base/conveyor.h"
#include "base/progress.h"
#include "store/code_row.h"
#include "store/stash_contents.h"

enum {
	BATCH_CODE_BYTES = 1 << 16,
	BATCH_COMPILATIONS = 128,
	BATCH_ROWS = 1024,
	BATCHES_PER_SYNC = 32,
	PREFETCH_DISTANCE = 4,
	MIXED_SLICES = 256,
	ROWS_PER_FETCH = 4, // About so many rows are completed in the time of one fetch.
};

struct fetched {
	struct code *code;
	uint32_t compilation, size;
	bool was_held;
};

struct batch {
	VEC(struct fetched) codes;
	struct arena hits; // Of the rows that it completes.
	uint32_t complete_rows;
	double share_done; // Of the whole save, once this batch is written.
	bool has_failed;
};

// The second thread owns all of this while it runs. It reads the profile's rows but never changes
// them.
struct code_writer {
	struct row_writer *rows;
	const struct profile *profile;
	struct detail_stash *unwritten_stash; // Or NULL.
	struct batch *batches;
	struct code_encoder encoder;
	struct blob_codec codec, frame_codec;
	struct buffer *block; // NULL between blocks.
	uint32_t entries, batch_count;
	double share_done;
	// By compilation, since SQLite is quickest given them in order. The first thread fills in
	// all but their detail_block.
	struct code_row *code_rows;
	struct error *failure;
};

static struct error *close_block(struct code_writer *writer)
{
	if (!writer->block)
		return NULL;
	writer->block = NULL;
	return row_writer_add(writer->rows, TABLE_DETAIL_BLOCKS,
	                      &(struct detail_block){blob_finish(&writer->codec)}, 1);
}

static struct error *write_code(struct code_writer *writer, const struct fetched *fetched)
{
	if (!writer->block)
		writer->block = blob_begin(&writer->codec);
	writer->code_rows[fetched->compilation].detail_block =
		writer->rows->row_counts[TABLE_DETAIL_BLOCKS];
	code_detail_encode(&writer->encoder, fetched->code, fetched->compilation, fetched->size,
	                   writer->block);
	return ++writer->entries % DETAILS_PER_BLOCK ? NULL : close_block(writer);
}

// Writes a table's rows in step with the code that has been saved, which keeps both threads busy.
static struct error *keep_pace(struct code_writer *writer, enum table table, const void *records,
                               uint32_t count)
{
	size_t done = writer->rows->row_counts[table];
	size_t due = (size_t)(count * writer->share_done);
	return row_writer_add(writer->rows, table,
	                      (const char *)records + done * table_layout(table)->record_size,
	                      due - done);
}

static struct error *keep_frames_apace(struct code_writer *writer)
{
	const struct frame_table *frames = &writer->profile->frames;
	size_t due = (size_t)((double)frames->count * writer->share_done);
	for (size_t first = (size_t)writer->rows->row_counts[TABLE_FRAME_BLOCKS] * FRAMES_PER_BLOCK;
	     first < due; first += FRAMES_PER_BLOCK) {
		pack_records(blob_begin(&writer->frame_codec), frame_layout(),
		             &frames->items[first],
		             MIN_OF(frames->count - first, FRAMES_PER_BLOCK));
		struct span blob = blob_finish(&writer->frame_codec);
		TRY(row_writer_add(writer->rows, TABLE_FRAME_BLOCKS, &blob, 1));
	}
	return NULL;
}

static struct error *write_batch(struct code_writer *writer, const struct batch *batch)
{
	const struct profile *profile = writer->profile;
	if (writer->unwritten_stash)
		TRY(detail_stash_write(writer->unwritten_stash, writer->rows));
	writer->unwritten_stash = NULL;
	vec_each(fetched, &batch->codes)
		TRY(write_code(writer, fetched));
	writer->share_done = batch->share_done;
	uint32_t first_row = writer->rows->row_counts[TABLE_CODE];
	TRY(row_writer_add(writer->rows, TABLE_CODE, writer->code_rows + first_row,
	                   batch->complete_rows - first_row));
	if (++writer->batch_count % BATCHES_PER_SYNC == 0)
		output_file_start_sync(&writer->rows->file);
	TRY(keep_frames_apace(writer));
	TRY(keep_pace(writer, TABLE_FUNCTIONS, profile->functions, profile->function_count));
	return keep_pace(writer, TABLE_COMPILATIONS, profile->compilations,
	                 profile->compilation_count);
}

static void write_in_background(void *context, size_t slot)
{
	struct code_writer *writer = context;
	if (!writer->failure)
		writer->failure = write_batch(writer, &writer->batches[slot]);
	writer->batches[slot].has_failed = writer->failure;
}

static bool is_native(const struct profile *profile, uint32_t compilation)
{
	uint32_t function = profile->compilations[compilation].function;
	return profile->functions[function].id.runtime == &native_runtime;
}

// Native code is slow to fetch and a JIT's is slow to write, so a mix keeps both threads busy.
static void mix_native_code(const struct profile *profile, struct keyed *order, size_t count)
{
	uint64_t totals[2] = {0}, seen[2] = {0};
	for (size_t i = 0; i < count; i++) {
		order[i].key = is_native(profile, order[i].id);
		totals[order[i].key]++;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t kind = order[i].key;
		order[i].key += seen[kind]++ * MIXED_SLICES / totals[kind] * 2;
	}
	sort_keyed(order, count);
}

// The first thread's part: it fetches the code that was not stashed, and then completes the rows in
// their order. Hits that follow from the frames are counted only then, so they need not be kept.
struct code_reader {
	struct profile *profile;
	struct detail_stash *stash; // Or NULL.
	VEC(struct keyed) to_fetch;
	size_t fetched_count;
	uint32_t complete_rows;
	struct code_encoder encoder;
	struct arena fetched_hits; // Those that came with the code.
	struct batch batches[CONVEYOR_SLOTS];
};

// Also loads every row, so that none changes under the second thread.
static void plan(struct code_reader *reader, struct code_row *rows)
{
	struct profile *profile = reader->profile;
	for (uint32_t id = 0; id < profile->function_count; id++)
		profile_function(profile, id);
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		uint32_t origin = profile_compilation(profile, id)->origin;
		if (!reader->stash || profile_holds_code(profile, id) ||
		    !detail_stash_claim(reader->stash, origin, id, &rows[id]))
			vec_push(&reader->to_fetch, (struct keyed){origin, id});
	}
	sort_keyed(reader->to_fetch.items, reader->to_fetch.count);
	mix_native_code(profile, reader->to_fetch.items, reader->to_fetch.count);
	profile_frames(profile);
}

static void fetch_batch(struct profile *profile, const struct keyed *order, size_t count,
                        struct batch *out)
{
	count = MIN_OF(count, BATCH_COMPILATIONS);
	for (size_t i = 0, bytes = 0; i < count && bytes < BATCH_CODE_BYTES; i++) {
		uint32_t ahead = order[MIN_OF(i + PREFETCH_DISTANCE, count - 1)].id;
		__builtin_prefetch(&profile->compilations[ahead].size);
		__builtin_prefetch(&profile->compilations[ahead].origin);
		__builtin_prefetch(&profile->codes[ahead]);
		uint32_t id = order[i].id, size = profile->compilations[id].size;
		bool was_held = profile_holds_code(profile, id);
		struct code *code = was_held ? profile_code(profile, id)
		                             : profile_code_without_hits(profile, id);
		vec_push(&out->codes, (struct fetched){code, id, size, was_held});
		bytes += code->bytes ? size : 0;
	}
}

static void forget_batch(struct profile *profile, struct batch *batch)
{
	vec_each(fetched, &batch->codes)
		if (!fetched->was_held)
			profile_forget_code(profile, fetched->compilation);
	batch->codes.count = 0;
	arena_deinit(&batch->hits);
}

static void begin_row(struct code_reader *reader, const struct fetched *fetched,
                      struct code_row *row)
{
	if (reader->stash)
		source_checksums_add(detail_stash_checksummer(reader->stash), fetched->code);
	*row = code_row_describe(fetched->code, fetched->size);
	row->why_no_bytes = profile_intern(reader->profile, row->why_no_bytes);
	code_row_set_hits(&reader->encoder, fetched->code, row, &reader->fetched_hits);
}

static void complete_rows(struct code_reader *reader, struct code_row *rows, struct batch *batch)
{
	size_t end = MIN_OF((size_t)reader->complete_rows + BATCH_ROWS,
	                    reader->profile->compilation_count);
	for (uint32_t id = reader->complete_rows; id < end; id++) {
		if (rows[id].hits.size || rows[id].callees.size)
			continue;
		struct code hits = {0};
		profile_fill_hits(reader->profile, id, &hits);
		code_row_set_hits(&reader->encoder, &hits, &rows[id], &batch->hits);
		arena_deinit(&hits.arena);
	}
	reader->complete_rows = (uint32_t)end;
}

static double share_done(const struct code_reader *reader)
{
	return (double)(reader->fetched_count * ROWS_PER_FETCH + reader->complete_rows) /
	       (double)(reader->to_fetch.count * ROWS_PER_FETCH +
	                reader->profile->compilation_count);
}

static void fill_batch(struct code_reader *reader, struct code_row *rows, struct batch *batch)
{
	forget_batch(reader->profile, batch);
	if (reader->fetched_count < reader->to_fetch.count)
		fetch_batch(reader->profile, reader->to_fetch.items + reader->fetched_count,
		            reader->to_fetch.count - reader->fetched_count, batch);
	else
		complete_rows(reader, rows, batch);
	vec_each(fetched, &batch->codes)
		begin_row(reader, fetched, &rows[fetched->compilation]);
	reader->fetched_count += batch->codes.count;
	batch->complete_rows = reader->complete_rows;
	batch->share_done = share_done(reader);
}

static struct error *write_all_code(struct code_reader *reader, struct code_writer *writer)
{
	struct profile *profile = reader->profile;
	struct conveyor conveyor = {write_in_background, writer};
	struct progress progress = {0};
	struct error *err = profile_check(profile);
	while (!err && reader->complete_rows < profile->compilation_count) {
		struct batch *batch = &reader->batches[conveyor_slot(&conveyor)];
		if (batch->has_failed)
			break;
		progress_update(&progress, "saving %s: %d%%", writer->rows->file.name,
		                (int)(100 * share_done(reader)));
		fill_batch(reader, writer->code_rows, batch);
		err = profile_check(profile);
		if (!err)
			conveyor_send(&conveyor);
	}
	conveyor_drain(&conveyor);
	progress_clear(&progress);
	if (err && writer->failure)
		error_destroy(writer->failure);
	return err ?: writer->failure;
}

static void code_reader_deinit(struct code_reader *reader)
{
	vec_deinit(&reader->to_fetch);
	arena_deinit(&reader->fetched_hits);
	for (size_t slot = 0; slot < CONVEYOR_SLOTS; slot++) {
		forget_batch(reader->profile, &reader->batches[slot]);
		vec_deinit(&reader->batches[slot].codes);
	}
	code_encoder_deinit(&reader->encoder);
}

static void code_writer_deinit(struct code_writer *writer)
{
	code_encoder_deinit(&writer->encoder);
	blob_codec_deinit(&writer->codec);
	blob_codec_deinit(&writer->frame_codec);
	free(writer->code_rows);
}

struct error *save_code(struct row_writer *rows, struct profile *profile,
                        struct detail_stash *stash)
{
	CLEANUP(code_reader_deinit) struct code_reader reader = {profile, stash};
	CLEANUP(code_writer_deinit)
	struct code_writer writer = {
		.rows = rows,
		.profile = profile,
		.unwritten_stash = stash,
		.batches = reader.batches,
		.code_rows = xcalloc(profile->compilation_count, sizeof(*writer.code_rows))};
	plan(&reader, writer.code_rows);
	TRY(write_all_code(&reader, &writer));
	return close_block(&writer);
}
