// The members that code has in several results.
#pragma once

#include "base/json.h"
#include "code/roles.h"

void json_references(struct json *json, const struct reference *references, uint32_t count);
void json_role_counts(struct json *json, const struct role_counts *counts);
// Writes "other_events", unless there are none. Accepts NULL.
void json_event_shares(struct json *json, const struct event_shares *shares);
