// The order of the builtins is that of src/builtins/builtins-definitions.h. The two tables are
// builtin_tier0_entry_table (the short one) and builtin_entry_table in
// src/execution/isolate-data.h. Both are as in V8 11.6.
#include "runtime/v8/builtins.h"

#include "base/text.h"
#include "runtime/v8/v8.h"

enum {
	SLOT_SIZE = 8,
	// In every version the short table has at least this many slots, and lies within this
	// distance of the root register.
	SHORT_TABLE_SLOTS = 7,
	MAX_SHORT_OFFSET = 256,
	MAX_FUNCTIONS_SEARCHED = 64,
};

struct search {
	int64_t previous; // The last root slot that was called.
	int64_t deopt_offset; // The lowest slot whose call came just before that of the next slot.
	struct call_site first_call;
};

static void note_site(void *context, const struct call_site *site)
{
	struct search *search = context;
	if (site->is_call && !search->first_call.is_call)
		search->first_call = *site;
	if (site->destination.kind != DESTINATION_ROOT_SLOT)
		return;
	int64_t offset = (int64_t)site->destination.value;
	if (search->previous && offset == search->previous + SLOT_SIZE &&
	    llabs(offset) < MAX_SHORT_OFFSET &&
	    (!search->deopt_offset || search->previous < search->deopt_offset))
		search->deopt_offset = search->previous;
	search->previous = offset;
}

static struct search search_code(struct code_span code)
{
	struct search search = {0};
	if (code.arch < COUNT_OF(v8_ingest_rules.root_register))
		call_sites_scan_rooted(code, v8_ingest_rules.root_register[code.arch], note_site,
		                       &search);
	return search;
}

// Optimised code ends in calls to the eager and then the lazy deoptimiser, builtins 0 and 1.
static int64_t short_table_offset(const struct code_records *records, size_t at)
{
	int64_t lowest = 0;
	for (int searched = 0; at < records->count && searched < MAX_FUNCTIONS_SEARCHED; at++) {
		struct code_record record = records->at(records, at);
		if (!record.code.bytes ||
		    !(starts_with(record.symbol, "JS:*") || starts_with(record.symbol, "JS:+") ||
		      starts_with(record.symbol, "LazyCompile:*")))
			continue;
		int64_t offset = search_code(record.code).deopt_offset;
		searched += offset != 0;
		if (offset && (!lowest || offset < lowest))
			lowest = offset;
	}
	return lowest;
}

// Baseline code begins by calling BaselineOutOfLinePrologue through the full table
// (src/baseline/x64/baseline-compiler-x64-inl.h). `prologue` is that builtin's number.
static int64_t full_table_offset(const struct code_records *records, size_t at, uint32_t prologue)
{
	for (int searched = 0; at < records->count && searched < MAX_FUNCTIONS_SEARCHED; at++) {
		struct code_record record = records->at(records, at);
		if (!record.code.bytes || !starts_with(record.symbol, "JS:^"))
			continue;
		struct destination first = search_code(record.code).first_call.destination;
		if (first.kind == DESTINATION_ROOT_SLOT)
			return (int64_t)first.value - (int64_t)prologue * SLOT_SIZE;
		searched++;
	}
	return 0;
}

// "" past the last.
static const char *symbol_at(const struct code_records *records, size_t at)
{
	return at < records->count ? records->at(records, at).symbol : "";
}

struct root_tables v8_find_builtin_tables(const struct code_records *records)
{
	// The dump lists the builtins one after another, in the order of the tables.
	size_t start = 0;
	while (start < records->count &&
	       !same_text(symbol_at(records, start), "Builtin:DeoptimizationEntry_Eager"))
		start++;
	if (start == records->count)
		return (struct root_tables){0};
	uint32_t builtins = 0, prologue = 0;
	for (; starts_with(symbol_at(records, start + builtins), "Builtin:"); builtins++)
		if (same_text(symbol_at(records, start + builtins),
		              "Builtin:BaselineOutOfLinePrologue"))
			prologue = builtins;
	int64_t short_offset = short_table_offset(records, start);
	int64_t full_offset = prologue ? full_table_offset(records, start, prologue) : 0;
	return (struct root_tables){{
		{short_offset, (uint32_t)start,
	         short_offset ? MIN_OF(SHORT_TABLE_SLOTS, builtins) : 0},
		{full_offset, (uint32_t)start, full_offset ? builtins : 0},
	}};
}
