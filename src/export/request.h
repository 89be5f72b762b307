// Reads the JSON requests of Firefox Profiler. This is a file of its own because jansson's header
// can't be included together with base/json.h.
#pragma once

#include "base/containers/buffer.h"
#include "base/error.h"

// Appends the string that the request has under that key.
MUST_CHECK struct error *request_field(const char *request, const char *key, struct buffer *value);
