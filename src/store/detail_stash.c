#include "store/code_row.h"
#include "store/packed.h"
#include "store/stash_contents.h"

#include <fcntl.h>
#include <unistd.h>

struct stashed_detail {
	uint64_t hash; // Of its entry; 0 if there never was one.
	struct code_state state;
	uint32_t entry; // Counted through all blocks.
	bool is_current;
};

struct stashed_block {
	off_t offset; // In the stash's file.
	size_t size;
	uint32_t owners[DETAILS_PER_BLOCK];
};

struct detail_stash {
	VEC(struct stashed_detail) by_origin;
	VEC(struct stashed_block) blocks; // The last one may be still being filled.
	uint32_t entry_count;
	struct buffer filling, entry; // The first is empty between blocks.
	int fd; // Or -1.
	off_t file_size;
	bool has_failed; // To write to the file, so nothing in the stash is used.
	struct code_encoder encoder;
	struct blob_codec codec;
	struct source_checksummer checksummer;
	struct string_map texts;
};

struct detail_stash *detail_stash_create(const char *directory)
{
	struct detail_stash *stash = xcalloc(1, sizeof(*stash));
	stash->fd = directory ? open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
	return stash;
}

void detail_stash_destroy(struct detail_stash *stash)
{
	if (!stash)
		return;
	vec_deinit(&stash->by_origin);
	vec_deinit(&stash->blocks);
	buffer_deinit(&stash->filling);
	buffer_deinit(&stash->entry);
	if (stash->fd >= 0)
		close(stash->fd);
	code_encoder_deinit(&stash->encoder);
	blob_codec_deinit(&stash->codec);
	source_checksummer_deinit(&stash->checksummer);
	string_map_deinit(&stash->texts);
	free(stash);
}

static void close_block(struct detail_stash *stash)
{
	if (!stash->filling.size)
		return;
	struct span blob = blob_finish(&stash->codec, &stash->filling);
	vec_last(&stash->blocks)->offset = stash->file_size;
	vec_last(&stash->blocks)->size = blob.size;
	stash->has_failed |= !write_all(stash->fd, blob.data, blob.size);
	stash->file_size += (off_t)blob.size;
	buffer_truncate(&stash->filling, 0);
}

static uint32_t add_entry(struct detail_stash *stash)
{
	if (!stash->filling.size) {
		struct stashed_block block = {0};
		for (size_t i = 0; i < DETAILS_PER_BLOCK; i++)
			block.owners[i] = NO_ID;
		vec_push(&stash->blocks, block);
		blob_begin(&stash->filling);
	}
	buffer_append(&stash->filling, stash->entry.data, stash->entry.size);
	if (++stash->entry_count % DETAILS_PER_BLOCK == 0)
		close_block(stash);
	return stash->entry_count - 1;
}

void detail_stash_put(struct detail_stash *stash, uint32_t origin, struct code *code,
                      uint32_t code_size)
{
	while (stash->by_origin.count <= origin)
		vec_push(&stash->by_origin, (struct stashed_detail){0});
	source_checksums_add(&stash->checksummer, code);
	buffer_truncate(&stash->entry, 0);
	code_detail_encode(&stash->encoder, code, NO_ID, code_size, &stash->entry);
	uint64_t hash = hash_bytes(stash->entry.data, stash->entry.size) | 1;
	struct stashed_detail *detail = &stash->by_origin.items[origin];
	struct code_state state = code_state_describe(code, code_size);
	state.why_no_bytes = string_map_intern(&stash->texts, state.why_no_bytes);
	// New evidence often only confirms the bytes.
	*detail = (struct stashed_detail){.entry = detail->hash == hash ? detail->entry
	                                                                : add_entry(stash),
	                                  .hash = hash,
	                                  .state = state,
	                                  .is_current = true};
}

void detail_stash_drop(struct detail_stash *stash, uint32_t origin)
{
	if (origin < stash->by_origin.count)
		stash->by_origin.items[origin].is_current = false;
}

struct source_checksummer *detail_stash_checksummer(struct detail_stash *stash)
{
	return &stash->checksummer;
}

bool detail_stash_claim(struct detail_stash *stash, uint32_t origin, uint32_t compilation,
                        struct code_state *state)
{
	close_block(stash);
	if (origin >= stash->by_origin.count || stash->has_failed)
		return false;
	const struct stashed_detail *detail = &stash->by_origin.items[origin];
	if (!detail->is_current)
		return false;
	*state = detail->state;
	state->detail_block = detail->entry / DETAILS_PER_BLOCK;
	stash->blocks.items[state->detail_block].owners[detail->entry % DETAILS_PER_BLOCK] =
		compilation;
	return true;
}

uint32_t detail_stash_block_count(const struct detail_stash *stash)
{
	return stash->has_failed ? 0 : (uint32_t)stash->blocks.count;
}

struct error *detail_stash_write(struct detail_stash *stash, struct row_writer *rows)
{
	AUTO_BUFFER struct buffer data = {0};
	for (size_t i = 0; i < detail_stash_block_count(stash); i++) {
		const struct stashed_block *block = &stash->blocks.items[i];
		buffer_truncate(&data, 0);
		if (pread(stash->fd, buffer_extend(&data, block->size), block->size,
		          block->offset) != (ssize_t)block->size)
			return error_errno("cannot read code back from a temporary file");
		struct detail_block row = {{data.data, data.size},
		                           {block->owners, sizeof(block->owners)}};
		TRY(row_writer_add(rows, TABLE_DETAIL_BLOCKS, &row, 1));
	}
	return NULL;
}
