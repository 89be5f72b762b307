// What the input cannot tell is never 0: a count is UNKNOWN_COUNT, a percentage or other real
// number NAN, a text NULL, an index or offset NO_ID.
#pragma once

#include <math.h>
#include <stdint.h>

#define UNKNOWN_COUNT ((int64_t)-1)

static inline int64_t count_add(int64_t a, int64_t b)
{
	int64_t sum;
	return a < 0 || b < 0 || __builtin_add_overflow(a, b, &sum) ? UNKNOWN_COUNT : sum;
}

static inline double percent_of(int64_t part, int64_t whole)
{
	return part < 0 || whole <= 0 ? NAN : 100.0 * (double)part / (double)whole;
}
