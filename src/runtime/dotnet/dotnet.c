#include "runtime/dotnet/dotnet.h"

#include "formats/listing/rules.h"
#include "runtime/dotnet/listing/listing.h"

#include "compare/fixed_time.h"

static const struct benchmark_signs benchmarks = {
	.harness_output = (const char *const[]){"BenchmarkDotNet", NULL},
	.clock_readers = (const char *const[]){"GetTimestamp", "hires_ticks", "GetTickCount", NULL},
};

const struct runtime dotnet_runtime = {
	.name = "dotnet",
	.symbols = &dotnet_symbols,
	.categories = &dotnet_categories,
	.logs = &dotnet_logs,
	.inlining = &dotnet_inlining,
	.listing = &(const struct listing_rules){.symbols_are_distinct = true,
                                                 .has_code_in_libraries = true,
                                                 .dialects = dotnet_dialects},
	.jitdump = &dotnet_jitdump_repairs,
	.frames = &dotnet_frames,
	.ingest = &dotnet_ingest_rules,
	.settings = &dotnet_settings,
	.adapter = &dotnet_adapter,
	.benchmarks = &benchmarks,
	.harness = &dotnet_benchmarkdotnet,
	.code = &dotnet_code_idioms,
	.diff = &dotnet_diff_idioms,
	.inspector = &dotnet_inspector,
};
