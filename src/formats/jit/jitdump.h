// This folder reads what a runtime writes about its own code: jitdumps, perf maps and logs. A
// jitdump is the file in which it describes each compilation to perf.
//
// Reading takes two steps, because which clock the times are on can only be judged once all of
// them are known: index the file, then emit its records with a pid and a clock.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "base/file/input_file.h"
#include "formats/perf/clock.h"
#include "model/code.h"
#include "model/events.h"
#include "model/runtime.h"

// How to make up for the faults in one runtime's jitdumps.
struct jitdump_repairs {
	// Finds the true text of a line table's file name that is garbled but has the right length.
	// The result need not end with a NUL; it is NULL if the name is lost.
	const char *(*restore_file_name)(const char *symbol, const char *garbled, size_t length);
	// Corrects the entries of a line table, which are still in the order of the file.
	// Only tables whose addresses are biased come here: the others are not the runtime's own.
	void (*correct_lines)(const char *symbol, struct source_frame *frames, size_t count);
	// What to tell the user if the dump stops within the record of that symbol, or NULL. It is
	// asked of every runtime.
	const char *(*truncation_advice)(const char *symbol);
};

// A load or a move.
struct jitdump_entry {
	uint64_t time, address;
	union {
		uint64_t code_index;
		uint64_t old_address;
	};
	const char *symbol; // NULL for a move.
	size_t symbol_copy; // Where it starts in the dump's `symbols`.
	const uint8_t *bytes;
	const uint8_t *lines;
	uint32_t size, symbol_length, lines_size, pid;
	bool has_inline_table; // In place of the usual lines.
};

struct jitdump {
	uint32_t pid; // Inside the writer's pid namespace.
	enum arch arch;
	bool big_endian;
	bool claims_tsc;
	uint8_t line_bias;
	uint64_t first_time, last_time; // Of the entries, on the file's own clock.
	VEC(struct jitdump_entry) entries; // In file order. They point into the file.
	size_t entries_end; // Where the last one's record ends in the file; 0 if there is none.
	struct buffer symbols; // Copies, so that emitting need not read the file again.
	VEC(char *) warnings;
};

enum jitdump_clock {
	JITDUMP_SAME_CLOCK,
	JITDUMP_TSC,
	JITDUMP_UNTIMED
};

struct jitdump_binding {
	uint32_t pid;
	enum jitdump_clock clock;
	struct tsc_conversion tsc;
	// Other processes that may write to this file, having inherited it. May be NULL.
	const struct id_map *other_pids;
};

bool jitdump_recognise(const uint8_t *data, size_t size);
// Fails only for a bad header. Damage after that leaves the whole records and a warning.
MUST_CHECK struct error *jitdump_init(struct jitdump *dump, const struct input_file *file);
// The same for a dump that is read piece by piece, from the `entries_end` of the piece before, or
// from 0. Unless it is the last piece, it ends where the next can begin, and has no warnings.
MUST_CHECK struct error *jitdump_init_piece(struct jitdump *dump, const struct input_file *file,
                                            size_t start, bool is_last);
// Takes the loads before `end` for a list of code that existed already. They get no time, so they
// hold from the start; where they overlap, the one with the later time still wins.
void jitdump_mark_old_code(struct jitdump *dump, const uint8_t *end);
// The caller must then give the file to the sink's keep_file.
void jitdump_emit(const struct jitdump *dump, const struct jitdump_binding *binding,
                  struct event_sink *sink);
void jitdump_deinit(struct jitdump *dump);

// Fills code->positions, from code->arena. `code_address` is where the code was first loaded.
// A garbled file name is restored by the runtime's repairs, or else left unknown.
void jitdump_read_lines(const struct raw_line_table *table, const struct runtime *runtime,
                        uint64_t code_address, uint32_t code_size, struct code *code);
// Each item is a line in the high 32 bits, and a column in the low.
typedef VEC(uint64_t) line_column_list;
// Appends the table's positions, in its own order.
void jitdump_read_columns(const struct raw_line_table *table, uint64_t code_address,
                          uint32_t code_size, line_column_list *positions);
// What jitdump_read_lines does with an inline table.
void jitdump_read_inline_table(const struct raw_line_table *table, uint32_t code_size,
                               struct code *code);
