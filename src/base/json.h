// Writes JSON that is always valid UTF-8 and can stand inside an HTML script element.
//
// `key` names the member inside an object, and is NULL inside an array and at the top.
#pragma once

#include "base/containers/buffer.h"

struct json {
	struct buffer *out;
	unsigned indented_levels; // Deeper levels stay on one line; 0 writes no white space at all.
	unsigned depth;
	bool needs_comma;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

// The JSON reader, jansson, has a json_null and a json_string too, so ours link under other names.
void json_null(struct json *json, const char *key) __asm__("json_write_null");
void json_bool(struct json *json, const char *key, bool value);
void json_int(struct json *json, const char *key, int64_t value);
// NULL gives null.
void json_string(struct json *json, const char *key, const char *text) __asm__("json_write_string");
// A negative count is unknown, and gives null.
void json_count(struct json *json, const char *key, int64_t count);
// NO_ID gives null.
void json_id(struct json *json, const char *key, uint32_t id);
// At most that many decimals. NAN and the infinities give null.
void json_number(struct json *json, const char *key, double value, int decimals);
// A hex string.
void json_address(struct json *json, const char *key, uint64_t address);
