// Sorts samples into the categories of model/names/category.h.
//
// The name of the sampled function decides, if it is specific enough. Otherwise the nearest such
// caller decides, searching no further than the program's own code, and otherwise the thread's
// name. So memcpy counts as GC when the collector calls it. Unnamed code in a runtime's file is
// unknown if none of these apply.
#pragma once

#include "model/names/category.h"
#include "model/profile.h"

// "user code", "GC" and so on.
const char *category_name(enum category category);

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
