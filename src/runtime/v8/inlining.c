// V8's logs of inlining, and what their reasons mean.
#include "base/text.h"
#include "inlining/rules.h"
#include "runtime/v8/log/log.h"
#include "runtime/v8/v8.h"

// From src/compiler/js-inlining.cc, src/compiler/js-inlining-heuristic.cc and
// src/maglev/maglev-graph-builder.cc, in V8 11.6. The generic runtime's phrases cover several more.
static const struct known_reason reasons[] = {
	{"run with feedback", CAUSE_BUILT_IN_OR_UNRUN},
	{"no feedback vector", CAUSE_NO_FEEDBACK},
	{"inlining depth", CAUSE_BUDGET},
	{"maximum depth", CAUSE_BUDGET},
	{"maximum inlin", CAUSE_BUDGET},
	{"exceeds bytecode limit", CAUSE_SIZE},
	{"big function", CAUSE_SIZE},
	{"is builtin", CAUSE_NO_BYTECODE},
	{0},
};

static bool is_compiler(const struct function_name *id)
{
	return strstr(id->name, "v8::internal::Runtime_Compile") ||
	       strstr(id->name, "v8::internal::Runtime_BytecodeBudgetInterrupt");
}

const struct inlining_rules v8_inlining = {.reasons = reasons, .is_compiler = is_compiler};

const struct log_rules v8_logs = {
	.kinds = (const struct log_kind *const[]){&v8_trace_log, NULL},
	.finish_reading = v8_logs_unite,
	.title = "Node",
	.effect = "To tell its compilations apart, V8 ran with --no-concurrent-recompilation: the "
		  "program waited for each, and was optimised at other moments than usual.",
	.marks_are_exact = true, // The mark is the function's line and column.
};
