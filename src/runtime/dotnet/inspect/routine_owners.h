// Says whom the nameless functions of libcoreclr.so work for. A function to which only the garbage
// collector's methods lead is the collector's, and likewise for a routine that has a name. It is
// then called "libcoreclr.so!sub_43b890 in the GC", or "libcoreclr.so!sub_5fc8d0 in
// CORINFO_HELP_NEWSFAST".
#pragma once

#include "runtime/dotnet/inspect/routines.h"

// Names none on arm64, or if the collector is not found in the library.
void name_owned_routines(const struct routines *routines, struct target *target,
                         struct fact_list *facts);
