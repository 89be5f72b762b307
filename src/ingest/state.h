// What the parts of an ingest share. Nothing outside this folder includes it.
#pragma once

#include "base/background.h"
#include "base/file/input_file.h"
#include "ingest/address/spaces.h"
#include "ingest/detail/inspected.h"
#include "ingest/ingest.h"
#include "ingest/live/page_history.h"
#include "ingest/rules.h"
#include "model/builder/profile_builder.h"

#include <stdatomic.h>

enum {
	NATIVE_HINTS = 16384
};

enum body_kind {
	BODY_JIT, // From a jitdump or a perf map.
	BODY_LIVE, // Found in memory that no record describes.
	BODY_NATIVE,
	BODY_KERNEL,
	BODY_MARK, // No machine code: see unwind/marks.h.
	BODY_UNKNOWN, // Stands for many addresses, all at offset 0.
};

// A piece of machine code. It becomes a compilation of the profile only once it is sampled, or is
// wanted for another of the reasons in ingest.h.
struct body {
	uint64_t address; // A native one's is its file's own.
	uint64_t load_ns, end_ns; // 0 if unknown.
	int64_t code_index;
	const uint8_t *bytes; // The dump's, or NULL.
	struct raw_line_table lines;
	uint64_t seen_at; // Where native code lay in `space`.

	// Every newly seen address reads these, so they stay together.
	const char *symbol; // Lasts as long as the ingest.
	const struct symbol_name *name; // NULL until body_name.
	struct live_state *live; // NULL until it is compared with bytes read from the process.
	uint64_t first_seen_ns; // In any stack, or 0.
	uint32_t size;
	uint32_t pid;
	uint32_t space; // For native code, the first that it was seen in.
	uint32_t file; // Of native code, or of the mapping that unknown code lies in; or NO_ID.
	uint32_t compilation; // The builder's, or NO_ID.
	uint32_t function; // The builder's for its present name; NO_ID until that is looked up.
	uint8_t kind; // enum body_kind.
	uint8_t origin; // enum code_origin.
	uint8_t arch; // enum arch.
	struct code_traits traits; // Set together with `name`.
	bool is_superseded : 1; // Unless it is sampled itself, other bodies stand for it.
	bool has_made_up_symbol : 1;
};

enum file_kind {
	FILE_ANONYMOUS,
	FILE_ON_DISK,
	FILE_VDSO,
};

struct mapped_file {
	const char *path;
	// NULL while the path leads to the file. Otherwise, a path under which the recorder holds
	// it open, or "" if the file is lost.
	const char *alias;
	struct build_id build_id;
	enum file_kind kind;
	bool was_opened;
	struct native_file *native; // NULL if it can't be used...
	const char *problem; // ...for this reason.
	struct id_map body_by_address;
	uint32_t unknown_body;
	uint32_t first_mapping;
	// The entry that holds its functions: itself, or an earlier one that proved to be the same
	// file.
	uint32_t owner;
};

struct mapping {
	uint64_t time_ns, address, size, file_offset;
	uint32_t pid, file;
	uint32_t space;
};

// What is known of a path, whichever mappings name it.
struct path_facts {
	const char *alias; // Only where the "path" is a mapping_key.
	struct build_id build_id;
};

// A function that was lately found near some offset of a file.
struct native_hint {
	uint64_t file_offset; // Of the function's start.
	uint32_t size, file, body;
};

struct kernel_code {
	uint64_t text_address; // As recorded; 0 if unknown.
	struct background loading;
	bool is_prepared, was_opened;
	atomic_bool is_unwanted; // Ends the loading early.
	struct kernel_symbols *symbols;
	struct id_map body_by_address;
	uint32_t unknown_body;
};

struct routine_link {
	uint32_t body, older;
};

struct ingest {
	struct event_sink sink;
	struct profile_source source;
	struct profile_builder builder;
	struct profile *profile;
	struct open_options options;
	struct arena arena;
	enum arch arch;
	bool is_local;
	bool is_placed; // The spaces are built.
	unsigned users; // Its creator or the finished profile, and any snapshots.

	// For a spool that is read in rounds: see spool/reader.h.
	bool expects_more; // So nothing may be concluded that later records could change.
	bool has_doubt; // Set by work that met such a thing.
	bool is_outdated;
	uint64_t resolved_until_ns; // The latest sample that was resolved while more was expected.
	uint64_t last_image_ns; // Of the latest fork or exec that was placed.
	size_t placed_tasks;
	VEC(uint32_t) named_callees; // Bodies whose names such work used, and which may be renamed.

	VEC(struct input_file) kept_files;
	VEC(struct task_event) tasks;
	VEC(struct code_move_event) moves;
	VEC(struct mapping) mappings;
	VEC(struct body) bodies;
	VEC(uint32_t) loads; // The bodies that came from load events.
	struct spaces spaces;

	VEC(struct mapped_file) files;
	struct string_map file_by_identity;
	VEC(struct path_facts) paths;
	struct string_map facts_by_path;
	struct native_hint native_hints[NATIVE_HINTS];
	struct kernel_code kernel;
	uint32_t unmapped_body, anonymous_body;

	struct inspected inspected;
	struct page_history history;
	struct buffer reading_bytes, reference_bytes; // Scratch.
	VEC(struct routine_link) routine_links;
	struct string_map routines_by_page;

	size_t least_resident_bytes; // Of mapped files, when they were last released.
	size_t bare_resident_bytes; // The same after residence_release_all; 0 before that.
	unsigned unchecked_reach;
	struct target_cache *target_cache;
	struct source_maps *source_maps; // NULL until a script is looked at.
	struct stacks *stacks;
	struct focus *focus; // NULL if every function is wanted.
	struct marks *marks; // NULL until there is one.
	int64_t ambiguous_samples;
};

#define ingest_of(pointer, member) \
	((struct ingest *)((char *)(pointer)-offsetof(struct ingest, member)))

// Whether the present work will have to be done again, so that it may as well stop.
static inline bool ingest_must_retry(const struct ingest *ingest)
{
	return ingest->expects_more && ingest->has_doubt;
}

// Adding a body moves them all.
static inline struct body *body_at(const struct ingest *ingest, uint32_t id)
{
	return &ingest->bodies.items[id];
}
