// The URLs by which scripts name their source maps, and maps their sources. Nothing is fetched.
#pragma once

#include "base/containers/buffer.h"
#include "base/error.h"

// Resolves a URL against the absolute path of the file that holds it. Gives an absolute path, or
// the URL as it is if it names no local file. The caller frees it.
char *url_resolve(const char *url, const char *base);
// Appends the contents of a URL that starts with "data:".
MUST_CHECK struct error *url_read_data(const char *url, struct buffer *out);
