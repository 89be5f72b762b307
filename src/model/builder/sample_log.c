#include "model/builder/sample_log.h"

#include "base/cursor.h"

#include <unistd.h>
#include <zstd.h>

enum {
	MAX_ENCODED_SAMPLE = 10 + 10 + 5 + 5 + 5
};

void sample_log_spill_to(struct sample_log *log, int fd)
{
	log->spills = true;
	log->spill_fd = fd;
}

void sample_log_append(struct sample_log *log, const struct sample *sample)
{
	struct buffer *out = &log->pending;
	buffer_varint(out, zigzag_encode((int64_t)(sample->time_ns - log->previous.time_ns)));
	buffer_varint(out, zigzag_encode((int64_t)(sample->period - log->previous.period)));
	buffer_varint(out, sample->frame);
	buffer_varint(out, sample->thread);
	buffer_varint(out, sample->event);
	log->previous = *sample;
	if (++log->pending_count == SAMPLES_PER_BLOCK)
		sample_log_flush(log);
}

static struct sample_block compress_pending(const struct sample_log *log)
{
	size_t bound = ZSTD_compressBound(log->pending.size);
	void *data = xmalloc(bound);
	ZSTD_CCtx *context = ZSTD_createCCtx();
	if (!context)
		exit_out_of_memory();
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	size_t size = ZSTD_compress2(context, data, bound, log->pending.data, log->pending.size);
	ZSTD_freeCCtx(context);
	if (ZSTD_isError(size))
		exit_out_of_memory();
	return (struct sample_block){.data = xreallocarray(data, size, 1),
	                             .size = (uint32_t)size,
	                             .sample_count = log->pending_count};
}

void sample_log_flush(struct sample_log *log)
{
	if (!log->pending_count)
		return;
	struct sample_block block = compress_pending(log);
	if (log->spills &&
	    pwrite(log->spill_fd, block.data, block.size, (off_t)log->spill_size) == block.size) {
		free(block.data);
		block.data = NULL;
		block.spill_offset = log->spill_size;
		log->spill_size += block.size;
	}
	vec_push(&log->blocks, block);
	buffer_truncate(&log->pending, 0);
	log->pending_count = 0;
	log->previous = (struct sample){0};
}

struct error *sample_log_block(const struct sample_log *log, size_t index, struct buffer *out)
{
	const struct sample_block *block = &log->blocks.items[index];
	buffer_truncate(out, 0);
	if (block->data)
		buffer_append(out, block->data, block->size);
	else if (pread(log->spill_fd, buffer_extend(out, block->size), block->size,
	               (off_t)block->spill_offset) != block->size)
		return error_errno("cannot read samples back from a temporary file");
	return NULL;
}

void sample_log_deinit(struct sample_log *log)
{
	vec_each(block, &log->blocks)
		free(block->data);
	vec_deinit(&log->blocks);
	buffer_deinit(&log->pending);
	if (log->spills)
		close(log->spill_fd);
	*log = (struct sample_log){0};
}

struct error *sample_block_decode(const void *data, size_t size, struct sample *out, size_t *count)
{
	size_t capacity = (size_t)SAMPLES_PER_BLOCK * MAX_ENCODED_SAMPLE;
	AUTO_FREE uint8_t *plain = xmalloc(capacity);
	size_t plain_size = ZSTD_decompress(plain, capacity, data, size);
	if (ZSTD_isError(plain_size))
		return error_new("damaged block of samples (%s)", ZSTD_getErrorName(plain_size));

	struct cursor c = {.data = plain, .size = plain_size};
	struct sample sample = {0};
	for (*count = 0; cursor_left(&c) && *count < SAMPLES_PER_BLOCK; out[(*count)++] = sample) {
		sample.time_ns += (uint64_t)zigzag_decode(cursor_varint(&c));
		sample.period += (uint64_t)zigzag_decode(cursor_varint(&c));
		sample.frame = (uint32_t)cursor_varint(&c);
		sample.thread = (uint32_t)cursor_varint(&c);
		sample.event = (uint32_t)cursor_varint(&c);
	}
	return c.overrun || cursor_left(&c) ? error_new("damaged block of samples") : NULL;
}
