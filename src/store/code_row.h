// Turns a compilation's detail into its row of the `code` table, and back.
#pragma once

#include "store/packed.h"
#include "store/schema.h"

// Keeps its memory from row to row. A zeroed one is ready.
struct code_encoder {
	struct blob_codec codec;
	struct buffer hits, callees;
};

// The row is valid until the next call, and as long as `code`.
struct code_row code_row_encode(struct code_encoder *encoder, const struct code *code,
                                uint32_t code_size);
void code_encoder_deinit(struct code_encoder *encoder);

// Checks the form only: see validate_code for the meaning. `code` comes zeroed and borrows nothing.
MUST_CHECK struct error *code_row_decode(struct blob_codec *codec, const struct code_row *row,
                                         uint32_t code_size, struct code *code);
