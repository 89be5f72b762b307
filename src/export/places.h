// What every export needs to know about a profile's frames.
#pragma once

#include "view/source/written.h"

// One instruction of one compilation.
struct place {
	uint32_t compilation;
	uint32_t offset; // Its first byte, where the code could be decoded.
	uint32_t site; // In `written`: its source position, with what was inlined there.
};

struct places {
	VEC(struct place) all; // By compilation, then offset.
	uint32_t *of_frame;
	struct written written;
	const char **files; // By written function: the first file that its lines name, or NULL.
};

MUST_CHECK struct error *places_init(struct places *places, struct profile *profile);
void places_deinit(struct places *places);

MUST_CHECK struct error *require_samples(const struct profile *profile);
// The function's name, with its place if it has no name of its own.
void append_export_name(struct buffer *out, const struct function_name *id);

// Viewers keep one file for each function. So this is 0 both for a line in another file and for an
// unknown line.
static inline uint32_t line_in_own_file(const struct places *places,
                                        const struct written_frame *frame)
{
	return frame->file == places->files[frame->function] ? frame->line : 0;
}
