// A printout is a listing from a runtime or a disassembler. It has no samples, and it names things
// in its printer's words, which are not always a recording's.
#pragma once

#include "code/disassembly.h"
#include "diff/naming/names.h"

bool code_is_printout(const struct disassembly *code);
bool profile_is_printout(struct profile *profile);

// For two calls that have targets, exactly one of which is in a printout.
enum name_verdict compare_printed_callee(const struct runtime *runtime, const struct instruction *a,
                                         const struct instruction *b);
// Whether the printer wrote this in place of the operand's real number.
bool is_hidden_number(const struct disassembly *code, const struct operand *operand);
// Whether a printer could have made `a` of `b`, or `b` of `a`: see diff_idioms.misprints_vectors.
bool may_be_misprint(const struct runtime *runtime, const struct insn *a, const struct insn *b);
// The same for two references whose names differ.
enum name_verdict compare_printed_reference(const struct reference *a, const struct reference *b);
