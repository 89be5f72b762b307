#pragma once

#include "base/containers/arena.h"

// Demangles C++ and both of Rust's schemes. Any other name is returned unchanged.
const char *demangle(const char *raw_name, struct arena *arena);
