// The calls of one compilation, with what the bytes, the stacks and the positions say of each.
#pragma once

#include "code/constructor_calls.h"
#include "code/disassembly.h"

struct call {
	uint32_t instruction; // In the disassembly.
	uint32_t offset;
	bool is_tail; // A jump to another function, which leaves no trace in stacks.
	const char *target; // Or NULL.
	const struct callee_hit *callees;
	size_t callee_count;
	// Its callees, then for a `new` the constructors beneath them.
	const struct callee_hit *reached;
	size_t reached_count;
	const struct source_position *position; // NULL if unknown.
};

struct calls {
	struct disassembly disassembly;
	VEC(struct call) list; // In address order.
	struct arena arena;
};

// Finds none where the code has no bytes, or cannot be decoded here.
void calls_init(struct calls *calls, struct profile *profile, uint32_t compilation,
                const constructor_calls *constructors);
void calls_deinit(struct calls *calls);

// What stacks show beneath one call.
struct hits_beneath {
	uint32_t call; // In the disassembly.
	const struct callee_hit *hits;
	size_t count;
	size_t end; // Of those hits, in code->callees.
};

// Steps to the next call that has any, starting from a zeroed struct. False past the last.
bool calls_next_beneath(const struct disassembly *disassembly, const struct code *code,
                        struct hits_beneath *beneath);

// A function that stacks show beneath a call, with all its compilations added up.
struct callee_total {
	uint32_t function, compilation; // The compilation is its hottest beneath this call.
	const char *name;
	int64_t samples, weight;
};

// Adds up hits by function, hottest first, and returns how many functions there are. `totals` needs
// room for `hit_count`.
uint32_t callees_total(struct profile *profile, const struct callee_hit *hits, size_t hit_count,
                       struct callee_total *totals);
// Whether this callee has so many of the samples beneath the call that the call can be named after
// it.
bool callee_dominates(const struct callee_total *callee, const struct instruction *call);

// For a runtime whose calls through a register have a fixed callee: sets the target of each call
// without one, if stacks show beyond doubt which of the program's functions it leads to.
void calls_name_from_stacks(struct disassembly *disassembly, struct profile *profile,
                            const struct code *code);

enum name_match {
	MATCH_NAME,
	MATCH_GENERIC, // Whatever the type arguments, as .NET shares code between them.
	MATCH_METHOD, // Whatever the class, as for a virtual call.
};

// "area" of "Shape.area" or "Shape::area".
const char *method_part(const char *name);
// Either may be NULL, which matches nothing.
bool names_match(const char *a, const char *b, enum name_match match);
// Whether it is known to lead to a function of that name.
bool call_reaches(struct profile *profile, const struct call *call, const char *name,
                  enum name_match match);
