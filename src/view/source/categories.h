// Sorts samples into the categories of model/names/category.h.
//
// The name of the sampled function decides, if it says enough. Otherwise the nearest caller that
// does decides, short of the program's own code, and otherwise the thread. So memcpy counts as GC
// when the collector calls it. Nameless code in a runtime's file, with no such sign, is unknown.
#pragma once

#include "model/names/category.h"
#include "model/profile.h"

// "user code", "GC" and so on.
const char *category_name(enum category category);

struct categories {
	struct profile *profile; // Borrowed.
	uint8_t *of_compilation, *of_callers, *of_thread; // The second is by frame.
};

void categories_init(struct categories *categories, struct profile *profile);
enum category category_of_sample(const struct categories *categories, const struct sample *sample);
// Accepts a zeroed struct.
void categories_deinit(struct categories *categories);
