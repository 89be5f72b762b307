// This folder makes new profiles from existing ones, by narrowing one or by merging several.
#pragma once

#include "model/profile.h"

// A zeroed filter keeps everything.
struct sample_filter {
	bool has_time;
	double from_seconds, to_seconds; // From the first sample; `to` is excluded, or INFINITY.
	const char *thread; // A thread's number or name.
	uint32_t pid;
	const char *event;
	const char *benchmark; // As benchmark_find takes it.
};

// Replaces *profile with the part that passes. The error says what there is to choose from, and
// leaves *profile as it was.
MUST_CHECK struct error *profile_narrow(struct profile **profile,
                                        const struct sample_filter *filter);
// Replaces *profile with the samples in its benchmarks' phases, less those of the frames for which
// `is_left_out` is true.
MUST_CHECK struct error *profile_keep_phases(struct profile **profile, const bool *is_left_out);
// Replaces *profile with one whose figures are those of one event, with the others as its columns
// (model/event_columns.h). That event is `wanted`, which must have samples; else `preferred`, if it
// has any; else the first that has. Either may be NULL. A profile of one event stays as it is.
MUST_CHECK struct error *profile_rank_by_event(struct profile **profile, const char *wanted,
                                               const char *preferred);
// Whether a user who names `wanted` means this event. An exact name means no other.
bool profile_event_is(const struct profile *profile, uint32_t id, const char *wanted);
// Fails, listing the choices, unless `wanted` is NULL or names an event that has samples.
MUST_CHECK struct error *profile_check_event(const struct profile *profile, const char *wanted);
// Replaces *profile with a copy whose totals and order are worked out anew from its samples.
MUST_CHECK struct error *profile_recount(struct profile **profile);
// Merges the profiles into one; docs/reference/profile-format.md says which compilations are
// combined. Takes ownership of all the inputs, also on failure.
MUST_CHECK struct error *profile_merge(struct profile **profiles, size_t count,
                                       struct profile **out);
