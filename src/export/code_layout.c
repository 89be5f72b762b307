#include "export/code_layout.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

enum {
	ALIGNMENT = 16
};

void code_layout_init(struct code_layout *layout, struct profile *profile)
{
	*layout = (struct code_layout){
		.profile = profile,
		.compilations = xcalloc(profile->compilation_count, sizeof(*layout->compilations)),
		.identity = hash_mix(profile->start_ns, (uint64_t)profile->samples),
	};
	AUTO_FREE uint64_t *ends = xcalloc(profile->compilation_count, sizeof(*ends));
	for (uint32_t id = 0; id < profile->compilation_count; id++) {
		const struct compilation *compilation = profile_compilation(profile, id);
		const char *module = profile_function(profile, compilation->function)->id.module;
		uint32_t library = string_table_add(
			&layout->libraries, module && *path_base_name(module) ? module : "code");
		uint64_t end =
			ends[library] + ((uint64_t)compilation->size / ALIGNMENT + 1) * ALIGNMENT;
		bool fits = end <= INT32_MAX;
		layout->compilations[id] =
			(struct laid_compilation){library, fits ? (uint32_t)ends[library] : NO_ID};
		if (fits)
			ends[library] = end;
		layout->identity =
			hash_mix(layout->identity, compilation->address + compilation->size);
	}
}

struct debug_id code_layout_debug_id(const struct code_layout *layout, uint32_t library)
{
	struct debug_id id;
	snprintf(id.text, sizeof(id.text), "%016" PRIX64 "%016" PRIX32 "0", layout->identity,
	         library);
	return id;
}

uint32_t code_layout_find(const struct code_layout *layout, const char *debug_id, uint64_t address)
{
	uint32_t library = 0;
	while (library < layout->libraries.texts.count &&
	       strcasecmp(code_layout_debug_id(layout, library).text, debug_id))
		library++;
	for (uint32_t id = 0; id < layout->profile->compilation_count; id++) {
		const struct laid_compilation *laid = &layout->compilations[id];
		if (laid->library == library && laid->address != NO_ID &&
		    address >= laid->address &&
		    address - laid->address <
		            MAX_OF(profile_compilation(layout->profile, id)->size, 1))
			return id;
	}
	return NO_ID;
}

void code_layout_deinit(struct code_layout *layout)
{
	string_table_deinit(&layout->libraries);
	free(layout->compilations);
}
