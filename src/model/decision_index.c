#include "model/decision_index.h"

static void build(struct decision_index *index, const struct profile *profile)
{
	decision_index_deinit(index);
	vec_reserve(&index->next, profile->decisions.count);
	index->next.count = profile->decisions.count;
	for (uint32_t id = (uint32_t)profile->decisions.count; id--;) {
		uint32_t *first = id_map_slot(&index->first_by_compilation,
		                              profile->decisions.items[id].compilation);
		index->next.items[id] = *first;
		*first = id;
	}
}

uint32_t decision_index_first(struct decision_index *index, struct profile *profile,
                              uint32_t compilation)
{
	profile_load_decisions(profile);
	if (index->next.count != profile->decisions.count)
		build(index, profile);
	return id_map_get(&index->first_by_compilation, compilation);
}

void decision_index_deinit(struct decision_index *index)
{
	id_map_deinit(&index->first_by_compilation);
	vec_deinit(&index->next);
	*index = (struct decision_index){0};
}
