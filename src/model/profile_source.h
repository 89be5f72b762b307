// Where a profile fetches its detail from: a saved file, a recording that was just read, or other
// profiles. Embed this struct in the source's own. Any function may be NULL.
#pragma once

#include "model/profile.h"

struct profile_source {
	// Must fill profile->functions[id] and its compilations, and may fill others too.
	struct error *(*load_function)(struct profile *profile, uint32_t id);
	// The same, for the function that this compilation belongs to.
	struct error *(*load_compilation)(struct profile *profile, uint32_t id);
	// Gives only the name, valid until the next fetch, and leaves the function unloaded.
	struct error *(*peek_name)(struct profile *profile, uint32_t id, const char **name);
	// `code` comes zeroed.
	struct error *(*load_code)(struct profile *profile, uint32_t compilation,
	                           struct code *code);
	void (*leave_module)(struct profile *profile, uint32_t compilation);
	// Fills profile->frames with memory from malloc.
	struct error *(*load_frames)(struct profile *profile);
	struct error *(*load_decisions)(struct profile *profile);
	// Leaves the buffer empty past the last block.
	struct error *(*load_sample_block)(struct profile *profile, size_t index,
	                                   struct buffer *out);
	void (*destroy)(struct profile_source *source);
};

// An empty profile with no source.
struct profile *profile_create(const char *name);
// Allocates zeroed functions and compilations. A function counts as loaded once it has a name, and
// a compilation once it has a symbol.
void profile_allocate(struct profile *profile, uint32_t functions, uint32_t compilations);
// Records a failure to fetch, and takes ownership of the error. Only the first is kept.
void profile_fail(struct profile *profile, struct error *err);
