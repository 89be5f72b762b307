#include "diff/pairs/instantiations.h"

#include "base/text.h"
#include "diff/idioms.h"
#include "diff/pairs/pairing.h"

static bool is_generic(const struct function_name *id, const struct compilation *compilation)
{
	const char *variable = runtime_table(id->runtime, diff)->type_variable;
	return has_type_arguments(id) ||
	       (variable && compilation->symbol && strstr(compilation->symbol, variable));
}

bool may_be_any_instantiation(const struct diff_side *side)
{
	const struct function *function = side->function;
	return function && function->samples >= 0 && function->samples < HOT_SAMPLES &&
	       !has_type_arguments(&function->id) && is_generic(&function->id, side->compilation);
}

static uint64_t key_of(const struct function_name *id, const struct compilation *compilation,
                       bool has_arguments)
{
	const char *tier = compilation->tier ?: "";
	uint64_t name = hash_bytes(id->name, length_without_arguments(id->runtime, id->name));
	return hash_mix(hash_mix(name, hash_bytes(tier, strlen(tier))), has_arguments);
}

static void list_code(struct id_map *keys, struct profile *profile)
{
	for (uint32_t i = 0; i < profile->compilation_count; i++) {
		const struct compilation *compilation = profile_compilation(profile, i);
		const struct function_name *id =
			&profile_function(profile, compilation->function)->id;
		if (is_generic(id, compilation))
			*id_map_slot(keys, key_of(id, compilation, has_type_arguments(id))) = i;
	}
}

bool like_code_is_named_otherwise(struct generic_code *generics, struct diff *diff,
                                  const struct diff_side sides[SIDE_COUNT])
{
	if (same_text(sides[SIDE_BASE].compilation->tier, sides[SIDE_NEW].compilation->tier) ||
	    !is_generic(&sides[SIDE_BASE].function->id, sides[SIDE_BASE].compilation))
		return false;
	for (int side = 0; side < SIDE_COUNT && !generics->is_listed; side++)
		list_code(&generics->by_side[side], diff->profiles[side]);
	generics->is_listed = true;
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct function_name *id = &sides[side].function->id;
		if (id_map_get(&generics->by_side[side], key_of(id, sides[!side].compilation,
		                                                !has_type_arguments(id))) != NO_ID)
			return true;
	}
	return false;
}

void generic_code_deinit(struct generic_code *generics)
{
	for (int side = 0; side < SIDE_COUNT; side++)
		id_map_deinit(&generics->by_side[side]);
}
