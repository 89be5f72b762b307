// The one interface between jitscope and a runtime.
//
// All that is particular to a runtime lies in its own folder under src/runtime, which fills in a
// `struct runtime`. Each part of jitscope that needs to know something of a runtime declares a
// table of questions in its own header, and finds the answers here. Any table may be NULL, and so
// may any member of one.
#pragma once

#include <stddef.h>

struct runtime {
	const char *name; // As profiles and JSON give it: "dotnet".

	// model/names/symbol_name.h: how its symbols split, and its tiers.
	const struct symbol_rules *symbols;
	// model/known_settings.h: which of its settings are safe to save.
	const struct known_settings *settings;
	// model/names/category.h: which of its code and threads are its GC, its JIT and so on.
	const struct category_rules *categories;
	// code/idioms.h: its habits in machine code, such as calls that do not return.
	const struct code_idioms *code;
	// formats/jit/log.h: readers for its logs of inlining and deoptimisation.
	const struct log_rules *logs;
	// formats/jit/jitdump.h: how to make up for the faults in its jitdumps.
	const struct jitdump_repairs *jitdump;
	// unwind/rules.h: how to step over its frames, and name those of its interpreter.
	const struct frame_rules *frames;
	// ingest/rules.h: how to correct and complete what it says of its code.
	const struct ingest_rules *ingest;
	// record/adapter/adapter.h: what to switch on when recording it, and how to attach.
	const struct runtime_adapter *adapter;
	// record/inspect/inspector.h: how to ask it, while it runs, what its code refers to.
	const struct inspector *inspector;
	// diff/idioms.h: what differs between two runs of the same code.
	const struct diff_idioms *diff;
	// inlining/rules.h: what its reasons for not inlining mean.
	const struct inlining_rules *inlining;
	// formats/listing/rules.h: how its code looks in text that a profiler printed.
	const struct listing_rules *listing;
	// compare/fixed_time.h: how to tell that a benchmark runs for a fixed time.
	const struct benchmark_signs *benchmarks;
	// bench/harness.h: how to read the output of its benchmark harness.
	const struct harness_reader *harness;
};

// The list in runtime/all.c, which ends with NULL.
extern const struct runtime *const all_runtimes[];

// Code from ELF files and the kernel's code have no runtime, and stand under these.
extern const struct runtime native_runtime, kernel_runtime;
// Any JIT that has no folder of its own.
extern const struct runtime generic_runtime;

// Both are NULL for code that no symbol covers: its runtime, and that runtime's name.
const char *runtime_name(const struct runtime *runtime);
// A name that only a later release knows gives the generic runtime.
const struct runtime *runtime_from_name(const char *name);

// One of a runtime's tables, or one whose members are all zero if it has none.
#define runtime_table(owner, table) \
	({ \
		const struct runtime *table_owner = (owner); \
		static const __typeof__(*table_owner->table) empty_table; \
		table_owner && table_owner->table ? table_owner->table : &empty_table; \
	})
