// Numbers distinct texts in order of arrival. A zeroed table is empty.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"

#include <string.h>

struct string_table {
	struct string_map numbers;
	VEC(const char *) texts;
};

static inline uint32_t string_table_add(struct string_table *table, const char *text)
{
	uint32_t *slot = string_map_slot(&table->numbers, text, strlen(text));
	uint32_t number = *slot;
	if (number == NO_ID) {
		number = *slot = (uint32_t)table->texts.count;
		vec_push(&table->texts, string_map_intern(&table->numbers, text));
	}
	return number;
}

static inline void string_table_deinit(struct string_table *table)
{
	string_map_deinit(&table->numbers);
	vec_deinit(&table->texts);
}
