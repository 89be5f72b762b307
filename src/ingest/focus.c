#include "ingest/focus.h"

#include "ingest/address/kernel_code.h"
#include "ingest/address/locate.h"
#include "ingest/bodies.h"
#include "symbols/native_file.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
	// A function is ruled out when it trails the leader by this many standard errors. That is
	// wrong about once in a billion times.
	SURE_ERRORS = 6,
	MAX_CANDIDATES = 64,
	// A callee may be replaced by the code that took over its frame, one further down.
	FRAMES_BENEATH = 2,
	GRANULE_BYTES = 64,
	GRANULES = 1 << 18,
};

struct focus {
	// A bit for each granule of addresses that may hold a function in focus, in any process.
	// Addresses far apart share bits, which only lets a few more stacks through.
	uint64_t granules[GRANULES / 64];
	bool has_load[]; // By body. The recording is whole, so its loads are the first bodies.
};

static bool may_hold(const struct focus *focus, uint64_t address)
{
	uint64_t granule = address / GRANULE_BYTES % GRANULES;
	return focus->granules[granule / 64] >> granule % 64 & 1;
}

// Includes the end, where the last call returns to.
static void add_range(struct focus *focus, uint64_t start, uint64_t size)
{
	uint64_t count = MIN_OF((start % GRANULE_BYTES + size) / GRANULE_BYTES + 1, GRANULES);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t granule = (start / GRANULE_BYTES + i) % GRANULES;
		focus->granules[granule / 64] |= 1ULL << granule % 64;
	}
}

// By function.
typedef VEC(double) weight_list;

// False if the sample would cause a warning, whose count needs all of them.
static bool estimate(struct ingest *ingest, const struct picked_sample *sample, double least,
                     weight_list *weights)
{
	uint64_t time_ns = sample->time_ns ?: END_OF_TIME - 1;
	struct location found = {0};
	if (sample->in_kernel)
		found.body = kernel_body(ingest, sample->ip, &found.offset);
	else
		found = locate(ingest,
		               (struct spot){spaces_at(&ingest->spaces, sample->pid, time_ns),
		                             sample->ip, time_ns});
	const struct body *body = body_at(ingest, found.body);
	if (body->kind == BODY_UNKNOWN)
		return body->file == NO_ID || !ingest->files.items[body->file].problem;
	// Code that a process mapped a second time lies where no record says.
	if (found.is_ambiguous || (body->kind == BODY_JIT && found.body >= ingest->loads.count))
		return false;
	uint32_t compilation = body_compilation(ingest, found.body);
	uint32_t function = ingest->builder.compilations.items[compilation].function;
	while (weights->count <= function)
		vec_push(weights, 0);
	weights->items[function] += MAX_OF(sample->weight, least);
	return true;
}

// The kernel's samples come last, since its symbols are still being read.
static bool estimate_all(struct ingest *ingest, const struct subsample *subsample,
                         weight_list *weights)
{
	for (int in_kernel = 0; in_kernel <= 1; in_kernel++)
		vec_each(sample, &subsample->samples)
			if (sample->in_kernel == in_kernel &&
			    !estimate(ingest, sample, subsample->threshold, weights))
				return false;
	return true;
}

// The estimate that a function needs if it is to be the hottest. The standard error of the
// difference between two estimates is at most sqrt(2 * threshold * the greater).
static double least_candidate_weight(const weight_list *weights, double threshold)
{
	double most = 0;
	vec_each(weight, weights)
		most = MAX_OF(most, *weight);
	return most - SURE_ERRORS * sqrt(2 * threshold * most);
}

static void add_native(struct ingest *ingest, struct focus *focus, const struct body *body)
{
	const struct mapped_file *file = &ingest->files.items[body->file];
	vec_each(mapping, &ingest->mappings) {
		uint64_t first;
		if (!strcmp(ingest->files.items[mapping->file].path, file->path) &&
		    native_file_code_mapping_address(file->native, mapping->file_offset,
		                                     mapping->size, &first) &&
		    body->address + body->size > first && body->address < first + mapping->size)
			add_range(focus, mapping->address + (body->address - first), body->size);
	}
}

// A word that every symbol of the body's function has: the last of its name. May be empty.
static char *search_word(const struct body *body)
{
	const char *name = body->name->function.name, *end = name + strlen(name);
	while (end > name && !isalnum((unsigned char)end[-1]))
		end--;
	const char *start = end;
	while (start > name && isalnum((unsigned char)start[-1]))
		start--;
	char *word = xstrndup(start, (size_t)(end - start));
	if (!strstr(body->symbol, word))
		*word = '\0';
	return word;
}

static void add_loads_of(struct ingest *ingest, struct focus *focus, const struct body *body,
                         uint32_t function)
{
	AUTO_FREE char *word = search_word(body);
	for (uint32_t id = 0; id < ingest->loads.count; id++)
		if (strstr(body_at(ingest, id)->symbol, word) &&
		    profile_builder_find_function(&ingest->builder,
		                                  &body_name(ingest, id)->function) == function)
			focus->has_load[id] = true;
}

static void add_places_of_loads(const struct ingest *ingest, struct focus *focus)
{
	static const enum layer layers[] = {LAYER_DUMP, LAYER_UNTIMED};
	vec_each(space, &ingest->spaces.all)
		for (size_t i = 0; space->layers && i < COUNT_OF(layers); i++)
			vec_each(range, &space->layers[layers[i]].ranges)
				if (range->value != NO_ID && focus->has_load[range->value])
					add_range(focus, range->start, range->end - range->start);
}

void focus_on_hottest(struct ingest *ingest, const struct subsample *subsample)
{
	AUTO_VEC weight_list weights = {0};
	if (!estimate_all(ingest, subsample, &weights))
		return;
	double least = least_candidate_weight(&weights, subsample->threshold);
	size_t candidates = 0;
	vec_each(weight, &weights)
		candidates += *weight >= least;
	if (least <= 0 || candidates > MAX_CANDIDATES)
		return;

	struct focus *focus = ingest->focus = xcalloc(1, sizeof(*focus) + ingest->loads.count);
	vec_each(compilation, &ingest->builder.compilations) {
		const struct body *body = body_at(ingest, compilation->origin);
		if (weights.items[compilation->function] < least)
			continue;
		if (body->kind == BODY_KERNEL)
			add_range(focus, body->address, body->size);
		else if (body->kind == BODY_NATIVE)
			add_native(ingest, focus, body);
		else if (!focus->has_load[compilation->origin])
			add_loads_of(ingest, focus, body, compilation->function);
	}
	add_places_of_loads(ingest, focus);
}

bool focus_trim(const struct focus *focus, struct sample_event *sample)
{
	uint32_t inner = 0, end = sample->caller_count;
	while (end && !may_hold(focus, sample->callers[end - 1]))
		end--;
	sample->caller_count = end;
	if (may_hold(focus, sample->ip))
		return true;
	if (!end)
		return false;
	while (!may_hold(focus, sample->callers[inner]))
		inner++;
	if (inner < FRAMES_BENEATH + sample->kernel_callers + sample->in_kernel)
		return true;
	*sample = (struct sample_event){.time_ns = sample->time_ns,
	                                .period = sample->period,
	                                .callers = sample->callers + inner - FRAMES_BENEATH,
	                                .caller_count = end - (inner - FRAMES_BENEATH)};
	return true;
}

bool focus_has_load(const struct focus *focus, uint32_t body)
{
	return focus->has_load[body];
}

void focus_destroy(struct focus *focus)
{
	free(focus);
}
