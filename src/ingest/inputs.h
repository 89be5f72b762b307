// Opens the inputs of a command as one profile, narrowed to the samples that were asked for.
#pragma once

#include "ingest/open.h"
#include "model/subset/subset.h"

struct input_options {
	struct open_options open;
	struct sample_filter filter;
	// If so, the profile keeps the samples of every event, or of the one that the filter
	// names. Otherwise the filter's event is the ranking one: see profile_rank_by_event.
	bool is_for_saving;
	const char *preferred_event; // Ranks if the filter names none and the input has it.
};

// Profiles are added together, and any runtime's logs among the paths are joined to them.
MUST_CHECK struct error *inputs_open(const char *const *paths, size_t count,
                                     const struct input_options *options, struct profile **out);
// For one file that holds both sides of a diff.
MUST_CHECK struct error *inputs_open_pair(const char *path, const struct sample_filter *filter,
                                          struct profile **base, struct profile **new_side);
// Whether a file that starts with these bytes is a profile, a perf.data or a jitdump.
bool inputs_recognise_recording(const uint8_t *head, size_t size);
