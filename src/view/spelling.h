// Matches a function's name as a programmer writes it. "P.Price", "P:Price" and "P::Price" are one
// name, and it covers the functions that a compiler made from the body of that method.
#pragma once

#include "model/names/symbol_name.h"

// Whether the pattern is the whole name of the function, or of the method that it was made from.
// If so, `origin` says which.
bool spells_whole_name(const struct function_name *id, const char *pattern,
                       enum function_origin *origin);
// Whether it is a part of either name, ignoring case.
bool spells_part_of_name(const struct function_name *id, const char *pattern);
// What follows the pattern's last separator. Every name that it spells whole contains this.
const char *last_word_of(const char *pattern);
