// Only an inspector tells the instantiations of a generic method apart. The compilations that it
// did not reach all stay under the name without arguments, and which those are differs between
// runs.
#pragma once

#include "base/containers/map.h"
#include "diff/diff.h"

// Whether the side is rarely sampled code of a generic method, and so may be of another
// instantiation than the other side.
bool may_be_any_instantiation(const struct diff_side *side);

// What each side has compiled of generic methods. A zeroed one is ready.
struct generic_code {
	struct id_map by_side[SIDE_COUNT];
	bool is_listed;
};

// Whether the sides are in different tiers only because the like of one is under the other name.
bool like_code_is_named_otherwise(struct generic_code *generics, struct diff *diff,
                                  const struct diff_side sides[SIDE_COUNT]);
void generic_code_deinit(struct generic_code *generics);
