#include "runtime/v8/namesakes.h"

#include "base/text.h"
#include "formats/jit/jitdump.h"

enum {
	RECENT_FUNCTIONS = 64, // How far back a compilation's function is looked for.
	OSR_PROLOGUE_SIZE = 64,
};

struct js_function {
	line_column_list positions; // Sorted. Empty until one of its records has a line table.
	uint64_t end; // Its last position, or 0.
	unsigned tiers; // A bit for each that it was compiled in.
	const char *signature;
};

// Sorts the records of one symbol into functions, one process at a time.
struct sorter {
	struct arena *arena;
	VEC(struct js_function) functions;
	size_t first_of_process;
	bool has_ignition_records;
	// How many functions have only been interpreted so far, and the candidates for them.
	size_t uncompiled_count;
	VEC(uint32_t) uncompiled;
};

enum tier_bit {
	SPARKPLUG = 1 << 0,
	MAGLEV = 1 << 1,
	TURBOFAN = 1 << 2,
	OSR_SHIFT = 3,
	BYTECODE = 1 << 6, // An Ignition record with a line table.
};

// Node 20 does not mark OSR code, but its ordinary entry is a call to Abort, with an int3 behind
// (V8 11.3, src/compiler/backend/x64/code-generator-x64.cc, AssembleConstructFrame).
static bool starts_with_abort(const struct code_record *record)
{
	for (size_t i = 0;
	     record->code.bytes && i + 8 <= MIN_OF(record->code.size, OSR_PROLOGUE_SIZE); i++)
		if (!memcmp(record->code.bytes + i, "\x41\xff\x95", 3) &&
		    record->code.bytes[i + 7] == 0xcc)
			return true;
	return false;
}

static unsigned tier_of(const struct code_record *record)
{
	const char *tier = record->name->tier ?: "";
	if (same_text(tier, "Ignition"))
		return BYTECODE;
	if (starts_with(tier, "Sparkplug"))
		return SPARKPLUG;
	unsigned bit = starts_with(tier, "Maglev") ? MAGLEV : TURBOFAN;
	return ends_with(tier, "OSR") || starts_with_abort(record) ? bit << OSR_SHIFT : bit;
}

