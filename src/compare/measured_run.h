// One run of a command that is being compared with another.
#pragma once

#include "compare/score.h"
#include "diff/pairs/equal_keys.h"
#include "model/profile.h"

struct measured_run {
	double wall_seconds, cpu_seconds;
	struct score score; // Its value is NAN if none was asked for.
	char *output; // The end of its standard output and error.
	char *profile_path;
	struct profile *profile;
};

// Runs that were made one after the other, and so under much the same conditions.
struct run_pair {
	struct measured_run sides[SIDE_COUNT];
};

typedef VEC(struct run_pair) run_pair_list;
