// The listings that V8 prints itself.
#pragma once

#include "formats/listing/printouts/dialect.h"

extern const struct listing_dialect v8_dialects[];
