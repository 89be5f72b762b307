// One program in one running process, as the unwinder sees it: its executable mappings, its JIT
// code and its memory.
#pragma once

#include "record/inspect/live_target.h"
#include "record/spool/jit_copies.h"
#include "record/spool/mapped_files.h"
#include "unwind/unwinder.h"

struct image_mapping {
	uint64_t start, end, file_offset;
	uint32_t file; // As mapped_files_note gave it, or IMAGE_VDSO.
};

#define IMAGE_VDSO (NO_ID - 1)

// What all the images of a recording share.
struct image_sources {
	struct spool_writer *spool;
	struct mapped_files *mapped_files;
	struct jit_copies *jit_copies;
	struct native_file *vdso; // Opened on first use.
	struct string_map mark_by_line; // The lines of interpreted methods that the spool has.
	uint32_t mark_count, image_count;
	struct found_code *found; // The latest answers to the unwinder, by a hash of the address.
	uint64_t last_version;
};

struct image {
	struct unwind_process process;
	struct image_sources *sources;
	pid_t pid;
	uint32_t serial;
	VEC(struct image_mapping) mappings; // In order, and not overlapping.
	uint64_t listed_ns; // When we last asked /proc for more of them.
	VEC(void *) runtime_states; // By index in all_runtimes.
	// Opened on first use, and only if a runtime describes its code.
	struct process_access access;
	struct target *target;
	bool has_unnamed_code; // So it has a JIT, even if that has announced nothing yet.
	bool has_access;
	uint64_t batch; // Of the last sample.
	uint64_t version; // Changes with the mappings and the JIT code; no two images share one.

	// Of the sample that is being unwound.
	const struct code_map *code; // NULL if no runtime describes its code.
	size_t code_count; // Its entries, as of `version`.
	uint64_t time_ns;
};

// `parent` is the image that it was forked from, or NULL.
struct image *image_create(struct image_sources *sources, pid_t pid, const struct image *parent);
// Whether the mapping would put other code in the place of a file's.
bool image_would_replace_file(const struct image *image, struct image_mapping mapping);
void image_map(struct image *image, struct image_mapping mapping);
// The process at the time of a sample, with all the code that its runtime had written down by the
// sample's batch. Valid until the next call.
struct unwind_process *image_at(struct image *image, uint64_t batch, uint64_t time_ns);
void image_destroy(struct image *image);
// After every unwinder that has seen an image.
void image_sources_deinit(struct image_sources *sources);
