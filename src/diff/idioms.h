// What differs between two runs of the same program under a runtime, and so is no change. Each
// runtime answers in its own diff_idioms.c.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A generated name has a number after some text. These are the reasons why that number can differ.
enum counter_kind {
	COUNTS_IN_RUN, // It is handed out as the program runs.
	COUNTS_IN_SOURCE, // It numbers lambdas or clones in source order.
	COUNTS_METHODS, // It numbers the method that holds a lambda, and "_" follows it.
	COUNTER_KIND_COUNT
};

// An instruction that is installed at `site` when it first runs, from a copy in a stub. These are
// offsets.
struct lazy_link {
	uint32_t site, copy, size;
};

struct code_span;
struct disassembly;
struct function_name;

// Every list ends with NULL.
struct diff_idioms {
	// The first three are tried on every name, as a callee's name does not show its runtime.
	// The texts that each kind of number follows.
	const char *const *counter_marks[COUNTER_KIND_COUNT];
	// A name with one of these prefixes ends in "_" and a number that differs from run to run.
	const char *const *numbered_names;
	// A name means the same whichever of these it begins with.
	const char *const *equivalent_prefixes;

	// Whether a callee acts like a stub although it is not a FUNCTION_STUB. A call may or may
	// not go through such a callee, depending on how often it has run and on the classes that
	// it has seen.
	bool (*links_calls)(const char *name);
	// One name for all the routines that do this one's job in some version of the runtime.
	const char *(*job_of_callee)(const char *name);
	// Whether an inspector replaces this callee's name with a quite different one, so that the
	// two names can't be compared.
	bool (*inspector_renames)(const struct function_name *callee);
	// The length of a function's name without the type arguments that only an inspector adds.
	size_t (*length_without_arguments)(const char *name);
	// The text that stands for such an argument in a symbol, or NULL.
	const char *type_variable;
	// A call goes through a cell until its callee's final code exists, and code that is
	// compiled after that calls directly.
	bool calls_directly_once_compiled;
	// A function's signature may stand for the text of its script, so any edit changes it.
	bool signature_follows_source;
	// Whether the instruction is the call by which a stub asks the runtime to install a
	// lazy_link.
	bool (*find_lazy_link)(const struct disassembly *code, const uint8_t *bytes,
	                       uint32_t instruction, struct lazy_link *link);
	// If `retired` has a patch that only stops new calls from entering it, puts back what
	// `intact` has there. The two are of one size.
	void (*undo_retirement)(struct code_span intact, uint8_t *retired);

	// What its listings write in place of an address or a large number; or 0.
	uint32_t hidden_number;
	// Its listings may give the narrower operands of a vector instruction a wrong width, and
	// leave out a last operand that selects a lane or a rounding.
	bool misprints_vectors;

	// diff/pointers/guess.h: how to guess which numbers are addresses, in code without facts.
	const struct pointer_idioms *pointers;
};
