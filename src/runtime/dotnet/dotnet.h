// This folder holds all that is particular to .NET (CoreCLR). inspect/ reads the running process to
// name what code refers to, and lines/ adds source lines from PDBs. listing/ reads pasted
// disassembly, and the nettrace files and trace/ read EventPipe traces.
//
// Paths such as coreclr/vm/field.h are under src/ in dotnet/runtime. ".NET 8 and 10" beside one
// says that the fact was checked by running 8.0.15 and 10.0.12 on x86-64. No test runs .NET on
// arm64.
#pragma once

#include "model/runtime.h"

#include <stdbool.h>

extern const struct runtime dotnet_runtime;
extern const struct symbol_rules dotnet_symbols;
extern const struct category_rules dotnet_categories;
extern const struct log_rules dotnet_logs;
extern const struct inlining_rules dotnet_inlining;
extern const struct jitdump_repairs dotnet_jitdump_repairs;
extern const struct frame_rules dotnet_frames;
extern const struct ingest_rules dotnet_ingest_rules;
extern const struct known_settings dotnet_settings;
extern const struct runtime_adapter dotnet_adapter;
extern const struct code_idioms dotnet_code_idioms;
extern const struct diff_idioms dotnet_diff_idioms;
extern const struct harness_reader dotnet_benchmarkdotnet;
extern const struct inspector dotnet_inspector;

struct role_search;

// For dotnet_code_idioms.
void dotnet_find_roles(const struct role_search *search);
// Whether it is a read whose only purpose is to fault on null.
struct insn;
bool is_null_probe(const struct insn *insn);
