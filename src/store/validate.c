#include "store/validate.h"

// Far beyond any recording, and low enough that sums and percentages of counts cannot overflow.
#define MAX_SAMPLES ((int64_t)1 << 50)
#define MAX_PERCENT 1e6

enum {
	SMALLEST_ROW = 12, // Bytes of the file that a row takes at least.
	MAX_FRAMES_PER_BYTE = 8,
};

#define REQUIRE(condition, cause) \
	do { \
		if (!(condition)) \
			return error_new(cause); \
	} while (0)

static int64_t known_or_most(int64_t samples)
{
	return samples == UNKNOWN_COUNT ? MAX_SAMPLES : samples;
}

// A listing's counts are whatever was pasted, and need not add up.
static int64_t sample_limit(const struct profile *profile)
{
	return profile->is_listing ? MAX_SAMPLES : known_or_most(profile->samples);
}

static int64_t weight_limit(const struct profile *profile)
{
	return profile->is_listing || profile->weight < 0 ? INT64_MAX : profile->weight;
}

// Adds a count, unless it is unknown. False if that would take the sum over the limit.
static bool add_within(int64_t *sum, int64_t count, int64_t limit)
{
	if (count > limit - *sum)
		return false;
	*sum += MAX_OF(count, 0);
	return true;
}

static bool is_percent(double percent)
{
	return isnan(percent) || (percent >= 0 && percent <= MAX_PERCENT);
}

static bool is_measure(double value)
{
	return isnan(value) || value >= 0;
}

// Code of unknown size has a size of 0.
static bool is_inside(const struct compilation *compilation, uint32_t offset)
{
	return offset < compilation->size || !compilation->size;
}

struct error *validate_summary(const struct summary_row *summary, size_t file_size)
{
	uint64_t rows = (uint64_t)summary->events + summary->threads + summary->settings +
	                summary->warnings + summary->functions + summary->compilations +
	                summary->decisions + summary->sample_blocks + summary->benchmarks +
	                summary->forks + summary->phases + summary->workers;
	REQUIRE(rows <= file_size / SMALLEST_ROW && summary->compilations != NO_ID &&
	                summary->frames / MAX_FRAMES_PER_BYTE <= file_size,
	        "it counts more rows than the file can hold");
	REQUIRE(summary->functions <= summary->compilations &&
	                (summary->functions || !summary->compilations),
	        "its counts of functions and compilations disagree");
	int64_t room = (int64_t)summary->sample_blocks * SAMPLES_PER_BLOCK;
	REQUIRE(summary->samples <= (room ? room : MAX_SAMPLES) && summary->lost <= INT64_MAX / 2,
	        "it counts more samples than the file can hold");
	REQUIRE(summary->start_ns <= summary->end_ns, "it ends before it starts");
	return NULL;
}

struct error *validate_benchmarks(const struct benchmarks *benchmarks)
{
	AUTO_FREE bool *has_fork = xcalloc(benchmarks->list.count, sizeof(bool));
	vec_each(fork, &benchmarks->forks) {
		REQUIRE(fork->benchmark < benchmarks->list.count && fork->threads &&
		                is_measure(fork->ns_per_op) && is_measure(fork->set_up_share) &&
		                !(fork->set_up_share > 1),
		        "a fork is out of range");
		has_fork[fork->benchmark] = true;
	}
	for (size_t id = 0; id < benchmarks->list.count; id++)
		REQUIRE(has_fork[id] && is_measure(benchmarks->list.items[id].ns_per_op),
		        "a benchmark has no fork or a negative time");
	vec_each(phase, &benchmarks->phases)
		REQUIRE(phase->fork < benchmarks->forks.count && phase->start_ns <= phase->end_ns &&
		                is_measure(phase->ns_per_op),
		        "a phase is out of range");
	vec_each(worker, &benchmarks->workers)
		REQUIRE(worker->fork < benchmarks->forks.count, "a worker has no fork");
	return NULL;
}

struct error *validate_threads_and_events(const struct profile *profile)
{
	int64_t in_threads = 0, in_events = 0;
	vec_each(thread, &profile->threads)
		REQUIRE(add_within(&in_threads, thread->samples, sample_limit(profile)),
		        "its threads have more samples than it has");
	// A listing's header can count the samples of functions that were not pasted.
	vec_each(event, &profile->events)
		REQUIRE(add_within(&in_events, event->samples, MAX_SAMPLES),
		        "its events have impossibly many samples");
	return NULL;
}

