// Finds the constants and the switch tables that a function's rows refer to, in the data that was
// printed apart from its code.
#pragma once

#include "base/containers/map.h"
#include "formats/listing/printouts/dialect.h"

struct data_use {
	uint32_t row;
	const char *label; // NULL if the row has an address instead.
	uint64_t address;
	uint8_t loaded_bytes; // 0 if it only takes the address.
};

typedef VEC(struct data_use) data_uses;

// Adds to the block's constants and cases.
void printed_data_link(struct printed_function *function, const data_uses *uses,
                       const struct string_map *row_of_label, struct listing_block *block,
                       struct arena *arena);
