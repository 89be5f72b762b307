// Tells whether a function was inlined into a compilation, without an inlining log.
#pragma once

#include "model/profile.h"

// True if the compilation's source positions name the function, if it spends time on the
// function's lines, or if an earlier compilation called it and this one no longer does.
bool compilation_has_inlined(struct profile *profile, uint32_t compilation, uint32_t function);
