// A profile's samples, ranked by something other than the compiled function that they fell in.
#pragma once

#include "model/benchmark/cost.h"
#include "view/report.h"
#include "view/source/written.h"

enum breakdown_kind {
	BREAKDOWN_SOURCE, // By function as written: an inlined one has its own samples.
	BREAKDOWN_LINE,
	BREAKDOWN_CATEGORY,
	BREAKDOWN_MODULE,
	BREAKDOWN_TIER,
	BREAKDOWN_KIND_COUNT
};

// "source", "line" and so on.
const char *breakdown_kind_name(enum breakdown_kind kind);

struct breakdown_row {
	const char *name;
	// The function itself, or the one that has most of the row's own samples. Its name is NULL
	// if the row has none.
	struct function_name function;
	const char *file; // Of a line; else NULL.
	uint32_t line;
	struct amount self;
	struct amount total; // Anywhere on the stack. Unknown without stacks, and for categories.
	double percent, total_percent;
	struct cost cost; // Of `self`.
	struct event_shares events; // Categories have none, since they go by stacks and threads.
	// Parts of `self`, by source and by line: in inlined code, and in code that may be inlined
	// from elsewhere for all that the runtime says.
	struct amount inlined, inlining_unknown;
};

struct breakdown {
	struct arena arena;
	struct profile *profile; // Borrowed.
	enum breakdown_kind kind;
	VEC(struct breakdown_row) rows;
	bool has_totals;
	struct event_shares events; // The columns, each with nothing in it.
	struct amount inlining_unknown; // Of all rows.
	// What the limit left out.
	size_t omitted_rows;
	int64_t omitted_weight;
};

// A limit of 0 is none. Fails for a profile that has no single samples, such as a listing.
MUST_CHECK struct error *breakdown_init(struct breakdown *breakdown, struct profile *profile,
                                        enum breakdown_kind kind, enum report_order order,
                                        uint32_t limit);
// Accepts a zeroed struct.
void breakdown_deinit(struct breakdown *breakdown);
