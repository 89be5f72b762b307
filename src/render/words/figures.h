// This folder has the wording that the output formats share, so that they all say the same thing.
// This header is how every result writes numbers, and says which recording they are from.
#pragma once

#include "base/containers/buffer.h"
#include "view/select.h"

// A short text by value, so that it can be a printf argument: format_count(n).text.
struct short_text {
	char text[32];
};

// "12,345", or "?" if unknown.
struct short_text format_count(int64_t count);
// "12.3%", "<0.1%", or "?" if unknown.
struct short_text format_percent(double percent);
// For a listing: "12.34", "<0.01", or "" if it is 0 or unknown.
struct short_text format_share(double percent);

// "; only thread main, from 2 s on", if the profile was narrowed. Untrusted.
void append_narrowing(struct buffer *out, const struct profile *profile);
// Why and where the compilation ended, if that is known. Untrusted.
void append_ending(struct buffer *out, const struct compilation *compilation);