struct error *validate_function(const struct profile *profile, uint32_t id,
                                const struct function *function, const struct function *previous,
                                int64_t *counted)
{
	uint64_t end = (uint64_t)function->first_compilation + function->compilation_count;
	bool is_last = id + 1 == profile->function_count;
	REQUIRE(function->compilation_count && end <= profile->compilation_count &&
	                (end == profile->compilation_count) == is_last &&
	                (id || !function->first_compilation),
	        "its compilations are out of range");
	REQUIRE(!previous || function->first_compilation ==
	                             previous->first_compilation + previous->compilation_count,
	        "its compilations do not follow those of the function before");
	REQUIRE(!previous || function->weight <= previous->weight,
	        "it is hotter than the function before");
	REQUIRE(add_within(counted, function->samples, sample_limit(profile)) &&
	                function->total_samples <= sample_limit(profile),
	        "more samples than the profile has");
	REQUIRE(MAX_OF(function->weight, function->total_weight) <= weight_limit(profile),
	        "more weight than the profile has");
	return NULL;
}

struct error *validate_compilations(const struct profile *profile, uint32_t id,
                                    const struct function *function,
                                    const struct compilation *first)
{
	int64_t known = 0, samples = 0, weight = 0;
	for (uint32_t i = 0; i < function->compilation_count; i++) {
		const struct compilation *compilation = &first[i];
		REQUIRE(compilation->function == id && compilation->index == i + 1,
		        "one of its compilations is misnumbered");
		REQUIRE(!i || compilation->load_ns >= compilation[-1].load_ns,
		        "its compilations are not in load order");
		REQUIRE(add_within(&known, compilation->samples, sample_limit(profile)) &&
		                compilation->total_samples <= sample_limit(profile),
		        "one of its compilations has more samples than the profile");
		REQUIRE(is_percent(compilation->run_percent),
		        "one of its compilations has an impossible share");
		REQUIRE(compilation->first_sample_ns <= compilation->last_sample_ns &&
		                (!compilation->last_sample_ns ||
		                 (compilation->first_sample_ns >= profile->start_ns &&
		                  compilation->last_sample_ns <= profile->end_ns)),
		        "one of its compilations was sampled outside the run");
		samples = count_add(samples, compilation->samples);
		weight = count_add(weight, compilation->weight);
		REQUIRE(compilation->total_weight <= weight_limit(profile),
		        "one of its compilations has more weight than the profile");
	}
	REQUIRE(samples == function->samples, "its compilations' samples do not add up to its own");
	REQUIRE(weight == function->weight, "its compilations' weights do not add up to its own");
	return NULL;
}

static struct error *validate_hits(const struct profile *profile,
                                   const struct compilation *compilation, const struct code *code)
{
	int64_t self = 0, beneath = 0, weight = 0;
	for (size_t i = 0; i < code->hit_count; i++) {
		const struct hit *hit = &code->hits[i];
		REQUIRE(is_inside(compilation, hit->offset) && (!i || hit->offset > hit[-1].offset),
		        "a hit is out of range or out of order");
		REQUIRE(add_within(&self, hit->samples, known_or_most(compilation->samples)),
		        "more hits than its compilation has samples");
		REQUIRE(add_within(&weight, hit->weight,
		                   compilation->weight < 0 ? INT64_MAX : compilation->weight),
		        "its hits have more weight than its compilation");
	}
	for (size_t i = 0; i < code->callee_count; i++) {
		const struct callee_hit *hit = &code->callees[i];
		REQUIRE(is_inside(compilation, hit->offset) &&
		                hit->callee < profile->compilation_count &&
		                (!i || hit->offset >= hit[-1].offset),
		        "a call is out of range or out of order");
		REQUIRE(hit->samples <= sample_limit(profile) &&
		                add_within(&beneath, hit->samples, MAX_SAMPLES),
		        "a call has more samples than the profile");
		REQUIRE(hit->weight <= weight_limit(profile),
		        "a call has more weight than the profile");
	}
	return NULL;
}

static struct error *validate_listing(const struct code *code)
{
	int64_t samples = 0;
	for (size_t i = 0; i < code->row_count; i++) {
		const struct listing_row *row = &code->rows[i];
		REQUIRE(row->jump_row == NO_ID || row->jump_row < code->row_count,
		        "a jump leads to a missing row");
		REQUIRE(add_within(&samples, row->samples, MAX_SAMPLES) && is_percent(row->percent),
		        "a listing row has an impossible share");
	}
	return NULL;
}

static int compare_offset_to_block(const void *offset, const void *block)
{
	return COMPARE(*(const uint32_t *)offset, ((const struct block_count *)block)->offset);
}

