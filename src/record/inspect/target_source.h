// What a target's two kinds, live and replayed, have in common. Inspectors do not include this.
#pragma once

#include "base/containers/buffer.h"
#include "record/inspect/target.h"
#include "record/spool/code_map.h"

#include <stdio.h>

// A source may embed this in a larger struct of its own.
struct module {
	struct target_module shown;
	uint64_t end;
};

struct target_source {
	// `is_recheck` is set for target_number_now and target_unchanged_since.
	bool (*read)(struct target *, uint64_t address, void *out, size_t size, bool is_recheck);
	void (*find_modules)(struct target *); // Adds those that are new. May be NULL.
	uint64_t (*symbol)(struct target *, struct module *module, const char *name);
	const char *(*symbol_at)(struct target *, uint64_t address);
	void (*deinit)(struct target *);
	void (*forget_reads)(struct target *); // May be NULL.
};

struct past_read {
	uint64_t address;
	size_t size;
	uint64_t hash; // Of the bytes, which can be megabytes of source.
};

// A source puts this first in its own struct, which comes from malloc.
struct target {
	const struct target_source *source;
	enum arch arch;
	struct arena arena;
	VEC(struct module *) modules;
	bool has_fresh_modules; // They were listed during this inspection.
	struct code_map code;
	VEC(struct past_read) past_reads; // Of this inspection.
	size_t reads_before_move; // How many had been made at the last target_note_move.
	struct buffer rechecked; // Scratch.
	char warning[TARGET_WARNING_SIZE]; // Until it is sent to the recorder.
	FILE *saved; // Gets every answer, in the form that replay.h describes; or NULL.
};

// Forgets the reads and marks of the last one.
void target_begin_inspection(struct target *target);
void target_save_code(struct target *target, const struct mapped_code *code);
