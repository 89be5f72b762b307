// This folder decides what to compare: which function of one profile is which of the other, and
// which of their compilations to take. Pairs survive shifted line numbers, other paths, and the
// counters in generated names.
#pragma once

#include "diff/pairs/equal_keys.h"
#include "model/profile.h"

enum {
	HOT_SAMPLES = 8
};

struct function_pairing {
	uint32_t *partner[SIDE_COUNT]; // By function: the other side's, or NO_ID.
};

void function_pairing_init(struct function_pairing *pairing, struct profile *base,
                           struct profile *new_side);
void function_pairing_deinit(struct function_pairing *pairing);

// Whether two names differ only in numbers that a runtime hands out as it goes.
bool same_but_for_counters(const char *a, const char *b);

// The length of a function's name without the type arguments that it has only if it was inspected.
size_t length_without_arguments(const struct runtime *runtime, const char *name);
bool has_type_arguments(const struct function_name *id);

enum build_match {
	BUILD_UNKNOWN,
	BUILD_SAME,
	BUILD_OTHER
};

// Whether both profiles ran one build of a native file, by its build id. `module` may be NULL.
enum build_match match_builds(const struct profile *base, const struct profile *new_side,
                              const char *module);
// Whether it is a name like "libc.so.6!sub_9a0", which holds only within one build.
bool is_offset_name(const char *name);
