// The first thread of a save. It fetches and encodes the code that was not stashed, and then makes
// the rows of `code` in their order, which is how SQLite takes them quickest. Hits that follow from
// the frames are counted only then, so they need not be kept.
#include "store/save_code.h"

#include "base/containers/sort.h"
#include "base/progress.h"
#include "store/code_row.h"
#include "store/code_writer.h"
#include "store/stash_contents.h"

enum {
	BATCH_BYTES = 1 << 15,
	BATCH_ROWS = 512,
	PREFETCH_DISTANCE = 4,
	ROWS_PER_FETCH = 4, // About so many rows are made in the time of one fetch.
};

struct code_reader {
	struct profile *profile;
	struct detail_stash *stash; // Or NULL.
	VEC(struct keyed) to_fetch;
	size_t fetched_count;
	uint32_t block_count, row_count;
	struct code_state *states; // By compilation.
	struct code_hits *fetched_hits; // The same; NULL unless hits came with some code.
	struct arena fetched_texts;
	struct code_encoder encoder;
};

// NULL unless the code is native.
static const char *native_module(const struct profile *profile, uint32_t compilation)
{
	const struct function_name *id =
		&profile->functions[profile->compilations[compilation].function].id;
	return id->runtime == &native_runtime ? id->module : NULL;
}

// Native code comes first, file by file, so that only one file's symbols and debug information are
// in memory at a time. The hottest file comes last, since it leaves the most names behind. Every
// file is read from its start to its end.
static void order_fetches(struct code_reader *reader)
{
	const struct profile *profile = reader->profile;
	CLEANUP(string_map_deinit) struct string_map modules = {0};
	vec_each(wanted, &reader->to_fetch) {
		const struct compilation *compilation = &profile->compilations[wanted->id];
		const char *module = native_module(profile, wanted->id);
		uint32_t *number =
			module ? string_map_slot(&modules, module, strlen(module)) : NULL;
		if (number && *number == NO_ID)
			*number = NO_ID - (uint32_t)modules.count;
		wanted->key = number ? (uint64_t)*number << 32 | (uint32_t)compilation->address
		                     : (uint64_t)NO_ID << 32 | compilation->origin;
	}
	sort_keyed(reader->to_fetch.items, reader->to_fetch.count);
}

// Also loads every row, so that none changes under the second thread.
static void plan(struct code_reader *reader)
{
	struct profile *profile = reader->profile;
	reader->states = xcalloc(profile->compilation_count, sizeof(*reader->states));
	for (uint32_t id = 0; id < profile->function_count; id++)
		profile_function(profile, id);
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		uint32_t origin = profile_compilation(profile, id)->origin;
		if (!reader->stash || profile_holds_code(profile, id) ||
		    !detail_stash_claim(reader->stash, origin, id, &reader->states[id]))
			vec_push(&reader->to_fetch, (struct keyed){.id = id});
	}
	reader->block_count = reader->stash ? detail_stash_block_count(reader->stash) : 0;
	order_fetches(reader);
	profile_frames(profile);
}

static void keep_hits(struct code_reader *reader, uint32_t id, const struct code *code)
{
	if (!reader->fetched_hits)
		reader->fetched_hits =
			xcalloc(reader->profile->compilation_count, sizeof(*reader->fetched_hits));
	reader->fetched_hits[id] = code_hits_encode(&reader->encoder, code, &reader->fetched_texts);
}

static void encode_code(struct code_reader *reader, uint32_t id, struct buffer *block)
{
	struct profile *profile = reader->profile;
	uint32_t size = profile->compilations[id].size;
	bool was_held = profile_holds_code(profile, id);
	struct code *code =
		was_held ? profile_code(profile, id) : profile_code_without_hits(profile, id);
	if (reader->stash)
		source_checksums_add(detail_stash_checksummer(reader->stash), code);
	code_detail_encode(&reader->encoder, code, id, size, block);
	struct code_state *state = &reader->states[id];
	*state = code_state_describe(code, size);
	state->why_no_bytes = profile_intern(profile, state->why_no_bytes);
	state->detail_block = reader->block_count;
	if (code->hit_count || code->callee_count)
		keep_hits(reader, id, code);
	if (!was_held)
		profile_forget_code(profile, id);
}

