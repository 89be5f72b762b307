#include "runtime/dotnet/inspect/calls/interface_calls.h"

#include "runtime/dotnet/inspect/calls/stub_walk.h"

enum {
	DOMAIN_WORDS = 512,
	MAX_BUCKETS = 1 << 18,
	MAX_INTERFACE_NUMBER = 1 << 24,
	BUCKET_SLOTS = 4,
	FIRST_KEY = 2, // Lower ones mark empty and deleted slots.
	CLASS_IS_INTERFACE = 0x20,
};

// Of HashMap in coreclr/vm/hash.h. An array of them begins with one that holds only their count.
struct bucket {
	uint64_t keys[BUCKET_SLOTS];
	uint64_t values[BUCKET_SLOTS]; // Half the address of a class. The top bit is a flag.
};

struct table {
	struct bucket *buckets;
	size_t count;
};

static struct table read_table(struct clr *clr, uint64_t cell)
{
	uint64_t address = clr_word(clr, cell), count = address ? clr_word(clr, address) : 0;
	struct table table = {0};
	if (!count || count > MAX_BUCKETS)
		return table;
	table.buckets = xcalloc(count, sizeof(struct bucket));
	if (target_read(clr->target, address + sizeof(struct bucket), table.buckets,
	                count * sizeof(struct bucket)))
		table.count = count;
	return table;
}

// The class with that number. 0 if there is none, or if this is a table of something else.
static uint64_t look_up(struct clr *clr, uint64_t cell, uint64_t number)
{
	struct table table = read_table(clr, cell);
	AUTO_FREE struct bucket *buckets = table.buckets;
	uint64_t found = 0;
	for (size_t i = 0; i < table.count; i++) {
		for (size_t slot = 0; slot < BUCKET_SLOTS; slot++) {
			if (buckets[i].keys[slot] >= MAX_INTERFACE_NUMBER)
				return 0;
			if (buckets[i].keys[slot] == number)
				found = buckets[i].values[slot] << 1;
		}
	}
	struct dac_class class;
	return clr_class(clr, found, &class) && class.attributes & CLASS_IS_INTERFACE ? found : 0;
}

// The table is the AppDomain's m_typeIDMap, whose place the DAC does not tell. No other table there
// leads from small numbers to interfaces.
static uint64_t interface_numbered(struct clr *clr, struct interface_numbers *numbers,
                                   uint64_t number)
{
	if (numbers->buckets_cell)
		return look_up(clr, numbers->buckets_cell, number);
	uint64_t domain = dac_domain(clr->dac);
	for (uint64_t cell = domain; cell < domain + (uint64_t)DOMAIN_WORDS * WORD; cell += WORD) {
		uint64_t found = look_up(clr, cell, number);
		if (found) {
			numbers->buckets_cell = cell;
			return found;
		}
	}
	return 0;
}

struct call_target interface_method(struct clr *clr, uint64_t interface, uint64_t slot)
{
	struct dac_class class;
	if (!clr_class(clr, interface, &class))
		return (struct call_target){0};
	const struct module *module = clr_module(clr, class.module);
	uint32_t end = metadata_members_end(&module->metadata, class.token, TYPE_DEF_METHODS);
	for (uint32_t token = metadata_value(&module->metadata, class.token, TYPE_DEF_METHODS);
	     token && token < end; token++) {
		struct dac_method method;
		if (clr_method(clr, clr_resolve(clr, module, token), &method) &&
		    method.slot == slot)
			return clr_member_name(clr, clr_class_name(clr, interface), module, token);
	}
	return (struct call_target){0};
}

// A stub for one class lacks the token, but its branch for other classes leads to a stub that has
// it.
struct call_target interface_call_name(struct clr *clr, struct interface_numbers *numbers,
                                       uint64_t cell)
{
	struct stub_walk walk = {clr->target, clr_word(clr, cell), .takes_branches = true};
	while (stub_walk_step(&walk)) {
		for (size_t i = 0; i < COUNT_OF(walk.loaded); i++) {
			uint64_t number = walk.loaded[i] >> 32, slot = (uint32_t)walk.loaded[i];
			if (number >= FIRST_KEY && number < MAX_INTERFACE_NUMBER &&
			    slot <= UINT16_MAX)
				return interface_method(
					clr, interface_numbered(clr, numbers, number), slot);
		}
	}
	return (struct call_target){0};
}
