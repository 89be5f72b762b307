// Turns a compilation's code into its row of the `code` table and its entry in a block of details,
// and back.
#pragma once

#include "store/packed.h"
#include "store/schema.h"

// Keeps its memory from call to call. A zeroed one is ready.
struct code_encoder {
	struct buffer scratch;
	VEC(struct source_frame) frames;
};

// All but its detail_block. It borrows from the code.
struct code_state code_state_describe(const struct code *code, uint32_t code_size);
// The texts are in the arena.
struct code_hits code_hits_encode(struct code_encoder *encoder, const struct code *code,
                                  struct arena *texts);
// Appends its entry to a block's content.
void code_detail_encode(struct code_encoder *encoder, const struct code *code, uint32_t compilation,
                        uint32_t code_size, struct buffer *out);
void code_encoder_deinit(struct code_encoder *encoder);

// A struct detail_block, unpacked.
struct open_details {
	struct cursor entries, owners;
};

// Checks the form only: see validate_code for the meaning. `block` is the one that the row names.
// `code` comes zeroed and borrows nothing.
MUST_CHECK struct error *code_row_decode(const struct code_row *row, unsigned format,
                                         struct open_details block, uint32_t compilation,
                                         uint32_t code_size, struct code *code);