static void fetch_next(struct code_reader *reader, struct buffer *block)
{
	struct profile *profile = reader->profile;
	const struct keyed *next = &reader->to_fetch.items[reader->fetched_count++];
	const struct keyed *last = vec_last(&reader->to_fetch);
	if (last - next >= PREFETCH_DISTANCE) {
		uint32_t ahead = next[PREFETCH_DISTANCE].id;
		for (size_t at = 0; at < sizeof(struct compilation); at += sizeof(uint64_t[4]))
			__builtin_prefetch((const char *)&profile->compilations[ahead] + at);
		__builtin_prefetch(&profile->codes[ahead]);
		__builtin_prefetch(&reader->states[ahead]);
	}
	encode_code(reader, next->id, block);
	if (next == last || next[1].key >> 32 != next->key >> 32)
		profile_leave_module(profile, next->id);
}

static bool has_more_to_fetch(const struct code_reader *reader)
{
	return reader->fetched_count < reader->to_fetch.count;
}

static void fetch_block(struct code_reader *reader, struct buffer *block)
{
	for (int i = 0;
	     i < DETAILS_PER_BLOCK && block->size < BATCH_BYTES && has_more_to_fetch(reader); i++)
		fetch_next(reader, block);
	reader->block_count++;
}

static void fetch_batch(struct code_reader *reader, struct code_batch *batch)
{
	for (size_t bytes = 0; bytes < BATCH_BYTES && batch->block_count < BLOCKS_PER_BATCH &&
	                       has_more_to_fetch(reader);) {
		struct buffer *block = blob_begin(&batch->blocks[batch->block_count++]);
		fetch_block(reader, block);
		bytes += block->size;
	}
}

static struct code_hits hits_of(struct code_reader *reader, uint32_t id, struct arena *texts)
{
	const struct code_hits *fetched = reader->fetched_hits ? &reader->fetched_hits[id] : NULL;
	if (fetched && (fetched->hits.size || fetched->callees.size))
		return *fetched;
	struct code code = {0};
	profile_fill_hits(reader->profile, id, &code);
	struct code_hits counted = code_hits_encode(&reader->encoder, &code, texts);
	arena_deinit(&code.arena);
	return counted;
}

static void make_rows(struct code_reader *reader, struct code_batch *batch)
{
	while (batch->rows.count < BATCH_ROWS &&
	       reader->row_count < reader->profile->compilation_count) {
		uint32_t id = reader->row_count++;
		vec_push(&batch->rows,
		         (struct code_row){reader->states[id], hits_of(reader, id, &batch->hits)});
	}
}

static int percent_done(const struct code_reader *reader)
{
	return (int)(100 * (reader->fetched_count * ROWS_PER_FETCH + reader->row_count) /
	             (reader->to_fetch.count * ROWS_PER_FETCH +
	              reader->profile->compilation_count));
}

static struct error *send_batches(struct code_reader *reader, struct code_writer *writer)
{
	CLEANUP(progress_clear) struct progress progress = {0};
	for (struct code_batch *batch; reader->row_count < reader->profile->compilation_count &&
	                               (batch = code_writer_next_batch(writer));) {
		progress_update(&progress, "saving %s: %d%%", writer->rows->file.name,
		                percent_done(reader));
		if (has_more_to_fetch(reader)) {
			fetch_batch(reader, batch);
		} else {
			// The second thread is the slower one from here on.
			code_writer_help(writer);
			make_rows(reader, batch);
		}
		TRY(profile_check(reader->profile));
		code_writer_send(writer);
	}
	return NULL;
}

static void code_reader_deinit(struct code_reader *reader)
{
	vec_deinit(&reader->to_fetch);
	free(reader->states);
	free(reader->fetched_hits);
	arena_deinit(&reader->fetched_texts);
	code_encoder_deinit(&reader->encoder);
}

struct error *save_code(struct row_writer *rows, struct profile *profile,
                        struct detail_stash *stash)
{
	CLEANUP(code_reader_deinit) struct code_reader reader = {profile, stash};
	plan(&reader);
	TRY(profile_check(profile));
	struct code_writer writer;
	code_writer_init(&writer, rows, profile, stash);
	struct error *read_error = send_batches(&reader, &writer);
	struct error *write_error = code_writer_finish(&writer);
	if (read_error)
		error_destroy(write_error);
	return read_error ?: write_error;
}
