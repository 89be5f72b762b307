// The periods of different events don't add up, so a profile's figures and order come from one
// event. Each of the recording's other events is a column beside those figures. Columns count the
// samples in the code itself, and none from its callees. A profile of one event has no columns.
#pragma once

#include "base/containers/vec.h"
#include "model/count.h"

struct profile;

enum {
	MAX_EVENT_COLUMNS = 7
};

// From this share of an event up, code is shown however little it has of the ranking event.
#define NOTABLE_EVENT_PERCENT 2.0

struct event_hit {
	uint32_t compilation, offset;
	int64_t samples, weight;
};

struct event_column {
	const char *name;
	struct amount total; // Unknown if only the other side of a diff recorded the event.
	VEC(struct event_hit) hits; // Sorted by compilation, then by offset.
};

// What a piece of code has in each column.
struct event_shares {
	uint32_t count;
	struct event_share {
		const char *name;
		int64_t samples, weight;
		double percent;
	} of[MAX_EVENT_COLUMNS];
};

// Percentages are of the whole run.
struct event_shares profile_event_shares(const struct profile *profile);
struct event_shares function_event_shares(struct profile *profile, uint32_t id);
struct event_shares compilation_event_shares(const struct profile *profile, uint32_t id);
// For one hit of one column, with nothing in the others.
struct event_shares hit_event_shares(const struct profile *profile, size_t column,
                                     const struct event_hit *hit);
// With nothing in any column.
struct event_shares empty_event_shares(const struct profile *profile);
// For `size` bytes of a compilation. Percentages are of that compilation.
struct event_shares code_event_shares(const struct profile *profile, uint32_t compilation,
                                      uint32_t offset, uint32_t size);

// The hits of one column in a compilation.
const struct event_hit *event_hits_in(const struct event_column *column, uint32_t compilation,
                                      size_t *count);

// Both must be of one profile, and their percentages of one whole. `sum` may be zeroed.
void event_shares_add(struct event_shares *sum, const struct event_shares *more);
// The largest percentage; 0 if there is none. Accepts NULL.
double event_shares_peak(const struct event_shares *shares);

// Gives two profiles the same columns in the same order, so that they can be shown side by side.
void event_columns_unite(struct profile *a, struct profile *b);
