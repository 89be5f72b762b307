// Copies parts of existing profiles into a new one, which fetches its code from them on demand.
// For narrowing and merging.
#pragma once

#include "model/builder/profile_builder.h"

struct code_owner {
	struct profile *profile;
	uint32_t compilation;
};

struct profile_copy {
	struct profile_builder builder;
	VEC(struct code_owner) owners; // By the builder's number for a compilation.
	bool drops_stacks;
	const char *counts_caveat; // A constant to add to every execution count, or NULL.

	// The profile being copied from, and the builder's numbers for its rows: NO_ID until
	// copied.
	struct profile *input;
	uint32_t *compilations, *frames, *threads, *events;
	VEC(uint32_t) path;
};

void profile_copy_init(struct profile_copy *copy, const char *name);
// Safe after profile_copy_finish too.
void profile_copy_deinit(struct profile_copy *copy);

// Makes `input`, which is borrowed, the profile that the functions below copy from.
void profile_copy_from(struct profile_copy *copy, struct profile *input);
// Copies a compilation without its samples, and returns its number in the builder.
uint32_t profile_copy_compilation(struct profile_copy *copy, uint32_t id);
// Copies a compilation's totals, for an input such as a listing that has no individual samples.
void profile_copy_figures(struct profile_copy *copy, uint32_t id);
// Copies all of the function's compilations, so that they keep their numbers.
void profile_copy_function(struct profile_copy *copy, uint32_t id);
// A function without samples is in the profile for another reason, so a part of it keeps these.
void profile_copy_unsampled_functions(struct profile_copy *copy);
// These two find or add, and return the builder's number.
uint32_t profile_copy_frame(struct profile_copy *copy, uint32_t leaf);
uint32_t profile_copy_thread(struct profile_copy *copy, uint32_t id);
// Finds or adds by name. Returns the new event.
struct sampled_event *profile_copy_event(struct profile_copy *copy, uint32_t id);
// Copies whatever the sample refers to as well.
void profile_copy_sample(struct profile_copy *copy, const struct sample *sample);
void profile_copy_decision(struct profile_copy *copy, struct inlining_decision decision);
// The run's timings are optional, since they may not describe the copy.
void profile_copy_settings(struct profile_copy *copy, bool keeps_timings);
// Copies settings, warnings and inlining decisions.
void profile_copy_notes(struct profile_copy *copy, bool keeps_timings);

// The result takes the inputs over.
struct profile *profile_copy_finish(struct profile_copy *copy, struct profile **inputs,
                                    size_t count);
