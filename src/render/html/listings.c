#include "render/html/listings.h"

#include "model/decision_index.h"
#include "render/html/code.h"
#include "render/html/document.h"
#include "view/annotation/destination.h"

enum {
	MAX_CODE_BYTES = 4 << 20,
	MAX_CODE_BYTES_IN_DIFF = 768 << 10, // For each side.
	MAX_INSTRUCTIONS = 150000, // Bounds the time that a page takes to make.
	// This many of the hottest compilations are included whatever their size. Only a requested
	// compilation comes before them.
	SURE_OF_ROOM = 50,
	SURE_OF_ROOM_IN_DIFF = 10,
	SMALL_CODE_BYTES = 500,
	MAX_SIBLINGS = 32, // Compilations of one function, so that it cannot fill the page.
	NATIVE_DISCOUNT = 8, // A sample in JIT code earns as much room as this many in native code.
};
// A runtime's own code is large, and of little interest below these shares.
static const double MIN_NATIVE_PERCENT = 0.1, MIN_NATIVE_TOTAL_PERCENT = 0.8;

struct packer {
	struct buffer *out;
	struct json *index;
	const struct html_profile *part;
	const struct html_options *options;
	struct profile *profile;
	bool *named; // By function.
	bool *written; // By compilation.
	struct destinations destinations;
	struct decision_index decisions;
	VEC(uint32_t) callees; // Compilations, in the order that calls to them were met.
	struct html_blocks blocks;
	size_t start, instructions;
};

static void mention(struct packer *packer, uint32_t compilation)
{
	packer->named[profile_compilation(packer->profile, compilation)->function] = true;
}

static uint32_t *find_callees(struct packer *packer, const struct annotation *annotation)
{
	uint32_t *callee_of = xcalloc(annotation->disassembly.count, sizeof(*callee_of));
	for (uint32_t i = 0; i < annotation->disassembly.count; i++) {
		callee_of[i] = annotation->lines[i].target
		                       ? destinations_find(&packer->destinations, annotation, i)
		                       : NO_ID;
		if (callee_of[i] != NO_ID)
			vec_push(&packer->callees, callee_of[i]);
		for (uint32_t j = 0; j < annotation->lines[i].callee_count; j++)
			vec_push(&packer->callees, annotation->lines[i].callees[j].compilation);
	}
	return callee_of;
}

static bool is_full(const struct packer *packer)
{
	size_t room = packer->part->is_one_of_two ? MAX_CODE_BYTES_IN_DIFF : MAX_CODE_BYTES;
	return packer->out->size - packer->start >= room ||
	       packer->instructions >= MAX_INSTRUCTIONS;
}

// Code that cannot be decoded here must not cost the user the rest of the page.
static void write_failure(struct json *json, uint32_t compilation, struct error *err)
{
	json_begin_object(json, NULL);
	json_int(json, "id", compilation);
	json_string(json, "failure", error_message(err));
	json_end_object(json);
	error_destroy(err);
}

static void add_compilation(struct packer *packer, uint32_t compilation)
{
	if (packer->written[compilation] || is_full(packer))
		return;
	packer->written[compilation] = true;
	struct json *json = html_blocks_next(&packer->blocks);
	AUTO_FREE char *key = xasprintf("%u", compilation);
	json_int(packer->index, key, packer->blocks.current);
	CLEANUP(annotation_deinit) struct annotation annotation = {0};
	// Choosing a few to name beside each of many compilations would take quadratic time, and
	// the page lists them all anyway.
	const struct function *function = profile_function(
		packer->profile, profile_compilation(packer->profile, compilation)->function);
	struct annotation_options options = {.is_one_of_all =
	                                             function->compilation_count > MAX_SIBLINGS,
	                                     .syntax = packer->options->syntax,
	                                     .no_source = packer->options->no_source,
	                                     .decisions = &packer->decisions,
	                                     .focus = packer->options->focus};
	struct error *err = annotation_init(&annotation, packer->profile, compilation, &options);
	if (err) {
		write_failure(json, compilation, err);
		return;
	}
	AUTO_FREE uint32_t *callee_of = find_callees(packer, &annotation);
	html_write_code(json, &annotation, callee_of, &packer->part->stacks->written,
	                !options.no_source);
	packer->instructions += MAX_OF(annotation.disassembly.count, 1);
}

struct candidate {
	uint32_t id;
	double weight;
	int64_t total_weight;
};

typedef VEC(struct candidate) candidate_list;

// Time in callees only breaks ties, since every caller up the stack has it.
static int hottest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(b->total_weight, a->total_weight) ?: COMPARE(a->id, b->id);
}

static bool is_native(const struct function *function)
{
	return function->id.runtime == &native_runtime || function->id.runtime == &kernel_runtime;
}

// A function's row links to its hottest compilation, so that one is ranked by all of the function's
// samples.
static struct candidate candidate_of(struct profile *profile, uint32_t compilation,
                                     uint32_t hottest)
{
	const struct compilation *row = profile_compilation(profile, compilation);
	const struct function *function = profile_function(profile, row->function);
	double weight = (double)(compilation == hottest ? function->weight : row->weight);
	// A share of another event earns as much room as that share of the ranking one.
	struct event_shares events = compilation_event_shares(profile, compilation);
	weight = fmax(weight, event_shares_peak(&events) / 100 * (double)profile->weight);
	return (struct candidate){compilation,
	                          is_native(function) ? weight / NATIVE_DISCOUNT : weight,
	                          row->total_weight};
}

