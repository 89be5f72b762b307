// What a running runtime said about the instructions of one compilation. An inspector
// (record/inspect/inspector.h) finds these out, and the profile keeps them in `struct code`.
#pragma once

#include "base/attributes.h"

enum reference_kind {
	REFERENCE_CLASS, // Also a shape, a map or a method table.
	REFERENCE_METHOD,
	REFERENCE_STATIC,
	REFERENCE_STRING, // A literal of the program. Its name is its text, without quotes.
	REFERENCE_OBJECT, // Named by its class.
	REFERENCE_FIELD,
	REFERENCE_RUNTIME, // A root, table or field of the runtime itself.
	REFERENCE_KIND_COUNT
};

// Why the runtime added an instruction. Profiles store these numbers, so new ones go last.
enum instruction_role {
	ROLE_WORK, // The program's own work, as far as is known.
	ROLE_BOUNDS_CHECK,
	ROLE_NULL_CHECK,
	ROLE_TYPE_CHECK,
	ROLE_OVERFLOW_CHECK,
	ROLE_DEOPT_CHECK, // Any other test of an assumption.
	ROLE_WRITE_BARRIER,
	ROLE_SAFEPOINT,
	ROLE_ALLOCATION,
	ROLE_SPILL,
	ROLE_FRAME,
	INSTRUCTION_ROLE_COUNT
};

// The `operand` of a reference that is shown beside its instruction, such as a field's name.
#define BESIDE_OPERANDS NO_ID

// In this struct and the next two, `offset` is that of an instruction's first byte.
struct reference {
	uint32_t offset;
	uint32_t kind; // enum reference_kind.
	// The index in insn.operands of the number or address that the name stands for.
	uint32_t operand;
	const char *name; // "Shapes.Circle", "Circle {r, x, y}". The same in every run.
	const char *noun; // The runtime's own word for the kind, such as "shape"; or NULL.
};

// The instruction's numbers are plain constants, however much they look like pointers.
struct plain_number {
	uint32_t offset;
};

struct stated_role {
	uint32_t offset;
	uint32_t role; // enum instruction_role.
	// Why a guard would deoptimise, on the guard or on the call that it jumps to; or NULL.
	const char *reason;
};

// As JSON gives them: "class", "bounds-check". ROLE_WORK gives NULL.
const char *reference_kind_name(enum reference_kind kind);
const char *role_name(enum instruction_role role);
// For a sentence: "bounds check".
const char *role_words(enum instruction_role role);

struct buffer;

// Appends it as readers see it, without angle brackets: `shape Circle {r}`, or a string in quotes.
void reference_append(struct buffer *out, const struct reference *reference);
