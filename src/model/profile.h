// src/model holds the data that every other folder shares, and this is its centre: a profile,
// whatever it was read from. A function has one compilation for each time that it was compiled.
// Functions are numbered from 0, hottest first. The compilations of one function have consecutive
// numbers, in the order in which they were loaded.
//
// Every count of samples comes with a weight, from which percentages are computed: see count.h.
//
// Detail is fetched from the profile's source on first use, so that one annotation costs the same
// in a huge profile as in a small one. As with a cursor, a failed fetch gives an empty result and
// is remembered: call profile_check before showing or saving anything. Results live as long as the
// profile. Not thread-safe.
#pragma once

#include "base/containers/map.h"
#include "model/arch.h"
#include "model/benchmark/benchmark.h"
#include "model/builder/sample_log.h"
#include "model/code.h"
#include "model/event_columns.h"
#include "model/inlining.h"
#include "model/names/symbol_name.h"

struct function {
	struct function_name id;
	int64_t samples, weight; // In the function itself, without its callees.
	int64_t total_samples, total_weight; // With callees; unknown without stacks.
	uint32_t first_compilation, compilation_count; // At least one.
};

// An end_reason starts with this if the runtime deoptimised the code, and not if a higher tier
// replaced it.
#define END_DEOPTIMIZED "deoptimised"

struct compilation {
	uint32_t function;
	uint32_t index; // From 1, within the function.
	const char *symbol; // As the runtime wrote it. Never NULL.
	const char *tier;
	// The number that the profile's source gave it. Fetching code is quickest in this order.
	uint32_t origin;
	uint32_t level; // The runtime's number for a variant of the tier, from 1; 0 if unknown.
	enum arch arch;
	uint32_t pid; // 0 for code that processes share, and where unknown.
	uint64_t address; // Where it was first loaded: the address that its bytes assume.
	uint32_t size;
	// Its position in a pasted listing, from 1; or 0. perf lists the hottest first.
	uint32_t listed_at;
	int64_t code_index; // The number that the jitdump gave it.
	int64_t samples, weight, total_samples, total_weight;
	double run_percent; // Share of the whole run, for a listing that has no counts; else NAN.
	// Times are on the samples' clock, and 0 if unknown. A compilation ends when the runtime
	// discards or overwrites it.
	uint64_t load_ns, end_ns, first_sample_ns, last_sample_ns;
	const char *end_reason, *end_place; // From the runtime's log.
};

// Positive if `a` is hotter. Equal weights are settled by share of the run, then by position in a
// listing, then by time in callees.
static inline int compilation_compare_heat(const struct compilation *a, const struct compilation *b)
{
	if (a->weight != b->weight)
		return COMPARE(a->weight, b->weight);
	int by_share = COMPARE(a->run_percent, b->run_percent);
	if (!by_share && a->samples < 0)
		by_share = COMPARE(b->listed_at, a->listed_at);
	return by_share ? by_share : COMPARE(a->total_weight, b->total_weight);
}

// A node of the prefix tree of stacks. Without stacks every frame is a root.
struct frame {
	uint32_t parent; // The caller, always a lower number; or NO_ID.
	uint32_t compilation;
	uint32_t offset; // The sampled offset. In a caller, it is the return address minus one.
	int64_t samples, weight; // The samples whose innermost frame this is.
};

struct frame_table {
	struct frame *items;
	size_t count;
};

struct thread {
	uint32_t pid, tid;
	const char *name;
	int64_t samples;
};

struct sampled_event {
	const char *name; // "cpu-clock", "cycles".
	int precision; // perf's precise_ip, or -1 if unknown. 2 and up has no skid.
	int64_t frequency_hz;
	int64_t samples;
};

// How the profile came about. Keys are dotted and may repeat:
//   command, host, kernel, cpu, sampler, input   facts about the run
//   wall_seconds, cpu_seconds, exit_status
//   counted                                      a function that has execution counts
//   narrowed.time|thread|pid|event|benchmark     the filter that made this profile
//   build_id.FILE                                a native file's, by its base name
//   runtime.NAME                                 a runtime's version
//   added.NAME                                   a variable or flag that we added, with its value
//   user.NAME                                    one of the user's that steers code generation
struct setting {
	const char *key, *value;
};

