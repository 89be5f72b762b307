#include "diff/pairs/pairing.h"

#include "base/text.h"
#include "diff/idioms.h"

#include <ctype.h>

// What a key is made of.
enum part {
	PART_PATH = 1 << 0,
	PART_FILE = 1 << 1,
	PART_SIGNATURE = 1 << 2,
	PART_LINE = 1 << 3,
	PART_COLUMN = 1 << 4,
	NO_RUN_COUNTERS = 1 << 5,
	NO_ORDINALS = 1 << 6, // Those that a compiler gives lambdas and clones, in source order.
	// The line number, shifted by as much as a paired neighbour's was.
	SHIFTED_LIKE_PREVIOUS = 1 << 7,
	SHIFTED_LIKE_NEXT = 1 << 8,
	ONLY_NAMED = 1 << 9,
	// A function with few samples may be missing from the other side by chance, and a loose key
	// would then pair it with a similar function.
	ONLY_HOT = 1 << 10,
	NO_METHOD_ORDINALS = 1 << 11, // See COUNTS_METHODS.
	ONLY_BY_ADDRESS =
		1 << 12, // For a native function that the sides know by different aliases.
	ONLY_EDITED_SOURCE = 1 << 13, // See diff_idioms.signature_follows_source.
	NO_TYPE_ARGUMENTS = 1 << 14, // For a generic function that was inspected on one side only.
	// A listing may lack a function's file, and spell its parameters otherwise.
	ONLY_WITH_LISTING = 1 << 15,
	PART_SIZE = 1 << 16, // Tells overloads apart where their parameters cannot.
	IN_FILE = PART_FILE | PART_SIGNATURE | NO_RUN_COUNTERS,
	AT_POSITION = IN_FILE | PART_LINE | PART_COLUMN,
};

// A function with a line number.
struct placed {
	uint64_t file;
	int64_t line;
	uint32_t function;
};

// What is known of a native library or program, by its base name.
enum library_fact {
	IN_BASE = 1 << SIDE_BASE,
	IN_NEW = 1 << SIDE_NEW,
	IS_SAME_BUILD = 1 << 2,
};

struct pairer {
	struct function_pairing *pairing;
	struct profile *profiles[SIDE_COUNT];
	int64_t *shift; // By base function.
	struct keyed_items items;
	struct id_map libraries; // Their facts.
};

// Those of C, C++, Rust and Go compilers.
static const struct diff_idioms native_idioms = {
	.counter_marks[COUNTS_IN_RUN] = (const char *const[]){".llvm.", NULL},
	.counter_marks[COUNTS_IN_SOURCE] = (const char *const[]){".isra.", ".part.", ".constprop.",
                                                                 ".cold.", ".func", "#", NULL},
};

static bool follows_any(const char *name, const char *at, const char *const *marks)
{
	for (; marks && *marks; marks++) {
		size_t length = strlen(*marks);
		if ((size_t)(at - name) >= length && !memcmp(at - length, *marks, length))
			return true;
	}
	return false;
}

static bool follows_mark(const char *name, const char *at, enum counter_kind kind)
{
	for (const struct runtime *const *each = all_runtimes; *each; each++)
		if (follows_any(name, at, runtime_table(*each, diff)->counter_marks[kind]))
			return true;
	return follows_any(name, at, native_idioms.counter_marks[kind]);
}

// What follows the first of the prefixes that the name begins with, or NULL. The list may be NULL.
static const char *after_prefix(const char *name, const char *const *prefixes)
{
	return prefixes ? after_any_prefix(name, prefixes) : NULL;
}

static bool is_numbered_name(const char *name)
{
	for (const struct runtime *const *each = all_runtimes; *each; each++)
		if (after_prefix(name, runtime_table(*each, diff)->numbered_names))
			return true;
	return false;
}

// The length of the counter that starts here, or 0.
static size_t counter_length(const char *name, const char *at, unsigned parts)
{
	static const char hex[] = "0123456789abcdef";
	if (!(parts & (NO_RUN_COUNTERS | NO_ORDINALS)) || at == name)
		return 0;
	if (at[0] == 'h' && at[-1] == ':' && strspn(at + 1, hex) == 16)
		return 17; // Rust's hash.
	if (!isdigit((unsigned char)*at))
		return 0;
	if (starts_with(at, "0x") && strspn(at + 2, hex) >= 8)
		return 2 + strspn(at + 2, hex);
	size_t digits = strspn(at, "0123456789");
	if ((at[-1] == '_' && !at[digits] && is_numbered_name(name)) ||
	    follows_mark(name, at, COUNTS_IN_RUN))
		return digits;
	if ((parts & NO_METHOD_ORDINALS) && at[digits] == '_' &&
	    follows_mark(name, at, COUNTS_METHODS))
		return digits;
	if ((parts & NO_ORDINALS) && follows_mark(name, at, COUNTS_IN_SOURCE))
		return strspn(at, "0123456789_");
	return 0;
}

