// Tells apart the functions of one ELF file that share a name: static functions of several source
// files, old versions of a versioned symbol, and instantiations of a generic Rust function.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"

struct namesake {
	uint64_t address;
	const char *raw_name;
	const char *origin; // Its source file or the like, or "".
};

struct namesakes {
	struct id_map by_symbol;
	VEC(const char *) marks;
	struct arena arena;
};

// A runtime has a hundred thousand functions, and few share a name. This picks out those few, and
// some whose names only hash alike, with two bits for each value of a short hash.
struct namesake_filter {
	uint8_t *once, *twice;
	size_t bits;
	uint32_t *bit_by_function;
};

// Functions are numbered below `count`.
void namesake_filter_init(struct namesake_filter *filter, size_t count);
void namesake_filter_add(struct namesake_filter *filter, size_t number, const char *raw_name);
// After all were added.
bool namesake_filter_passes(const struct namesake_filter *filter, size_t number);
void namesake_filter_deinit(struct namesake_filter *filter);

// `functions` are in order of address, and include all those of the file that pass the filter.
void namesakes_init(struct namesakes *namesakes, const struct namesake *functions, size_t count);
void namesakes_deinit(struct namesakes *namesakes);
// Its origin, with a number if that is not enough: "a.c", "a.c#2", "#3". NULL if it needs none.
const char *namesakes_mark(const struct namesakes *namesakes, uint64_t address,
                           const char *raw_name);
// Whether it ends in the hash of Rust's legacy mangling, which demangling drops.
bool has_rust_hash(const char *raw_name);
