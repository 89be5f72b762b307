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

// A hash of the part of a name that is shown: all but a version, or Rust's hash.
uint64_t namesakes_stem(const char *raw_name);
// `functions` are in order of address, and include all those of the file that share a stem.
void namesakes_init(struct namesakes *namesakes, const struct namesake *functions, size_t count);
void namesakes_deinit(struct namesakes *namesakes);
// Its origin, with a number if that is not enough: "a.c", "a.c#2", "#3". NULL if it needs none.
const char *namesakes_mark(const struct namesakes *namesakes, uint64_t address,
                           const char *raw_name);
// Whether it ends in the hash of Rust's legacy mangling, which demangling drops.
bool has_rust_hash(const char *raw_name);
