// What ingest asks of a runtime, in order to correct and complete what the runtime says of its
// code. Each runtime answers in src/runtime/NAME/ingest.c.
#pragma once

#include "code/scan/call_sites.h"
#include "model/events.h"
#include "model/names/symbol_name.h"

// How one piece of code behaves.
struct code_traits {
	// It passes calls on, so a call to it is followed to the real callee. Stubs of the same
	// name are unrelated to each other.
	bool is_stub : 1;
	bool hides_callee : 1; // It stands for some function, and its name does not say which.
	bool is_block : 1; // Its record covers many routines, which are best shown one by one.
	bool inherits_frame : 1; // A slower tier of the function jumps to it, and hands over its
	                         // frame.
	bool is_edited : 1; // The runtime changes more in it than calls, jumps and loaded
	                    // constants.
	bool is_wiped_when_dead : 1; // It is overwritten with traps once it is thrown away.
};

// A jitdump's record of some code.
struct code_record {
	uint32_t pid;
	const char *symbol;
	struct code_span code; // Its bytes may be NULL.
	const struct raw_line_table *lines;
	const struct symbol_name *name; // Always set for sign_namesakes; otherwise it may be NULL.
};

// A list of them, each made when it is asked for.
struct code_records {
	size_t count;
	struct code_record (*at)(const struct code_records *records, size_t index);
};

// Tables of pointers to code, at fixed offsets from the root register. Slot N of a table points at
// the code of the record at `first + N` in the list that they were found from.
struct root_tables {
	struct root_table {
		int64_t offset;
		uint32_t first, count;
	} tables[2];
};

// A routine that was found in the process's memory, and has no record of its own.
struct found_routine {
	struct code_span code;
	const struct runtime *block_owner; // Whose record of a block covers it, or NULL.
	const char *mapping; // The kernel's name for that memory, or "".
	const char *program; // NULL if unknown.
};

// Members marked "Any" are asked of every runtime in turn, since the code's owner is not known.
struct ingest_rules {
	// Any: corrects a record that the runtime writes wrongly. The symbol ends with a NUL.
	void (*correct_load)(struct code_load_event *load);
	struct code_traits (*traits)(const char *symbol, const struct symbol_name *name);
	// Any: whether different functions can have this symbol. It must be quick.
	bool (*may_have_namesakes)(const char *symbol);
	// Takes the records of one such function name, ordered by pid and then as written. If they
	// are of several functions, it gives each record the signature of its function, and returns
	// true.
	bool (*sign_namesakes)(const struct code_record *records, size_t count,
	                       const char **signatures, struct arena *arena);
	// What to tell the user about unnamed samples in its precompiled code.
	const char *precompiled_advice;

	// All new code gets a record, so other bytes at a record's address are left from freed
	// code.
	bool announces_all_code;
	// Its collector goes on updating pointers in code that will never run again.
	bool patches_dead_code;
	// Constants and jump tables lie within a function's own bytes, never beside them.
	bool keeps_data_in_code;
	// Takes out of `later` any patch that only stops new calls from entering the code.
	void (*undo_retirement)(struct code_span recorded, uint8_t *later);
	// Any: whether a routine is sure to begin with this instruction.
	bool (*starts_routine)(const struct insn *insn);
	// Any: recognises a routine by its bytes. The result's name is NULL if it does not.
	struct function_name (*name_routine)(const struct found_routine *routine,
	                                     struct arena *arena);

	// Any: how many bytes of bookkeeping a stub begins with, before its jump. Sets `is_lazy` if
	// the stub leads into the runtime for as long as its function is not compiled.
	size_t (*stub_opening)(struct code_span code, bool *is_lazy);
	// A stub that has no record and lies far from its caller serves one call after another, so
	// its bytes say nothing about any one of them.
	bool reuses_distant_stubs;
	// Whether a call goes to the routine of this name only while it is not linked to its
	// callee.
	bool (*links_calls)(const char *name);
	// For each architecture, the root register of call_sites_scan_rooted.
	uint8_t root_register[ARCH_ARM64 + 1];
	// Takes all the records of one process image, in the order in which they were written.
	struct root_tables (*find_root_tables)(const struct code_records *records);
};

// The questions below go to every runtime.

void rules_correct_load(struct code_load_event *load);
// The precompiled_advice for that file, or NULL if it is no runtime's precompiled code.
const char *rules_precompiled_advice(const char *path);
bool rules_start_routine(const struct insn *insn);
struct function_name rules_name_routine(const struct found_routine *routine, struct arena *arena);

struct stub {
	struct destination destination; // DESTINATION_NONE if the code is no stub.
	bool is_lazy;
};

// Where the code at the span's start goes, if all that it does is pass control on.
struct stub rules_read_stub(struct code_span code, unsigned root_register);
