// Finds the function on each side that a user wants compared.
#pragma once

#include "diff/diff.h"

// The new side's function is the one that `new_pattern` names. If that is NULL, it is the partner
// of base's function, or failing that whatever `pattern` finds. The patterns and remarks are those
// of select_function (view/select.h).
MUST_CHECK struct error *diff_choose_functions(struct profile *base, const char *pattern,
                                               struct profile *new_side, const char *new_pattern,
                                               uint32_t chosen[SIDE_COUNT],
                                               struct buffer remarks[SIDE_COUNT]);
