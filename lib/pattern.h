// The globs that choose counters. Their syntax is described in jitscope/counters.h.
#pragma once

#include "support.h"

struct pattern {
	const char *text; // Without braces or the leading `^`. NULL matches nothing.
	bool negated;
};

// Copies `text`, which may be NULL, into the pool.
enum jitscope_status jitscope_pattern_init(struct pattern *pattern, const char *text,
                                           struct pool *pool);
bool jitscope_pattern_matches(const struct pattern *pattern, const char *name);
