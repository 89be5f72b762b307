// Steps through the samples in chosen stretches of a perf.data's first part, for a caller that
// does not take them all in one pass. The records there must not be compressed.
#pragma once

#include "formats/perf/data.h"

struct perf_samples *perf_samples_create(struct perf_data *data);
void perf_samples_destroy_at(struct perf_samples **samples);
#define AUTO_PERF_SAMPLES CLEANUP(perf_samples_destroy_at)

// Both are positions at which a record starts, or the file ends.
void perf_samples_seek(struct perf_samples *samples, size_t start, size_t end);
// The sample is valid until the next call. False at the end of the stretch.
bool perf_samples_next(struct perf_samples *samples, struct sample_event *out);
// Just past the last record that was read.
size_t perf_samples_position(const struct perf_samples *samples);
// Gives the rest of the stretch to the sink.
void perf_samples_emit(struct perf_samples *samples);