static uint64_t hash_name(const char *name, unsigned parts)
{
	uint64_t hash = 0;
	for (size_t i = 0; name && (parts & NO_RUN_COUNTERS) && !hash && all_runtimes[i]; i++) {
		const char *rest = after_prefix(
			name, runtime_table(all_runtimes[i], diff)->equivalent_prefixes);
		hash = rest ? i + 1 : 0;
		name = rest ? rest : name;
	}
	for (const char *at = name; at && *at;) {
		size_t counter = counter_length(name, at, parts);
		hash = (hash + (counter ? '0' : (unsigned char)*at)) * 0x100000001b3ULL;
		at += MAX_OF(counter, 1);
	}
	return hash_mix(hash, 0);
}

bool same_but_for_counters(const char *a, const char *b)
{
	unsigned parts = NO_RUN_COUNTERS | NO_METHOD_ORDINALS;
	return !strcmp(a, b) || hash_name(a, parts) == hash_name(b, parts);
}

size_t length_without_arguments(const struct runtime *runtime, const char *name)
{
	const struct diff_idioms *idioms = runtime_table(runtime, diff);
	return idioms->length_without_arguments ? idioms->length_without_arguments(name)
	                                        : strlen(name);
}

enum build_match match_builds(const struct profile *base, const struct profile *new_side,
                              const char *module)
{
	if (!module)
		return BUILD_UNKNOWN;
	AUTO_FREE char *key = xasprintf(SETTING_BUILD_ID "%s", path_base_name(module));
	const char *a = profile_setting(base, key), *b = profile_setting(new_side, key);
	return !a || !b ? BUILD_UNKNOWN : strcmp(a, b) != 0 ? BUILD_OTHER : BUILD_SAME;
}

bool is_offset_name(const char *name)
{
	return strstr(name, "!sub_");
}

static const struct function_name *id_of(const struct pairer *p, enum side side, uint32_t function)
{
	return &profile_function(p->profiles[side], function)->id;
}

static int64_t line_of(const struct function_name *id)
{
	return id->position ? (int32_t)strtol(id->position, NULL, 10) : 0;
}

static uint64_t file_of(const struct function_name *id)
{
	return hash_name(id->module ? path_base_name(id->module) : NULL, 0);
}

static uint64_t key_of(const struct function_name *id, unsigned parts, int64_t shift)
{
	uint64_t key =
		parts & NO_TYPE_ARGUMENTS
			? hash_bytes(id->name, length_without_arguments(id->runtime, id->name))
			: hash_name(id->name, parts);
	if (parts & PART_PATH)
		key = hash_mix(key, hash_name(id->module, 0));
	if (parts & PART_FILE)
		key = hash_mix(key, file_of(id));
	if ((parts & PART_SIGNATURE) && function_role(id) != FUNCTION_HELPER)
		key = hash_mix(key, hash_name(id->signature, parts));
	if (parts & PART_LINE)
		key = hash_mix(key, (uint64_t)(line_of(id) + shift));
	if ((parts & PART_COLUMN) && id->position)
		key = hash_mix(key, hash_name(strchr(id->position, ':'), 0));
	return key;
}

static bool has_listing(const struct pairer *p)
{
	return p->profiles[SIDE_BASE]->is_listing || p->profiles[SIDE_NEW]->is_listing;
}

static const struct compilation *code_of(const struct pairer *p, enum side side, uint32_t function)
{
	return profile_compilation(
		p->profiles[side],
		profile_function(p->profiles[side], function)->first_compilation);
}

static unsigned library_facts(const struct pairer *p, const struct function_name *id)
{
	uint32_t facts = id_map_get(&p->libraries, file_of(id));
	return facts == NO_ID ? 0 : facts;
}

static bool is_in_same_build(const struct pairer *p, const struct function_name *id)
{
	return library_facts(p, id) & IS_SAME_BUILD;
}

// perf chooses among aliases otherwise than we do, and a debug file adds more of them.
static bool may_use_other_aliases(const struct pairer *p, const struct function_name *id)
{
	return p->profiles[SIDE_BASE]->is_listing != p->profiles[SIDE_NEW]->is_listing ||
	       is_in_same_build(p, id);
}

