// Which compilation holds an address in one running process, as far as its runtime has said so far.
// The newest load wins. This serves the recorder only: ingest decides again, knowing all the times.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"

struct mapped_code {
	uint64_t address;
	uint32_t size;
	uint32_t id; // Its place in code_map.entries, for a user's own tables.
	const char *symbol; // Lives as long as the map.
	bool is_from_perf_map; // Then it yields to any entry from a jitdump.
	uint64_t first_address; // Where it was loaded, if it has moved since; else 0.
	// Where a jitdump has its bytes as they were loaded. The offset is 0 if none has.
	int dump_fd;
	uint64_t dump_offset;
};

// A zeroed map is empty.
struct code_map {
	VEC(struct mapped_code) entries; // In order of arrival. None is ever removed.
	struct id_map page_by_number;
	VEC(struct code_page) pages;
	struct arena symbols;
};

// Copies the symbol and sets the id.
void code_map_add(struct code_map *map, struct mapped_code code, size_t symbol_length);
// NULL if there is none. The pointer lasts until the next addition.
const struct mapped_code *code_map_find(const struct code_map *map, uint64_t address);
// Reads code as its runtime first wrote it, up to the end of the compilation. Returns the size
// read.
size_t code_map_read(const struct code_map *map, uint64_t address, void *out, size_t size);
void code_map_deinit(struct code_map *map);
