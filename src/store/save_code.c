#include "store/save_code.h"

#include "base/background.h"
#include "base/containers/sort.h"
#include "base/progress.h"
#include "store/code_row.h"

enum {
	BATCH_CODE_BYTES = 1 << 18,
	BATCH_COMPILATIONS = 512,
	BATCHES_PER_SYNC = 32,
	PREFETCH_DISTANCE = 4,
	MIXED_SLICES = 256,
};

struct fetched {
	struct code *code;
	uint32_t compilation, size;
	bool was_held;
};

typedef VEC(struct fetched) batch;

// The second thread owns all of this while it runs. It reads the profile's rows but never changes
// them.
struct code_writer {
	struct row_writer *rows;
	const struct profile *profile;
	batch batch;
	struct code_encoder encoder;
	struct blob_codec codec, frame_codec;
	struct buffer *block;
	uint32_t written, batches;
	struct code_row *code_rows; // By compilation. SQLite is quickest given them in order.
	struct error *failure;
};

static struct error *write_code(struct code_writer *writer, const struct fetched *fetched)
{
	if (writer->written % DETAILS_PER_BLOCK == 0)
		writer->block = blob_begin(&writer->codec);
	if (!fetched->was_held)
		profile_fill_hits(writer->profile, fetched->compilation, fetched->code);
	struct code_row *row = &writer->code_rows[fetched->compilation];
	*row = code_row_encode(&writer->encoder, fetched->code, fetched->size);
	row->detail_block = writer->written++ / DETAILS_PER_BLOCK;
	code_detail_encode(&writer->encoder, fetched->code, fetched->compilation, fetched->size,
	                   writer->block);
	if (writer->written % DETAILS_PER_BLOCK &&
	    writer->written < writer->profile->compilation_count)
		return NULL;
	struct span blob = blob_finish(&writer->codec);
	return row_writer_add(writer->rows, TABLE_DETAIL_BLOCKS, &blob, 1);
}

// Writes a table's rows in step with the code that has been saved, which keeps both threads busy.
static struct error *keep_pace(struct code_writer *writer, enum table table, const void *records,
                               uint32_t count)
{
	size_t done = writer->rows->row_counts[table];
	size_t due = (uint64_t)count * writer->written / writer->profile->compilation_count;
	return row_writer_add(writer->rows, table,
	                      (const char *)records + done * table_layout(table)->record_size,
	                      due - done);
}

static struct error *keep_frames_apace(struct code_writer *writer)
{
	const struct frame_table *frames = &writer->profile->frames;
	size_t due = (uint64_t)frames->count * writer->written / writer->profile->compilation_count;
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

static struct error *write_batch(struct code_writer *writer)
{
	const struct profile *profile = writer->profile;
	vec_each(fetched, &writer->batch)
		TRY(write_code(writer, fetched));
	if (++writer->batches % BATCHES_PER_SYNC == 0)
		output_file_start_sync(&writer->rows->file);
	TRY(keep_frames_apace(writer));
	TRY(keep_pace(writer, TABLE_FUNCTIONS, profile->functions, profile->function_count));
	return keep_pace(writer, TABLE_COMPILATIONS, profile->compilations,
	                 profile->compilation_count);
}

static void write_in_background(void *context)
{
	struct code_writer *writer = context;
	writer->failure = write_batch(writer);
}

static bool is_native(const struct profile *profile, uint32_t compilation)
{
	uint32_t function = profile->compilations[compilation].function;
	return profile->functions[function].id.runtime == &native_runtime;
}

// Native code is slow to fetch and a JIT's is slow to write, so a mix keeps both threads busy.
static void mix_native_code(const struct profile *profile, struct keyed *order)
{
	uint64_t totals[2] = {0}, seen[2] = {0};
	for (uint32_t i = 0; i < profile->compilation_count; i++) {
		order[i].key = is_native(profile, order[i].id);
		totals[order[i].key]++;
	}
	for (uint32_t i = 0; i < profile->compilation_count; i++) {
		uint64_t kind = order[i].key;
		order[i].key += seen[kind]++ * MIXED_SLICES / totals[kind] * 2;
	}
	sort_keyed(order, profile->compilation_count);
}

// Also loads every row, so that none changes under the second thread.
static struct keyed *source_order(struct profile *profile)
{
	for (uint32_t id = 0; id < profile->function_count; id++)
		profile_function(profile, id);
	struct keyed *order = xcalloc(profile->compilation_count, sizeof(*order));
	for (uint32_t id = 0; id < profile->compilation_count; id++)
		order[id] = (struct keyed){profile_compilation(profile, id)->origin, id};
	sort_keyed(order, profile->compilation_count);
	mix_native_code(profile, order);
	return order;
}

static void fetch_batch(struct profile *profile, const struct keyed *order, size_t count,
                        batch *out)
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
		vec_push(out, (struct fetched){code, id, size, was_held});
		bytes += code->bytes ? size : 0;
	}
}

static void forget_batch(struct profile *profile, batch *done)
{
	vec_each(fetched, done)
		if (!fetched->was_held)
			profile_forget_code(profile, fetched->compilation);
	done->count = 0;
}

static struct error *write_all_code(struct code_writer *writer, struct profile *profile,
                                    struct source_checksummer *checksummer)
{
	AUTO_FREE struct keyed *order = source_order(profile);
	profile_frames(profile);
	AUTO_VEC batch next = {0};
	struct background background = {0};
	struct progress progress = {0};
	struct error *err = profile_check(profile);
	for (size_t done = 0, count = profile->compilation_count; !err && done < count;) {
		progress_update(&progress, "saving %s: %zu%%", writer->rows->file.name,
		                100 * done / count);
		fetch_batch(profile, order + done, count - done, &next);
		for (size_t i = 0; checksummer && i < next.count; i++)
			source_checksums_add(checksummer, next.items[i].code);
		done += next.count;
		background_wait(&background);
		batch written = writer->batch;
		writer->batch = next;
		next = written;
		err = writer->failure ?: profile_check(profile);
		if (!err)
			background_start(&background, write_in_background, writer);
		forget_batch(profile, &next);
	}
	background_wait(&background);
	forget_batch(profile, &writer->batch);
	progress_clear(&progress);
	return err ?: writer->failure;
}

static void code_writer_deinit(struct code_writer *writer)
{
	vec_deinit(&writer->batch);
	code_encoder_deinit(&writer->encoder);
	blob_codec_deinit(&writer->codec);
	blob_codec_deinit(&writer->frame_codec);
	free(writer->code_rows);
}

struct error *save_code(struct row_writer *rows, struct profile *profile,
                        struct source_checksummer *checksummer)
{
	CLEANUP(code_writer_deinit)
	struct code_writer writer = {
		.rows = rows,
		.profile = profile,
		.code_rows = xcalloc(profile->compilation_count, sizeof(*writer.code_rows))};
	TRY(write_all_code(&writer, profile, checksummer));
	return row_writer_add(rows, TABLE_CODE, writer.code_rows, profile->compilation_count);
}
