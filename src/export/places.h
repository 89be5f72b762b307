// What every export needs to know about a profile's frames.
#pragma once

#include "model/profile.h"

// One instruction of one compilation.
struct place {
	uint32_t compilation;
	uint32_t offset; // Its first byte, where the code could be decoded.
	const char *file; // In the compiled function itself, not in what it inlined; or NULL.
	uint32_t line; // 0 if unknown.
};

struct places {
	VEC(struct place) all; // By compilation, then offset.
	uint32_t *of_frame;
};

MUST_CHECK struct error *places_init(struct places *places, struct profile *profile);
void places_deinit(struct places *places);

MUST_CHECK struct error *require_samples(const struct profile *profile);
// The function's name, with its place if it has no name of its own.
void append_export_name(struct buffer *out, const struct function *function);

// The compiled function's own frame at an offset, or NULL.
const struct source_frame *outermost_source(const struct code *code, uint32_t offset);
