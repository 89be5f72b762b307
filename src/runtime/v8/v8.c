#include "runtime/v8/v8.h"

#include "formats/listing/rules.h"
#include "runtime/v8/print_code.h"

#include "compare/fixed_time.h"

static const struct benchmark_signs benchmarks = {
	.clock_readers = (const char *const[]){"DateNow", "DateCurrentTime", "CurrentClockTime",
                                               "hrtime", NULL},
};

const struct runtime v8_runtime = {
	.name = "v8",
	.symbols = &v8_symbols,
	.categories = &v8_categories,
	.logs = &v8_logs,
	.inlining = &v8_inlining,
	.listing = &(const struct listing_rules){.symbols_are_distinct = true,
                                                 .code_ends_in_data = true,
                                                 .dialects = v8_dialects},
	.jitdump = &v8_jitdump_repairs,
	.frames = &v8_frames,
	.ingest = &v8_ingest_rules,
	.settings = &v8_settings,
	.adapter = &v8_adapter,
	.benchmarks = &benchmarks,
	.code = &v8_code_idioms,
	.diff = &v8_diff_idioms,
	.inspector = &v8_inspector,
};
