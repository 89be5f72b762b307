#include "render/json/facts.h"

void json_references(struct json *json, const struct reference *references, uint32_t count)
{
	json_begin_array(json, "references");
	for (uint32_t i = 0; i < count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "kind", reference_kind_name(references[i].kind));
		json_string(json, "name", references[i].name);
		json_end_object(json);
	}
	json_end_array(json);
}

void json_role_counts(struct json *json, const struct role_counts *counts)
{
	json_begin_object(json, "roles");
	for (enum instruction_role role = ROLE_WORK + 1; role < INSTRUCTION_ROLE_COUNT; role++)
		if (counts->of[role])
			json_int(json, role_name(role), counts->of[role]);
	json_end_object(json);
}

void json_event_shares(struct json *json, const struct event_shares *shares)
{
	if (!shares || !shares->count)
		return;
	json_begin_array(json, "other_events");
	for (uint32_t i = 0; i < shares->count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", shares->of[i].name);
		json_count(json, "samples", shares->of[i].samples);
		json_count(json, "count", shares->of[i].weight);
		json_number(json, "percent", shares->of[i].percent, 4);
		json_end_object(json);
	}
	json_end_array(json);
}
