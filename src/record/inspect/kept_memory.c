#include "record/inspect/kept_memory.h"

#include "base/containers/map.h"

#include <string.h>
#include <unistd.h>

enum {
	BLOCKS = 512,
	BLOCK_SIZE = 1024, // It divides a page, so a block is readable whole or not at all.
};

struct kept_block {
	uint64_t address;
	uint64_t first_seen_at, last_seen_at; // With these bytes.
	bool is_readable;
	uint8_t bytes[BLOCK_SIZE];
};

static bool read_process(struct kept_memory *memory, uint64_t address, void *out, size_t size)
{
	memory->now++;
	return pread(memory->fd, out, size, (off_t)address) == (ssize_t)size;
}

// The block that starts at the address, as it was at some time after `stale_at`.
static const struct kept_block *block_at(struct kept_memory *memory, uint64_t address,
                                         uint64_t stale_at)
{
	if (!memory->blocks)
		memory->blocks = xcalloc(BLOCKS, sizeof(*memory->blocks));
	struct kept_block *block = &memory->blocks[hash_mix(0, address) % BLOCKS];
	bool is_kept = block->address == address && block->last_seen_at > memory->forgotten_at;
	if (is_kept && block->last_seen_at > stale_at)
		return block;
	uint8_t fresh[BLOCK_SIZE];
	bool is_readable = read_process(memory, address, fresh, BLOCK_SIZE);
	if (!is_kept || !is_readable || !block->is_readable ||
	    memcmp(block->bytes, fresh, BLOCK_SIZE) != 0) {
		block->address = address;
		block->first_seen_at = memory->now;
		block->is_readable = is_readable;
		memcpy(block->bytes, fresh, is_readable ? BLOCK_SIZE : 0);
	}
	block->last_seen_at = memory->now;
	return block;
}

static bool read_blocks(struct kept_memory *memory, uint64_t address, uint8_t *out, size_t size,
                        bool is_recheck)
{
	for (size_t done = 0, piece; done < size; done += piece) {
		size_t offset = (address + done) % BLOCK_SIZE;
		const struct kept_block *block = block_at(memory, address + done - offset,
		                                          is_recheck ? memory->newest_given_at : 0);
		if (!block->is_readable)
			return false;
		piece = MIN_OF(size - done, BLOCK_SIZE - offset);
		memcpy(out + done, block->bytes + offset, piece);
		if (!is_recheck)
			memory->newest_given_at =
				MAX_OF(memory->newest_given_at, block->first_seen_at);
	}
	return true;
}

bool kept_memory_read(struct kept_memory *memory, uint64_t address, void *out, size_t size)
{
	if (size <= BLOCK_SIZE)
		return read_blocks(memory, address, out, size, false);
	memory->newest_given_at = memory->now + 1;
	return read_process(memory, address, out, size);
}

bool kept_memory_recheck(struct kept_memory *memory, uint64_t address, void *out, size_t size)
{
	return size > BLOCK_SIZE ? read_process(memory, address, out, size)
	                         : read_blocks(memory, address, out, size, true);
}

void kept_memory_forget(struct kept_memory *memory)
{
	memory->forgotten_at = memory->now;
}

void kept_memory_deinit(struct kept_memory *memory)
{
	free(memory->blocks);
}
