// Replaces a function of libc in one runtime only. A function that this library exported would
// replace it in every program, so the runtime's own tables of imports are edited instead.
#pragma once

#include <stdbool.h>

// Applies to the program and the libraries that it has loaded so far, but not to this one, so the
// replacement can call the original by name. False if nothing imports that name.
bool imports_redirect(const char *name, void *replacement);