static int compare_positions(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

// Leaves out repeats, and the function's own start, which all namesakes share.
static line_column_list positions_of(const struct code_record *record)
{
	line_column_list positions = {0};
	jitdump_read_columns(record->lines, record->code.address, (uint32_t)record->code.size,
	                     &positions);
	vec_sort(&positions, compare_positions);
	char *rest;
	uint64_t previous = strtoull(record->name->function.position, &rest, 10) << 32;
	previous |= *rest ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
	size_t kept = 0;
	vec_each(position, &positions)
		if (*position > previous)
			previous = positions.items[kept++] = *position;
	positions.count = kept;
	return positions;
}

static size_t count_common(const line_column_list *a, const line_column_list *b)
{
	size_t common = 0;
	for (size_t i = 0, k = 0; i < a->count && k < b->count;) {
		int order = COMPARE(a->items[i], b->items[k]);
		common += !order;
		i += order <= 0;
		k += order >= 0;
	}
	return common;
}

// How well a compilation fits a function: higher is better, and 0 is not at all.
static size_t fit(const struct sorter *sorter, const struct js_function *function,
                  const struct js_function *compiled)
{
	bool repeats_tier = function->tiers & compiled->tiers;
	if (!function->tiers || (repeats_tier && compiled->tiers == SPARKPLUG))
		return 0;
	size_t common = count_common(&function->positions, &compiled->positions);
	size_t fewer = MIN_OF(function->positions.count, compiled->positions.count);
	// Each tier drops other positions, and inlining adds those of other functions.
	bool is_alike =
		common == fewer || (function->end == compiled->end && common * 4 >= fewer * 3);
	bool is_same = common == function->positions.count && common == compiled->positions.count;
	if (function->tiers & BYTECODE && compiled->tiers == SPARKPLUG)
		return is_same;
	bool may_be_another = sorter->uncompiled_count || !sorter->has_ignition_records ||
	                      sorter->functions.count - sorter->first_of_process > RECENT_FUNCTIONS;
	if (may_be_another && (!is_alike || (repeats_tier && sorter->uncompiled_count)))
		return 0;
	return 1 + common * 2 + !repeats_tier;
}

// The one function that fits best, or NO_ID.
static uint32_t best_fit(const struct sorter *sorter, const struct js_function *compiled)
{
	size_t count = sorter->functions.count, best_merit = 0;
	size_t first = count - MIN_OF(count - sorter->first_of_process, RECENT_FUNCTIONS);
	uint32_t best = NO_ID;
	for (size_t id = first; id < count; id++) {
		size_t merit = fit(sorter, &sorter->functions.items[id], compiled);
		if (merit >= best_merit)
			best = merit > best_merit ? (uint32_t)id : NO_ID;
		best_merit = MAX_OF(merit, best_merit);
	}
	return best;
}

static uint32_t add_function(struct sorter *sorter)
{
	vec_push(&sorter->functions, (struct js_function){0});
	return (uint32_t)sorter->functions.count - 1;
}

// Finds the function for a first compilation. It can be matched to an interpreted function only if
// there is a single candidate.
static uint32_t take_uncompiled(struct sorter *sorter)
{
	uint32_t id =
		sorter->uncompiled.count == 1 ? sorter->uncompiled.items[0] : add_function(sorter);
	if (sorter->uncompiled_count && !--sorter->uncompiled_count)
		sorter->uncompiled.count = 0;
	return id;
}

// Each Ignition record is a new function. Only in our own dump does it have that one's positions.
static uint32_t add_interpreted(struct sorter *sorter, struct js_function interpreted)
{
	sorter->has_ignition_records = true;
	uint32_t id = add_function(sorter);
	if (interpreted.end) {
		sorter->functions.items[id] = interpreted;
		return id;
	}
	vec_deinit(&interpreted.positions);
	sorter->uncompiled_count++;
	vec_push(&sorter->uncompiled, id);
	return id;
}

static uint32_t place(struct sorter *sorter, const struct code_record *record)
{
	struct js_function compiled = {.positions = positions_of(record), .tiers = tier_of(record)};
	compiled.end = compiled.positions.count ? *vec_last(&compiled.positions) : 0;
	if (compiled.tiers == BYTECODE)
		return add_interpreted(sorter, compiled);
	size_t known = sorter->functions.count - sorter->first_of_process;
	uint32_t id;
	if (sorter->has_ignition_records && known == 1 && !sorter->uncompiled_count)
		id = (uint32_t)sorter->first_of_process;
	else if (known > 1 && !compiled.positions.count) // As in a perf map: nothing places it.
		id = add_function(sorter);
	else
		id = best_fit(sorter, &compiled);
	if (id == NO_ID)
		id = take_uncompiled(sorter);
	struct js_function *function = &sorter->functions.items[id];
	// Of the compilers' tables, only Sparkplug's has all of a function's positions, and no
	// others.
	if (!function->tiers || compiled.tiers == SPARKPLUG) {
		vec_deinit(&function->positions);
		function->positions = compiled.positions;
		function->end = compiled.end;
	} else {
		vec_deinit(&compiled.positions);
	}
	function->tiers |= compiled.tiers;
	return id;
}

// Signatures follow from the source, so that they are equal in other processes and runs.
static void sign_functions_of_process(struct sorter *sorter)
{
	CLEANUP(id_map_deinit) struct id_map counts = {0};
	for (size_t id = sorter->first_of_process; id < sorter->functions.count; id++) {
		struct js_function *function = &sorter->functions.items[id];
		uint32_t *count = id_map_slot(&counts, function->end);
		*count = *count == NO_ID ? 1 : *count + 1;
		AUTO_BUFFER struct buffer text = {0};
		if (function->end)
			buffer_printf(&text, " (to %u:%u)", (uint32_t)(function->end >> 32),
			              (uint32_t)function->end);
		if (!function->end || *count > 1)
			buffer_printf(&text, " #%u", *count);
		function->signature = arena_strdup(sorter->arena, buffer_text(&text));
		vec_deinit(&function->positions);
	}
}

bool v8_sign_namesakes(const struct code_record *records, size_t count, const char **signatures,
                       struct arena *arena)
{
	if (!records->name->function.position)
		return false;
	struct sorter sorter = {.arena = arena};
	AUTO_FREE uint32_t *functions = xcalloc(count, sizeof(*functions));
	bool are_several = false;
	uint64_t end = 0;
	for (size_t i = 0; i < count; i++) {
		functions[i] = place(&sorter, &records[i]);
		if (i + 1 < count && records[i + 1].pid == records[i].pid)
			continue;
		sign_functions_of_process(&sorter);
		uint64_t own_end = vec_last(&sorter.functions)->end;
		are_several |= sorter.functions.count > sorter.first_of_process + 1 ||
		               (end && own_end && end != own_end);
		end = own_end ?: end;
		sorter.first_of_process = sorter.functions.count;
		sorter.has_ignition_records = false;
		sorter.uncompiled_count = sorter.uncompiled.count = 0;
	}
	for (size_t i = 0; i < count; i++)
		signatures[i] = sorter.functions.items[functions[i]].signature;
	vec_deinit(&sorter.functions);
	vec_deinit(&sorter.uncompiled);
	return are_several;
}
