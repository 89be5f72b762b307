#include "runtime/dotnet/inspect/fields/instantiations.h"

enum {
	MODULE_WORDS = 192,
	MAX_BUCKETS = 1 << 22,
	// Before the buckets come their count and the next array. .NET 10 and later builds of .NET
	// 8 have a third word, which is odd and so reads as an empty bucket.
	SPECIAL_SLOTS = 2,
	ENTRY_FLAG = 1,
	MAX_TRIES = 32,
};

struct table {
	uint64_t module, heap, buckets;
	uint32_t count;
};

struct entry {
	uint64_t class, next;
};

// A chain ends in 0, or in an odd number.
static bool read_entry(struct clr *clr, uint64_t address, struct entry *out)
{
	return address && address % WORD == 0 &&
	       target_read(clr->target, address, out, sizeof(*out));
}

// The caller frees it. Its `count` words include the special ones, which are cleared.
static uint64_t *read_buckets(struct clr *clr, uint64_t address, size_t *count)
{
	uint64_t length = clr_word(clr, address);
	*count = length > MAX_BUCKETS ? 0 : length + SPECIAL_SLOTS + 1;
	uint64_t *buckets = xcalloc(*count + SPECIAL_SLOTS, WORD);
	if (!target_read(clr->target, address, buckets, *count * WORD))
		*count = 0;
	memset(buckets, 0, (size_t)SPECIAL_SLOTS * WORD);
	return buckets;
}

// A module has several tables of this shape. Only one holds classes with type arguments.
static bool is_table_of_instantiations(struct clr *clr, const struct module *module,
                                       uint64_t address)
{
	struct table table;
	if (!address || address % WORD ||
	    !target_read(clr->target, address, &table, sizeof(table)) ||
	    table.module != module->data.address || !table.count)
		return false;
	size_t count;
	AUTO_FREE uint64_t *buckets = read_buckets(clr, table.buckets, &count);
	for (size_t i = 0, tries = 0; i < count && tries < MAX_TRIES; i++) {
		struct entry entry;
		if (!read_entry(clr, buckets[i], &entry) || entry.class % WORD > ENTRY_FLAG)
			continue;
		const char *name = clr_class_name(clr, entry.class & ~(uint64_t)ENTRY_FLAG);
		// An instantiation over a type variable or a pointer has no name.
		if (name)
			return strchr(name, '[');
		tries++;
	}
	return false;
}

static uint64_t find_place(struct clr *clr, const struct module *module)
{
	uint64_t words[MODULE_WORDS];
	if (!target_read(clr->target, module->data.address, words, sizeof(words)))
		return 0;
	for (size_t i = 0; i < MODULE_WORDS; i++)
		if (is_table_of_instantiations(clr, module, words[i]))
			return i * WORD;
	return 0;
}

void instantiations_take_new(struct instantiations *list, uint64_t *place, struct clr *clr,
                             const struct module *module, class_list *out)
{
	struct table table;
	*place = *place ?: find_place(clr, module);
	if (!*place ||
	    !target_read(clr->target, clr_word(clr, module->data.address + *place), &table,
	                 sizeof(table)) ||
	    (table.count == list->count && table.buckets == list->buckets))
		return;
	// New entries are at the heads of their chains, unless the table has grown.
	bool has_grown = table.buckets != list->buckets;
	list->buckets = table.buckets;
	list->count = table.count;
	size_t count, steps_left = 2 * (size_t)table.count;
	// Cached reads would be stale here: the buckets must be read after the count, and the
	// entries after the buckets.
	target_forget_reads(clr->target);
	AUTO_FREE uint64_t *buckets = read_buckets(clr, table.buckets, &count);
	target_forget_reads(clr->target);
	for (size_t i = 0; i < count; i++) {
		struct entry entry;
		for (uint64_t at = buckets[i]; steps_left; at = entry.next, steps_left--) {
			bool is_seen = id_map_get(&list->seen, at) != NO_ID;
			if ((is_seen && !has_grown) || !read_entry(clr, at, &entry))
				break;
			*id_map_slot(&list->seen, at) = 0;
			if (!is_seen)
				vec_push(out, entry.class & ~(uint64_t)ENTRY_FLAG);
		}
	}
}

void instantiations_deinit(struct instantiations *list)
{
	id_map_deinit(&list->seen);
}
