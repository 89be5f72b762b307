// Ties what inspectors found to the compilations that lived when they looked.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/map.h"
#include "base/cursor.h"
#include "model/builder/fact_list.h"

struct inspection {
	uint64_t time_ns;
	uint32_t earlier; // At the same address of the same process, or NO_ID.
	uint32_t code_size, level;
	const char *function_name;
	struct cursor encoded;
};

// A zeroed one is empty.
struct inspected {
	VEC(struct buffer) pieces;
	VEC(struct inspection) inspections;
	VEC(const char *) routine_names;
	struct string_map last_by_place, routine_by_place;
};

struct body;

// Takes over the spool's facts (formats/perf/spool_facts.h). Only an incomplete entry at their end
// stays in the buffer.
void inspected_add(struct inspected *inspected, struct buffer *data);
void inspected_deinit(struct inspected *inspected);

// The last inspection of that code, or NULL.
const struct inspection *inspected_last(const struct inspected *inspected, const struct body *body);
// The name that the runtime gave to the routine which starts there, or NULL.
const char *inspected_routine(const struct inspected *inspected, uint32_t pid, uint64_t address);
// Adds the facts to code that has its bytes, call targets and positions.
void inspected_fill(const struct inspected *inspected, const struct body *body, struct code *code);
