// This folder is how readers make a profile. The builder assembles one from functions, compilations
// and samples given in any order. The numbers that it hands out for functions and compilations hold
// until profile_builder_finish, which sorts.
#pragma once

#include "model/builder/sample_tree.h"
#include "model/profile_source.h"

struct profile_builder {
	// The caller fills in its flags, lost samples, events, threads, settings and warnings.
	struct profile *profile;
	VEC(struct function) functions;
	VEC(struct compilation) compilations;
	struct sample_tree tree;
	struct string_map function_by_identity;
	struct id_map thread_by_id;
	struct buffer scratch;
	bool borrows_symbols; // Set it if the compilations' symbols last as long as the profile.
};

void profile_builder_init(struct profile_builder *builder, const char *name);
// Safe after profile_builder_finish too.
void profile_builder_deinit(struct profile_builder *builder);

// Finds or adds. Texts are copied, here and below.
uint32_t profile_builder_function(struct profile_builder *builder, const struct function_name *id);
// NO_ID if it was not added.
uint32_t profile_builder_find_function(struct profile_builder *builder,
                                       const struct function_name *id);
// A compilation in which everything optional is unknown, to fill in and add.
struct compilation compilation_unknown(uint32_t function, const char *symbol);
// Adds a compilation. Any `samples` that it has, as from a listing, are kept with a weight of 1
// each. Compilations end up sorted by load_ns, then code_index, then origin, then order of arrival.
uint32_t profile_builder_compilation(struct profile_builder *builder,
                                     const struct compilation *compilation);
// Finds or adds.
uint32_t profile_builder_frame(struct profile_builder *builder, uint32_t parent,
                               uint32_t compilation, uint32_t offset);
uint32_t profile_builder_thread(struct profile_builder *builder, uint32_t pid, uint32_t tid);
// Its event must be in profile->events.
void profile_builder_sample(struct profile_builder *builder, const struct sample *sample);
// Adds the sample to a compilation's totals only, for a caller that fills `tree` itself.
void profile_builder_count(struct profile_builder *builder, uint32_t id,
                           const struct sample *sample);

// Prefetches the memory that profile_builder_count will update.
static inline void profile_builder_prefetch(const struct profile_builder *builder, uint32_t id)
{
	__builtin_prefetch(&builder->compilations.items[id].samples);
	__builtin_prefetch(&builder->compilations.items[id].last_sample_ns);
}

// As profile_builder_finish, but on a copy, which takes the log of samples out of `tree`. That is
// the builder's tree, wherever it is kept. The copy's texts last only as long as the builder.
struct profile *profile_builder_snapshot(const struct profile_builder *builder,
                                         struct sample_tree *tree, struct profile_source *source);
// Returns the finished profile, which takes ownership of `source`. The source may be NULL, and
// identifies compilations by their `origin`. Functions without compilations are dropped, and
// profile->decisions are renumbered.
struct profile *profile_builder_finish(struct profile_builder *builder,
                                       struct profile_source *source);
