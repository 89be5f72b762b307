// Collects what an inspector finds out about one compilation. Facts may be added in any order, and
// texts are copied. An offset is that of an instruction's first byte. A NULL or empty name adds
// nothing.
#pragma once

#include "model/builder/fact_list.h"

enum {
	MAX_STRING_CHARACTERS = 40 // Of a string's text that a profile keeps.
};

// For any kind but a string.
void facts_add_reference(struct fact_list *facts, struct reference reference);
// Only for a literal of the program: a string that the JIT folded in may be a secret. The text is
// cut short and escaped here, and a cut one ends in a hash of all that was given, so that long
// literals still differ. `unit` is 1 for Latin-1 and 2 for UTF-16, and `length` counts units.
void facts_add_string(struct fact_list *facts, uint32_t offset, uint32_t operand, const void *text,
                      size_t length, size_t unit);
// The runtime says that the instruction holds no pointer.
void facts_add_plain_number(struct fact_list *facts, uint32_t offset);
// `reason` is in the runtime's words, or NULL. Give it for a guard's branch, or for the call that
// guards fail to, from which they all take it. The comparison before a guard need not be given.
void facts_add_role(struct fact_list *facts, uint32_t offset, enum instruction_role role,
                    const char *reason);
// The final destination of a call or far jump. It wins over a name from the jitdump.
void facts_add_target(struct fact_list *facts, struct call_target target);
// If any is given, they replace the jitdump's line table.
void facts_add_position(struct fact_list *facts, struct source_position position);
// The checksum that a position's file had when it was compiled (see model/source_file.h).
void facts_add_source_checksum(struct fact_list *facts, const char *file, const char *checksum);
// Names the routine that starts at the address, such as a helper in a stripped library.
void facts_name_routine(struct fact_list *facts, uint64_t address, const char *name);
// Replaces function_name.name, as for an instantiation of a generic that the symbol leaves out.
void facts_name_function(struct fact_list *facts, const char *name);
