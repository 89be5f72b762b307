// Sorts samples into the categories of model/names/category.h.
//
// The name of the sampled function decides, if it is specific enough. Otherwise the nearest such
// caller decides, searching no further than the program's own code, and otherwise the thread's
// name. So memcpy counts as GC when the collector calls it. Unnamed code in a runtime's file is
// unknown if none of these apply.
#pragma once

#include "base/containers/map.h"
#include "model/names/category.h"
#include "model/profile.h"

// "user code", "GC" and so on.
const char *category_name(enum category category);

// By process: one of the runtimes that have categories and generated code in it, as an index into
// all_runtimes.
struct id_map runtimes_by_process(struct profile *profile);
// Runtimes give many of their stubs a bare name, such as "call_stub", which could be any JIT's. The
// process tells them from a program's functions. `runtimes` is from runtimes_by_process.
bool is_bare_stub(const struct compilation *compilation, const struct function_name *id,
                  const struct id_map *runtimes);

struct categories {
	struct profile *profile; // Borrowed.
	uint8_t *of_compilation, *of_callers, *of_thread; // The second is by frame.
	// By compilation: it is the runtime's, and would be known if it were the collector's or the
	// JIT's.
	bool *has_no_job;
};

void categories_init(struct categories *categories, struct profile *profile);
enum category category_of_sample(const struct categories *categories, const struct sample *sample);
// Accepts a zeroed struct.
void categories_deinit(struct categories *categories);
