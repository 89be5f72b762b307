// The listings that HotSpot prints itself.
#pragma once

#include "formats/listing/printouts/dialect.h"

extern const struct listing_dialect hotspot_dialects[];

// The callee that the comments on a call name, or NULL.
const char *hotspot_listed_callee(const char *comments, struct arena *arena);
