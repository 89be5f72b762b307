// This folder writes results as JSON, with one file for each kind. docs/reference/json.md lists the
// keys. This header has what all of them share.
#pragma once

#include "base/json.h"
#include "model/profile.h"

enum {
	NS_DECIMALS =
		6 // Of a cost per operation. One instruction can cost a thousandth of a nanosecond.
};

// Opens a result's top-level object, with its "version".
struct json json_begin_result(struct buffer *out);
// Writes the profile's warnings as an array under that key.
void json_warnings(struct json *json, const char *key, const struct profile *profile);
