// Function boundaries from unwind data, which stripping leaves in place.
#pragma once

#include "symbols/elf_image.h"
#include "symbols/range_table.h"

// Adds each frame description's range, and sorts the table.
void eh_frame_read_ranges(const struct elf_image *image, range_table *out);