static void add_function(struct packer *packer, uint32_t id, size_t max_compilations)
{
	const struct function *function = profile_function(packer->profile, id);
	add_compilation(packer, profile_hottest_compilation(packer->profile, id));
	AUTO_VEC candidate_list siblings = {0};
	for (uint32_t i = 0; i < function->compilation_count; i++)
		vec_push(&siblings,
		         candidate_of(packer->profile, function->first_compilation + i, NO_ID));
	vec_sort(&siblings, hottest_first);
	for (size_t i = 0; i < MIN_OF(siblings.count, max_compilations); i++)
		add_compilation(packer, siblings.items[i].id);
}

static bool is_worth_room(struct profile *profile, uint32_t id)
{
	const struct function *function = profile_function(profile, id);
	struct event_shares events = function_event_shares(profile, id);
	if (profile->samples <= 0 || profile->is_listing ||
	    event_shares_peak(&events) >= MIN_NATIVE_PERCENT)
		return true;
	if (!is_native(function))
		return function->weight > 0 || function->total_weight > 0;
	double least = (double)profile->weight / 100;
	return (double)function->weight >= MIN_NATIVE_PERCENT * least ||
	       (double)function->total_weight >= MIN_NATIVE_TOTAL_PERCENT * least;
}

// The compilations of the functions that are worth room, hottest first.
static candidate_list rank_compilations(struct profile *profile)
{
	candidate_list ranked = {0};
	for (uint32_t id = 0; id < profile->function_count; id++) {
		const struct function *function = profile_function(profile, id);
		if (!is_worth_room(profile, id))
			continue;
		uint32_t hottest = profile_hottest_compilation(profile, id);
		for (uint32_t i = 0; i < function->compilation_count; i++)
			vec_push(&ranked,
			         candidate_of(profile, function->first_compilation + i, hottest));
	}
	vec_sort(&ranked, hottest_first);
	return ranked;
}

// Ranks by samples per byte, so that large code needs more samples to be included.
static void rank_by_density(struct profile *profile, candidate_list *ranked)
{
	vec_each(candidate, ranked) {
		uint64_t size = profile_compilation(profile, candidate->id)->size;
		candidate->weight /= (double)MAX_OF(size, SMALL_CODE_BYTES);
	}
	vec_sort(ranked, hottest_first);
}

static void add_by_heat(struct packer *packer)
{
	const struct html_profile *part = packer->part;
	AUTO_VEC candidate_list ranked = rank_compilations(packer->profile);
	if (part->wanted_count)
		add_compilation(packer, part->wanted[0]);
	size_t sure = part->is_one_of_two ? SURE_OF_ROOM_IN_DIFF : SURE_OF_ROOM;
	for (size_t i = 0; i < MIN_OF(ranked.count, sure); i++)
		add_compilation(packer, ranked.items[i].id);
	for (size_t i = 0; i < part->wanted_count; i++)
		add_compilation(packer, part->wanted[i]);
	rank_by_density(packer->profile, &ranked);
	vec_each(candidate, &ranked)
		add_compilation(packer, candidate->id);
}

static void add_wanted_functions(struct packer *packer)
{
	const struct html_profile *part = packer->part;
	for (size_t i = 0; i < part->wanted_count; i++)
		add_compilation(packer, part->wanted[i]);
	for (size_t i = 0; i < part->wanted_count && !is_full(packer); i++)
		add_function(packer,
		             profile_compilation(packer->profile, part->wanted[i])->function,
		             SIZE_MAX);
}

// Adds the callees of the code written so far, and their own callees where time was spent.
static void add_callees(struct packer *packer)
{
	AUTO_FREE bool *was_added = xcalloc(packer->profile->function_count, sizeof(bool));
	size_t direct = packer->part->only_wanted ? packer->callees.count : 0;
	for (size_t i = 0; i < packer->callees.count; i++) {
		uint32_t callee = packer->callees.items[i];
		uint32_t function = profile_compilation(packer->profile, callee)->function;
		mention(packer, callee);
		if (packer->written[callee] || is_full(packer) ||
		    (i >= direct && !is_worth_room(packer->profile, function)))
			continue;
		add_compilation(packer, callee);
		if (!was_added[function])
			add_function(packer, function, MAX_SIBLINGS);
		was_added[function] = true;
	}
}

void html_write_listings(struct buffer *out, struct json *json, const struct html_profile *part,
                         const struct html_options *options, bool *named)
{
	AUTO_FREE bool *written = xcalloc(part->profile->compilation_count, sizeof(bool));
	struct packer packer = {out,           json,  part,    options,
	                        part->profile, named, written, .start = out->size};
	packer.blocks = (struct html_blocks){out, part->side ? "code-1" : "code-0"};
	json_begin_object(json, "code");
	for (size_t i = 0; i < part->wanted_count; i++)
		mention(&packer, part->wanted[i]);
	if (part->only_wanted)
		add_wanted_functions(&packer);
	else
		add_by_heat(&packer);
	add_callees(&packer);
	json_end_object(json);
	html_blocks_finish(&packer.blocks);
	vec_deinit(&packer.callees);
	decision_index_deinit(&packer.decisions);
	destinations_deinit(&packer.destinations);
}
