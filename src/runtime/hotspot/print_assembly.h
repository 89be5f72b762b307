// The listings that HotSpot prints itself.
#pragma once

#include "formats/listing/printouts/dialect.h"

extern const struct listing_dialect hotspot_print_assembly, hotspot_opto_assembly;

// Turns "Class::method" into "Class.method", as recordings spell it.
const char *hotspot_listed_name(const char *at, size_t length, struct arena *arena);
// The callee that the comments on a call name, or NULL.
const char *hotspot_listed_callee(const char *comments, struct arena *arena);
