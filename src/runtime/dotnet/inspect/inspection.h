// This folder asks a running .NET 8 or 10 what its code refers to. inspector.c drives it: calls.c
// names each call, operands.c each address, and fields/ what is read and written. They are built on
// the DAC (dac.h), on the assemblies' metadata, and on the few structures that the DAC does not
// show.
#pragma once

#include "record/inspect/inspector.h"
#include "runtime/dotnet/helpers.h"
#include "runtime/dotnet/inspect/calls/interface_calls.h"
#include "runtime/dotnet/inspect/calls/ready_to_run.h"
#include "runtime/dotnet/inspect/debug_info.h"
#include "runtime/dotnet/inspect/fields/statics.h"
#include "runtime/dotnet/inspect/frozen.h"
#include "runtime/dotnet/inspect/trace.h"
#include "runtime/dotnet/lines/module_pdbs.h"

// What is kept from one compilation to the next.
struct inspected_process {
	struct clr clr;
	struct statics statics;
	struct frozen_heap frozen;
	struct interface_numbers interfaces;
	struct module_pdbs pdbs;
	uint64_t inspections;
};

// The work on one compilation.
struct inspection {
	struct inspected_process *process;
	struct clr *clr;
	const struct inspected_code *code;
	struct fact_list *facts;
	struct trace trace;
	struct debug_info debug_info;
	struct image image; // Has no sections, unless the code is precompiled.
	const char **callees; // By instruction.
	const char **looked_up; // By instruction: the method that a generic lookup gives.
	bool *is_named; // By instruction: whether its number has been accounted for.
};

// What an address stands for.
struct meaning {
	enum reference_kind kind;
	const char *name, *noun;
	struct cursor literal; // Instead of a name, for REFERENCE_STRING: its UTF-16 text.
};

void inspect_calls(struct inspection *inspection);
void inspect_operands(struct inspection *inspection);
void inspect_based_statics(struct inspection *inspection);
void inspect_instance_fields(struct inspection *inspection);
// For a call to one of the helpers that fill a generic dictionary.
void inspect_generic_lookup(struct inspection *inspection, uint32_t call);
// False if it stands for nothing that is known.
bool meaning_of(struct inspection *inspection, uint64_t address, struct meaning *out);

// `operand` may be BESIDE_OPERANDS.
void report_meaning(struct inspection *inspection, uint32_t instruction, uint32_t operand,
                    struct meaning meaning);
// Reports it for each piece that has no name yet.
void report_constant(struct inspection *inspection, const struct constant *constant,
                     struct meaning meaning);