static void learn_libraries(struct pairer *p)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (uint32_t f = 0; f < p->profiles[side]->function_count; f++) {
			const struct function_name *id = id_of(p, side, f);
			if (id->runtime != &native_runtime || !id->module)
				continue;
			unsigned facts = library_facts(p, id);
			if (!facts && match_builds(p->profiles[SIDE_BASE], p->profiles[SIDE_NEW],
			                           id->module) == BUILD_SAME)
				facts = IS_SAME_BUILD;
			facts |= 1U << side;
			*id_map_slot(&p->libraries, file_of(id)) = facts;
		}
}

// Even a round with a loose key must not pair native functions that are known to be different.
static uint64_t native_key(const struct pairer *p, enum side side, uint32_t f, unsigned parts)
{
	struct function_name id = *id_of(p, side, f);
	const struct compilation *code = code_of(p, side, f);
	if (parts & ONLY_BY_ADDRESS)
		return hash_mix(hash_mix(file_of(&id), code->address),
		                has_listing(p) ? 0 : code->size);
	uint64_t namesake_mark = hash_name(has_listing(p) ? NULL : id.position, 0);
	id.position = NULL;
	if ((library_facts(p, &id) & (IN_BASE | IN_NEW)) == (IN_BASE | IN_NEW))
		parts |= PART_FILE;
	uint64_t key = hash_mix(key_of(&id, parts, 0), namesake_mark);
	if (is_in_same_build(p, &id))
		return hash_mix(key, code->address);
	// In another build, another function may lie at that offset.
	return is_offset_name(id.name) ? hash_mix(key, code->size) : key;
}

static int compare_placed(const void *left, const void *right)
{
	const struct placed *a = left, *b = right;
	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

// Gives each base function the shift of the nearest paired one before or after it in its file.
static void estimate_shifts(struct pairer *p, bool from_next)
{
	AUTO_VEC VEC(struct placed) placed = {0};
	for (uint32_t f = 0; f < p->profiles[SIDE_BASE]->function_count; f++) {
		const struct function_name *id = id_of(p, SIDE_BASE, f);
		if (id->position)
			vec_push(&placed,
			         (struct placed){file_of(id),
			                         from_next ? -line_of(id) : line_of(id), f});
	}
	vec_sort(&placed, compare_placed);
	int64_t shift = 0;
	vec_each(at, &placed) {
		uint32_t partner = p->pairing->partner[SIDE_BASE][at->function];
		if (at > placed.items && at[-1].file != at->file)
			shift = 0;
		if (partner != NO_ID)
			shift = line_of(id_of(p, SIDE_NEW, partner)) -
			        line_of(id_of(p, SIDE_BASE, at->function));
		p->shift[at->function] = shift;
	}
}

static void pair(void *context, uint32_t base, uint32_t new_one)
{
	struct function_pairing *pairing = context;
	pairing->partner[SIDE_BASE][base] = new_one;
	pairing->partner[SIDE_NEW][new_one] = base;
}

bool has_type_arguments(const struct function_name *id)
{
	return id->name[length_without_arguments(id->runtime, id->name)];
}

// Two instantiations that are known to be different stay apart.
static void pair_if_one_lacks_arguments(void *context, uint32_t base, uint32_t new_one)
{
	struct pairer *p = context;
	if (has_type_arguments(id_of(p, SIDE_BASE, base)) !=
	    has_type_arguments(id_of(p, SIDE_NEW, new_one)))
		pair(p->pairing, base, new_one);
}

static bool takes_part(const struct pairer *p, enum side side, uint32_t f, unsigned parts)
{
	const struct function *function = profile_function(p->profiles[side], f);
	if ((parts & ONLY_WITH_LISTING) &&
	    p->profiles[SIDE_BASE]->is_listing == p->profiles[SIDE_NEW]->is_listing)
		return false;
	if ((parts & ONLY_EDITED_SOURCE) &&
	    !runtime_table(function->id.runtime, diff)->signature_follows_source)
		return false;
	if ((parts & ONLY_BY_ADDRESS) &&
	    (function->id.runtime != &native_runtime || !code_of(p, side, f)->address ||
	     !may_use_other_aliases(p, &function->id)))
		return false;
	// Libraries share many names, such as those of their PLT entries.
	bool may_be_namesake = function->id.runtime == &native_runtime &&
	                       !(parts & (PART_PATH | PART_FILE | ONLY_BY_ADDRESS));
	bool is_cold = function->samples >= 0 && function->samples < HOT_SAMPLES;
	return p->pairing->partner[side][f] == NO_ID &&
	       !(is_cold && ((parts & ONLY_HOT) || may_be_namesake)) &&
	       !((parts & ONLY_NAMED) && !strcmp(function->id.name, "(anonymous)"));
}

static uint32_t latest_size(const struct pairer *p, enum side side, uint32_t f)
{
	const struct function *function = profile_function(p->profiles[side], f);
	return profile_compilation(p->profiles[side],
	                           function->first_compilation + function->compilation_count - 1)
	        ->size;
}

static void pair_by(struct pairer *p, unsigned parts, bool only_unique)
{
	bool shifts = parts & (SHIFTED_LIKE_PREVIOUS | SHIFTED_LIKE_NEXT);
	if (shifts)
		estimate_shifts(p, parts & SHIFTED_LIKE_NEXT);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		for (uint32_t f = 0; f < p->profiles[side]->function_count; f++) {
			const struct function_name *id = id_of(p, side, f);
			if (!takes_part(p, side, f, parts))
				continue;
			int64_t shift = shifts && side == SIDE_BASE ? p->shift[f] : 0;
			uint64_t key = id->runtime == &native_runtime
			                       ? native_key(p, side, f, parts)
			                       : key_of(id, parts, shift);
			if (parts & PART_SIZE)
				key = hash_mix(key, latest_size(p, side, f));
			vec_push(&p->items.side[side], (struct keyed_item){key, f});
		}
	}
	if (parts & NO_TYPE_ARGUMENTS)
		pair_equal_keys(&p->items, only_unique, pair_if_one_lacks_arguments, p);
	else
		pair_equal_keys(&p->items, only_unique, pair, p->pairing);
}

