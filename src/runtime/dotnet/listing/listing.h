// This folder reads listings of .NET's code. The JIT, Disasmo, BenchmarkDotNet and SharpLab print
// rows without addresses, under labels. People mix their headings and rows, so one dialect reads
// them all. respell.c names the JIT's source. BenchmarkDotNet's layout is from
// DisassemblyPrettifier.cs and GithubMarkdownDisassemblyExporter.cs, at commit 5995bf68f.
#pragma once

#include "formats/listing/printouts/dialect.h"

// The JIT's "G_M000_IG02", or BenchmarkDotNet's "M00_L01".
#define DOTNET_LABEL "{G_M$number_IG$number|M$number_L$number}"

extern const struct listing_dialect dotnet_dialects[];

enum dotnet_spelling {
	SPELLING_JIT, // "mov eax, 0x10", "10H" or "16".
	SPELLING_MASM, // BenchmarkDotNet's "mov eax,10", where every number is hex.
};

// The spelling that a row shows, or else the one that is known so far.
int dotnet_spelling_of(const char *text, int known);
const char *dotnet_respell(const char *text, int spelling, struct arena *arena);
// Reads a method's name in either printer's spelling. The result's name is NULL if it is none.
struct function_name dotnet_listed_method(const char *text, struct arena *arena);
// Where the callee's name starts in the text of a call or jump, or NULL.
const char *dotnet_listed_callee(const char *text);
void dotnet_read_listed_names(const struct printed_row *row, const struct insn *insn,
                              struct arena *arena, struct printed_names *out);
