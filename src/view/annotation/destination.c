#include "view/annotation/destination.h"

#include "base/text.h"

#define ANY_SIGNATURE "*"
#define AMBIGUOUS (NO_ID - 1)

static char *name_key(const char *name, const char *signature)
{
	return xasprintf("%s\n%s", name, signature ?: "");
}

static void add_name(struct destinations *index, const char *name, const char *signature,
                     uint32_t function)
{
	AUTO_FREE char *key = name_key(name, signature);
	uint32_t *slot = string_map_slot(&index->function_of_name, key, strlen(key));
	*slot = *slot == NO_ID ? function : AMBIGUOUS;
}

static uint32_t find_name(const struct destinations *index, const char *name, const char *signature)
{
	AUTO_FREE char *key = name_key(name, signature);
	return string_map_get(&index->function_of_name, key, strlen(key));
}

static void fill(struct destinations *index, struct profile *profile)
{
	index->is_filled = true;
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function_name *name = &profile_function(profile, id)->id;
		add_name(index, name->name, name->signature, id);
		add_name(index, name->name, ANY_SIGNATURE, id);
	}
	for (uint32_t id = 0; id < profile->compilation_count; id++)
		*id_map_slot(&index->compilation_at, profile_compilation(profile, id)->address) =
			id;
}

uint32_t destinations_find(struct destinations *index, const struct annotation *annotation,
                           uint32_t instruction)
{
	struct profile *profile = annotation->profile;
	const struct instruction *call = &annotation->disassembly.instructions[instruction];
	const struct annotation_line *line = &annotation->lines[instruction];
	for (uint32_t i = 0; i < line->callee_count; i++)
		if (!line->target || same_text(line->callees[i].name, line->target))
			return line->callees[i].compilation;
	if (!line->target)
		return NO_ID;
	if (!index->is_filled)
		fill(index, profile);

	// Addresses are reused, so the name must agree too.
	uint32_t there = call->insn.has_target
	                         ? id_map_get(&index->compilation_at, call->insn.target)
	                         : NO_ID;
	if (there != NO_ID) {
		uint32_t owner = profile_compilation(profile, there)->function;
		if (same_text(profile_function(profile, owner)->id.name, line->target))
			return there;
	}
	// Either the call or the function may lack a signature.
	uint32_t function = find_name(index, line->target, call->target_signature);
	if (function == NO_ID)
		function = find_name(index, line->target,
		                     call->target_signature ? NULL : ANY_SIGNATURE);
	return function < AMBIGUOUS ? profile_hottest_compilation(profile, function) : NO_ID;
}

void destinations_deinit(struct destinations *index)
{
	string_map_deinit(&index->function_of_name);
	id_map_deinit(&index->compilation_at);
}
