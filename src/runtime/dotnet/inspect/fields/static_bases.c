#include "runtime/dotnet/inspect/fields/static_bases.h"

enum {
	HAS_GENERIC_STATICS_8 = 0x4, // In the first four bytes of a class.
	CLASS_LOADER_MODULE_8 = 0x18,
	MAX_CLASS_WORDS = 48,
	// In a DomainLocalModule, which is also the base of primitives.
	MODULE_GENERIC_CLASSES = 8,
	MODULE_GENERIC_CLASS_COUNT = 16,
	MODULE_REFERENCES = 32,
	GENERIC_CLASS_ENTRY_SIZE = 16,
	MAX_GENERIC_CLASSES = 1 << 24,
	BASE_IS_NOT_INITIALISED = 1,
};

uint64_t class_with_auxiliary_data(struct clr *clr, uint64_t address)
{
	uint64_t class = clr_word(clr, address - WORD);
	return class && clr_word(clr, class + CLASS_AUXILIARY_DATA) == address ? class : 0;
}

static bool find_own_bases(struct clr *clr, uint64_t class, struct static_bases *out)
{
	uint64_t info[STATICS_INFO_SIZE / WORD];
	if (!target_read(clr->target, clr_word(clr, class + CLASS_AUXILIARY_DATA) - sizeof(info),
	                 info, sizeof(info)) ||
	    info[2] != class)
		return false;
	out->references = info[0] & ~(uint64_t)BASE_IS_NOT_INITIALISED;
	out->primitives = info[1] & ~(uint64_t)BASE_IS_NOT_INITIALISED;
	return true;
}

// An instantiation has a number in its module. That follows the pointer to its own static fields,
// among the optional members after its virtual slots.
static void find_generic_bases(struct clr *clr, uint64_t class, struct static_bases *out)
{
	struct dac_module_statics shared;
	if (!dac_module_statics(clr->dac, clr_word(clr, class + CLASS_LOADER_MODULE_8), &shared))
		return;
	// The newest class may lie just before memory that is not yet mapped.
	uint64_t words[MAX_CLASS_WORDS];
	for (size_t i = 0; i < MAX_CLASS_WORDS; i++)
		words[i] = clr_word(clr, class + CLASS_VIRTUAL_CHUNKS + i * WORD);
	for (size_t i = 0; i + 1 < MAX_CLASS_WORDS; i++) {
		if (words[i + 1] >= MAX_GENERIC_CLASSES || !words[i] ||
		    clr_word(clr, words[i]) != class)
			continue;
		uint64_t number = words[i + 1];
		if (number < clr_word(clr, shared.primitives + MODULE_GENERIC_CLASS_COUNT))
			out->primitives = clr_word(
				clr, clr_word(clr, shared.primitives + MODULE_GENERIC_CLASSES) +
					     number * GENERIC_CLASS_ENTRY_SIZE);
		out->references = out->primitives ? clr_word(clr, out->primitives) : 0;
		return;
	}
}

bool static_bases_find(struct clr *clr, uint64_t class, bool is_instantiation,
                       struct static_bases *out)
{
	*out = (struct static_bases){0};
	uint64_t flags = class % WORD ? 0 : target_number(clr->target, class, 4);
	// The statics of a class that can be unloaded may move.
	if (class % WORD || flags & CLASS_HAS_ELEMENTS || clr_is_collectible(clr, class))
		return false;
	// A canonical class, such as List<__Canon>, stands for the instantiations that share its
	// code, and has no statics of its own.
	if ((flags & CLASS_GENERICS) >= CLASS_IS_SHARED_GENERIC)
		return false;
	if (clr->version > 8)
		return find_own_bases(clr, class, out);
	if (is_instantiation) {
		if (flags & HAS_GENERIC_STATICS_8)
			find_generic_bases(clr, class, out);
		return flags & HAS_GENERIC_STATICS_8;
	}
	struct dac_class data;
	struct dac_module_statics shared;
	if (!clr_class(clr, class, &data) || data.has_own_statics ||
	    !dac_module_statics(clr->dac, data.module, &shared))
		return false;
	*out = (struct static_bases){clr_word(clr, shared.primitives + MODULE_REFERENCES),
	                             shared.primitives,
	                             shared.class_flags + token_row(data.token) - 1};
	return true;
}
