#include "ingest/detail/root_slots.h"

#include "ingest/bodies.h"

// The root tables of one runtime in one address space, and the bodies that their numbers stand for.
struct roots {
	uint32_t space;
	const struct ingest_rules *rules;
	struct root_tables found;
	VEC(uint32_t) bodies;
	uint64_t basis;
};

struct dumped_bodies {
	struct code_records records;
	const struct ingest *ingest;
	const uint32_t *ids;
};

static struct code_record record_at(const struct code_records *records, size_t index)
{
	const struct dumped_bodies *bodies = (const struct dumped_bodies *)records;
	return body_record(bodies->ingest, bodies->ids[index]);
}

static void find_roots(const struct ingest *ingest, struct roots *roots)
{
	const struct space *space = &ingest->spaces.all.items[roots->space];
	for (uint32_t i = space->first_load; i < space->end_load; i++) {
		const struct body *body = body_at(ingest, ingest->loads.items[i]);
		if (body->space == roots->space && body->origin != CODE_FROM_PERF_MAP)
			vec_push(&roots->bodies, ingest->loads.items[i]);
	}
	struct dumped_bodies dumped = {
		{roots->bodies.count, record_at}, ingest, roots->bodies.items};
	roots->found = roots->rules->find_root_tables(&dumped.records);
	for (size_t i = 0; i < COUNT_OF(roots->found.tables); i++) {
		const struct root_table *table = &roots->found.tables[i];
		roots->basis = hash_mix(hash_mix(roots->basis, (uint64_t)table->offset),
		                        (uint64_t)table->first << 32 | table->count);
	}
}

// NULL if the caller's runtime has no tables.
static const struct roots *roots_of(struct root_slots *slots, struct ingest *ingest,
                                    uint32_t caller)
{
	const struct ingest_rules *rules = body_rules(ingest, caller);
	uint32_t space = body_at(ingest, caller)->space;
	if (!rules->find_root_tables)
		return NULL;
	const struct roots *last = slots->all.count ? &slots->all.items[slots->last] : NULL;
	if (last && last->space == space && last->rules == rules)
		return last;
	uint64_t key[] = {space, (uintptr_t)rules};
	uint32_t *index = string_map_slot(&slots->by_owner, key, sizeof(key));
	if (*index == NO_ID) {
		*index = (uint32_t)slots->all.count;
		vec_push(&slots->all, (struct roots){space, rules});
		find_roots(ingest, vec_last(&slots->all));
	}
	slots->last = *index;
	return &slots->all.items[*index];
}

uint32_t root_slots_body(struct root_slots *slots, struct ingest *ingest, uint32_t caller,
                         uint64_t offset)
{
	const struct roots *roots = roots_of(slots, ingest, caller);
	for (size_t i = 0; roots && i < COUNT_OF(roots->found.tables); i++) {
		const struct root_table *table = &roots->found.tables[i];
		uint64_t distance = offset - (uint64_t)table->offset;
		uint64_t slot = distance / sizeof(uint64_t);
		if (distance % sizeof(uint64_t) == 0 && slot < table->count)
			return roots->bodies.items[table->first + slot];
	}
	return NO_ID;
}

uint64_t root_slots_basis(struct root_slots *slots, struct ingest *ingest, uint32_t caller)
{
	const struct roots *roots = roots_of(slots, ingest, caller);
	return roots ? roots->basis : 0;
}

void root_slots_deinit(struct root_slots *slots)
{
	vec_each(roots, &slots->all)
		vec_deinit(&roots->bodies);
	vec_deinit(&slots->all);
	string_map_deinit(&slots->by_owner);
}
