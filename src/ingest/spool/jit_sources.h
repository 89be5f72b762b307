// Reads the jitdumps and perf maps that a spool lists, piece by piece as they grow.
#pragma once

#include "base/file/growing_file.h"
#include "formats/perf/data.h"

enum jit_reading {
	READ_DUMPS_SO_FAR, // Leaves perf maps, and whatever would need a warning, for later.
	READ_ALL_SO_FAR,
	READ_TO_THE_END,
};

// A zeroed one is empty.
struct jit_sources {
	VEC(struct jit_source) all;
	struct string_map by_name;
};

// Feeds what the files have gained to data->sink. False if they show that what it was fed earlier
// was misread.
bool jit_sources_read(struct jit_sources *sources, struct perf_data *data, const char *directory,
                      enum jit_reading reading);
void jit_sources_deinit(struct jit_sources *sources);