static bool is_block(const struct execution_counts *counts, uint32_t offset)
{
	return counts->block_count && bsearch(&offset, counts->blocks, counts->block_count,
	                                      sizeof(*counts->blocks), compare_offset_to_block);
}

static struct error *validate_counts(const struct compilation *compilation,
                                     const struct execution_counts *counts)
{
	for (size_t i = 0; i < counts->block_count; i++) {
		const struct block_count *block = &counts->blocks[i];
		REQUIRE(is_inside(compilation, block->offset) && is_measure(block->error) &&
		                (!i || block->offset > block[-1].offset),
		        "a counted block is out of range or out of order");
	}
	for (size_t i = 0; i < counts->edge_count; i++) {
		const struct edge_count *edge = &counts->edges[i];
		REQUIRE(is_block(counts, edge->from) && is_measure(edge->error) &&
		                (edge->to == NO_ID || is_block(counts, edge->to)),
		        "a counted edge is out of range");
	}
	for (size_t i = 0; i < counts->open_count; i++)
		REQUIRE(is_block(counts, counts->open[i].block), "an open frame is in no block");
	REQUIRE(is_measure(counts->entries_error), "its entries have an impossible error");
	REQUIRE(is_measure(counts->ns_per_execution) &&
	                (counts->timed_block == NO_ID ||
	                 is_inside(compilation, counts->timed_block)),
	        "its timed block is out of range");
	return NULL;
}

static struct error *validate_facts(const struct code *code)
{
	for (size_t i = 0; i < code->reference_count; i++) {
		const struct reference *reference = &code->references[i];
		REQUIRE(reference->kind < REFERENCE_KIND_COUNT &&
		                (!i || reference->offset >= reference[-1].offset),
		        "a reference is of an unknown kind or out of order");
	}
	for (size_t i = 0; i < code->role_count; i++)
		REQUIRE(code->roles[i].role < INSTRUCTION_ROLE_COUNT,
		        "an instruction has an unknown role");
	return NULL;
}

struct error *validate_code(const struct profile *profile, const struct compilation *compilation,
                            const struct code *code)
{
	REQUIRE(!code->bytes || (compilation->size && code->source != BYTES_NONE),
	        "it has bytes from nowhere");
	REQUIRE(code->patched_bytes <= compilation->size, "more bytes are patched than it has");
	for (size_t i = 0; i < code->target_count; i++) {
		const struct call_target *target = &code->targets[i];
		REQUIRE(is_inside(compilation, target->offset) &&
		                (!i || target->offset >= target[-1].offset),
		        "a call target is out of range or out of order");
	}
	size_t places = code->row_count ?: compilation->size;
	for (size_t i = 0; i < code->case_count; i++) {
		const struct switch_case *entry = &code->cases[i];
		REQUIRE(entry->jump < places && entry->destination < places &&
		                (!i || entry->jump >= entry[-1].jump),
		        "a switch's case is out of range or out of order");
	}
	// A position only bounds a range, so it may lie at or past the end.
	for (size_t i = 1; i < code->position_count; i++)
		REQUIRE(code->positions[i].offset >= code->positions[i - 1].offset,
		        "its source positions are out of order");
	TRY(validate_facts(code));
	TRY(validate_listing(code));
	TRY(validate_hits(profile, compilation, code));
	return code->counts ? validate_counts(compilation, code->counts) : NULL;
}

struct error *validate_frames(struct profile *profile)
{
	int64_t samples = 0, weight = 0;
	for (size_t id = 0; id < profile->frames.count; id++) {
		const struct frame *frame = &profile->frames.items[id];
		REQUIRE(frame->parent == NO_ID || frame->parent < id,
		        "a frame comes before its caller");
		REQUIRE(frame->compilation < profile->compilation_count &&
		                is_inside(profile_compilation(profile, frame->compilation),
		                          frame->offset),
		        "a frame lies outside the code");
		REQUIRE(add_within(&samples, frame->samples, sample_limit(profile)),
		        "the frames have more samples than the profile");
		REQUIRE(add_within(&weight, frame->weight, weight_limit(profile)),
		        "the frames have more weight than the profile");
	}
	return NULL;
}

struct error *validate_decision(struct profile *profile, const struct inlining_decision *decision)
{
	if (decision->compilation == NO_ID)
		return NULL;
	REQUIRE(decision->compilation < profile->compilation_count &&
	                (decision->offset == NO_ID ||
	                 is_inside(profile_compilation(profile, decision->compilation),
	                           decision->offset)),
	        "it lies outside the code");
	return NULL;
}
