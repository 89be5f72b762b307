// Spares a command that shows only the hottest function the work of naming all the others.
//
// A subsample tells which few functions can be the hottest. All samples are then read, but only the
// frames in and just beneath those functions are looked up, so their figures are exact. Every other
// sample counts as "[unknown]".
#pragma once

#include "formats/perf/subsample.h"
#include "ingest/state.h"

// Sets ingest->focus, before the first sample, unless the subsample leaves doubt.
void focus_on_hottest(struct ingest *ingest, const struct subsample *subsample);
// Cuts a stack down to the part that the focus needs. False if it needs none.
bool focus_trim(const struct focus *focus, struct sample_event *sample);
// Whether that load may be of a function in focus.
bool focus_has_load(const struct focus *focus, uint32_t body);
// Accepts NULL.
void focus_destroy(struct focus *focus);