void function_pairing_init(struct function_pairing *pairing, struct profile *base,
                           struct profile *new_side)
{
	// The rounds of pairing, the most reliable key first. If several functions have the same
	// key, they are paired in order of heat.
	static const struct {
		unsigned parts;
		bool only_unique;
	} rounds[] = {
		{PART_PATH | PART_SIGNATURE | ONLY_NAMED, true},
		{IN_FILE | ONLY_NAMED, true},
		{AT_POSITION | PART_PATH | SHIFTED_LIKE_PREVIOUS, false},
		{AT_POSITION | SHIFTED_LIKE_PREVIOUS, false},
		{AT_POSITION | SHIFTED_LIKE_NEXT, false},
		{AT_POSITION, false},
		{IN_FILE | PART_COLUMN | ONLY_HOT, true},
		{IN_FILE | NO_ORDINALS | ONLY_NAMED | ONLY_HOT, true},
		{PART_SIGNATURE | NO_RUN_COUNTERS | ONLY_NAMED, true},
		{PART_SIGNATURE | PART_LINE | PART_COLUMN, true},
		{PART_SIGNATURE | PART_COLUMN | NO_ORDINALS | ONLY_HOT, true},
		{IN_FILE | PART_COLUMN | NO_ORDINALS | ONLY_HOT, false},
		{NO_RUN_COUNTERS | ONLY_NAMED | ONLY_HOT, true},
		{PART_FILE | PART_LINE | PART_COLUMN | ONLY_EDITED_SOURCE | ONLY_HOT, true},
		{PART_FILE | PART_SIGNATURE | NO_TYPE_ARGUMENTS | ONLY_HOT, true},
		{ONLY_BY_ADDRESS, true},
		{NO_RUN_COUNTERS | ONLY_NAMED | ONLY_WITH_LISTING | PART_SIZE, true},
		{NO_RUN_COUNTERS | ONLY_NAMED | ONLY_WITH_LISTING, true},
		{NO_TYPE_ARGUMENTS | ONLY_WITH_LISTING | PART_SIZE, true},
		{NO_TYPE_ARGUMENTS | ONLY_WITH_LISTING, true},
	};
	AUTO_FREE int64_t *shift = xcalloc(base->function_count, sizeof(*shift));
	struct pairer p = {pairing, {base, new_side}, shift};
	for (int side = 0; side < SIDE_COUNT; side++) {
		uint32_t count = p.profiles[side]->function_count;
		pairing->partner[side] = xcalloc(count, sizeof(uint32_t));
		memset(pairing->partner[side], 0xff, count * sizeof(uint32_t));
	}
	learn_libraries(&p);
	for (size_t i = 0; i < COUNT_OF(rounds); i++)
		pair_by(&p, rounds[i].parts, rounds[i].only_unique);
	keyed_items_deinit(&p.items);
	id_map_deinit(&p.libraries);
}

void function_pairing_deinit(struct function_pairing *pairing)
{
	free(pairing->partner[SIDE_BASE]);
	free(pairing->partner[SIDE_NEW]);
}
