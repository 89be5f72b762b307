// This folder finds the jitdumps and perf maps that belong to a recording, binds each to its
// process and its clock, and feeds them to the recording's sink. What cannot be used is a warning,
// not an error.
#pragma once

#include "formats/perf/data.h"
#include "ingest/open.h"

// Call it between the perf.data reader's two passes. If data->arch is unknown, it sets it from
// a dump.
// `directory` holds the input; it is NULL for standard input.
void jit_files_read(struct perf_data *data, const char *directory,
                    const struct open_options *options);
