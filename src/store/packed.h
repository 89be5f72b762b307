// What the blobs are made of: arrays of records as varints, and optional compression.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "store/field.h"

#include <zstd.h>

enum {
	MAX_PACKED_FIELDS = 16
};

void pack_records(struct buffer *out, const struct layout *layout, const void *records,
                  size_t count);
// Reads all of the cursor. The records are in the arena, and their texts in the cursor's data.
MUST_CHECK struct error *unpack_records(struct cursor *in, const struct layout *layout,
                                        unsigned format, struct arena *arena, void **records,
                                        size_t *count);

// Keeps its memory from blob to blob. A zeroed one is ready.
struct blob_codec {
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	struct buffer plain, compressed;
};

// Empties the buffer, so that a new blob's content can be appended. Returns it.
struct buffer *blob_begin(struct buffer *content);
// The blob, valid until the codec or the buffer is used again. It is empty if its content is.
struct span blob_finish(struct blob_codec *codec, const struct buffer *content);
// The content is valid until the codec is used again.
MUST_CHECK struct error *blob_open(struct blob_codec *codec, struct span blob,
                                   struct cursor *content);
void blob_codec_deinit(struct blob_codec *codec);
