// Recognises the instructions that HotSpot adds to a program, from the code and the names of its
// callees alone. The inspector builds on the same patterns.
#pragma once

#include "code/flow/values.h"
#include "code/roles.h"

void hotspot_find_roles(const struct role_search *search);

// The instruction's memory operand, if that is a field of the current thread; else NULL.
const struct operand *hotspot_thread_field(const struct disassembly *code, uint32_t instruction);
// The comparison by which x86 code asks at its entry whether the collector wants it; or NO_ID.
uint32_t hotspot_entry_barrier(const struct disassembly *code);

// If the call is an uncommon trap, the number of its Deoptimization::DeoptReason. 0 if it is
// passed no such thing.
int hotspot_trap_reason(const struct flow_graph *graph, uint32_t call);
enum instruction_role hotspot_trap_role(const struct flow_graph *graph, uint32_t call,
                                        const char *reason);
