// Reads a source map (ECMA-426), which says where each part of a generated script was written.
// Lines and columns count from 1 here, as in line tables, and columns count UTF-16 units.
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

// The texts of these two belong to the map.
struct mapped_source {
	const char *root, *url; // As the map gives them. `url` may be NULL.
	const char *text; // The map's copy of the file, or NULL.
	size_t text_size;
};

// It holds up to the next one, or the end of its line.
struct map_segment {
	uint64_t place; // In the script: the line in the high 32 bits, and the column in the low.
	uint32_t order;
	uint32_t source; // NO_ID for code that was written nowhere.
	uint32_t line, column;
	const char *name; // The identifier as it was written, or NULL.
};

struct source_map {
	void *json;
	VEC(struct mapped_source) sources;
	VEC(struct map_segment) segments; // Sorted by place.
};

// Leaves it empty on an error.
MUST_CHECK struct error *source_map_init(struct source_map *map, const char *text, size_t size);
void source_map_deinit(struct source_map *map);
// NULL if that place in the script comes from no source.
const struct map_segment *source_map_find(const struct source_map *map, uint32_t line,
                                          uint32_t column);
