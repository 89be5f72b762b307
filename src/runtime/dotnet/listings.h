// The listings of .NET's code: the JIT's own, and BenchmarkDotNet's.
#pragma once

#include "formats/listing/printouts/dialect.h"

extern const struct listing_dialect dotnet_jit_disasm, dotnet_benchmark_disasm,
	dotnet_debugger_disasm;

// Adds a row that has no address, if the text can be an instruction. A prefix that was printed on a
// row of its own joins the next.
bool dotnet_add_listed_row(struct printout *printout, struct printed_row row);
// Reads "; Total bytes of code N", which ends a method.
bool dotnet_read_total(struct printout *printout, const char *line);
