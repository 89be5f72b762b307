// With `perf record --call-graph fp,defer`, the kernel walks a user stack only on its way back to
// user space. A sample's chain then ends in a mark and a cookie, and a later record has the cookie
// and the user's part of the chain. See include/uapi/linux/perf_event.h in Linux 6.19.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "base/cursor.h"

#define PERF_DEFERRED_MARK ((uint64_t)-640) // PERF_CONTEXT_USER_DEFERRED

enum {
	PERF_DEFERRED_RECORD = 22 // PERF_RECORD_CALLCHAIN_DEFERRED
};

// A zeroed one is empty.
struct perf_deferred {
	struct id_map by_cookie;
	struct string_map by_content; // Most chains repeat, so each is kept once.
	VEC(struct cursor) chains;
	struct arena arena;
};

// False if the record is malformed.
bool perf_deferred_add(struct perf_deferred *deferred, struct cursor body);
// The chain's entries as the file has them. Empty if its record was lost.
struct cursor perf_deferred_find(const struct perf_deferred *deferred, uint64_t cookie);
void perf_deferred_deinit(struct perf_deferred *deferred);
