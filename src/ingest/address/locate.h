// This folder finds which code was at an address at a given time. docs/reference/attribution.md
// gives the order of evidence.
#pragma once

#include "ingest/state.h"

// An address in one process image at one time.
struct spot {
	uint32_t space;
	uint64_t address, time_ns;
	bool is_call; // The address is the last byte of a call, not the first of an instruction.
};

struct location {
	uint32_t body, offset;
	struct span valid; // The times at which the answer is the same.
	const struct timed_range *successor; // The dump's next record there, or NULL.
	bool is_ambiguous; // Other code was there too, and no times tell them apart.
	bool is_settled; // No record with a later time, or with none, could change the answer.
};

// Never fails: an address that nothing names gives a BODY_UNKNOWN.
struct location locate(struct ingest *ingest, struct spot spot);
// NULL if no executable mapping holds it.
const struct mapping *locate_mapping(const struct ingest *ingest, struct spot spot,
                                     struct span *valid);
