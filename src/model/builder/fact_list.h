// All that one inspection found out about one compilation, on its way into a profile.
#pragma once

#include "base/containers/vec.h"
#include "model/code.h"

struct named_routine {
	uint64_t address;
	const char *name;
};

// A zeroed list is empty.
struct fact_list {
	struct arena arena;
	VEC(struct reference) references;
	VEC(struct plain_number) plain_numbers;
	VEC(struct stated_role) roles;
	VEC(struct call_target) targets;
	VEC(struct source_position) positions;
	VEC(struct source_checksum) source_checksums;
	VEC(struct named_routine) routines;
	const char *function_name; // Or NULL.
	uint32_t level; // As compilation.level.
	// The code as the inspector saw it. The inspector does not set these.
	const uint8_t *bytes;
	uint32_t size;
};

// Sorts each list by offset, keeping the order of facts at one offset.
void facts_sort(struct fact_list *facts);
void facts_deinit(struct fact_list *facts);
