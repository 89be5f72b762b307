// Works out the details of code while it is still being recorded, and puts them in the stash from
// which they will be saved. Details that later evidence could change are left for the end, and
// those that it did change are taken out again.
#pragma once

#include "ingest/detail/call_targets.h"
#include "store/detail_stash.h"

// A zeroed one is ready.
struct stashing {
	VEC(struct stashed_body) bodies;
	VEC(struct named_callee) callees;
	uint32_t next; // The body to look at next in this round.
	uint64_t watermark_ns;
};

void stashing_begin_round(struct stashing *stashing, uint64_t watermark_ns);
// Looks at a few bodies. False if the round has none left.
bool stashing_work(struct stashing *stashing, struct ingest *ingest, struct detail_stash *stash);
// For after the last sample. The stash may be NULL if no work was done.
void stashing_drop_outdated(const struct stashing *stashing, struct ingest *ingest,
                            struct detail_stash *stash);
void stashing_deinit(struct stashing *stashing);
