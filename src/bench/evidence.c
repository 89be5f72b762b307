#include "bench/evidence.h"

#include "model/names/tier.h"

static void add_sample(const struct sample *sample, void *context)
{
	struct evidence *evidence = context;
	vec_push(&evidence->samples,
	         (struct keyed){sample->time_ns, sample->frame, sample->thread});
}

void evidence_init(struct evidence *evidence, struct profile *profile)
{
	const struct frame_table *frames = profile_frames(profile);
	*evidence = (struct evidence){
		.profile = profile,
		.codes = xcalloc(profile->function_count, sizeof(uint8_t)),
		.functions = xcalloc(frames->count, sizeof(uint32_t)),
		.in_benchmark = xcalloc(frames->count, sizeof(bool)),
		.in_set_up = xcalloc(frames->count, sizeof(bool)),
		.has_source = xcalloc(profile->function_count, sizeof(bool)),
	};
	for (size_t id = 0; id < frames->count; id++)
		evidence->functions[id] =
			profile_compilation(profile, frames->items[id].compilation)->function;
	for (uint32_t id = 0; id < profile->function_count; id++)
		evidence->has_source[id] = function_has_source(&profile_function(profile, id)->id);
	vec_reserve(&evidence->samples, (size_t)MAX_OF(profile->samples, 1));
	profile_each_sample(profile, add_sample, evidence);
	sort_keyed(evidence->samples.items, evidence->samples.count);
}

void evidence_turn_to(struct evidence *evidence, const struct harness_benchmark *benchmark)
{
	struct profile *profile = evidence->profile;
	for (uint32_t id = 0; id < profile->function_count; id++)
		evidence->codes[id] = (uint8_t)benchmark->reader->code_of(
			benchmark, profile_function(profile, id)->id.name);
	const struct frame_table *frames = profile_frames(profile);
	for (size_t id = 0; id < frames->count; id++) {
		uint32_t caller = frames->items[id].parent;
		evidence->in_benchmark[id] =
			evidence->codes[evidence->functions[id]] != CODE_UNRELATED ||
			(caller != NO_ID && evidence->in_benchmark[caller]);
	}
}

static bool is_stub(const struct evidence *evidence, uint32_t frame)
{
	return evidence->codes[evidence->functions[frame]] == CODE_OF_STUB;
}

static const char *name_of(const struct evidence *evidence, uint32_t frame)
{
	return profile_function(evidence->profile, evidence->functions[frame])->id.name;
}

// The function that the frame's own one calls there, as the source has it: an inlined one, or else
// `callee`. NULL if there is none, or it is unknown what was inlined.
static const char *called_as_written(const struct evidence *evidence, const struct frame *frame,
                                     const char *callee)
{
	const char *tier = profile_compilation(evidence->profile, frame->compilation)->tier;
	if (tier_kind(tier) == TIER_INTERPRETER)
		return callee;
	const struct code *code = profile_code(evidence->profile, frame->compilation);
	size_t begun =
		COUNT_LEADING(i, code->position_count, code->positions[i].offset <= frame->offset);
	if (!begun || !code->positions[begun - 1].frame_count)
		return NULL;
	const struct source_position *position = &code->positions[begun - 1];
	return position->frame_count > 1 ? position->frames[position->frame_count - 2].function
	                                 : callee;
}

// Whether the frame is the stub's, and is calling set-up code. `callee` is its callee's, or NO_ID.
static bool calls_set_up(const struct evidence *evidence, const struct harness_reader *reader,
                         uint32_t frame, uint32_t callee)
{
	if (!is_stub(evidence, frame))
		return false;
	bool has_source = callee != NO_ID && evidence->has_source[evidence->functions[callee]];
	const char *called =
		called_as_written(evidence, &profile_frames(evidence->profile)->items[frame],
	                          has_source ? name_of(evidence, callee) : NULL);
	return called && reader->is_set_up(name_of(evidence, frame), called);
}

// The function that calls a stub does not time the rest of its work: the set-up of an iteration,
// and the operations that keep threads busy until all are ready.
static void find_work_around_stubs(struct evidence *evidence)
{
	const struct frame_table *frames = profile_frames(evidence->profile);
	AUTO_FREE bool *calls_stub = xcalloc(evidence->profile->function_count, sizeof(bool));
	for (size_t id = 0; id < frames->count; id++)
		if (is_stub(evidence, (uint32_t)id) && frames->items[id].parent != NO_ID)
			calls_stub[evidence->functions[frames->items[id].parent]] = true;
	AUTO_FREE bool *is_around = xcalloc(frames->count, sizeof(bool));
	for (uint32_t id = 0; id < frames->count; id++) {
		uint32_t caller = frames->items[id].parent, function = evidence->functions[id];
		is_around[id] = !is_stub(evidence, id) &&
		                ((calls_stub[function] && evidence->has_source[function]) ||
		                 (caller != NO_ID && is_around[caller]));
		evidence->in_set_up[id] |= is_around[id];
	}
}

void evidence_find_set_up(struct evidence *evidence, const struct harness_reader *reader)
{
	if (!reader->is_set_up)
		return;
	const struct frame_table *frames = profile_frames(evidence->profile);
	for (uint32_t id = 0; id < frames->count; id++) {
		uint32_t caller = frames->items[id].parent;
		evidence->in_set_up[id] =
			calls_set_up(evidence, reader, id, NO_ID) ||
			(caller != NO_ID && (evidence->in_set_up[caller] ||
		                             calls_set_up(evidence, reader, caller, id)));
	}
	find_work_around_stubs(evidence);
}

void evidence_deinit(struct evidence *evidence)
{
	vec_deinit(&evidence->samples);
	free(evidence->codes);
	free(evidence->functions);
	free(evidence->in_benchmark);
	free(evidence->has_source);
	free(evidence->in_set_up);
}

struct sample_range evidence_between(const struct evidence *evidence, uint64_t from_ns,
                                     uint64_t to_ns)
{
	const struct keyed *samples = evidence->samples.items;
	size_t first = COUNT_LEADING(i, evidence->samples.count, samples[i].key < from_ns);
	size_t end = COUNT_LEADING(i, evidence->samples.count, samples[i].key < to_ns);
	return (struct sample_range){samples + first, samples + MAX_OF(first, end)};
}