#define SETTING_BUILD_ID "build_id."

struct profile {
	const char *name; // For messages: the input's path.
	int64_t samples, weight, lost;
	bool has_stacks;
	bool is_listing;
	uint64_t start_ns, end_ns; // Of the samples; 0 if unknown.
	uint32_t function_count, compilation_count;
	VEC(struct sampled_event) events;
	// The events that profile_rank_by_event set aside, and their figures.
	VEC(struct sampled_event) other_events;
	VEC(struct event_column) columns;
	VEC(struct thread) threads;
	VEC(struct setting) settings;
	VEC(const char *) warnings; // One line each; they stay with a saved profile.
	struct benchmarks benchmarks;

	// For sources and builders; see profile_source.h.
	struct profile_source *source;
	struct string_map strings;
	struct function *functions;
	struct compilation *compilations;
	struct code **codes; // By compilation; NULL until fetched.
	struct frame_table frames;
	struct frame_index *frame_index;
	struct benchmark_costs *benchmark_costs;
	struct sample_log sample_log;
	VEC(struct inlining_decision) decisions;
	bool has_frames, has_decisions;
	struct error *failure;
};

// Accepts NULL.
void profile_destroy(struct profile *profile);
void profile_destroy_at(struct profile **profile);
#define AUTO_PROFILE CLEANUP(profile_destroy_at)

// Returns a copy of the first failure to fetch, or NULL.
MUST_CHECK struct error *profile_check(struct profile *profile);

// Ids must be below the profile's counts. These never return NULL.
struct function *profile_function(struct profile *profile, uint32_t id);
struct compilation *profile_compilation(struct profile *profile, uint32_t id);
struct code *profile_code(struct profile *profile, uint32_t compilation);
const struct frame_table *profile_frames(struct profile *profile);
// For a search: quicker than fetching the function, but valid only until the next fetch.
const char *profile_peek_name(struct profile *profile, uint32_t id);
// True if profile_code has fetched it already, so that it may have been changed.
bool profile_holds_code(const struct profile *profile, uint32_t compilation);
// The two halves of profile_code, for code that is not held.
struct code *profile_code_without_hits(struct profile *profile, uint32_t compilation);
void profile_fill_hits(struct profile *profile, uint32_t compilation, struct code *code);
// Frees what profile_code returned, for a pass over many compilations. Changes to it are lost.
void profile_forget_code(struct profile *profile, uint32_t compilation);
// Frees what the source keeps for fetching code of that compilation's module, such as its debug
// information. Fetching more of it then takes longer.
void profile_leave_module(struct profile *profile, uint32_t compilation);

// Fetches profile->decisions, which may then be added to.
void profile_load_decisions(struct profile *profile);

// Replaces the buffer's content with the next compressed block of samples. False past the last.
bool profile_sample_block(struct profile *profile, size_t index, struct buffer *out);
// Visits every sample, roughly in time order. Its frame, thread and event are valid ids.
void profile_each_sample(struct profile *profile, void (*visit)(const struct sample *, void *),
                         void *context);

// The hottest compilation of a function, or the latest of those that tie.
uint32_t profile_hottest_compilation(struct profile *profile, uint32_t id);
// A function's or compilation's own share of the run, or NAN.
double profile_function_percent(struct profile *profile, uint32_t id);
double profile_compilation_percent(struct profile *profile, uint32_t id);
// The first value under that key, or NULL.
const char *profile_setting(const struct profile *profile, const char *key);

// The profile's own copy of a text. NULL gives NULL.
const char *profile_intern(struct profile *profile, const char *text);
// Adding the same setting or warning a second time does nothing.
void profile_add_setting(struct profile *profile, const char *key, const char *value);
PRINTF_LIKE(2, 3) void profile_warn(struct profile *profile, const char *format, ...);
