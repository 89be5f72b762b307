// libcoreclr.so is stripped, so most of its functions have no name. This finds which part of the
// runtime each belongs to, from the library's call graph. A function that is reached only from the
// garbage collector's methods belongs to the collector, and one that is reached only from a named
// routine belongs to that routine. It is then called "libcoreclr.so!sub_43b890 in the GC", or
// "libcoreclr.so!sub_5fc8d0 in CORINFO_HELP_NEWSFAST".
#pragma once

#include "runtime/dotnet/inspect/routines.h"

// Names none on arm64, or if the collector is not found in the library.
void name_owned_routines(const struct routines *routines, struct target *target,
                         struct fact_list *facts);
